//! Views of the caller's data, and the checks that every method needs.

mod matrix;
mod owned;
mod reader;
mod statistics;
mod weights;

pub use matrix::{Floats, Indices, Layout, Matrix};
pub(crate) use owned::OwnedFloats;
pub use owned::OwnedMatrix;
pub(crate) use reader::RowReader;
pub(crate) use statistics::{MAX_MAGNITUDE, check_values, variance};
pub(crate) use weights::Weights;
