//! What cross-validation says of a fitted model's errors: a regression's noise, and a linear classifier's odds.

use super::kernel::{Candidate, cross_validate};
use super::linear::cross_validate_linear;
use super::plan::{Answer, Fold, Plan, in_row_order};
use crate::data::{Matrix, Outcomes, Weights, fold_numbers};
use crate::error::{Result, ensure};
use crate::kernel::Samples;
use crate::machine::{FOLDS, FitOptions, LinearFit, LinearOptions, Machine};
use crate::model::{LinearModel, laplace_scale};
use crate::multiclass::{Labels, LinearMachine};
use crate::solver::linear::Intercept;
use crate::solver::softmax;

/// A relative duality gap at which a fold's values calibrate as well as exact ones.
const LINEAR_FOLD_TOLERANCE: f64 = 1e-3;

/// Random folds of the rows of positive weight, given by class. A class's only row is in every fit.
fn folds(classes: &[Vec<u32>], seed: u64) -> Vec<Fold> {
    let rows = classes.concat();
    let labels: Vec<u32> =
        (0..).zip(classes).flat_map(|(class, rows)| std::iter::repeat_n(class, rows.len())).collect();
    let numbers = fold_numbers(&labels, FOLDS, seed);
    let fold = |number: usize| {
        let those = |is_wanted: &dyn Fn(usize) -> bool| {
            (0..rows.len()).filter(|&at| is_wanted(at)).map(|at| rows[at]).collect()
        };
        Fold {
            train: those(&|at| numbers[at] != number || classes[labels[at] as usize].len() == 1),
            test: those(&|at| numbers[at] == number),
            class_weight: None,
        }
    };
    (0..FOLDS.min(rows.len())).map(fold).collect()
}

/// The Laplace scale of the residuals that `predict` leaves, given a plan.
fn scale_of_residuals(
    y: &[f64],
    sample_weight: Option<&[f64]>,
    seed: u64,
    predict: impl FnOnce(Plan) -> Result<super::Cells>,
) -> Result<f64> {
    let folds = folds(&[Weights::new(sample_weight, y.len())?.rows().to_vec()], seed);
    let mut cells = predict(Plan { outcomes: Outcomes::Targets(y), folds: &folds, answers: &[Answer::Predictions] })?;
    let predictions = in_row_order(cells.remove(0), &folds, y.len())?;
    laplace_scale(&y.iter().zip(predictions).map(|(y, prediction)| y - prediction).collect::<Vec<_>>(), sample_weight)
}

/// LIBSVM's noise scale for a kernel regression: that of the Laplace distribution of its cross-validated residuals.
///
/// A model fitted on the same rows, as `options.warm_start`, saves time.
pub fn noise_scale(machine: Machine, samples: Samples, y: &[f64], seed: u64, options: &FitOptions) -> Result<f64> {
    let candidate = Candidate { machine, kernel: None };
    scale_of_residuals(y, options.sample_weight, seed, |plan| cross_validate(samples, &[candidate], plan, options))
}

/// [`noise_scale`] for a linear regression.
pub fn linear_noise_scale(
    machine: LinearMachine,
    x: Matrix,
    y: &[f64],
    seed: u64,
    options: &LinearOptions,
) -> Result<f64> {
    scale_of_residuals(y, options.sample_weight, seed, |plan| cross_validate_linear(x, &[machine], plan, options))
}

/// Calibrates a fitted linear classifier on cross-validated values, and returns the slope `a`.
///
/// The intercepts move so that `P(class c) ∝ exp(a f_c)`; one function gives the log-odds `a f` of the second class.
pub fn calibrate_linear(
    machine: LinearMachine,
    fit: &mut LinearFit,
    x: Matrix,
    labels: &[u32],
    options: &LinearOptions,
) -> Result<f64> {
    let checked = Labels::new(labels, x.rows(), options.sample_weight, options.class_weight)?;
    let (folds, functions) = (folds(&checked.classes, options.seed), fit.model.intercepts().len());
    ensure!(functions.max(2) == checked.classes.len(), "the model was not fitted on these classes");
    let plan = Plan { outcomes: Outcomes::Labels(labels), folds: &folds, answers: &[Answer::Values] };
    let rough = LinearOptions { tol: options.tol.max(LINEAR_FOLD_TOLERANCE), warm_start: Some(fit), ..*options };
    let values = in_row_order(cross_validate_linear(x, &[machine], plan, &rough)?.remove(0), &folds, x.rows())?;

    let present = checked.present();
    let function_of = |class: usize| if functions == 1 { class.checked_sub(1) } else { Some(class) };
    let (mut scores, mut rows) = (Vec::new(), Vec::new());
    for (number, &own) in present.iter().enumerate() {
        for &row in &checked.classes[own] {
            let value = |&class: &usize| function_of(class).map_or(0.0, |at| values[row as usize * functions + at]);
            scores.extend(present.iter().map(value));
            rows.push((number, checked.weights.of(row)));
        }
    }
    let has_offsets = options.intercept != Intercept::None;
    let (slope, offsets) =
        options.runtime.run(1e3 * scores.len() as f64, |exec| softmax::fit(exec, &scores, &rows, has_offsets))?;
    let mut intercepts = fit.model.intercepts().to_vec();
    let mean = if functions == 1 { 0.0 } else { offsets.iter().sum::<f64>() / offsets.len() as f64 };
    for (&class, offset) in present.iter().zip(offsets) {
        function_of(class).into_iter().for_each(|at| intercepts[at] += (offset - mean) / slope);
    }
    fit.model = LinearModel::new(fit.model.weights().to_vec(), intercepts)?;
    Ok(slope)
}
