//! The linear machines that are one problem: regression, and the one-class machine.

use super::options::{Linear, LinearFit, LinearOptions};
use crate::data::{Design, Matrix, Weights, check_costs, check_targets};
use crate::error::{Result, ensure};
use crate::exec::Exec;
use crate::linalg::{Products, nonzeros};
use crate::machine::options::check_nu;
use crate::model::{LinearModel, NEVER};
use crate::solver::Report;
use crate::solver::linear::{self, Intercept, Loss, Penalty, Problem};

/// One of a model's functions.
pub(crate) struct Part {
    weights: Vec<f64>,
    intercept: f64,
    duals: Vec<(u32, f64)>,
}

impl Part {
    /// `weights`, with the intercept last, are for the features of `design`, and `duals` for these rows.
    pub fn new(design: &Design, mut weights: Vec<f64>, rows: &[u32], duals: &[f64]) -> Self {
        let intercept = weights.pop().unwrap_or_default();
        // Solvers reorder the rows. Scattering and a pass without branches put them back sooner than a sort would.
        let mut by_row = vec![0.0; rows.iter().max().map_or(0, |&last| last as usize + 1)];
        rows.iter().zip(duals).for_each(|(&row, &dual)| by_row[row as usize] = dual);
        let (mut duals, mut kept) = (vec![(0, 0.0); nonzeros(&by_row) + 1], 0);
        for (row, dual) in (0..).zip(by_row) {
            duals[kept] = (row, dual);
            kept += usize::from(dual != 0.0);
        }
        duals.truncate(kept);
        Self { intercept: design.unshifted_intercept(&weights, intercept), weights, duals }
    }

    /// The function of a class that has no rows: below any other.
    pub fn never(design: &Design) -> Self {
        Self { weights: vec![0.0; design.columns()], intercept: NEVER, duals: Vec::new() }
    }
}

/// Solves for function number `output` of `outputs`.
pub(crate) fn solve_part(
    exec: Exec,
    problem: Problem,
    options: &LinearOptions,
    output: usize,
    outputs: usize,
) -> Result<(Part, Report)> {
    check_costs(problem.costs.iter().copied())?;
    let problem = &problem.grouped_by_length(exec)?;
    let start = options.start(problem.design, &problem.rows, output, outputs);
    let solution = linear::solve(exec, problem, start, options.settings(1.0 / outputs as f64))?;
    Ok((Part::new(problem.design, solution.point.weights, &problem.rows, &solution.point.duals), solution.report))
}

pub(crate) fn finish(parts: Vec<Part>, reports: Vec<Report>) -> Result<LinearFit> {
    let weights: Vec<f64> = parts.iter().flat_map(|part| &part.weights).copied().collect();
    let intercepts: Vec<f64> = parts.iter().map(|part| part.intercept).collect();

    Ok(LinearFit {
        model: LinearModel::fitted(weights, intercepts)?,
        duals: parts.into_iter().map(|part| part.duals).collect(),
        reports,
    })
}

impl Linear {
    /// Fits the targets `y`. The loss must be one for regression.
    pub fn fit_targets(&self, x: Matrix, y: &[f64], options: &LinearOptions) -> Result<LinearFit> {
        self.check()?;
        ensure!(self.loss.suits_regression(), "{:?} is not a loss for regression", self.loss);
        let weights = Weights::new(options.sample_weight, x.rows())?;
        check_targets(y, x.rows())?;
        if self.streams(x, options) {
            let examples =
                |_| Some(weights.rows().iter().map(|&row| (row, y[row as usize], weights.of(row))).collect());
            return self.fit_streamed(x, weights.rows(), 1, &examples, options);
        }
        options.run(x, weights.rows(), 1, |exec, design| {
            let examples = weights.rows().iter().map(|&row| (row, y[row as usize], self.c * weights.of(row)));
            let problem = Problem::new(design, examples, self.loss, self.penalty, options.intercept);
            let (part, report) = solve_part(exec, problem, options, 0, 1)?;
            finish(vec![part], vec![report])
        })
    }
}

/// The one-class machine with a linear kernel: minimise `|w|²/2 + nu n b + Σ weight_i max(0, -w·x_i - b)`.
#[derive(Clone, Copy, Debug)]
pub struct LinearOneClass {
    /// An upper bound on the share of rows left outside, and a lower bound on the share of support vectors.
    pub nu: f64,
}

impl LinearOneClass {
    /// Finds the half-space that holds the rows. The option `intercept` does not apply.
    pub fn fit(&self, x: Matrix, options: &LinearOptions) -> Result<LinearFit> {
        check_nu(self.nu)?;
        let weights = Weights::new(options.sample_weight, x.rows())?;
        // The origin is part of this problem, so the features must not be shifted.
        LinearOptions { intercept: Intercept::None, ..*options }.run(x, weights.rows(), 1, |exec, design| {
            let examples = weights.rows().iter().map(|&row| (row, 0.0, weights.of(row)));
            let problem = Problem::new(design, examples, Loss::Hinge, Penalty::L2, Intercept::Free)
                .with_dual_sum(self.nu * weights.total());
            let (mut part, report) =
                solve_part(exec, problem, &LinearOptions { intercept: Intercept::Free, ..*options }, 0, 1)?;
            let products = Products { exec, design, rows: weights.rows() };
            part.intercept = -boundary(products, &part.weights, &weights, self.nu)?;
            finish(vec![part], vec![report])
        })
    }
}

/// The best threshold for these weights, which leaves at most a share `nu` of the rows strictly below it.
fn boundary(products: Products, direction: &[f64], weights: &Weights, nu: f64) -> Result<f64> {
    let mut scores = vec![0.0; products.rows.len()];
    products.scores(&[direction, &[0.0]].concat(), &mut scores)?;
    let mut ranked: Vec<(f64, u32)> = scores.into_iter().zip(products.rows.iter().copied()).collect();
    let (mut allowance, by_score) =
        (nu * weights.total() * (1.0 + 1e-12), |a: &(f64, u32), b: &(f64, u32)| a.0.total_cmp(&b.0));
    // The rows that count are the lowest, and no more of them than of the lightest row would fill the allowance.
    let lightest = products.rows.iter().map(|&row| weights.of(row)).fold(f64::MAX, f64::min);
    let last = ((allowance / lightest + 1.0) as usize).min(ranked.len() - 1);
    ranked.select_nth_unstable_by(last, by_score);
    ranked.truncate(last + 1);
    ranked.sort_unstable_by(by_score);
    let &(score, row) = ranked
        .iter()
        .find(|entry| {
            allowance -= weights.of(entry.1);
            allowance < 0.0
        })
        .unwrap_or(&ranked[ranked.len() - 1]);
    // Prediction may sum in another order, and rows on the boundary must stay inside.
    let mut size = 0.0;
    products.design.row(row).for_each(|column, value| size += (value * direction[column]).abs());
    Ok(score - 1e-13 * size)
}
