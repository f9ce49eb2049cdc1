//! The one routine that solves any instance of the shared quadratic program.

use super::head_start::{self, HeadStart};
use super::low_rank::solve_at_rank;
use super::options::{FitOptions, Method};
use super::program::{Examples, Program, Solved};
use crate::data::Design;
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::kernel::{LowRankFactor, TrainingKernel};
use crate::solver::qp::{Footing, Problem, Settings, Solution, Solver};
use crate::solver::{Report, Status};

/// The rank of the factor on which the interior point method starts an exact solution.
const STARTING_RANK: usize = 256;

/// With at most this many variables, and this many free ones, the exact optimum costs microseconds.
const TINY: (usize, usize) = (128, 16);
/// The most that the tolerance is tightened before the solution's scale is looked at again, and in all.
const TIGHTENING: (f64, f64) = (1e-2, 1e-8);

/// What a solver starts from.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    Cold,
    /// Coefficients by sample.
    Terms(&'a [(u32, f64)]),
    /// A problem that was solved on the same kernel, with these examples among its own and in this order.
    Near(&'a Footing),
}

impl<'a> From<Option<&'a [(u32, f64)]>> for Start<'a> {
    fn from(terms: Option<&'a [(u32, f64)]>) -> Self {
        terms.map_or(Self::Cold, Self::Terms)
    }
}

/// A problem's part of a model, and what its neighbours can start from, where that beats a cold start.
pub(crate) type Outcome = (Solved, Option<Footing>);

/// `start` gives coefficients by sample, and `share` says how much of the whole fit this problem is.
pub(crate) fn solve(
    exec: Exec,
    program: &dyn Program,
    kernel: &TrainingKernel,
    examples: &Examples,
    options: &FitOptions,
    start: Option<&[(u32, f64)]>,
    share: f64,
) -> Result<Solved> {
    solve_from(exec, program, kernel, examples, options, start.into(), share).map(|outcome| outcome.0)
}

/// [`solve`], for one of several related problems.
pub(crate) fn solve_from(
    exec: Exec,
    program: &dyn Program,
    kernel: &TrainingKernel,
    examples: &Examples,
    options: &FitOptions,
    start: Start,
    share: f64,
) -> Result<Outcome> {
    if let Some(rank) = options.rank.filter(|_| kernel.design().is_none()) {
        return Ok((solve_at_rank(exec, program, kernel, examples, options, share, rank)?, None));
    }
    let problem = program.problem(examples)?;
    let settings =
        Settings { max_iterations: options.max_iter.unwrap_or(u64::MAX), shrinking: options.shrinking, share };
    let HeadStart { guess, iterations } = match (start, options.method, kernel.design()) {
        (Start::Near(_), ..) => HeadStart::default(),
        (Start::Terms(terms), ..) => HeadStart { guess: Some(starting_guess(&problem, terms)), iterations: 0 },
        (Start::Cold, Method::InteriorPoint, Some(design)) => {
            let rows: Vec<u32> = problem.variables.iter().map(|variable| variable.sample).collect();
            head_start::by_interior_point(exec, design, &rows, &problem, settings)?
        }
        (Start::Cold, Method::InteriorPoint, None) => {
            let factor = factor(exec, kernel, examples, STARTING_RANK)?;
            let runs = problem.variables.chunk_by(|a, b| a.sample == b.sample);
            let rows: Vec<u32> = (0..).zip(runs).flat_map(|(row, run)| std::iter::repeat_n(row, run.len())).collect();
            head_start::by_interior_point(exec, &Design::new(exec, factor.matrix()?, None)?, &rows, &problem, settings)?
        }
        (Start::Cold, _, Some(design)) => head_start::by_linear_solver(exec, design, &problem, settings)?,
        (Start::Cold, _, None) => HeadStart::default(),
    };
    let share = if iterations > 0 { 0.0 } else { share };
    let settings = Settings { max_iterations: settings.max_iterations - iterations, share, ..settings };
    let (solution, footing) = kernel.with_view(|view| {
        let mut solver = match start {
            Start::Near(footing) => Solver::near(exec, view, &problem, footing, settings)?,
            _ => Solver::new(exec, view, &problem, guess, settings)?,
        };
        let solution = run(&mut solver, program, options.tol)?;
        let is_of_use = solution.report.status == Status::Converged && kernel.design().is_none();
        Result::Ok((solution, is_of_use.then(|| solver.into_footing())))
    })?;
    let reading = program.read(&problem, &solution)?;
    let entries: Vec<(u32, f64)> =
        problem.variables.iter().map(|variable| variable.sample).zip(solution.values).collect();
    let by_sample = entries
        .chunk_by(|a, b| a.0 == b.0)
        .map(|run| (run[0].0, reading.factor * run.iter().map(|entry| entry.1).sum::<f64>()));
    let mut report =
        Report { objective: reading.objective, iterations: iterations + solution.report.iterations, ..solution.report };
    if report.status == Status::PrecisionLimit && report.gap.max(solution.resolution) <= options.tol {
        report.status = Status::Converged;
    }
    let solved = Solved { report, width: reading.width, ..Solved::function(by_sample, reading.intercept) };
    Ok((solved, footing))
}

/// Runs the solver until `tol` holds on the scale of the solution.
fn run(solver: &mut Solver, program: &dyn Program, tol: f64) -> Result<Solution> {
    // An absolute tolerance says nothing about a problem whose whole gradient is smaller than it.
    let first_unit = solver.natural_unit()?;
    let mut unit = first_unit;
    loop {
        let solution = solver.run(tol * unit)?.map_err(|_| Error::Infeasible(program.why_unbounded()))?;
        let needed = program.resolution_needed(&solution).max(TIGHTENING.1 * first_unit);
        let has_converged = solution.report.status == Status::Converged;
        if !has_converged || solution.report.gap <= tol * needed || unit <= needed {
            let is_tiny = solution.values.len() <= TINY.0 && solution.free <= TINY.1;
            return if is_tiny && has_converged { polish(solver, solution, tol * unit) } else { Ok(solution) };
        }
        unit = (0.5 * needed).max(TIGHTENING.0 * unit);
    }
}

/// Goes on to the optimum itself, so that equal problems give equal models whichever way the kernel came.
fn polish(solver: &mut Solver, solution: Solution, tolerance: f64) -> Result<Solution> {
    let better = solver
        .run(1e-7 * tolerance)?
        .ok()
        .filter(|better| better.report.gap <= solution.report.gap && better.report.status != Status::TimeLimit);
    Ok(better.map_or(solution, |better| Solution {
        report: Report { status: Status::Converged, ..better.report },
        ..better
    }))
}

fn factor(exec: Exec, kernel: &TrainingKernel, examples: &Examples, rank: usize) -> Result<LowRankFactor> {
    let diagonal = kernel.diagonal(exec, &examples.samples)?;
    kernel.with_view(|view| LowRankFactor::new(exec, view.exact_once, &examples.samples, diagonal, rank))
}

/// These coefficients as variables, rescaled where a group's sum fixes their scale.
fn starting_guess(problem: &Problem, terms: &[(u32, f64)]) -> Vec<f64> {
    let known: std::collections::HashMap<u32, f64> = terms.iter().copied().collect();
    let mut totals = vec![0.0; problem.sums.len()];
    let mut guess = Vec::with_capacity(problem.variables.len());
    for variable in &problem.variables {
        let value = known.get(&variable.sample).copied().unwrap_or(0.0);
        let allowed = if value > 0.0 { variable.high } else { variable.low } != 0.0;
        guess.push(if allowed { value } else { 0.0 });
        totals[variable.group as usize] += if allowed { value } else { 0.0 };
    }
    for (value, variable) in guess.iter_mut().zip(&problem.variables) {
        let factor = problem.sums[variable.group as usize] / totals[variable.group as usize];
        if factor.is_normal() {
            *value *= factor;
        }
    }
    guess
}
