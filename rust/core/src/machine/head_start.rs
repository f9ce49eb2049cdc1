//! Other solvers' answers to the shared quadratic program, from which its own solver has little left to do.
//!
//! Finishing that way gives every method the same exact bounds, attributes and tolerance.

use crate::data::Design;
use crate::error::Result;
use crate::exec::Exec;
use crate::linalg::Products;
use crate::solver::interior_point::{InteriorPoint, Term};
use crate::solver::linear::{self, Intercept, LinearSolver, Loss, Penalty};
use crate::solver::qp::{Problem, Settings, Variable};

/// A value for each variable, if one was found, and the iterations that it took.
#[derive(Default)]
pub(super) struct HeadStart {
    pub guess: Option<Vec<f64>>,
    pub iterations: u64,
}

/// The loss of which the program is the dual, if there is one, and each example's sample, target and cost.
pub(super) fn as_linear(problem: &Problem) -> Option<(Loss, impl Iterator<Item = (u32, f64, f64)>)> {
    let is_hinge =
        |variable: &Variable| if variable.target >= 0.0 { variable.low == 0.0 } else { variable.high == 0.0 };
    let loss = match () {
        () if problem.sums.len() > 1 || problem.has_infinite_bounds() => return None,
        () if problem.variables.iter().all(|variable| variable.low == -variable.high) => {
            Loss::EpsilonInsensitive(problem.epsilon)
        }
        () if problem.variables.iter().all(is_hinge) => Loss::Hinge,
        () => return None,
    };
    let example = |variable: &Variable| (variable.sample, variable.target, variable.high.max(-variable.low));
    Some((loss, problem.variables.iter().map(example)))
}

/// Through the linear solvers, where the program is the dual of one of their losses.
pub(super) fn by_linear_solver(
    exec: Exec,
    design: &Design,
    problem: &Problem,
    settings: Settings,
) -> Result<HeadStart> {
    let Some((loss, examples)) = as_linear(problem) else { return Ok(HeadStart::default()) };
    let problem =
        linear::Problem::new(design, examples, loss, Penalty::L2, Intercept::Free).with_dual_sum(problem.sums[0]);
    let max_iterations = settings.max_iterations.min(300);
    let settings = linear::Settings {
        solver: LinearSolver::Auto,
        tolerance: 1e-6,
        max_iterations,
        seed: 0,
        share: settings.share,
    };
    let solution = linear::solve(exec, &problem, None, settings)?;
    let is_finite = solution.point.duals.iter().all(|dual| dual.is_finite());
    Ok(HeadStart { guess: is_finite.then_some(solution.point.duals), iterations: solution.report.iterations })
}

/// Through the interior point method. `rows` gives each variable's row of `design`.
pub(super) fn by_interior_point(
    exec: Exec,
    design: &Design,
    rows: &[u32],
    problem: &Problem,
    settings: Settings,
) -> Result<HeadStart> {
    let terms = problem.variables.iter().enumerate().flat_map(|(at, variable)| {
        Term::for_interval(at, (variable.low, variable.high), variable.target, problem.epsilon, 0.0, variable.group)
    });
    let unit = problem.variables.iter().fold(1.0, |unit, variable| variable.target.abs().max(unit));
    let mut method = InteriorPoint::new(Products { exec, design, rows }, terms, problem.sums.clone(), 0.0, unit)?;
    let (mut iterations, mut progress) = (0, crate::solver::Progress::new(settings.share));
    while method.relative_gap() > 1e-10 && iterations < settings.max_iterations && !exec.out_of_time() {
        iterations += 1;
        if !method.step()? {
            break;
        }
        progress.at_gap(exec, method.relative_gap(), 1e-10);
    }
    progress.at(exec, 1.0);
    let is_usable = !problem.has_infinite_bounds() || method.relative_gap() < 1e-3;
    Ok(HeadStart { guess: is_usable.then(|| method.rounded_duals()), iterations })
}
