//! `wm-linear-predict`.

use widemargin::text::{Dialect, LiblinearModel, Table};
use widemargin::{Result, Task};

use crate::arguments::{Arguments, QUIET, open};
use crate::console::Console;
use crate::predictions::{Predictions, Predictor, labels_line, predict_file};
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
    predict_file(LinearPredictor { model, wants_probabilities }, arguments, console)
}

struct LinearPredictor {
    model: LiblinearModel,
    wants_probabilities: bool,
}

impl Predictor for LinearPredictor {
    const DIALECT: Dialect = Dialect::ONE_BASED;
    const BATCH: usize = 2 << 20;
    const ACCURACY_SUFFIX: &str = "";

    fn task(&self) -> Task {
        self.model.solver.task()
    }

    fn heading(&self) -> String {
        if self.wants_probabilities { labels_line(&self.model.listed_labels()) } else { String::new() }
    }

    fn predict(&mut self, table: &mut Table, console: &Console) -> Result<Predictions> {
        let LiblinearModel { functions, labels, .. } = &self.model;
        if let [label] = labels[..] {
            return Ok(Predictions::of_one_label(label, table.rows(), self.wants_probabilities));
        }
        table.set_width(functions.input_width());
        let (x, runtime) = (table.matrix()?, &console.runtime());
        if self.task() != Task::Classification {
            let mut values = functions.values(x, runtime)?;
            if self.task() == Task::OneClass {
                values.iter_mut().for_each(|value| *value = if *value >= 0.0 { 1.0 } else { -1.0 });
            }
            return Ok(Predictions::plain(values));
        }
        let mut predictions = Predictions::of_classes(functions.classify(x, runtime)?, labels);
        if self.wants_probabilities {
            predictions.probabilities = probabilities(functions.values(x, runtime)?, labels.len());
        }
        Ok(predictions)
    }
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
