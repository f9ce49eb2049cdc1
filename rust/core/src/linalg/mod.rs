//! Dense and iterative linear algebra. The only user of faer, which is always called on one thread.

mod conjugate_gradient;
mod dense;
mod products;
mod symmetric;

pub(crate) use conjugate_gradient::conjugate_gradient;
pub(crate) use dense::row_products;
pub(crate) use products::{Products, nonzeros};
pub(crate) use symmetric::{Factor, Symmetric};
