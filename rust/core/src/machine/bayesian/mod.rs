//! The Bayesian support vector machine (Polson and Scott, 2011; Wenzel, Galy-Fajou, Deutsch and Kloft, 2017):
//!
//! ```text
//! posterior ∝ N(w | 0, C/2) · Π exp(-2 weight_i max(0, 1 - y_i f(x_i)))
//! ```
//!
//! Its mode is the support vector machine of the same `C`. Each factor is a mixture of Gaussians, so given a latent
//! precision `ω_i` for each row, the posterior is a [`gaussian`]. The methods differ in where the `ω_i` come from.
//! The intercept has a flat prior. A kernel works through the features that [`space`] builds on inducing points.

mod gaussian;
mod gibbs;
mod space;
mod stochastic;
mod sweeps;
mod tuning;

use self::gaussian::Prior;
use self::space::Space;
use super::functions::{FunctionFit, Rows};
use super::options::FitOptions;
use crate::error::{Result, check_parameter, check_positive};
use crate::exec::Exec;
use crate::kernel::Samples;
use crate::model::Spread;
use crate::solver::{Report, Status};

/// With more rows than this many batches, [`Inference::Auto`] is stochastic.
const MANY_BATCHES: usize = 32;

/// How the posterior is approximated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inference {
    /// Variational inference, which is stochastic if the rows are many.
    #[default]
    Auto,
    /// The Gaussian with the highest evidence bound, by sweeps over all rows. A report's objective is minus that bound.
    Variational,
    /// The same by natural gradient steps on random batches, which never hold all rows' features.
    Stochastic,
    /// The mode, by expectation maximisation. A report's objective is that of the support vector machine.
    Mode,
    /// The mean and covariance of this many draws of Gibbs's sampler. A report's objective is the draws' mean of that
    /// of the support vector machine.
    Gibbs(u64),
}

/// The Bayesian support vector machine. The option `tol` bounds a pass's gain, as a share of its objective.
#[derive(Clone, Copy, Debug)]
pub struct Bayesian {
    /// Twice the prior variance of a weight.
    pub c: f64,
    /// Whether the functions have an intercept.
    pub intercept: bool,
    /// The method.
    pub inference: Inference,
    /// The most inducing points.
    pub inducing: usize,
    /// The rows in one stochastic step.
    pub batch_size: usize,
    /// Whether to move `c` and the kernel's `gamma` to where the evidence bound is highest.
    pub tunes: bool,
    /// Seeds the batches and the draws.
    pub seed: u64,
}

/// A fitted Bayesian machine.
pub struct BayesianFit {
    /// The posterior mean, and a report for each function that was inferred.
    pub fit: FunctionFit,
    /// What [`crate::Posterior`] needs besides.
    pub spread: Spread,
    /// The method that was used.
    pub inference: Inference,
}

/// The functions to infer.
struct Problem<'a> {
    rows: &'a [u32],
    weights: Vec<f64>,
    /// By function, +1 or -1 for each row.
    signs: Vec<f64>,
    prior: Prior,
    options: &'a FitOptions<'a>,
    /// Its share of the whole call, for progress reports.
    share: f64,
}

/// One function's posterior.
struct Inferred {
    mean: Vec<f64>,
    /// Rows whose outer products sum to the covariance.
    loadings: Vec<f64>,
    report: Report,
}

impl Bayesian {
    pub(crate) fn fit_signs(
        &self,
        samples: Samples,
        rows: &Rows,
        signs: Vec<f64>,
        options: &FitOptions,
    ) -> Result<BayesianFit> {
        check_positive("C", self.c)?;
        check_parameter("n_inducing", self.inducing, self.inducing > 0, "[1, inf)")?;
        check_parameter("batch_size", self.batch_size, self.batch_size > 0, "[1, inf)")?;
        check_parameter("n_draws", 0, self.inference != Inference::Gibbs(0), "[1, inf)")?;
        options.check()?;
        rows.costs(self.c)?;
        let count = rows.list().len();
        let inference = match self.inference {
            Inference::Auto if count / MANY_BATCHES > self.batch_size => Inference::Stochastic,
            Inference::Auto => Inference::Variational,
            inference => inference,
        };
        let work = if let Samples::Callback(..) = samples {
            0.0
        } else {
            1e4 * signs.len() as f64 * self.inducing.min(count) as f64
        };
        options.runtime.run(work, |exec| {
            let weights = rows.list().iter().map(|&row| rows.weights.of(row)).collect();
            let prior = Prior { variance: self.c / 2.0, has_intercept: self.intercept };
            let mut problem = Problem { rows: rows.list(), weights, signs, prior, options, share: 1.0 };
            let samples = if self.tunes { tuning::tune(exec, self, samples, rows, &mut problem)? } else { samples };
            let space = Space::new(exec, self, samples, rows, rows.list(), options)?;
            let inferred = self.infer(exec, &space, &problem, inference)?;
            let (model, spread) = space.into_model(exec, &inferred, rows.groups, problem.prior)?;
            let reports = inferred.iter().map(|function| function.report).collect();
            Ok(BayesianFit { fit: FunctionFit { model, reports }, spread, inference })
        })
    }

    fn infer(&self, exec: Exec, space: &Space, problem: &Problem, inference: Inference) -> Result<Vec<Inferred>> {
        if inference == Inference::Stochastic {
            return stochastic::infer(exec, space, problem, self.batch_size, self.seed);
        }
        problem.each_function(exec, space, |number, batch, share| {
            let (gaussian, report) = match inference {
                Inference::Mode => sweeps::find_mode(batch, problem, share)?,
                Inference::Gibbs(draws) => {
                    return gibbs::sample(batch, problem, draws, self.seed.wrapping_add(number as u64), share);
                }
                _ => sweeps::maximise_bound(batch, problem, share)?,
            };
            gaussian.into_inferred(exec, report)
        })
    }
}

impl Problem<'_> {
    /// Gives `job` each function's number, all of the rows as one batch, and its share of the work.
    fn each_function<R: Send>(
        &self,
        exec: Exec,
        space: &Space,
        job: impl Fn(usize, &gaussian::Batch, f64) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let functions = self.signs.len() / self.rows.len();
        space.with_features(exec, self.rows, |products, unexplained| {
            exec.queue(functions, exec.threads(), |number| {
                let signs = &self.signs[number * self.rows.len()..][..self.rows.len()];
                let batch = gaussian::Batch { products, unexplained, signs, weights: &self.weights };
                job(number, &batch, self.share / functions as f64)
            })
        })
    }

    /// Why to stop after this many passes, of which the last gained this share of its objective.
    fn stop(&self, exec: Exec, passes: u64, gain: f64) -> Option<Status> {
        match () {
            () if gain <= self.options.tol => Some(Status::Converged),
            () if self.options.max_iter.is_some_and(|limit| passes >= limit) => Some(Status::IterationLimit),
            () if exec.out_of_time() => Some(Status::TimeLimit),
            () if gain.is_nan() => Some(Status::PrecisionLimit),
            () => None,
        }
    }
}
