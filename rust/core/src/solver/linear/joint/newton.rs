//! The augmented Lagrangian Newton method of the scalar losses, on all classes' weights at once.

use super::super::newton::MAX_IDLE_STEPS;
use super::super::rounding::Rounding;
use super::super::{Run, line_search};
use super::{Gap, Iterate, Problem, respond};
use crate::error::Result;
use crate::linalg::{Factor, conjugate_gradient};
use crate::simd::{add_scaled, dot};
use crate::solver::Status;

const MAX_EXPLICIT: usize = 1536;

/// The multiply-adds in one step with an explicit Hessian.
pub(super) fn explicit_work(problem: &Problem) -> f64 {
    let size = problem.classes * problem.products.width();
    let rows = problem.len() * (4 * problem.products.hessian_row_work() + problem.classes.pow(2));
    if size > MAX_EXPLICIT { f64::INFINITY } else { rows as f64 + (size as f64).powi(3) / 20.0 }
}

/// The losses with their kinks rounded over `width`, around the shares in `centres`.
struct Rounded<'a> {
    problem: &'a Problem<'a>,
    centres: Vec<f64>,
    width: f64,
}

pub(super) fn solve(run: &mut Run, problem: &Problem, iterate: &mut Iterate, width: f64) -> Result<(Gap, Status)> {
    let tolerance = run.settings.tolerance;
    let goal = if explicit_work(problem) < 2e5 { tolerance.min(1e-12) } else { tolerance };
    let mut rounding = Rounding::new(width, 1.0);
    let mut rounded = Rounded { problem, centres: iterate.shares.clone(), width };
    let (mut scores, mut idle_steps) = (problem.scores(&iterate.weights)?, 0);
    loop {
        rounded.respond(&scores, &mut iterate.shares);
        let combined = problem.combine(&iterate.shares)?;
        let estimate = problem.estimate(&iterate.weights, &iterate.shares, &scores, &combined);
        let limit = run.limit().or((idle_steps >= MAX_IDLE_STEPS).then_some(Status::PrecisionLimit));
        if estimate.relative() <= goal || limit.is_some() {
            let truth = problem.certify(&iterate.weights, &iterate.shares, &scores)?;
            if truth.relative() <= goal || limit.is_some() {
                return Ok((truth, limit.unwrap_or(Status::Converged)));
            }
        }
        run.progress.at_gap(run.exec, estimate.relative(), tolerance);
        let (direction, decrement) = rounded.direction(iterate, combined)?;
        let changes = problem.scores(&direction)?;
        let along =
            |length| run.exec.check().map(|()| rounded.along(&iterate.weights, &direction, &scores, &changes, length));
        let length = if decrement > 0.0 { line_search::search(-decrement, 0.1, f64::INFINITY, along)? } else { 0.0 };
        add_scaled(&mut iterate.weights, length, &direction);
        add_scaled(&mut scores, length, &changes);
        let (unsolved, scale) = (decrement * length.max(1.0), estimate.objective);
        let recentres = rounding.should_recentre(unsolved / scale, estimate.of_losses / scale, goal);
        if recentres {
            rounded.respond(&scores, &mut iterate.shares);
            rounded.centres.clone_from(&iterate.shares);
            rounding.narrow();
            rounded.width = rounding.width;
        }
        let is_idle = decrement * length <= 1e-20 * estimate.objective && (!recentres || rounding.is_narrowest());
        idle_steps = if is_idle { idle_steps + 1 } else { 0 };
        run.iterations += 1;
    }
}

impl Rounded<'_> {
    fn respond(&self, scores: &[f64], shares: &mut [f64]) {
        let Problem { classes, labels, costs, .. } = self.problem;
        shares.copy_from_slice(&self.centres);
        for (at, (shares, scores)) in shares.chunks_mut(*classes).zip(scores.chunks(*classes)).enumerate() {
            respond(shares, scores, labels[at] as usize, costs[at], self.width);
        }
    }

    /// The rounded objective along a direction, and its two derivatives.
    fn along(&self, weights: &[f64], direction: &[f64], scores: &[f64], changes: &[f64], length: f64) -> [f64; 3] {
        let (problem, classes, width) = (self.problem, self.problem.classes, self.problem.products.width());
        let mut sums = [0.0; 3];
        for (weights, direction) in weights.chunks(width).zip(direction.chunks(width)) {
            add_scaled(&mut sums, 1.0, &problem.regularizer().along(weights, direction, length));
        }
        let (mut moved, mut shares) = (vec![0.0; classes], vec![0.0; classes]);
        for (at, ((scores, changes), centres)) in
            scores.chunks(classes).zip(changes.chunks(classes)).zip(self.centres.chunks(classes)).enumerate()
        {
            let (label, cost) = (problem.labels[at] as usize, problem.costs[at]);
            moved.copy_from_slice(scores);
            add_scaled(&mut moved, length, changes);
            shares.copy_from_slice(centres);
            respond(&mut shares, &moved, label, cost, self.width);
            let (mut count, mut total, mut squares) = (0.0, 0.0, 0.0);
            for class in 0..classes {
                let (share, change) = (shares[class], changes[class] - changes[label]);
                sums[0] += share * (moved[class] + f64::from(class != label) - moved[label])
                    - self.width / (2.0 * cost) * (share - centres[class]).powi(2);
                sums[1] += share * change;
                if share > 0.0 {
                    (count, total, squares) = (count + 1.0, total + change, squares + change * change);
                }
            }
            sums[2] += cost / self.width * (squares - total * total / count);
        }
        sums
    }

    /// Newton's direction, and twice the decrease that it promises.
    fn direction(&self, iterate: &Iterate, mut downhill: Vec<f64>) -> Result<(Vec<f64>, f64)> {
        let (problem, classes, width) = (self.problem, self.problem.classes, self.problem.products.width());
        let factor = problem.regularizer().intercept_factor();
        let is_intercept = |j: usize| j % width == width - 1;
        for (j, (downhill, weight)) in downhill.iter_mut().zip(&iterate.weights).enumerate() {
            *downhill = if !is_intercept(j) {
                *downhill - weight
            } else if factor.is_finite() {
                *downhill - factor * weight
            } else {
                0.0
            };
        }
        // Free intercepts can all move together at no cost, so they need some curvature of their own.
        let ridge =
            |j: usize| if is_intercept(j) { factor.clamp(1e-6 * problem.costs[0] / self.width, 1e100) } else { 1.0 };
        // Only examples that are split between classes have curvature.
        let split = |at: usize| &iterate.shares[at * classes..][..classes];
        let holders = |at: usize| split(at).iter().filter(|&&share| share > 0.0).count() as f64;
        let (examples, counts): (Vec<usize>, Vec<f64>) =
            (0..problem.len()).map(|at| (at, holders(at))).filter(|example| example.1 > 1.0).unzip();
        let rows: Vec<u32> = examples.iter().map(|&at| problem.products.rows[at]).collect();
        let products = crate::linalg::Products { rows: &rows, ..problem.products };
        let curvatures = |a: usize, b: usize| -> Vec<f64> {
            let entry = |(&at, count): (&usize, &f64)| {
                f64::from(split(at)[a] > 0.0 && split(at)[b] > 0.0) * problem.costs[at] / self.width
                    * (f64::from(a == b) - 1.0 / count)
            };
            examples.iter().zip(&counts).map(entry).collect()
        };
        let mut direction = downhill.clone();
        if explicit_work(problem).is_finite() {
            let blocks = products.exec.map((0..classes).flat_map(|a| (0..=a).map(move |b| (a, b))), |(a, b)| {
                products.hessian(&curvatures(a, b))
            })?;
            let entry = |i: usize, j: usize| {
                blocks[i / width * (i / width + 1) / 2 + j / width].at(i % width, j % width)
                    + if i == j { ridge(i) } else { 0.0 }
            };
            Factor::new(direction.len(), entry)?.solve(&mut direction);
        } else {
            let diagonal =
                products.exec.map(0..classes, |class| products.hessian_diagonal(&curvatures(class, class)))?.concat();
            let multiply = |direction: &[f64]| {
                let mut product: Vec<f64> = direction.iter().enumerate().map(|(j, entry)| ridge(j) * entry).collect();
                for (&at, &row) in examples.iter().zip(&rows) {
                    let (row, held) = (products.design.row(row), (0..classes).filter(|&class| split(at)[class] > 0.0));
                    let changes: Vec<(usize, f64)> = held
                        .map(|class| (class, row.dot(&direction[class * width..]) + direction[(class + 1) * width - 1]))
                        .collect();
                    let mean = changes.iter().map(|change| change.1).sum::<f64>() / changes.len() as f64;
                    for (class, change) in changes {
                        let amount = problem.costs[at] / self.width * (change - mean);
                        row.add_to(amount, &mut product[class * width..][..width]);
                        product[(class + 1) * width - 1] += amount;
                    }
                }
                products.exec.check().map(|()| Some(product).filter(|_| !products.exec.out_of_time()))
            };
            let precondition = |residual: &mut [f64]| {
                residual.iter_mut().enumerate().for_each(|(j, residual)| *residual /= ridge(j) + 0.02 * diagonal[j])
            };
            direction = conjugate_gradient(direction, multiply, precondition, 0.05, 500)?;
        }
        if factor.is_infinite() {
            direction.iter_mut().skip(width - 1).step_by(width).for_each(|entry| *entry = 0.0);
        }
        let decrement = dot(&direction, &downhill);
        Ok((direction, decrement))
    }
}
