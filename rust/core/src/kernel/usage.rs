//! How a fit is going to use its kernel.

use crate::data::Weights;

/// What a formulation tells [`super::TrainingKernel::new`].
pub(crate) struct KernelUse<'a> {
    /// The sample weights, which `gamma="scale"` takes into account.
    pub weights: &'a Weights,
    /// The samples to train on, by class. Each problem uses whole classes.
    pub classes: Vec<Vec<u32>>,
    /// The number of problems that will be solved.
    pub problems: usize,
    /// Whether coefficients sum to zero, so that a shift of the features only moves a linear model's intercept.
    pub sums_to_zero: bool,
    pub access: Access,
    /// Megabytes.
    pub cache_size: Option<f64>,
}

impl<'a> KernelUse<'a> {
    /// One problem on the rows of positive weight, within the default budget.
    pub fn new(weights: &'a Weights, access: Access) -> Self {
        let classes = vec![weights.rows().to_vec()];
        Self { weights, classes, problems: 1, sums_to_zero: false, access, cache_size: None }
    }
}

/// How the solver will use the kernel.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// In whichever way is quickest.
    Any,
    /// By kernel values, in either precision.
    Values,
    /// By exact kernel values alone.
    ExactValues,
    /// Through weight vectors if the kernel is linear.
    Weights,
}
