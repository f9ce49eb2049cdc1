//! The machines that fit all classes' functions as one problem:
//!
//! ```text
//! minimise  Σ_c |w_c|²/2 + C Σ weight_i loss(y_i, f(x_i))
//! ```

use std::sync::Arc;

use super::labels::Labels;
use crate::error::{Result, check_parameter, check_positive, ensure};
use crate::exec::available_memory;
use crate::kernel::{Access, KernelKind, Samples};
use crate::linalg::Products;
use crate::machine::{FitOptions, FunctionFit, Functions, LinearOptions, linear_features};
use crate::model::Model;
use crate::solver::Status;
use crate::solver::joint::{self, HuberNorm, JointLoss};
use crate::solver::linear::{self, Intercept};

/// A block that holds every free example converges far faster than blocks that take turns.
const MAX_BLOCK_BYTES: usize = 1 << 30;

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
            "The sigmoid kernel is not positive semidefinite, so a joint machine has no duality gap to stop by. \
             Use another kernel."
        );
        let labels = Labels::new(labels, samples.count(), options.sample_weight, options.class_weight)?;
        let ((loss, c, unit), rows) = (self.terms(labels.sample_weights.total())?, labels.rows());
        let examples = &labels.examples(loss, rows.costs(c)?);
        let (model, mut report) = if let Some(x) = linear_features(samples) {
            let intercept = if has_intercepts { Intercept::Free } else { Intercept::None };
            let (tol, max_iter) = (options.tol, options.max_iter.unwrap_or(linear::joint::MAX_STEPS));
            let settings = LinearOptions { intercept, tol, max_iter, runtime: options.runtime, ..Default::default() };
            settings.run(x, rows.list(), examples.classes, |exec, design| {
                let problem = linear::joint::Problem {
                    products: Products { exec, design, rows: rows.list() },
                    examples,
                    intercept,
                };
                let linear::Solution { point, report } =
                    linear::joint::solve(exec, &problem, None, settings.settings(1.0))?;
                let functions = Functions { values: point.weights, width: design.columns() + 1 };
                Ok((Model::Linear(functions.for_groups(rows.groups)?.over_features(design)?), report))
            })?
        } else {
            options.runtime.run(4.0 * samples.work(), |exec| {
                // The cache and the block share the budget.
                let options =
                    &FitOptions { cache_size: options.cache_size.map(|megabytes| megabytes / 2.0), ..*options };
                let block_bytes = match options.cache_size {
                    Some(megabytes) => (megabytes * f64::from(1 << 20)) as usize,
                    None if rows.list().len() <= 4096 => MAX_BLOCK_BYTES,
                    None => (available_memory() / 4).max(64 << 20),
                }
                .min(MAX_BLOCK_BYTES);
                let kernel = rows.kernel(exec, samples, options, (1, has_intercepts, Access::Values))?;
                let samples = &kernel.samples_of(&[0]);
                let examples =
                    &examples.reordered(samples.iter().map(|sample| rows.list().partition_point(|row| row < sample)));
                let (diagonal, max_iterations) =
                    (kernel.diagonal(exec, samples)?, options.max_iter.unwrap_or(u64::MAX));
                let solution = kernel.with_view(|kernel| {
                    let tolerance = options.tol;
                    joint::solve(
                        exec,
                        &joint::Problem {
                            examples,
                            kernel,
                            samples,
                            diagonal,
                            has_intercepts,
                            block_bytes,
                            tolerance,
                            max_iterations,
                        },
                    )
                })?;
                let functions = Functions::new(&solution.coefficients, &solution.intercepts).for_groups(rows.groups)?;
                Ok((Model::Kernel(Arc::new(functions.over_samples(kernel, samples, rows.groups)?)), solution.report))
            })?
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
