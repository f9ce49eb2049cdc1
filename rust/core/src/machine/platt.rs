//! Platt's calibration of one binary problem: a sigmoid fitted to cross-validated values.

use super::options::FitOptions;
use super::program::{Examples, Program};
use super::solving::{Outcome, Start, solve_from};
use crate::data::fold_numbers;
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::kernel::TrainingKernel;
use crate::solver::qp::Footing;
use crate::solver::softmax;

pub(crate) const FOLDS: usize = 5;
/// Values whose error is this small calibrate as well as exact ones.
const FOLD_TOLERANCE: f64 = 0.1;
/// The other rows that take part in the folds: one for this many support vectors, and this many more on each side.
const STAND_INS: (usize, usize) = (2, 24);

/// [`solve_from`]; then, if the options ask for probabilities, sets the slope and moves the intercept to where the
/// probability is a half.
pub(crate) fn solve_calibrated(
    exec: Exec,
    program: &dyn Program,
    kernel: &TrainingKernel,
    examples: &Examples,
    options: &FitOptions,
    start: Start,
    share: f64,
) -> Result<Outcome> {
    if options.probability.is_none() {
        return solve_from(exec, program, kernel, examples, options, start, share);
    }
    let mut full = solve_from(exec, program, kernel, examples, options, start, share / 2.0)?;
    let values = held_out_values(exec, program, kernel, examples, options, &full, share / 2.0)?;
    let (slope, offset) = fit_sigmoid(exec, &values, examples)?;
    (full.0.slope, full.0.intercept) = (Some(slope), full.0.intercept + offset / slope);
    Ok(full)
}

/// Each example's value under a model that did not see it.
///
/// Leaving out a row that is no support vector changes nothing, so the full model's value serves for it, and only
/// support vectors are held out. Rows far beyond the margin would not take their place, and sit the folds out.
pub(crate) fn held_out_values(
    exec: Exec,
    program: &dyn Program,
    kernel: &TrainingKernel,
    examples: &Examples,
    options: &FitOptions,
    (full, footing): &Outcome,
    share: f64,
) -> Result<Vec<f64>> {
    let count = examples.samples.len();
    // The folds must not depend on the order in which the kernel lists its samples.
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_unstable_by_key(|&at| examples.samples[at]);
    let sides: Vec<u32> = order.iter().map(|&at| u32::from(examples.targets[at] > 0.0)).collect();
    let mut folds = vec![0; count];
    for (&at, fold) in order.iter().zip(fold_numbers(&sides, FOLDS, options.probability.unwrap_or_default())) {
        folds[at] = fold;
    }
    let options = FitOptions { tol: options.tol.max(FOLD_TOLERANCE), ..*options };
    let start = footing.as_ref().map_or(Start::Terms(&full.terms), Start::Near);
    let idle = footing.as_ref().and_then(Footing::idle_slopes).unwrap_or_else(|| vec![None; count]);
    let reach = [-1.0, 1.0].map(|side| reach_of_stand_ins(&idle, &examples.targets, side));
    let takes_part =
        |&at: &usize| idle[at].is_none_or(|slope| slope.abs() <= reach[usize::from(examples.targets[at] > 0.0)]);
    let parts = exec.queue(FOLDS.min(count), kernel.spare_solvers(exec), |fold| {
        let (held, kept): (Vec<usize>, Vec<usize>) =
            (0..count).filter(takes_part).partition(|&at| folds[at] == fold && idle[at].is_none());
        let (samples, targets) = kept.iter().map(|&at| (examples.samples[at], examples.targets[at])).unzip();
        let part = Examples { samples, targets, weights: examples.weights };
        // With a class of one row, or a nu that a fold cannot meet, the full model's values must do.
        let attempt = (!held.is_empty() && [-1.0, 1.0].iter().all(|side| part.targets.contains(side)))
            .then(|| solve_from(exec, program, kernel, &part, &options, start, share / FOLDS as f64));
        let own = attempt.filter(|attempt| !matches!(attempt, Err(Error::Infeasible(_)))).transpose()?;
        let model = own.as_ref().map_or(full, |own| &own.0);
        let targets: Vec<u32> = held.iter().map(|&at| examples.samples[at]).collect();
        let sums = kernel.with_view(|view| view.evaluate(exec, &model.terms, &targets, options.tol))?;
        Ok(held.into_iter().zip(sums).map(|(at, sum)| (at, sum + model.intercept)).collect::<Vec<_>>())
    })?;
    let mut values = Vec::from_iter(idle.iter().zip(&examples.targets).map(|(slope, y)| y + slope.unwrap_or(0.0)));
    parts.into_iter().flatten().for_each(|(at, value)| values[at] = value);
    Ok(values)
}

/// How far beyond the margin the rows of one side still take part in the folds.
fn reach_of_stand_ins(idle: &[Option<f64>], targets: &[f64], side: f64) -> f64 {
    let own = || idle.iter().zip(targets).filter(|entry| *entry.1 == side).map(|entry| entry.0);
    let mut distances: Vec<f64> = own().flatten().map(|slope| slope.abs()).collect();
    let wanted = (own().count() - distances.len()) / STAND_INS.0 + STAND_INS.1;
    if wanted < distances.len() { *distances.select_nth_unstable_by(wanted, f64::total_cmp).1 } else { f64::INFINITY }
}

/// The slope and offset that turn a value into the log-odds of a positive target.
fn fit_sigmoid(exec: Exec, values: &[f64], examples: &Examples) -> Result<(f64, f64)> {
    let scores: Vec<f64> = values.iter().flat_map(|&value| [0.0, value]).collect();
    let rows: Vec<_> = examples.iter().map(|(_, target, weight)| (usize::from(target > 0.0), weight)).collect();
    let (slope, offsets) = softmax::fit(exec, &scores, &rows, true)?;
    Ok((slope, offsets[1]))
}
