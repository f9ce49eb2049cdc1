//! The mean and variance of a Bayesian machine's functions at any row.
//!
//! Every term of the variance is the square of a function over the same vectors or features as the mean,
//!
//! ```text
//! variance = prior · (K(x, x) - Σ projection(x)²) + Σ loading(x)²
//! ```
//!
//! so one model evaluates them all. The first part is what the inducing points leave unexplained.

use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use super::either::Model;
use super::hyperplanes::Hyperplanes;
use super::kernel_model::{KernelModel, KernelParts, Task};
use super::linear_model::LinearModel;

use crate::data::{Matrix, check_values};
use crate::error::{Result, ensure};
use crate::exec::Runtime;
use crate::linalg::zeros;
use crate::simd::{add_scaled, dot};

/// The functions behind the variance: the projections, and then each mean's loadings in turn.
#[derive(Clone, Debug)]
pub struct Spread {
    /// The prior variance of a weight.
    pub prior: f64,
    /// By function. A kernel model has as many projections as vectors, and a linear model has none.
    pub coefficients: Vec<f64>,
    /// One for each function. Each mean has one loading more than there are vectors or features.
    pub intercepts: Vec<f64>,
}

/// A Gaussian distribution over a model's functions.
pub struct Posterior {
    /// The means, and then the functions of the spread.
    functions: Model,
    means: usize,
    projections: usize,
    prior: f64,
}

impl Posterior {
    /// Fails unless the spread is for this model.
    pub fn new(mean: &Model, spread: &Spread) -> Result<Self> {
        let (coefficients, intercepts, projections) = match mean {
            Model::Kernel(model) => (model.coefficients(), model.intercepts(), model.support().len()),
            Model::Linear(model) => (model.weights(), model.intercepts(), 0),
        };
        let (means, length) = (intercepts.len(), coefficients.len() / intercepts.len());
        ensure!(
            spread.intercepts.len() == projections + means * (length + 1)
                && spread.coefficients.len() == spread.intercepts.len() * length,
            "the variance does not suit the model"
        );
        let (coefficients, intercepts) =
            ([coefficients, &spread.coefficients].concat(), [intercepts, &spread.intercepts].concat());
        let functions = match mean {
            Model::Linear(_) => Model::Linear(LinearModel::new(coefficients, intercepts)?),
            Model::Kernel(model) => Model::Kernel(Arc::new(KernelModel::new(KernelParts {
                task: Task::Functions,
                basis: model.basis().clone(),
                support: model.support().to_vec(),
                class_sizes: vec![length],
                coefficients,
                intercepts,
                calibration: None,
            })?)),
        };
        Ok(Self { functions, means, projections, prior: spread.prior })
    }

    /// The number of functions.
    pub fn functions(&self) -> usize {
        self.means
    }

    /// For each row, the functions' means and then their variances. `diagonal` gives each row's `K(x, x)`, unless the
    /// kernel is built in.
    pub fn moments(&self, x: Matrix, diagonal: Option<&[f64]>, runtime: &Runtime) -> Result<Vec<f64>> {
        let model = match &self.functions {
            Model::Linear(model) => return self.linear_moments(model, x, runtime),
            Model::Kernel(model) => model,
        };
        let own = model.own_values(x, diagonal)?;
        model
            .run_exactly(x, runtime, 2 * self.means, |row, values, out| self.read(&values.functions().0, own(row), out))
    }

    fn linear_moments(&self, model: &LinearModel, x: Matrix, runtime: &Runtime) -> Result<Vec<f64>> {
        const PART: usize = 64;
        x.check_width(model.input_width())?;
        let mut moments = zeros(x.rows(), 2 * self.means)?;
        runtime.run(x.rows() as f64 * model.weights().len() as f64, |exec| {
            check_values(exec, x)?;
            let hyperplanes = Hyperplanes::new(model.weights(), x);
            exec.for_each((0..).step_by(PART).zip(moments.chunks_mut(PART * 2 * self.means)), |(first, out)| {
                let rows: Vec<u32> = (first..first + (out.len() / (2 * self.means)) as u32).collect();
                let mut values = hyperplanes.products(&rows);
                for (values, out) in values.chunks_mut(model.intercepts().len()).zip(out.chunks_mut(2 * self.means)) {
                    add_scaled(values, 1.0, model.intercepts());
                    self.read(values, 0.0, out);
                }
                Ok(())
            })
        })?;
        Ok(moments)
    }

    fn read(&self, values: &[f64], own: f64, out: &mut [f64]) {
        let (means, rest) = values.split_at(self.means);
        let (projections, loadings) = rest.split_at(self.projections);
        let unexplained = self.prior * (own - dot(projections, projections)).max(0.0);
        out[..self.means].copy_from_slice(means);
        for (variance, loadings) in out[self.means..].iter_mut().zip(loadings.chunks(loadings.len() / self.means)) {
            *variance = unexplained + dot(loadings, loadings);
        }
    }
}

/// Each row's probabilities, given its `mean / sqrt(1 + variance)` for each of this many functions: the normal
/// distribution function of those, divided by their sum. One function stands for two classes.
pub fn probit_probabilities(scores: &[f64], functions: usize) -> Vec<f64> {
    let probit = |score: f64| (libm::erfc(-score * FRAC_1_SQRT_2) / 2.0).max(1e-300);
    if functions == 1 {
        return scores.iter().flat_map(|&score| [probit(-score), probit(score)]).collect();
    }
    let mut shares: Vec<f64> = scores.iter().copied().map(probit).collect();
    for shares in shares.chunks_mut(functions.max(1)) {
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
    }
    shares
}
