//! What prediction needs, and nothing of training.

mod calibration;
mod evaluator;
mod hyperplanes;
mod kernel_model;
mod linear_model;
mod pairs;
mod predict;

pub use calibration::Calibration;
pub use kernel_model::{Basis, KernelModel, KernelParts, Task};
pub use linear_model::LinearModel;
pub(crate) use pairs::{column_for, pairs};
