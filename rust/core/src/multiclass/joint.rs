//! The machines that fit all classes' functions as one problem:
//!
//! ```text
//! minimise  Σ_c |w_c|²/2 + C Σ weight_i loss(y_i, f(x_i))
//! ```

use std::sync::Arc;

use super::labels::Labels;
use crate::data::{Matrix, spread};
use crate::error::{Result, check_parameter, check_positive, ensure};
use crate::exec::{Exec, available_memory};
use crate::kernel::{Access, KernelKind, Samples, TrainingKernel};
use crate::linalg::{Cholesky, Products, Triangle};
use crate::machine::{FitOptions, FunctionFit, Functions, LinearOptions, Rows, linear_features};
use crate::model::Model;
use crate::solver::joint;
use crate::solver::joint_loss::{Examples, HuberNorm, JointLoss};
use crate::solver::linear::{self, Intercept};
use crate::solver::{Report, Status};

/// A block that holds every free example converges far faster than blocks that take turns.
const MAX_BLOCK_BYTES: usize = 1 << 30;

/// The samples on which a kernel is tested for being semidefinite.
const PROBE: usize = 256;
/// A negative eigenvalue counts as rounding up to these shares of the largest centred and plain kernel values.
const SLACK: (f64, f64) = (0.05, 1e-5);
const INDEFINITE: &str =
    "is not positive semidefinite, so a joint machine has no duality gap to stop by. Use another kernel.";

/// A joint machine.
#[derive(Clone, Copy, Debug)]
pub enum Joint {
    /// Crammer and Singer's, whose loss is `max_c ([c ≠ y] + f_c - f_y)`.
    CrammerSinger {
        /// The factor on the losses.
        c: f64,
    },
    /// Lee, Lin and Wahba's, whose loss is `Σ_{c ≠ y} max(0, f_c + 1/(k - 1))` on functions that sum to zero.
    LeeLinWahba {
        /// The factor on the losses.
        c: f64,
    },
    /// Van den Burg and Groenen's, which minimises the mean loss plus `alpha |W|²`, for a map `W` onto a simplex with
    /// unit edges. In class scores that is `4 alpha` times the objective above, with `C = 1 / (4 n alpha)`.
    GenSvm {
        /// The factor on the penalty.
        alpha: f64,
        /// The norm, from 1 to 2, that combines an example's errors.
        p: f64,
        /// The hinge is rounded over `kappa + 1`.
        kappa: f64,
    },
}

impl Joint {
    /// Fits a function for each class. `labels` number the classes from zero, and `tol` bounds the duality gap as a
    /// share of the objective. Intercepts are not penalised.
    pub fn fit(
        &self,
        samples: Samples,
        labels: &[u32],
        has_intercepts: bool,
        options: &FitOptions,
    ) -> Result<FunctionFit> {
        options.check()?;
        ensure!(
            !matches!(samples, Samples::Features(_, spec) if spec.kind == KernelKind::Sigmoid),
            "The sigmoid kernel {INDEFINITE}"
        );
        let labels = Labels::new(labels, samples.count(), options.sample_weight, options.class_weight)?;
        let ((loss, c, unit), rows) = (self.terms(labels.sample_weights.total())?, labels.rows());
        let examples = &labels.examples(loss, rows.costs(c)?);
        let (model, mut report) = match linear_features(samples) {
            Some(x) => fit_on_features(x, &rows, examples, has_intercepts, options)?,
            None => fit_on_kernel(samples, &rows, examples, has_intercepts, options)?,
        };
        report.objective *= unit;
        if options.max_iter.is_none() && report.status == Status::IterationLimit {
            report.status = Status::PrecisionLimit;
        }
        Ok(FunctionFit { model, reports: vec![report] })
    }

    /// The loss, `C`, and the machine's own objective as a multiple of the shared one.
    fn terms(&self, total_weight: f64) -> Result<(JointLoss, f64, f64)> {
        match *self {
            Self::CrammerSinger { c } => check_positive("C", c).map(|()| (JointLoss::CrammerSinger, c, 1.0)),
            Self::LeeLinWahba { c } => check_positive("C", c).map(|()| (JointLoss::LeeLinWahba, c, 1.0)),
            Self::GenSvm { alpha, p, kappa } => {
                check_parameter("alpha", alpha, (1e-50..=1e50).contains(&alpha), "[1e-50, 1e50]")?;
                check_parameter("p", p, (1.0..=2.0).contains(&p), "[1, 2]")?;
                check_parameter("kappa", kappa, kappa > -1.0 && kappa <= 1e50, "(-1, 1e50]")?;
                Ok((JointLoss::Huber(HuberNorm { p, kappa }), 0.25 / (total_weight * alpha), 4.0 * alpha))
            }
        }
    }
}

fn fit_on_features(
    x: Matrix,
    rows: &Rows,
    examples: &Examples,
    has_intercepts: bool,
    options: &FitOptions,
) -> Result<(Model, Report)> {
    let intercept = if has_intercepts { Intercept::Free } else { Intercept::None };
    let (tol, max_iter) = (options.tol, options.max_iter.unwrap_or(linear::joint::MAX_STEPS));
    let options = LinearOptions { intercept, tol, max_iter, runtime: options.runtime, ..Default::default() };
    options.run(x, rows.list(), examples.classes, |exec, design| {
        let products = Products { exec, design, rows: rows.list() };
        let problem = linear::joint::Problem { products, examples, intercept };
        let linear::Solution { point, report } = linear::joint::solve(exec, &problem, None, options.settings(1.0))?;
        let functions = Functions { values: point.weights, width: design.columns() + 1 };
        Ok((Model::Linear(functions.for_groups(rows.groups)?.over_features(design)?), report))
    })
}

fn fit_on_kernel(
    samples: Samples,
    rows: &Rows,
    examples: &Examples,
    has_intercepts: bool,
    options: &FitOptions,
) -> Result<(Model, Report)> {
    // The cache and the block share the budget.
    let options = &FitOptions { cache_size: options.cache_size.map(|megabytes| megabytes / 2.0), ..*options };
    let room = match options.cache_size {
        Some(megabytes) => (megabytes * f64::from(1 << 20)) as usize,
        None if rows.list().len() <= 4096 => MAX_BLOCK_BYTES,
        None => (available_memory() / 4).max(64 << 20),
    };
    options.runtime.run(4.0 * samples.work(), |exec| {
        let kernel = rows.kernel(exec, samples, options, has_intercepts, Access::Values)?;
        let samples = &kernel.samples_of(&[0]);
        let is_known = kernel.kernel().is_some_and(|kernel| kernel.is_definite());
        ensure!(is_known || seems_definite(exec, &kernel, samples, has_intercepts)?, "This kernel {INDEFINITE}");
        let examples =
            &examples.reordered(samples.iter().map(|sample| rows.list().partition_point(|row| row < sample)));
        let (diagonal, block_bytes) = (kernel.diagonal(exec, samples)?, room.min(MAX_BLOCK_BYTES));
        let (tolerance, max_iterations) = (options.tol, options.max_iter.unwrap_or(u64::MAX));
        let solution = kernel.with_view(|kernel| {
            let problem = joint::Problem {
                examples,
                kernel,
                samples,
                diagonal,
                has_intercepts,
                block_bytes,
                tolerance,
                max_iterations,
            };
            joint::solve(exec, &problem)
        })?;
        let functions = Functions::new(&solution.coefficients, &solution.intercepts).for_groups(rows.groups)?;
        Ok((Model::Kernel(Arc::new(functions.over_samples(kernel, samples, rows.groups)?)), solution.report))
    })
}

/// Whether the kernel is semidefinite on some of the samples. Where coefficients sum to zero, only its centred form
/// need be, which admits minus a distance.
fn seems_definite(exec: Exec, kernel: &TrainingKernel, samples: &[u32], sums_to_zero: bool) -> Result<bool> {
    let probe: Vec<u32> = spread(samples, samples.len().min(PROBE)).collect();
    let (count, mut values) = (probe.len(), vec![0.0; probe.len().pow(2)]);
    kernel.exact().fill_square(exec, &probe, &mut values.chunks_mut(count).collect::<Vec<_>>())?;
    let mean = |values: &[f64]| if sums_to_zero { values.iter().sum::<f64>() / count as f64 } else { 0.0 };
    let means: Vec<f64> = values.chunks(count).map(mean).collect();
    let overall = mean(&means);
    let centred = |i: usize, j: usize| values[i * count + j] - means[i] - means[j] + overall;
    let slack_at = |at: usize| SLACK.0 * centred(at / count, at % count).abs() + SLACK.1 * values[at].abs();
    let slack = (0..values.len()).map(slack_at).fold(1e-300, f64::max);
    let shifted = |i, j| centred(i, j) / slack + f64::from(i == j);
    Ok(Cholesky::new(exec, || Triangle::<f64>::of_entries(exec, count, shifted))?.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(kernel: impl Fn(f64, f64) -> f64, has_intercepts: bool) -> Result<FunctionFit> {
        let point = |row: usize| (row as f64).sin() * 2.0;
        let values: Vec<f64> = (0..900).map(|at| kernel(point(at / 30), point(at % 30))).collect();
        let (samples, labels) = (Samples::Precomputed(Matrix::dense(&values, 30, 30)?), [0, 1, 2].repeat(10));
        Joint::CrammerSinger { c: 1.0 }.fit(samples, &labels, has_intercepts, &FitOptions::default())
    }

    #[test]
    fn an_indefinite_matrix_is_refused_but_a_rounded_one_is_not() {
        let is_refused =
            |fit: Result<_>| fit.is_err_and(|error| error.to_string().contains("not positive semidefinite"));
        assert!(is_refused(fit(|x, z| (x * z - 1.0).tanh(), true)));
        assert!(is_refused(fit(|x, z| -(x - z).abs(), false)));
        assert!(fit(|x, z| -(x - z).abs(), true).is_ok());
        assert!(fit(|x, z| (1e3 * (-(x - z) * (x - z)).exp()).round() / 1e3, true).is_ok());
        assert!(fit(|_, _| 0.0, true).is_ok());
    }
}
