//! `wm-linear-predict`.

use widemargin::text::{Dialect, LiblinearModel, Reader, Table};
use widemargin::{Result, Runtime, Task};

use crate::arguments::{Arguments, QUIET, open};
use crate::console::Console;
use crate::predictions::{Predictions, Transcript, labels_line};
use crate::{Command, invalid};

/// Stands in for LIBLINEAR's `predict`.
pub const LINEAR_PREDICT: Command = Command {
    name: "wm-linear-predict",
    summary: "Predicts with a model in LIBLINEAR's format. Stands in for LIBLINEAR's predict.",
    files: ("test_file model_file output_file", 3..=3),
    flags: &[("-b 0|1", "also write probabilities, from a logistic regression (default 0)"), QUIET],
    action: predict,
};

fn predict(arguments: &Arguments, console: &Console) -> Result<()> {
    let wants_probabilities = arguments.switch("-b", false)?;
    let model = LiblinearModel::read(open(&arguments.files[1])?, &console.runtime())?;
    if wants_probabilities && !model.solver.is_logistic() {
        return Err(invalid("probability output is only supported for logistic regression: train with -s 0, 6 or 7"));
    }
    let mut reader = Reader::new(open(&arguments.files[0])?, Dialect::ONE_BASED);
    let heading = if wants_probabilities { labels_line(&model.listed_labels()) } else { String::new() };
    let mut transcript = Transcript::new(heading, arguments)?;
    // A prediction costs less than reading its row, so each thread predicts the rows that it has just read.
    let work = |table: &mut Table| {
        let serial = &Runtime { threads: Some(1), ..Runtime::default() };
        let predictions = apply(&model, table, wants_probabilities, serial)?;
        Ok((predictions.lines(serial)?, predictions))
    };
    console.stage("predicting", |runtime| {
        reader.stream(&runtime, &work, &mut |table, (lines, predictions)| {
            transcript.add(&predictions, &lines, &table.labels);
            Ok(())
        })
    })?;
    transcript.finish(model.solver.task(), "", console)
}

fn apply(
    model: &LiblinearModel,
    table: &mut Table,
    wants_probabilities: bool,
    runtime: &Runtime,
) -> Result<Predictions> {
    let LiblinearModel { functions, labels, solver, .. } = model;
    if let [label] = labels[..] {
        return Ok(Predictions::of_one_label(label, table.rows(), wants_probabilities));
    }
    table.set_width(functions.input_width());
    let x = table.matrix()?;
    if solver.task() != Task::Classification {
        let mut values = functions.values(x, runtime)?;
        if solver.task() == Task::OneClass {
            values.iter_mut().for_each(|value| *value = if *value >= 0.0 { 1.0 } else { -1.0 });
        }
        return Ok(Predictions::plain(values));
    }
    let mut predictions = Predictions::of_classes(functions.classify(x, runtime)?, labels);
    if wants_probabilities {
        predictions.probabilities = probabilities(functions.values(x, runtime)?, labels.len());
    }
    Ok(predictions)
}

/// Each function's sigmoid, normalised over the classes.
fn probabilities(mut values: Vec<f64>, classes: usize) -> Vec<f64> {
    let sigmoid = |value: f64| 1.0 / (1.0 + (-value).exp());
    if classes == 2 {
        return values.into_iter().flat_map(|value| [sigmoid(value), sigmoid(-value)]).collect();
    }
    for values in values.chunks_mut(classes) {
        // Far below zero a sigmoid is an exponential, so a common shift keeps the ratios and prevents 0 / 0.
        let shift = (values.iter().copied().fold(f64::MIN, f64::max) + 100.0).min(0.0);
        values.iter_mut().for_each(|value| *value = sigmoid(*value - shift));
        let total: f64 = values.iter().sum();
        values.iter_mut().for_each(|share| *share /= total);
    }
    values
}
