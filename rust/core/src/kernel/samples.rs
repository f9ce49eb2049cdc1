//! The ways to give a kernel machine its training data.

use super::function::KernelSpec;
use super::lookup::KernelCallback;
use crate::data::Matrix;

/// The training samples, in one of the three ways to give a kernel.
#[derive(Clone, Copy)]
pub enum Samples<'a> {
    /// Feature rows and a built-in kernel.
    Features(Matrix<'a>, KernelSpec),
    /// The symmetric, dense kernel matrix itself.
    Precomputed(Matrix<'a>),
    /// A number of samples, and a function that evaluates the kernel on them.
    Callback(usize, KernelCallback<'a>),
}

impl Samples<'_> {
    /// The number of samples.
    pub fn count(&self) -> usize {
        match self {
            Self::Features(x, _) | Self::Precomputed(x) => x.rows(),
            Self::Callback(count, _) => *count,
        }
    }

    /// A rough cost of a fit, in multiply-adds. A callback counts for none, which keeps it on the calling thread.
    pub(crate) fn work(&self) -> f64 {
        let entries = (self.count() as f64).powi(2);
        match self {
            Self::Features(x, _) => entries * (x.row_size() + 64) as f64 / 2.0,
            Self::Precomputed(_) => entries * 64.0,
            Self::Callback(..) => 0.0,
        }
    }
}
