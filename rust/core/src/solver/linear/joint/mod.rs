//! The linear machines that fit all classes as one problem:
//!
//! ```text
//! minimise  Σ_c |w_c|²/2 + Σ_i cost_i loss(y_i, f(x_i))
//! ```
//!
//! As for the scalar losses, one proximal step serves both coordinate descent and Newton's method. The losses, and
//! what an example's shares are, stand in [`crate::solver::joint_loss`].

mod descent;
mod newton;

use super::certificate::Assessment;
use super::newton::FIRST_WIDTH;
use super::penalty::{Intercept, Penalty, Regularizer};
use super::problem::usual_norm;
use super::rounding::widening;
use super::{LinearSolver, Point, Run, Settings, Solution};
use crate::error::{Result, ensure};
use crate::exec::Exec;
use crate::linalg::{Products, zeros};
use crate::solver::Status;
use crate::solver::joint_loss::Examples;

/// Where the user sets no limit, the solver is taken to be stuck after this many steps and passes.
pub(crate) const MAX_STEPS: u64 = 5000;
/// A Newton step may cost this many passes of descent, or this many multiply-adds, and still go first.
const CHEAP_STEP: (f64, f64) = (3.0, 3e5);
/// Examples in one task.
const PART: usize = 1024;

pub(crate) struct Problem<'a> {
    pub products: Products<'a>,
    pub examples: &'a Examples,
    pub intercept: Intercept,
}

/// The weights by class, each with its intercept last, and the shares by example.
#[derive(Clone)]
struct Iterate {
    weights: Vec<f64>,
    shares: Vec<f64>,
}

/// The solution's weights and dual variables both come class by class, as do those of `start`, which is for Crammer
/// and Singer's loss alone.
pub(crate) fn solve(exec: Exec, problem: &Problem, start: Option<Point>, settings: Settings) -> Result<Solution> {
    ensure!(
        settings.solver != LinearSolver::InteriorPoint,
        "the interior point method does not solve multi_class='crammer_singer'"
    );
    let mut run = Run::new(exec, settings);
    let mut iterate = problem.start(start)?;
    let (products, cost) =
        (problem.products, problem.examples.costs.iter().sum::<f64>() / problem.examples.len() as f64);
    let widening =
        widening(cost * usual_norm(products.design, products.rows), products.width(), problem.examples.len());
    let (step, pass) = (newton::explicit_work(problem), descent::pass_work(problem));
    let is_small = step < CHEAP_STEP.1 || step < (CHEAP_STEP.0 * pass).min(1e7);
    // Newton's method takes some dozens of steps, and conjugate gradients are no sure cure on many wide rows.
    let patience = match step.is_finite() {
        true => (25.0 * step / pass).clamp(40.0, 120.0),
        false if problem.examples.len() <= 2000 => 40.0,
        false => 200.0,
    };
    let (mut gap, mut limit) = match settings.solver {
        LinearSolver::DualDescent => descent::solve(&mut run, problem, &mut iterate, None)?,
        LinearSolver::Auto if !is_small => descent::solve(&mut run, problem, &mut iterate, Some(patience))?,
        _ => newton::solve(&mut run, problem, &mut iterate, FIRST_WIDTH * widening)?,
    };
    if settings.solver == LinearSolver::Auto && !is_small && limit == Some(Status::PrecisionLimit) {
        (gap, limit) = newton::solve(&mut run, problem, &mut iterate, 0.1 * widening)?;
    }
    run.progress.at(exec, 1.0);
    if problem.intercept == Intercept::Free {
        // Only the intercepts' differences are determined.
        let (width, weights) = (products.width(), &mut iterate.weights);
        let mean = weights.iter().skip(width - 1).step_by(width).sum::<f64>() / problem.examples.classes as f64;
        weights.iter_mut().skip(width - 1).step_by(width).for_each(|intercept| *intercept -= mean);
    }
    let duals = problem.examples.duals(&iterate.shares)?;
    Ok(Solution { point: Point { weights: iterate.weights, duals }, report: run.report(&gap, limit) })
}

impl Problem<'_> {
    fn regularizer(&self) -> Regularizer {
        Regularizer { penalty: Penalty::L2, intercept: self.intercept, dual_sum: 0.0 }
    }

    /// The examples of each task, and the threads for a pass over their scores.
    fn parts(&self) -> (Exec<'_>, impl Iterator<Item = std::ops::Range<usize>>) {
        let count = self.examples.len();
        let parts = (0..count).step_by(PART).map(move |first| first..count.min(first + PART));
        (self.products.exec.sized(128 * count * self.examples.classes), parts)
    }

    fn start(&self, start: Option<Point>) -> Result<Iterate> {
        let (mut shares, count, classes) = (self.examples.idle_shares()?, self.examples.len(), self.examples.classes);
        let Some(Point { weights, duals }) = start else {
            return Ok(Iterate { weights: zeros(classes, self.products.width())?, shares });
        };
        for (at, shares) in shares.chunks_mut(classes).enumerate() {
            let example = self.examples.at(at);
            for (class, share) in shares.iter_mut().enumerate() {
                *share = if class == example.label { 0.0 } else { (-duals[class * count + at]).max(0.0) };
            }
            let given: f64 = shares.iter().sum();
            shares.iter_mut().for_each(|share| *share *= (example.cost / given).min(1.0));
            shares[example.label] = (example.cost - given).max(0.0);
        }
        Ok(Iterate { weights, shares })
    }

    /// `Σ dual_i x_i` for each class.
    fn combine(&self, shares: &[f64]) -> Result<Vec<f64>> {
        self.products.combine_each(&self.examples.duals(shares)?)
    }

    /// Each example's score for each class.
    fn scores(&self, weights: &[f64]) -> Result<Vec<f64>> {
        let mut scores = zeros(self.examples.len(), self.examples.classes)?;
        self.products.scores(weights, &mut scores)?;
        Ok(scores)
    }

    /// The gap if each class's dual variables summed to what they should.
    fn estimate(&self, weights: &[f64], shares: &[f64], scores: &[f64], combined: &[f64]) -> Result<Assessment> {
        let (regularizer, width, (exec, parts)) = (self.regularizer(), self.products.width(), self.parts());
        let (loss, classes) = (self.examples.loss, self.examples.classes);
        let mut gap = Assessment::default();
        for (weights, combined) in weights.chunks(width).zip(combined.chunks(width)) {
            gap.objective += regularizer.value(weights);
            gap.penalty_gap += regularizer.gap(weights, combined, 1.0);
        }
        let add = |(losses, gaps): (f64, f64), at: usize| {
            let (example, [shares, scores]) =
                (self.examples.at(at), [shares, scores].map(|all| &all[at * classes..][..classes]));
            (losses + example.cost * loss.value(scores, example.label), gaps + loss.gap(shares, scores, example))
        };
        for (losses, gaps) in exec.map(parts, |part| Ok(part.fold((0.0, 0.0), add)))? {
            (gap.objective, gap.loss_gap) = (gap.objective + losses, gap.loss_gap + gaps);
        }
        Ok(Assessment { scale: gap.objective.max(f64::MIN_POSITIVE), ..gap })
    }

    /// The true gap.
    fn certify(&self, weights: &[f64], shares: &[f64], scores: &[f64]) -> Result<Assessment> {
        let mut shares = shares.to_vec();
        if self.intercept == Intercept::Free {
            self.examples.loss.balance(&mut shares, &self.examples.labels, &self.examples.costs);
        }
        self.estimate(weights, &shares, scores, &self.combine(&shares)?)
    }
}
