//! What prediction needs, and nothing of training.

mod calibration;
mod evaluator;
mod gradient;
mod hyperplanes;
mod kernel_model;
mod linear_model;
mod pairs;
mod predict;
mod uncertainty;

pub use calibration::Calibration;
pub use kernel_model::{Basis, KernelModel, KernelParts, Task};
pub use linear_model::LinearModel;
pub(crate) use pairs::{class_scores, column_for, pair_number, pairs, vote};
pub use uncertainty::*;
