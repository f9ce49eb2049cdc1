//! What prediction needs, and nothing of training.

mod evaluator;
mod hyperplanes;
mod kernel_model;
mod linear_model;
mod pairs;
mod predict;

pub(crate) use kernel_model::KernelParts;
pub use kernel_model::{Basis, KernelModel, Task};
pub use linear_model::LinearModel;
pub(crate) use pairs::{column_for, pairs};
