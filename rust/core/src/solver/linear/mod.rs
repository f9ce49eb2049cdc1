//! Regularised risk minimisation for linear models:
//!
//! ```text
//! minimise  penalty(w) + Σ cost_i loss(target_i, w·x_i + b)
//! ```
//!
//! Each example has a dual variable, and `w` is optimal when it is the penalty's response to `Σ dual_i x_i`. The
//! tolerance bounds the duality gap as a share of the objective, so it certifies the solution whatever found it.

mod certificate;
mod columns;
mod coordinate_step;
mod dual_descent;
mod interior;
pub(crate) mod joint;
mod line_search;
mod loss;
mod newton;
mod newton_step;
mod passes;
mod penalty;
mod problem;
mod rounding;
pub(crate) mod sharded;

pub use loss::Loss;
pub use penalty::{Intercept, Penalty};
pub(crate) use problem::Problem;

use self::certificate::Assessment;
use super::{Progress, Report, Status};
use crate::error::{Result, ensure};
use crate::exec::Exec;

/// How a linear problem is solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LinearSolver {
    /// Newton's method where its steps are cheap; otherwise dual coordinate descent, until that proves slow.
    #[default]
    Auto,
    /// Dual coordinate descent with shrinking. It needs the L2 penalty.
    DualDescent,
    /// Newton's method. With the L1 penalty, each of its steps is found by primal coordinate descent.
    Newton,
    /// A predictor-corrector interior point method. It needs the L2 penalty and a loss other than the logistic.
    InteriorPoint,
    /// Newton's method in passes over blocks of rows, for memory-mapped data. It needs the L2 penalty, and is
    /// chosen automatically for data larger than the free memory.
    OutOfCore,
}

/// What the user controls.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub solver: LinearSolver,
    pub tolerance: f64,
    /// Newton steps and passes over the data, together.
    pub max_iterations: u64,
    pub seed: u64,
    /// This problem's share of the whole call, for progress reports.
    pub share: f64,
}

/// Weights, with the intercept last, and a dual variable for each example.
#[derive(Clone)]
pub(crate) struct Point {
    pub weights: Vec<f64>,
    pub duals: Vec<f64>,
}

pub(crate) struct Solution {
    pub point: Point,
    pub report: Report,
}

/// One problem's run, which may pass from one solver to another.
struct Run<'a> {
    exec: Exec<'a>,
    settings: Settings,
    iterations: u64,
    progress: Progress,
}

impl<'a> Run<'a> {
    fn new(exec: Exec<'a>, settings: Settings) -> Self {
        Self { exec, settings, iterations: 0, progress: Progress::new(settings.share) }
    }

    fn count_passes(&mut self, passes: f64) {
        self.iterations = (passes as u64).min(self.settings.max_iterations);
    }

    /// The limit that has been met, or else that of precision if the solver `is_stuck`.
    fn limit_or_stuck(&self, is_stuck: bool) -> Option<Status> {
        self.limit().or(is_stuck.then_some(Status::PrecisionLimit))
    }

    /// The limit that has been met, if any.
    fn limit(&self) -> Option<Status> {
        if self.iterations >= self.settings.max_iterations {
            Some(Status::IterationLimit)
        } else {
            (self.iterations > 0 && self.exec.out_of_time()).then_some(Status::TimeLimit)
        }
    }

    /// The report on a certified point. `limit` is the status if its gap is too wide.
    fn report(&self, truth: &Assessment, limit: Option<Status>) -> Report {
        let gap = truth.relative_gap();
        let status = limit.filter(|_| gap > self.settings.tolerance || gap.is_nan()).unwrap_or(Status::Converged);
        Report { status, iterations: self.iterations, objective: truth.objective, gap }
    }
}

/// A Newton step may cost this many passes of coordinate descent, or this many multiply-adds, and still go first.
const CHEAP_STEP: (f64, f64) = (8.0, 1e6);

/// Whether Newton's method is the one to try first.
pub(crate) fn suits_newton(products: crate::linalg::Products) -> bool {
    let step = newton_step::work(products);
    step <= CHEAP_STEP.1 || step <= CHEAP_STEP.0 * dual_descent::pass_work(products)
}

pub(crate) fn solve(exec: Exec, problem: &Problem, start: Option<Point>, settings: Settings) -> Result<Solution> {
    let is_l2 = problem.regularizer.penalty == Penalty::L2;
    let mut run = Run::new(exec, settings);
    let solution = match settings.solver {
        LinearSolver::DualDescent => {
            ensure!(is_l2, "dual coordinate descent needs penalty='l2'");
            dual_descent::solve(&mut run, problem, start, None)?
        }
        LinearSolver::InteriorPoint => {
            ensure!(
                is_l2 && problem.loss.piecewise().is_some(),
                "the interior point method needs penalty='l2' and a loss other than the logistic"
            );
            interior::solve(&mut run, problem)?
        }
        LinearSolver::Auto if is_l2 && !suits_newton(problem.products(exec)) => {
            let products = problem.products(exec);
            // Conjugate gradients are no sure cure on many wide rows, so descent gets longer there.
            let has_cure = newton_step::is_hessian_affordable(products) || problem.len() <= 2000;
            let patience = if has_cure {
                (3.0 * newton_step::work(products) / dual_descent::pass_work(products)).clamp(30.0, 60.0)
            } else {
                200.0
            };
            let first = dual_descent::solve(&mut run, problem, start, Some(patience))?;
            if first.report.status == Status::PrecisionLimit {
                newton::solve(&mut run, problem, Some(first.point))?
            } else {
                first
            }
        }
        _ => newton::solve(&mut run, problem, start)?,
    };
    run.progress.at(exec, 1.0);
    Ok(solution)
}
