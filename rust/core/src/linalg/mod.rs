//! Dense and iterative linear algebra. The only user of faer, which is always called on one thread.

mod cholesky;
mod conjugate_gradient;
mod dense;
mod products;
mod symmetric;
mod triangle;

pub(crate) use cholesky::{Cholesky, identity};
pub(crate) use conjugate_gradient::conjugate_gradient;
pub(crate) use dense::{multiply_add, row_products, transposed, view, view_mut, zeros};
pub(crate) use products::{Products, nonzeros};
pub(crate) use symmetric::{Factor, Symmetric};
pub(crate) use triangle::Triangle;
