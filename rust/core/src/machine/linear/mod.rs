//! The linear machines, which work on weight vectors and never form a kernel.

mod options;
mod single;
mod streamed;

pub use options::{Linear, LinearFit, LinearOptions};
pub use single::LinearOneClass;
pub(crate) use single::{Part, finish, solve_part};
