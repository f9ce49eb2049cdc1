//! Crammer and Singer's multiclass machine:
//!
//! ```text
//! minimise  Σ_c |w_c|²/2 + Σ_i cost_i max_c ([c ≠ y_i] + f_c(x_i) - f_yi(x_i))
//! ```
//!
//! Each example spreads its cost over the classes as *shares*, and `w_c = Σ_i (cost_i [c = y_i] - share_ic) x_i`. As
//! for the scalar losses, one proximal step serves both coordinate descent and Newton's method; here it is a
//! projection onto a simplex.

mod descent;
mod newton;

use super::newton::FIRST_WIDTH;
use super::penalty::{Intercept, Penalty, Regularizer};
use super::problem::usual_norm;
use super::rounding::widening;
use super::{LinearSolver, Point, Run, Settings, Solution};
use crate::error::{Result, ensure};
use crate::exec::{Exec, try_with_capacity};
use crate::linalg::Products;
use crate::simd::{add_scaled, dot};
use crate::solver::Status;

pub(crate) struct Problem<'a> {
    pub products: Products<'a>,
    /// Each example's class. Every class has an example.
    pub labels: Vec<u32>,
    pub costs: Vec<f64>,
    pub classes: usize,
    pub intercept: Intercept,
}

/// The weights by class, each with its intercept last, and the shares by example.
struct Iterate {
    weights: Vec<f64>,
    shares: Vec<f64>,
}

/// The objective, and the parts of the gap that are due to the examples and to the penalty.
struct Gap {
    objective: f64,
    of_losses: f64,
    of_penalty: f64,
}

impl Gap {
    fn relative(&self) -> f64 {
        (self.of_losses + self.of_penalty).max(0.0) / self.objective.max(f64::MIN_POSITIVE)
    }
}

/// The solution's weights and dual variables both come class by class, as do those of `start`.
pub(crate) fn solve(exec: Exec, problem: &Problem, start: Option<Point>, settings: Settings) -> Result<Solution> {
    ensure!(
        settings.solver != LinearSolver::InteriorPoint,
        "the interior point method does not solve multi_class='crammer_singer'"
    );
    let mut run = Run::new(exec, settings);
    let mut iterate = problem.start(start)?;
    let (products, cost) = (problem.products, problem.costs.iter().sum::<f64>() / problem.len() as f64);
    let widening = widening(cost * usual_norm(products.design, products.rows), products.width(), problem.len());
    let is_small = newton::explicit_work(problem) < 1e7;
    let patience = if newton::explicit_work(problem).is_finite() || problem.len() <= 2000 { 40.0 } else { 200.0 };
    let (mut gap, mut status) = match settings.solver {
        LinearSolver::DualDescent => descent::solve(&mut run, problem, &mut iterate, None)?,
        LinearSolver::Auto if !is_small => descent::solve(&mut run, problem, &mut iterate, Some(patience))?,
        _ => newton::solve(&mut run, problem, &mut iterate, FIRST_WIDTH * widening)?,
    };
    if settings.solver == LinearSolver::Auto && !is_small && status == Status::PrecisionLimit {
        (gap, status) = newton::solve(&mut run, problem, &mut iterate, 0.1 * widening)?;
    }
    run.progress.at(exec, 1.0);
    let duals = (0..problem.classes).flat_map(|class| problem.duals(&iterate.shares, class)).collect();
    Ok(Solution {
        point: Point { weights: iterate.weights, duals },
        report: run.report(gap.objective, gap.relative(), status),
    })
}

/// Replaces `shares` by the projection of `shares + (cost / stiffness) (scores + margins)` onto those that sum to `cost`.
fn respond(shares: &mut [f64], scores: &[f64], label: usize, cost: f64, stiffness: f64) {
    let (rate, top) = (cost / stiffness, worst_score(scores, label));
    for (class, share) in shares.iter_mut().enumerate() {
        *share += rate * (scores[class] + f64::from(class != label) - top);
    }
    // The threshold rises until the classes above it stay the same. No share below this first one can survive.
    let (mut threshold, mut count) = (shares.iter().copied().fold(f64::MIN, f64::max) - cost, usize::MAX);
    loop {
        let (sum, above) = shares
            .iter()
            .filter(|&&share| share > threshold)
            .fold((0.0, 0), |(sum, above), share| (sum + share, above + 1));
        if above >= count || above == 0 {
            break;
        }
        (threshold, count) = ((sum - cost) / above as f64, above);
    }
    shares.iter_mut().for_each(|share| {
        *share = if *share <= threshold {
            0.0
        } else if count == 1 {
            cost
        } else {
            *share - threshold
        }
    });
}

/// The highest score, once the wrong classes have their margin added.
fn worst_score(scores: &[f64], label: usize) -> f64 {
    scores.iter().enumerate().map(|(class, score)| score + f64::from(class != label)).fold(f64::MIN, f64::max)
}

/// One example's part of the duality gap.
fn example_gap(shares: &[f64], scores: &[f64], label: usize) -> f64 {
    let top = worst_score(scores, label);
    shares
        .iter()
        .zip(scores)
        .enumerate()
        .map(|(class, (share, score))| share * (top - score - f64::from(class != label)))
        .sum()
}

impl Problem<'_> {
    fn len(&self) -> usize {
        self.labels.len()
    }

    fn regularizer(&self) -> Regularizer {
        Regularizer { penalty: Penalty::L2, intercept: self.intercept, dual_sum: 0.0 }
    }

    /// An array with an entry for each example and class.
    fn table(&self) -> Result<Vec<f64>> {
        let mut table = try_with_capacity(self.len().saturating_mul(self.classes))?;
        table.resize(self.len() * self.classes, 0.0);
        Ok(table)
    }

    fn start(&self, start: Option<Point>) -> Result<Iterate> {
        let mut shares = self.table()?;
        for (at, shares) in shares.chunks_mut(self.classes).enumerate() {
            let (label, cost) = (self.labels[at] as usize, self.costs[at]);
            for (class, share) in shares.iter_mut().enumerate().filter(|entry| entry.0 != label) {
                *share = start.as_ref().map_or(0.0, |point| (-point.duals[class * self.len() + at]).max(0.0));
            }
            let given: f64 = shares.iter().sum();
            shares.iter_mut().for_each(|share| *share *= (cost / given).min(1.0));
            shares[label] = (cost - given).max(0.0);
        }
        Ok(Iterate {
            weights: start.map_or_else(|| vec![0.0; self.classes * self.products.width()], |point| point.weights),
            shares,
        })
    }

    /// One class's dual variable for each example.
    fn duals(&self, shares: &[f64], class: usize) -> Vec<f64> {
        let own = |at: usize| if self.labels[at] as usize == class { self.costs[at] } else { 0.0 };
        (0..self.len()).map(|at| own(at) - shares[at * self.classes + class]).collect()
    }

    /// `Σ dual_i x_i` for each class.
    fn combine(&self, shares: &[f64]) -> Result<Vec<f64>> {
        Ok(self.products.exec.map(0..self.classes, |class| self.products.combine(&self.duals(shares, class)))?.concat())
    }

    /// Each example's score for each class.
    fn scores(&self, weights: &[f64]) -> Result<Vec<f64>> {
        let mut scores = self.table()?;
        self.products.scores(weights, &mut scores)?;
        Ok(scores)
    }

    /// The gap if each class's dual variables summed to what they should.
    fn estimate(&self, weights: &[f64], shares: &[f64], scores: &[f64], combined: &[f64]) -> Gap {
        let (regularizer, width) = (self.regularizer(), self.products.width());
        let mut gap = Gap { objective: 0.0, of_losses: 0.0, of_penalty: 0.0 };
        for (weights, combined) in weights.chunks(width).zip(combined.chunks(width)) {
            gap.objective += regularizer.value(weights);
            gap.of_penalty += regularizer.gap(weights, combined, 1.0);
        }
        for (at, (shares, scores)) in shares.chunks(self.classes).zip(scores.chunks(self.classes)).enumerate() {
            let label = self.labels[at] as usize;
            gap.objective += self.costs[at] * (worst_score(scores, label) - scores[label]);
            gap.of_losses += example_gap(shares, scores, label);
        }
        gap
    }

    /// The true gap.
    fn certify(&self, weights: &[f64], shares: &[f64], scores: &[f64]) -> Result<Gap> {
        let mut shares = shares.to_vec();
        if self.intercept == Intercept::Free {
            self.balance(&mut shares);
        }
        Ok(self.estimate(weights, &shares, scores, &self.combine(&shares)?))
    }

    /// Free intercepts require that each class gives as much as it gets. This scales each class's gifts down until so.
    fn balance(&self, shares: &mut [f64]) {
        let classes = self.classes;
        let mut flows = vec![0.0; classes * classes];
        for (shares, &label) in shares.chunks(classes).zip(&self.labels) {
            add_scaled(&mut flows[label as usize * classes..][..classes], 1.0, shares);
        }
        (0..classes).for_each(|class| flows[class * classes + class] = 0.0);
        let received: Vec<Vec<f64>> =
            (0..classes).map(|class| flows.iter().skip(class).step_by(classes).copied().collect()).collect();
        let given: Vec<f64> = flows.chunks(classes).map(|row| row.iter().sum()).collect();
        let mut factors = vec![1.0; classes];
        // Lowering each class that gives more than it gets converges to the largest factors that balance.
        for _ in 0..10_000 {
            let mut change = 0.0;
            for class in (0..classes).filter(|&class| given[class] > 0.0) {
                let factor = (dot(&factors, &received[class]) / given[class]).min(factors[class]);
                change += std::mem::replace(&mut factors[class], factor) - factor;
            }
            if change <= 1e-14 {
                break;
            }
        }
        for ((shares, &label), cost) in shares.chunks_mut(classes).zip(&self.labels).zip(&self.costs) {
            let factor = factors[label as usize];
            shares.iter_mut().for_each(|share| *share *= factor);
            shares[label as usize] += (1.0 - factor) * cost;
        }
    }
}
