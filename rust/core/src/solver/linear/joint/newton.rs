//! The augmented Lagrangian Newton method of the scalar losses, on all classes' weights at once.

use super::super::certificate::Assessment;
use super::super::newton::MAX_IDLE_STEPS;
use super::super::problem::usual_norm;
use super::super::rounding::Rounding;
use super::super::{Run, line_search};
use super::{Iterate, Problem};
use crate::error::Result;
use crate::linalg::{Cholesky, Factor, Products, Triangle, conjugate_gradient, zeros};
use crate::simd::{Isa, add_scaled, dot, vectorized};
use crate::solver::Status;
use crate::solver::joint_loss::{Curvature, is_support};

/// The most weights whose Hessian is formed from the start, and once conjugate gradients have failed.
const MAX_EXPLICIT: (usize, usize) = (1536, 6144);
const MAX_GRADIENT_STEPS: usize = 500;
/// Below this gap, the best iterate so far is kept.
const NEAR: f64 = 1e-4;

/// The multiply-adds in one step with an explicit Hessian.
pub(super) fn explicit_work(problem: &Problem) -> f64 {
    let classes = problem.examples.classes;
    let size = classes * problem.products.width();
    let rows = problem.examples.len() * (4 * problem.products.hessian_row_work() + classes.pow(2));
    if size > MAX_EXPLICIT.0 { f64::INFINITY } else { rows as f64 + (size as f64).powi(3) / 20.0 }
}

/// The losses with their kinks rounded over `width`, around the shares in `centres`. A smooth loss has no width.
struct Rounded<'a> {
    problem: &'a Problem<'a>,
    centres: Vec<f64>,
    width: f64,
    is_explicit: bool,
}

pub(super) fn solve(
    run: &mut Run,
    problem: &Problem,
    iterate: &mut Iterate,
    width: f64,
) -> Result<(Assessment, Option<Status>)> {
    let tolerance = run.settings.tolerance;
    let goal = if explicit_work(problem) < 2e5 { tolerance.min(1e-12) } else { tolerance };
    let width = if problem.examples.loss.is_smooth() { 0.0 } else { width };
    let (mut rounding, is_explicit) = (Rounding::new(width, 1.0), explicit_work(problem).is_finite());
    let mut rounded = Rounded { problem, centres: iterate.shares.clone(), width, is_explicit };
    let (mut scores, mut idle_steps) = (problem.scores(&iterate.weights)?, 0);
    let cost = problem.examples.costs.iter().sum::<f64>() / problem.examples.len() as f64;
    let noise = 4.0 * f64::EPSILON * cost * usual_norm(problem.products.design, problem.products.rows).sqrt();
    let mut best: Option<(Assessment, Iterate)> = None;
    loop {
        rounded.respond(&scores, &mut iterate.shares)?;
        let combined = problem.combine(&iterate.shares)?;
        let estimate = problem.estimate(&iterate.weights, &iterate.shares, &scores, &combined)?;
        let limit = run.limit_or_stuck(idle_steps >= MAX_IDLE_STEPS);
        if estimate.relative_gap() <= goal || limit.is_some() {
            let truth = problem.certify(&iterate.weights, &iterate.shares, &scores)?;
            if let Some((gap, earlier)) =
                best.take_if(|best| limit.is_some() && best.0.relative_gap() < truth.relative_gap())
            {
                *iterate = earlier;
                return Ok((gap, limit));
            } else if truth.relative_gap() <= goal || limit.is_some() {
                return Ok((truth, limit));
            }
        }
        // Near the limit of precision a narrower rounding can widen the gap again.
        if estimate.relative_gap() < best.as_ref().map_or(NEAR, |best| best.0.relative_gap() / 2.0) {
            best = Some((problem.certify(&iterate.weights, &iterate.shares, &scores)?, iterate.clone()));
        }
        run.progress.at_gap(run.exec, estimate.relative_gap(), tolerance);
        let (direction, decrement) = rounded.direction(iterate, &scores, combined)?;
        let changes = problem.scores(&direction)?;
        let along = |length| rounded.along(&iterate.weights, &direction, &scores, &changes, length);
        let length = if decrement > 0.0 { line_search::search(-decrement, 0.1, f64::INFINITY, along)? } else { 0.0 };
        add_scaled(&mut iterate.weights, length, &direction);
        add_scaled(&mut scores, length, &changes);
        let (unsolved, scale) = (decrement * length.max(1.0), estimate.objective);
        let recentres = rounding.should_recentre(unsolved / scale, estimate.loss_gap / scale, goal);
        if recentres {
            rounded.respond(&scores, &mut iterate.shares)?;
            rounded.centres.clone_from(&iterate.shares);
            rounding.narrow();
            // Below this width, the scores' rounding errors alone would put the dual variables off by the tolerance.
            rounded.width = rounding.width.max(noise / (1e-4 * tolerance.max(1e-10) * estimate.objective).sqrt());
        }
        let is_idle = decrement * length <= 1e-20 * estimate.objective && (!recentres || rounding.is_narrowest());
        idle_steps = if is_idle { idle_steps + 1 } else { 0 };
        run.iterations += 1;
    }
}

impl Rounded<'_> {
    fn respond(&self, scores: &[f64], shares: &mut [f64]) -> Result<()> {
        let (examples, classes) = (self.problem.examples, self.problem.examples.classes);
        shares.copy_from_slice(&self.centres);
        let (exec, parts) = self.problem.parts();
        exec.for_each(parts.zip(shares.chunks_mut(super::PART * classes)), |(part, shares)| {
            for (at, shares) in part.zip(shares.chunks_mut(classes)) {
                examples.loss.respond(shares, &scores[at * classes..][..classes], examples.at(at), self.width);
            }
            Ok(())
        })
    }

    /// The rounded objective along a direction, and its two derivatives.
    fn along(
        &self,
        weights: &[f64],
        direction: &[f64],
        scores: &[f64],
        changes: &[f64],
        length: f64,
    ) -> Result<[f64; 3]> {
        let (examples, width) = (self.problem.examples, self.problem.products.width());
        let (loss, classes, (exec, parts)) = (examples.loss, examples.classes, self.problem.parts());
        let parts = exec.map(parts, |part| {
            let [mut moved, mut shares, mut duals, mut other] = std::array::from_fn(|_| vec![0.0; classes]);
            let (mut sums, mut curvature) = ([0.0; 3], Curvature::default());
            for at in part {
                let example = examples.at(at);
                let [scores, changes, centres] =
                    [scores, changes, &self.centres].map(|all| &all[at * classes..][..classes]);
                moved.copy_from_slice(scores);
                add_scaled(&mut moved, length, changes);
                if !is_support(centres, example.label) && loss.slack(centres, &moved, example) > 0.0 {
                    continue;
                }
                shares.copy_from_slice(centres);
                loss.respond(&mut shares, &moved, example, self.width);
                loss.duals(&shares, example.label, &mut duals);
                loss.duals(centres, example.label, &mut other);
                add_scaled(&mut other, -1.0, &duals);
                sums[0] += example.cost * loss.value(&moved, example.label)
                    - loss.gap(&shares, &moved, example)
                    - self.width / (2.0 * example.cost) * dot(&other, &other);
                sums[1] -= dot(&duals, changes);
                if loss.curve(&shares, &moved, example, self.width, &mut curvature) {
                    curvature.times(changes, &mut other);
                    sums[2] += curvature.involved(classes).map(|class| changes[class] * other[class]).sum::<f64>();
                }
            }
            Ok(sums)
        })?;
        let penalties = weights.chunks(width).zip(direction.chunks(width));
        let penalties =
            penalties.map(|(weights, direction)| self.problem.regularizer().along(weights, direction, length));
        Ok(penalties.chain(parts).fold([0.0; 3], |total, part| std::array::from_fn(|k| total[k] + part[k])))
    }

    /// Newton's direction, and twice the decrease that it promises.
    fn direction(&mut self, iterate: &Iterate, scores: &[f64], mut downhill: Vec<f64>) -> Result<(Vec<f64>, f64)> {
        let (problem, examples, width) = (self.problem, self.problem.examples, self.problem.products.width());
        let (factor, classes) = (problem.regularizer().intercept_factor(), examples.classes);
        for (j, (downhill, weight)) in downhill.iter_mut().zip(&iterate.weights).enumerate() {
            *downhill = if j % width != width - 1 {
                *downhill - weight
            } else if factor.is_finite() {
                *downhill - factor * weight
            } else {
                0.0
            };
        }
        let (mut rows, mut curvatures, mut curvature) = (Vec::new(), Vec::new(), Curvature::default());
        for (at, (shares, scores)) in iterate.shares.chunks(classes).zip(scores.chunks(classes)).enumerate() {
            if examples.loss.curve(shares, scores, examples.at(at), self.width, &mut curvature) {
                rows.push(problem.products.rows[at]);
                curvatures.push(curvature.clone());
            }
        }
        // Free intercepts can all move together at no cost, so they need some curvature of their own.
        let least = 1e-6 * examples.costs[0] / if self.width > 0.0 { self.width } else { 1.0 };
        let products = Products { rows: &rows, ..problem.products };
        let hessian = Hessian { products, curvatures, classes, intercept_ridge: factor.clamp(least, 1e100) };
        let mut direction = downhill.clone();
        if self.is_explicit {
            hessian.solve(&mut direction)?;
        } else {
            let steps;
            (direction, steps) = hessian.solve_roughly(direction)?;
            self.is_explicit = steps == MAX_GRADIENT_STEPS && direction.len() <= MAX_EXPLICIT.1;
        }
        if factor.is_infinite() {
            direction.iter_mut().skip(width - 1).step_by(width).for_each(|entry| *entry = 0.0);
        }
        let decrement = dot(&direction, &downhill);
        Ok((direction, decrement))
    }
}

/// The rounded objective's second derivative, from the examples that have curvature.
struct Hessian<'a> {
    products: Products<'a>,
    curvatures: Vec<Curvature>,
    classes: usize,
    intercept_ridge: f64,
}

impl Hessian<'_> {
    fn ridge(&self, j: usize) -> f64 {
        if (j + 1).is_multiple_of(self.products.width()) { self.intercept_ridge } else { 1.0 }
    }

    /// For each of the `others`, every example's curvature between that class and `class`.
    fn between(&self, class: usize, others: std::ops::Range<usize>) -> Result<Vec<f64>> {
        let count = self.curvatures.len();
        let (mut table, mut unit, mut column) =
            (zeros(others.len(), count)?, vec![0.0; self.classes], vec![0.0; self.classes]);
        unit[class] = 1.0;
        for (at, curvature) in self.curvatures.iter().enumerate() {
            if curvature.involved(self.classes).any(|other| other == class) {
                curvature.times(&unit, &mut column);
                let listed = curvature.involved(self.classes).filter(|other| others.contains(other));
                listed.for_each(|other| table[(other - others.start) * count + at] = column[other]);
            }
        }
        Ok(table)
    }

    fn solve(&self, x: &mut [f64]) -> Result<()> {
        let (exec, width, count) = (self.products.exec, self.products.width(), self.curvatures.len());
        let blocks = exec.map(0..self.classes, |a| {
            let table = self.between(a, 0..a + 1)?;
            (0..=a).map(|b| self.products.hessian(&table[b * count..][..count])).collect::<Result<Vec<_>>>()
        })?;
        let places: Vec<(usize, usize)> = (0..x.len()).map(|j| (j / width, j % width)).collect();
        let entry = |i: usize, j: usize| {
            let ((a, row), (b, column)) = (places[i], places[j]);
            blocks[a][b].at(row, column) + if i == j { self.ridge(i) } else { 0.0 }
        };
        // A small factor is found at once, and takes a larger ridge if it must.
        match (x.len() > 256)
            .then(|| Cholesky::new(exec, || Triangle::<f64>::of_entries(exec, x.len(), entry)))
            .transpose()?
        {
            Some(Some(factor)) => factor.solve(exec, x),
            _ => Factor::new(x.len(), entry).map(|factor| factor.solve(x)),
        }
    }

    /// By conjugate gradients. Also returns their number of steps.
    fn solve_roughly(&self, x: Vec<f64>) -> Result<(Vec<f64>, usize)> {
        let (products, width, classes) = (self.products, self.products.width(), self.classes);
        let diagonal =
            products.exec.map(0..classes, |c| products.hessian_diagonal(&self.between(c, c..c + 1)?))?.concat();
        let (mut changes, mut forces, mut steps) = (vec![0.0; classes], vec![0.0; classes], 0);
        let multiply = |direction: &[f64]| {
            let mut product: Vec<f64> = direction.iter().enumerate().map(|(j, entry)| self.ridge(j) * entry).collect();
            for (rows, curvatures) in products.rows.chunks(256).zip(self.curvatures.chunks(256)) {
                products.exec.check()?;
                vectorized!(Isa::active(), _ => for (&row, curvature) in rows.iter().zip(curvatures) {
                    let row = products.design.row(row);
                    for class in curvature.involved(classes) {
                        changes[class] = row.dot(&direction[class * width..]) + direction[(class + 1) * width - 1];
                    }
                    curvature.times(&changes, &mut forces);
                    for class in curvature.involved(classes) {
                        row.add_to(forces[class], &mut product[class * width..][..width]);
                        product[(class + 1) * width - 1] += forces[class];
                    }
                });
            }
            steps += 1;
            Ok(Some(product).filter(|_| !products.exec.out_of_time()))
        };
        let precondition = |residual: &mut [f64]| {
            residual.iter_mut().enumerate().for_each(|(j, residual)| *residual /= self.ridge(j) + 0.02 * diagonal[j])
        };
        Ok((conjugate_gradient(x, multiply, precondition, 0.05, MAX_GRADIENT_STEPS)?, steps))
    }
}
