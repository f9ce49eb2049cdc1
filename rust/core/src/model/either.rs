//! A model of either kind.

use std::sync::Arc;

use super::kernel_model::{Basis, KernelModel};
use super::linear_model::LinearModel;
use crate::error::Result;
use crate::kernel::KernelKind;

/// The value of the function of a class that has no rows: below any other.
pub const NEVER: f64 = -1e30;

/// A model of either kind.
#[derive(Clone)]
pub enum Model {
    /// A kernel machine.
    Kernel(Arc<KernelModel>),
    /// A linear machine.
    Linear(LinearModel<'static>),
}

impl Model {
    /// A model of functions, as its weights alone if its kernel is linear.
    pub(crate) fn simplest(model: KernelModel) -> Result<Self> {
        let is_linear = matches!(model.basis(), Basis::Vectors(kernel, _) if kernel.kind == KernelKind::Linear);
        Ok(match if is_linear { model.weight_vectors()? } else { None } {
            Some(weights) => Self::Linear(LinearModel::new(weights, model.intercepts().to_vec())?),
            None => Self::Kernel(Arc::new(model)),
        })
    }
}
