//! The least-squares machine of Suykens and Vandewalle (1999):
//!
//! ```text
//! minimise  |w|²/2 + C/2 Σ weight_i (y_i - w·φ(x_i) - b)²
//! ```
//!
//! Its optimum solves a linear system, whose matrix is the same for every output: over the features in [`primal`],
//! and over the rows in [`dual`]. The inverse of that matrix also gives each row's residual had it been left out.

mod dual;
mod iterative;
mod primal;

use super::functions::{FunctionFit, Functions, Rows, check_outputs, linear_features};
use super::options::FitOptions;
use crate::data::{Design, Weights};
use crate::error::{Result, check_positive, ensure};
use crate::exec::Exec;
use crate::kernel::{Access, Samples};
use crate::linalg::zeros;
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
        self.fit(
            samples,
            &Rows { weights: &weights, scale_weights: &weights, groups: &[weights.rows().to_vec()] },
            targets,
            options,
        )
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
        mut targets: Vec<f64>,
        options: &FitOptions,
    ) -> Result<LeastSquaresFit> {
        self.check()?;
        options.check()?;
        let count = rows.list().len();
        ensure!(count > 1 || !self.leave_one_out, "Leaving one out needs at least 2 samples, but got 1 sample.");
        let total = rows.weights.total();
        let shares: Vec<f64> = rows.list().iter().map(|&row| rows.weights.of(row) / total).collect();
        let scales: Vec<(f64, f64)> = targets.chunks_mut(count).map(|y| self.standardize(y, &shares)).collect();
        let linear = linear_features(samples);
        let choose = |exec: Exec, solve: &dyn Fn(&System) -> Result<Solution>| {
            let (mut best, mut errors) = (None, vec![f64::NAN; self.c.len()]);
            for (number, &c) in self.c.iter().enumerate().take_while(|entry| entry.0 == 0 || !exec.out_of_time()) {
                let solution = solve(&System {
                    rows: rows.list(),
                    costs: rows.costs(c)?,
                    targets: &targets,
                    is_linear: linear.is_some(),
                    machine: self,
                    options,
                })?;
                let by_output = solution.left_out_residuals.chunks(count).zip(&scales);
                let squares = by_output
                    .map(|(misses, (_, unit))| sum_pairs(misses, &shares, |miss, share| share * (unit * miss).powi(2)));
                errors[number] = squares.sum::<f64>() / scales.len() as f64;
                best = best
                    .filter(|&(chosen, _)| errors[chosen] <= errors[number] || errors[number].is_nan())
                    .or(Some((number, solution)));
                exec.advance(1.0 / self.c.len() as f64);
            }
            let (chosen, mut solution) = best.expect("there is a first cost");
            if exec.out_of_time() && errors.last().is_some_and(|error| error.is_nan()) {
                solution.reports.iter_mut().for_each(|report| report.status = crate::solver::Status::TimeLimit);
            }
            let left_out = left_out_values(&solution, &targets, &scales, rows, samples.count())?;
            let Solution { mut functions, mut reports, .. } = solution;
            for ((function, report), (mean, unit)) in
                functions.values.chunks_mut(functions.width).zip(&mut reports).zip(&scales)
            {
                function.iter_mut().for_each(|value| *value *= unit);
                function[functions.width - 1] += mean;
                report.objective *= unit * unit;
            }
            let finish = move |model| LeastSquaresFit { fit: FunctionFit { model, reports }, chosen, errors, left_out };
            Ok::<_, crate::Error>((functions.for_groups(rows.groups)?, finish))
        };
        let limit =
            if self.leave_one_out || self.solver == SystemSolver::Cholesky { count } else { count.min(MAX_PRIMAL) };
        if let Some(x) = linear.filter(|x| x.columns() < limit && self.solver != SystemSolver::ConjugateGradient) {
            return options.runtime.run(
                (count * x.row_size()) as f64 * (x.columns() + 32 * scales.len()) as f64,
                |exec| {
                    let design = Design::new(exec, x, self.intercept.then(|| rows.list()))?;
                    let (functions, finish) = choose(exec, &|system| primal::solve(exec, &design, system))?;
                    Ok(finish(Model::Linear(functions.over_features(&design)?)))
                },
            );
        }
        options.runtime.run(samples.work(), |exec| {
            let access = if linear.is_some() { Access::Weights } else { Access::ExactValues };
            let kernel = rows.kernel(exec, samples, options, (1, self.intercept, access))?;
            let (functions, finish) = choose(exec, &|system| dual::solve(exec, &kernel, system))?;
            Ok(finish(Model::simplest(functions.over_samples(kernel, rows.list(), rows.groups)?)?))
        })
    }

    /// Takes out the mean, if an intercept can put it back, and the largest size. Returns the two.
    fn standardize(&self, y: &mut [f64], shares: &[f64]) -> (f64, f64) {
        let first = y[0];
        let mean = if self.intercept { first + sum_pairs(y, shares, |y, share| share * (y - first)) } else { 0.0 };
        let unit = y.iter().fold(f64::MIN_POSITIVE, |largest, y| largest.max((y - mean).abs()));
        y.iter_mut().for_each(|y| *y = (*y - mean) / unit);
        (mean, unit)
    }
}

/// See [`LeastSquaresFit::left_out`].
fn left_out_values(
    solution: &Solution,
    targets: &[f64],
    scales: &[(f64, f64)],
    rows: &Rows,
    all_rows: usize,
) -> Result<Vec<f64>> {
    if solution.left_out_residuals.is_empty() {
        return Ok(Vec::new());
    }
    let (count, mut values) = (rows.list().len(), zeros(scales.len(), all_rows)?);
    values.fill(f64::NAN);
    for (output, (out, (mean, unit))) in values.chunks_mut(all_rows).zip(scales).enumerate() {
        for (at, &row) in (output * count..).zip(rows.list()) {
            out[row as usize] = mean + unit * (targets[at] - solution.left_out_residuals[at]);
        }
    }
    Ok(values)
}
