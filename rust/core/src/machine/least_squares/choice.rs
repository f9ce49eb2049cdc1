//! Solves the system at each cost on standardised targets, and keeps the one with the least leave-one-out error.

use super::{LeastSquares, LeastSquaresFit, Solution, System};
use crate::error::Result;
use crate::exec::Exec;
use crate::linalg::zeros;
use crate::machine::{FitOptions, FunctionFit, Functions, Rows};
use crate::model::Model;
use crate::simd::sum_pairs;
use crate::solver::{Report, Status};

pub(super) struct Choice<'a> {
    machine: &'a LeastSquares<'a>,
    rows: &'a Rows<'a>,
    options: &'a FitOptions<'a>,
    /// Each row's share of the total weight.
    shares: Vec<f64>,
    /// By output, standardised.
    targets: Vec<f64>,
    /// The mean and the unit that were taken out of each output.
    scales: Vec<(f64, f64)>,
}

/// A [`LeastSquaresFit`] whose functions are not yet a model.
pub(super) struct Chosen {
    functions: Functions,
    reports: Vec<Report>,
    chosen: usize,
    errors: Vec<f64>,
    left_out: Vec<f64>,
}

impl Chosen {
    pub fn into_fit(self, model: impl FnOnce(Functions) -> Result<Model>) -> Result<LeastSquaresFit> {
        let Self { functions, reports, chosen, errors, left_out } = self;
        Ok(LeastSquaresFit { fit: FunctionFit { model: model(functions)?, reports }, chosen, errors, left_out })
    }
}

impl<'a> Choice<'a> {
    /// `targets` come by output, with one for each of the rows.
    pub fn new(machine: &'a LeastSquares, rows: &'a Rows, mut targets: Vec<f64>, options: &'a FitOptions) -> Self {
        let total = rows.weights.total();
        let shares: Vec<f64> = rows.list().iter().map(|&row| rows.weights.of(row) / total).collect();
        let scales = targets.chunks_mut(shares.len()).map(|y| standardize(y, &shares, machine.intercept)).collect();
        Self { machine, rows, options, shares, targets, scales }
    }

    pub fn outputs(&self) -> usize {
        self.scales.len()
    }

    pub fn make(&self, exec: Exec, is_linear: bool, solve: &dyn Fn(&System) -> Result<Solution>) -> Result<Chosen> {
        let Self { machine, rows, options, ref targets, .. } = *self;
        let (mut best, mut errors) = (None, vec![f64::NAN; machine.c.len()]);
        for (number, &c) in machine.c.iter().enumerate().take_while(|entry| entry.0 == 0 || !exec.out_of_time()) {
            let solution =
                solve(&System { rows: rows.list(), costs: rows.costs(c)?, targets, is_linear, machine, options })?;
            errors[number] = self.error(&solution);
            let stays_best = |&(chosen, _): &(usize, _)| errors[chosen] <= errors[number] || errors[number].is_nan();
            best = best.filter(stays_best).or(Some((number, solution)));
            exec.advance(1.0 / machine.c.len() as f64);
        }
        let (chosen, solution) = best.expect("there is a first cost");
        let left_out = self.left_out_values(&solution)?;
        let Solution { mut functions, mut reports, .. } = solution;
        if exec.out_of_time() && errors.last().is_some_and(|error| error.is_nan()) {
            reports.iter_mut().for_each(|report| report.status = Status::TimeLimit);
        }
        let by_output = functions.values.chunks_mut(functions.width).zip(&mut reports);
        for ((function, report), (mean, unit)) in by_output.zip(&self.scales) {
            function.iter_mut().for_each(|value| *value *= unit);
            function[functions.width - 1] += mean;
            report.objective *= unit * unit;
        }
        Ok(Chosen { functions: functions.for_groups(rows.groups)?, reports, chosen, errors, left_out })
    }

    /// See [`LeastSquaresFit::errors`].
    fn error(&self, solution: &Solution) -> f64 {
        let by_output = solution.left_out_residuals.chunks(self.shares.len()).zip(&self.scales);
        let squares = by_output
            .map(|(misses, (_, unit))| sum_pairs(misses, &self.shares, |miss, share| share * (unit * miss).powi(2)));
        squares.sum::<f64>() / self.outputs() as f64
    }

    /// See [`LeastSquaresFit::left_out`].
    fn left_out_values(&self, solution: &Solution) -> Result<Vec<f64>> {
        if solution.left_out_residuals.is_empty() {
            return Ok(Vec::new());
        }
        let (rows, all_rows) = (self.rows.list(), self.rows.weights.len());
        let mut values = zeros(self.outputs(), all_rows)?;
        values.fill(f64::NAN);
        for (output, (out, (mean, unit))) in values.chunks_mut(all_rows).zip(&self.scales).enumerate() {
            for (at, &row) in (output * rows.len()..).zip(rows) {
                out[row as usize] = mean + unit * (self.targets[at] - solution.left_out_residuals[at]);
            }
        }
        Ok(values)
    }
}

/// Takes out the mean, if an intercept can put it back, and the largest size. Returns the two.
fn standardize(y: &mut [f64], shares: &[f64], has_intercept: bool) -> (f64, f64) {
    let first = y[0];
    let mean = if has_intercept { first + sum_pairs(y, shares, |y, share| share * (y - first)) } else { 0.0 };
    let unit = y.iter().fold(f64::MIN_POSITIVE, |largest, y| largest.max((y - mean).abs()));
    y.iter_mut().for_each(|y| *y = (*y - mean) / unit);
    (mean, unit)
}
