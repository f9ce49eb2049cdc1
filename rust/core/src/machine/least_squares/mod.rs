//! The least-squares machine of Suykens and Vandewalle (1999):
//!
//! ```text
//! minimise  |w|²/2 + C/2 Σ weight_i (y_i - w·φ(x_i) - b)²
//! ```
//!
//! Its optimum solves a linear system, whose matrix is the same for every output: over the features in [`primal`],
//! and over the rows in [`dual`]. The inverse of that matrix also gives each row's residual had it been left out.

mod choice;
mod dual;
mod iterative;
mod primal;

use self::choice::Choice;
use super::functions::{FunctionFit, Functions, Rows, check_outputs, linear_features};
use super::options::FitOptions;
use crate::data::{Design, Weights};
use crate::error::{Result, check_positive, ensure};
use crate::kernel::{Access, Samples};
use crate::model::Model;
use crate::simd::sum_pairs;
use crate::solver::Report;

/// With more features than this, their matrix is factored only on request.
const MAX_PRIMAL: usize = 4096;

/// How the linear system is solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SystemSolver {
    /// Whichever is quicker, and the factorisation if the iteration proves slow.
    #[default]
    Auto,
    /// One Cholesky factorisation for all outputs.
    Cholesky,
    /// Conjugate gradients, preconditioned by a low-rank approximation. They need not hold the kernel matrix.
    ConjugateGradient,
}

/// The least-squares machine.
#[derive(Clone, Copy, Debug)]
pub struct LeastSquares<'a> {
    /// The costs of a squared error to choose from. More than one needs `leave_one_out`.
    pub c: &'a [f64],
    /// Whether to find the leave-one-out values, and choose the cost with the least squared error among them.
    pub leave_one_out: bool,
    /// Whether the functions have an intercept, which is not penalised.
    pub intercept: bool,
    /// The method. `tol` bounds the system's residual, as a share of the targets' spread.
    pub solver: SystemSolver,
}

/// A fitted least-squares machine.
pub struct LeastSquaresFit {
    /// The model, and a report for each function that was solved for.
    pub fit: FunctionFit,
    /// The position of the cost that was chosen.
    pub chosen: usize,
    /// For each cost, the weighted mean of the squared leave-one-out residuals over all outputs.
    pub errors: Vec<f64>,
    /// For each function, each row's value under the fit without that row. NaN for a row of no weight.
    pub left_out: Vec<f64>,
}

/// The problem at one cost, for targets that are centred and scaled to at most 1.
struct System<'a> {
    rows: &'a [u32],
    costs: Vec<f64>,
    /// By output.
    targets: &'a [f64],
    is_linear: bool,
    machine: &'a LeastSquares<'a>,
    options: &'a FitOptions<'a>,
}

struct Solution {
    functions: Functions,
    reports: Vec<Report>,
    /// By output, if they were asked for.
    left_out_residuals: Vec<f64>,
}

impl System<'_> {
    /// `Σ cost_i value_i²`.
    fn squared_size(&self, values: &[f64]) -> f64 {
        sum_pairs(values, &self.costs, |value, cost| cost * value * value)
    }
}

impl LeastSquares<'_> {
    /// Fits `outputs` lists of targets, which lie one after another in `y`.
    pub fn fit_targets(
        &self,
        samples: Samples,
        y: &[f64],
        outputs: usize,
        options: &FitOptions,
    ) -> Result<LeastSquaresFit> {
        let weights = Weights::new(options.sample_weight, samples.count())?;
        check_outputs(y, outputs, samples.count())?;
        let targets =
            y.chunks(samples.count()).flat_map(|y| weights.rows().iter().map(|&row| y[row as usize])).collect();
        let rows = Rows { weights: &weights, scale_weights: &weights, groups: &[weights.rows().to_vec()] };
        self.fit(samples, &rows, targets, options)
    }

    fn check(&self) -> Result<()> {
        ensure!(self.c.len() == 1 || self.leave_one_out && !self.c.is_empty(), "C must hold at least one value");
        ensure!(
            !self.leave_one_out || self.solver != SystemSolver::ConjugateGradient,
            "Choosing C by leave-one-out needs the factorisation, so solver cannot be 'cg'."
        );
        self.c.iter().try_for_each(|&c| check_positive("C", c))
    }

    /// `targets` come by output, with one for each of the rows.
    pub(crate) fn fit(
        &self,
        samples: Samples,
        rows: &Rows,
        targets: Vec<f64>,
        options: &FitOptions,
    ) -> Result<LeastSquaresFit> {
        self.check()?;
        options.check()?;
        let count = rows.list().len();
        ensure!(count > 1 || !self.leave_one_out, "Leaving one out needs at least 2 samples, but got 1 sample.");
        let (linear, choice) = (linear_features(samples), Choice::new(self, rows, targets, options));
        let limit =
            if self.leave_one_out || self.solver == SystemSolver::Cholesky { count } else { count.min(MAX_PRIMAL) };
        if let Some(x) = linear.filter(|x| x.columns() < limit && self.solver != SystemSolver::ConjugateGradient) {
            let work = (count * x.row_size()) as f64 * (x.columns() + 32 * choice.outputs()) as f64;
            return options.runtime.run(work, |exec| {
                let design = Design::new(exec, x, self.intercept.then(|| rows.list()))?;
                let chosen = choice.make(exec, true, &|system| primal::solve(exec, &design, system))?;
                chosen.into_fit(|functions| functions.over_features(&design).map(Model::Linear))
            });
        }
        options.runtime.run(samples.work(), |exec| {
            let access = if linear.is_some() { Access::Weights } else { Access::ExactValues };
            let kernel = rows.kernel(exec, samples, options, self.intercept, access)?;
            let chosen = choice.make(exec, linear.is_some(), &|system| dual::solve(exec, &kernel, system))?;
            chosen.into_fit(|functions| Model::simplest(functions.over_samples(kernel, rows.list(), rows.groups)?))
        })
    }
}
