//! Views of the caller's data, and the checks that every method needs.

mod centre;
mod design;
mod folds;
mod matrix;
mod outcomes;
mod owned;
mod reader;
mod row;
mod statistics;
mod weights;

pub(crate) use centre::{densify, median, sample_rows, spread, subtract};
pub(crate) use design::{Design, far_off_centre};
pub(crate) use folds::fold_numbers;
pub use matrix::{Floats, Indices, Layout, Matrix};
pub use outcomes::Outcomes;
pub(crate) use outcomes::{check_length, check_targets};
pub(crate) use owned::OwnedFloats;
pub use owned::OwnedMatrix;
pub(crate) use reader::RowReader;
pub(crate) use row::Row;
pub(crate) use statistics::{MAX_MAGNITUDE, check_values, variance};
pub(crate) use weights::{Weights, check_costs};
