//! What prediction needs, and nothing of training.

mod calibration;
mod code;
mod dag;
mod decision;
mod either;
mod evaluator;
mod gradient;
mod hyperplanes;
mod kernel_model;
mod linear_model;
mod pairs;
mod posterior;
mod predict;
mod uncertainty;
mod values;

pub use calibration::Calibration;
pub use code::{Code, Decoding};
pub use decision::Decision;
pub(crate) use decision::check_order;
pub use either::{Model, NEVER};
pub use kernel_model::{Basis, KernelModel, KernelParts, Task};
pub use linear_model::LinearModel;
pub(crate) use pairs::{class_scores, column_for, first_highest, pair_number, pairs, vote};
pub use posterior::{Posterior, Spread, probit_probabilities};
pub use uncertainty::DensityMarks;
pub(crate) use uncertainty::laplace_scale;
