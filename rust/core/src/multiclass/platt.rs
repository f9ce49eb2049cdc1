//! Platt's calibration of one pair of classes: a sigmoid fitted to cross-validated values.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use crate::data::{Design, Matrix};
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::kernel::TrainingKernel;
use crate::machine::{Examples, FitOptions, Formulation, Solved, solve};
use crate::solver::linear::{self, Intercept, LinearSolver, Loss, Penalty};

const FOLDS: usize = 5;
/// Values whose error is this small calibrate as well as exact ones.
const FOLD_TOLERANCE: f64 = 0.02;
/// Where held-out values say nothing, or the opposite of the truth, the slope is still positive.
const MIN_SLOPE: f64 = 1e-3;

/// Sets the slope, and moves the intercept to where the probability is a half.
pub(super) fn calibrate(
    exec: Exec,
    formulation: &dyn Formulation,
    kernel: &TrainingKernel,
    examples: &Examples,
    options: &FitOptions,
    solved: &mut Solved,
) -> Result<()> {
    let values = held_out_values(exec, formulation, kernel, examples, options, solved)?;
    let (slope, offset) = fit_sigmoid(exec, &values, examples)?;
    (solved.slope, solved.intercept) = (Some(slope), solved.intercept + offset / slope);
    Ok(())
}

fn held_out_values(
    exec: Exec,
    formulation: &dyn Formulation,
    kernel: &TrainingKernel,
    examples: &Examples,
    options: &FitOptions,
    full: &Solved,
) -> Result<Vec<f64>> {
    let count = examples.samples.len();
    let mut order: Vec<usize> = (0..count).collect();
    order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(options.probability.unwrap_or_default()));
    order.sort_by_key(|&at| examples.targets[at] > 0.0);
    let mut folds = vec![0; count];
    order.iter().enumerate().for_each(|(rank, &at)| folds[at] = rank % FOLDS);
    let positives = examples.targets.iter().filter(|&&target| target > 0.0).count();
    let (mut values, options) = (vec![0.0; count], FitOptions { tol: options.tol.max(FOLD_TOLERANCE), ..*options });
    for fold in 0..FOLDS {
        let (held, kept): (Vec<usize>, Vec<usize>) = (0..count).partition(|&at| folds[at] == fold);
        let (samples, targets) = kept.iter().map(|&at| (examples.samples[at], examples.targets[at])).unzip();
        let part = Examples { samples, targets, weights: examples.weights };
        // With a class of one row, or a nu that a fold cannot meet, the full model's values must do.
        let attempt = (positives.min(count - positives) > 1)
            .then(|| solve(exec, formulation, kernel, &part, &options, Some(&full.terms), 0.0));
        let own = attempt.filter(|attempt| !matches!(attempt, Err(Error::Infeasible(_)))).transpose()?;
        let model = own.as_ref().unwrap_or(full);
        let (sources, weights): (Vec<u32>, Vec<f64>) = model.terms.iter().copied().unzip();
        let (targets, mut sums): (Vec<u32>, Vec<f64>) =
            held.iter().map(|&at| (examples.samples[at], model.intercept)).unzip();
        if !targets.is_empty() {
            kernel.with_view(|view| view.exact_once.accumulate(exec, &sources, &weights, &targets, &mut sums))?;
        }
        held.iter().zip(sums).for_each(|(&at, sum)| values[at] = sum);
    }
    Ok(values)
}

/// Logistic regression on one feature, with Platt's softened targets: each row counts a little for the other class too.
fn fit_sigmoid(exec: Exec, values: &[f64], examples: &Examples) -> Result<(f64, f64)> {
    /// Makes the penalty negligible beside the losses.
    const COST: f64 = 1e6;
    let mean_weight = examples.total_weight() / values.len() as f64;
    let total = |sign: f64| {
        examples.iter().filter(|example| example.1 == sign).map(|example| example.2 / mean_weight).sum::<f64>()
    };
    let totals = [total(-1.0), total(1.0)];
    let softened = (0..).zip(examples.iter()).flat_map(|(row, (_, target, weight))| {
        let (doubt, cost) = (1.0 / (totals[usize::from(target > 0.0)] + 2.0), COST * weight / mean_weight);
        [(row, target, cost * (1.0 - doubt)), (row, -target, cost * doubt)]
    });
    let design = Design::new(exec, Matrix::dense(values, values.len(), 1)?, None)?;
    let problem = linear::Problem::new(&design, softened, Loss::Logistic, Penalty::L2, Intercept::Free);
    let settings =
        linear::Settings { solver: LinearSolver::Newton, tolerance: 1e-8, max_iterations: 100, seed: 0, share: 0.0 };
    let weights = linear::solve(exec.without_time_limit(), &problem, None, settings)?.point.weights;
    Ok(if weights[0] >= MIN_SLOPE { (weights[0], weights[1]) } else { (MIN_SLOPE, (totals[1] / totals[0]).ln()) })
}
