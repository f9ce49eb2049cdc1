//! What a formulation provides, and the one routine that solves any of them.

use super::options::FitOptions;
use crate::data::Weights;
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::kernel::TrainingKernel;
use crate::model::KernelModel;
use crate::solver::qp::{Problem, Settings, Solution, Solver, Variable};
use crate::solver::{Report, Status};

/// The samples of one problem.
pub(crate) struct Examples<'a> {
    pub samples: Vec<u32>,
    /// For each of them: +1 or -1 in classification, y in regression, `K(x, x)` for a sphere.
    pub targets: Vec<f64>,
    pub weights: &'a Weights,
}

impl Examples<'_> {
    /// Each sample, with its target and its weight.
    pub fn iter(&self) -> impl Iterator<Item = (u32, f64, f64)> + '_ {
        self.samples.iter().zip(&self.targets).map(|(&sample, &target)| (sample, target, self.weights.of(sample)))
    }

    pub fn total_weight(&self) -> f64 {
        self.iter().map(|example| example.2).sum()
    }
}

/// A variable between zero and `bound`, which has either sign.
pub(super) fn one_sided(sample: u32, group: u32, target: f64, bound: f64) -> Variable {
    Variable { sample, group, target, low: bound.min(0.0), high: bound.max(0.0) }
}

/// How a solution reads as a model.
pub(crate) struct Reading {
    /// What the variables are multiplied by to give coefficients.
    pub factor: f64,
    pub intercept: f64,
    /// The primal objective.
    pub objective: f64,
    /// See [`super::Fit::widths`].
    pub width: f64,
}

/// A machine, as an instance of the shared quadratic program.
pub(crate) trait Formulation: Sync {
    fn check(&self) -> Result<()>;

    /// Fails if it is plain that there is no solution.
    fn problem(&self, examples: &Examples) -> Result<Problem>;

    fn read(&self, problem: &Problem, solution: &Solution) -> Result<Reading>;

    /// What the tolerance must be multiplied by for this solution to mean something, if that is less than 1.
    fn resolution_needed(&self, _solution: &Solution) -> f64 {
        1.0
    }

    /// Why the program can be unbounded.
    fn why_unbounded(&self) -> String {
        "the problem has no solution".to_owned()
    }
}

/// One problem's part of a model.
pub(crate) struct Solved {
    /// The non-zero coefficients, by sample.
    pub terms: Vec<(u32, f64)>,
    pub intercept: f64,
    pub report: Report,
    pub width: f64,
}

/// The most that the tolerance is tightened before the solution's scale is looked at again, and in all.
const TIGHTENING: (f64, f64) = (1e-2, 1e-8);

/// Solves one problem. `pair` says which part of a warm start's model it is, and `share` how much of the whole fit.
pub(crate) fn solve(
    exec: Exec,
    formulation: &dyn Formulation,
    kernel: &TrainingKernel,
    examples: &Examples,
    options: &FitOptions,
    (pair, share): ((usize, usize), f64),
) -> Result<Solved> {
    let problem = formulation.problem(examples)?;
    let guess = options.warm_start.map(|model| starting_guess(&problem, model, pair));
    let settings =
        Settings { max_iterations: options.max_iter.unwrap_or(u64::MAX), shrinking: options.shrinking, share };
    let solution = kernel.with_view(|view| {
        let mut solver = Solver::new(exec, view, &problem, guess, settings)?;
        // An absolute tolerance says nothing about a problem whose whole gradient is smaller than it.
        let first_unit = solver.gradient_range().clamp(f64::MIN_POSITIVE, 1.0);
        let mut unit = first_unit;
        loop {
            let solution =
                solver.run(options.tol * unit)?.map_err(|_| Error::Infeasible(formulation.why_unbounded()))?;
            let needed = formulation.resolution_needed(&solution).max(TIGHTENING.1 * first_unit);
            if solution.report.status != Status::Converged
                || solution.report.gap <= options.tol * needed
                || unit <= needed
            {
                return Ok::<_, Error>(solution);
            }
            unit = (0.5 * needed).max(TIGHTENING.0 * unit);
        }
    })?;
    let reading = formulation.read(&problem, &solution)?;
    let entries: Vec<(u32, f64)> =
        problem.variables.iter().map(|variable| variable.sample).zip(solution.values).collect();
    let by_sample = entries
        .chunk_by(|a, b| a.0 == b.0)
        .map(|run| (run[0].0, reading.factor * run.iter().map(|entry| entry.1).sum::<f64>()));
    let mut report = Report { objective: reading.objective, ..solution.report };
    if report.status == Status::PrecisionLimit && report.gap.max(solution.resolution) <= options.tol {
        report.status = Status::Converged;
    }
    Ok(Solved {
        terms: by_sample.filter(|term| term.1 != 0.0).collect(),
        intercept: reading.intercept,
        report,
        width: reading.width,
    })
}

/// The model's coefficients for the same samples, rescaled where a group's sum fixes their scale.
fn starting_guess(problem: &Problem, model: &KernelModel, pair: (usize, usize)) -> Vec<f64> {
    let known: std::collections::HashMap<u32, f64> =
        model.terms(pair).map(|(vector, value)| (model.support()[vector], value)).collect();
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
