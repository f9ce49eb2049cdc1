//! The same problem with a linear kernel on a factor of the kernel matrix, where Newton's method ignores its condition.

use super::{Problem, Solution};
use crate::data::Design;
use crate::error::Result;
use crate::exec::{Exec, available_memory};
use crate::kernel::{Nystrom, add_kernel_products};
use crate::linalg::{Products, transposed, zeros};
use crate::simd::{add_scaled, dot};
use crate::solver::linear::{self, Intercept, LinearSolver};
use crate::solver::{Report, Status};

/// About how many steps Newton's method takes.
const STEPS: f64 = 50.0;

/// `None` unless the kernel's numerical rank is so low that this takes about `work` multiply-adds at most.
pub(super) fn solve(exec: Exec, problem: &Problem, work: f64, iterations: u64) -> Result<Option<Solution>> {
    let (examples, gram, count) = (problem.examples, problem.kernel.exact_once, problem.samples.len());
    let by_time = (work / count as f64 / 4.0).sqrt().min((work * 6.0 / STEPS).cbrt() / examples.classes as f64);
    let rank = (by_time as usize).min(available_memory().max(1 << 30) / 32 / count).max(16);
    let Some(factor) = Nystrom::complete(exec, gram, problem.samples, &problem.diagonal, rank)? else {
        return Ok(None);
    };
    let design = Design::new(exec, factor.matrix()?, None)?;
    let products = Products { exec, design: &design, rows: &(0..count as u32).collect::<Vec<_>>() };
    let intercept = if problem.has_intercepts { Intercept::Free } else { Intercept::None };
    // The dual variables make the better model, but only if they are far more exact than the weights need to be.
    let tolerance = (1e-4 * problem.tolerance).max(problem.tolerance.min(1e-12));
    let max_iterations = (problem.max_iterations - iterations).min(linear::joint::MAX_STEPS);
    let settings = linear::Settings { solver: LinearSolver::Newton, tolerance, max_iterations, seed: 0, share: 0.0 };
    let linear::Solution { point, report } =
        linear::joint::solve(exec, &linear::joint::Problem { products, examples, intercept }, None, settings)?;
    let (over_landmarks, intercepts) = factor.expand(exec, &point.weights)?;

    let mut scores = zeros(examples.classes, count)?;
    add_kernel_products(
        exec,
        (gram, problem.kernel.cost),
        problem.samples,
        &point.duals,
        problem.samples,
        &mut scores,
    )?;
    let (squared_norm, combined) = (dot(&point.duals, &scores), products.combine_each(&point.duals)?);
    let explained: f64 = combined.chunks(products.width()).map(|sum| dot(&sum[..design.columns()], sum)).sum();
    let mass =
        |duals: &[f64]| duals.iter().zip(&problem.diagonal).map(|(dual, own)| dual * dual * own.abs()).sum::<f64>();
    let noise = 16.0 * f64::EPSILON * point.duals.chunks(count).map(mass).sum::<f64>();
    // What the factor leaves out of the kernel lowers the dual objective.
    let bound = report.objective * (1.0 - report.gap) - ((squared_norm - explained).abs() - noise).max(0.0) / 2.0;
    let conclude = |objective: f64| {
        let gap = (1.0 - bound / objective).max(0.0);
        let otherwise = if report.status == Status::Converged { Status::PrecisionLimit } else { report.status };
        let status = if gap <= problem.tolerance { Status::Converged } else { otherwise };
        Report { status, iterations: iterations + report.iterations, objective, gap }
    };
    let mut objective = squared_norm / 2.0;
    for (at, scores) in transposed(&scores, examples.classes).chunks_mut(examples.classes).enumerate() {
        add_scaled(scores, 1.0, &intercepts);
        objective += examples.costs[at] * examples.loss.value(scores, examples.at(at).label);
    }
    if objective >= bound && conclude(objective).status == Status::Converged {
        return Ok(Some(Solution { coefficients: point.duals, intercepts, report: conclude(objective) }));
    }
    Ok(Some(Solution { coefficients: over_landmarks, intercepts, report: conclude(report.objective) }))
}
