//! What the machines share that fit all of their functions at once, over the features or over a kernel.

use super::options::{Fit, FitOptions};
use super::program::Solved;
use crate::data::{Design, Matrix, Weights, check_costs, check_targets};
use crate::error::{Result, ensure};
use crate::exec::Exec;
use crate::kernel::{Access, KernelKind, KernelUse, Samples, TrainingKernel};
use crate::linalg::zeros;
use crate::model::{KernelModel, LinearModel, Model, NEVER};
use crate::solver::Report;

/// A model of one function for each class or output, and how it was found.
///
/// Two classes have one function, which is positive for the second.
pub struct FunctionFit {
    /// The model. It is linear, and keeps no rows, where the fit worked on the features.
    pub model: Model,
    /// One report for each problem.
    pub reports: Vec<Report>,
}

/// The rows of a fit.
pub(crate) struct Rows<'a> {
    pub weights: &'a Weights,
    /// The weights that `gamma="scale"` takes into account.
    pub scale_weights: &'a Weights,
    /// The rows of positive weight in each class, or all of them as one group.
    pub groups: &'a [Vec<u32>],
}

impl Rows<'_> {
    pub fn list(&self) -> &[u32] {
        self.weights.rows()
    }

    /// `c` times the weight of each row.
    pub fn costs(&self, c: f64) -> Result<Vec<f64>> {
        let costs: Vec<f64> = self.list().iter().map(|&row| c * self.weights.of(row)).collect();
        check_costs(costs.iter().copied())?;
        Ok(costs)
    }

    /// The kernel for one problem on these rows. With intercepts, coefficients sum to zero.
    pub fn kernel<'s>(
        &self,
        exec: Exec,
        samples: Samples<'s>,
        options: &FitOptions,
        sums_to_zero: bool,
        access: Access,
    ) -> Result<TrainingKernel<'s>> {
        TrainingKernel::new(exec, samples, KernelUse { sums_to_zero, access, ..self.kernel_use(options) })
    }

    /// The use of a kernel by one problem on these rows.
    pub fn kernel_use(&self, options: &FitOptions) -> KernelUse<'_> {
        KernelUse { weights: self.scale_weights, ..options.kernel_use(self.weights) }
    }
}

/// Checks `outputs` lists of targets that lie one after another.
pub(crate) fn check_outputs(y: &[f64], outputs: usize, rows: usize) -> Result<()> {
    ensure!(outputs > 0 && !y.is_empty() && y.len().is_multiple_of(outputs), "y must hold at least one whole output");
    y.chunks(y.len() / outputs).try_for_each(|y| check_targets(y, rows))
}

/// The features, if the kernel is linear.
pub(crate) fn linear_features(samples: Samples<'_>) -> Option<Matrix<'_>> {
    if let Samples::Features(x, spec) = samples { (spec.kind == KernelKind::Linear).then_some(x) } else { None }
}

/// Functions as a solver leaves them: each one's coefficients, and then its intercept.
pub(crate) struct Functions {
    pub values: Vec<f64>,
    /// The length of one function.
    pub width: usize,
}

impl Functions {
    /// `coefficients` come by function.
    pub fn new(coefficients: &[f64], intercepts: &[f64]) -> Self {
        let length = coefficients.len() / intercepts.len();
        let functions =
            intercepts.iter().enumerate().map(|(at, b)| coefficients[at * length..][..length].iter().chain([b]));
        Self { values: functions.flatten().copied().collect(), width: length + 1 }
    }

    /// Given a function for each group that has rows, or one for two groups, those of a model of all `groups`.
    pub fn for_groups(self, groups: &[Vec<u32>]) -> Result<Self> {
        let (width, values) = (self.width, self.values);
        match (groups.len(), values.len() / width) {
            (1, _) | (2, 1) => return Ok(Self { values, width }),
            (2, _) => return Ok(Self { values: (0..width).map(|j| values[width + j] - values[j]).collect(), width }),
            _ => {}
        }
        let (mut all, mut solved) = (zeros(groups.len(), width)?, values.chunks(width));
        for (out, rows) in all.chunks_mut(width).zip(groups) {
            match (!rows.is_empty()).then(|| solved.next()).flatten() {
                Some(function) => out.copy_from_slice(function),
                None => out[width - 1] = NEVER,
            }
        }
        Ok(Self { values: all, width })
    }

    /// The model whose coefficients are the weights of the features of `design`.
    pub fn over_features(&self, design: &Design) -> Result<LinearModel<'static>> {
        let functions = || self.values.chunks(self.width).map(|function| function.split_at(self.width - 1));
        let weights: Vec<f64> = functions().flat_map(|function| function.0).copied().collect();
        let intercepts: Vec<f64> = functions().map(|(weights, b)| design.unshifted_intercept(weights, b[0])).collect();

        LinearModel::fitted(weights, intercepts)
    }

    /// The model whose coefficients are those of `samples`. Its support vectors are ordered by `groups`.
    pub fn over_samples(&self, kernel: TrainingKernel, samples: &[u32], groups: &[Vec<u32>]) -> Result<KernelModel> {
        let part = |function: &[f64]| {
            let terms = samples.iter().copied().zip(function.iter().copied());
            Solved::function(terms, function[self.width - 1])
        };
        Ok(Fit::of_functions(kernel, groups, &self.values.chunks(self.width).map(part).collect::<Vec<_>>())?.model)
    }
}
