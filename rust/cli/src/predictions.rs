//! What the two predicting commands share: a test file goes through a model in batches.

use widemargin::text::{Dialect, General, Reader, Table, check_writable, put_exact, write_lines};
use widemargin::{Result, Runtime, Task};

use crate::arguments::{Arguments, open};
use crate::console::Console;
use crate::invalid;
use crate::scores::Scores;

/// One batch's predictions.
pub struct Predictions {
    pub values: Vec<f64>,
    /// Each row's probabilities, if they are wanted.
    pub probabilities: Vec<f64>,
}

impl Predictions {
    pub fn plain(values: Vec<f64>) -> Self {
        Self { values, probabilities: Vec::new() }
    }

    pub fn of_classes(classes: Vec<u32>, labels: &[i32]) -> Self {
        Self::plain(classes.into_iter().map(|class| labels[class as usize].into()).collect())
    }

    /// What a model that knows a single label predicts.
    pub fn of_one_label(label: i32, rows: usize, with_probabilities: bool) -> Self {
        Self { values: vec![label.into(); rows], probabilities: vec![1.0; if with_probabilities { rows } else { 0 }] }
    }

    fn write(&self, text: &mut Vec<u8>, runtime: &Runtime) -> Result<()> {
        let width = self.probabilities.len() / self.values.len();
        write_lines(text, (self.values.len(), 1 + width), runtime, &|rows, text| {
            for row in rows {
                put_exact(text, self.values[row]);
                for &probability in &self.probabilities[row * width..][..width] {
                    text.push(b' ');
                    General(probability).put(text);
                }
                text.push(b'\n');
            }
            Ok(())
        })
    }
}

/// The first line of a classifier's probabilities.
pub fn labels_line(labels: &[i32]) -> String {
    format!("labels{}\n", labels.iter().map(|label| format!(" {label}")).collect::<String>())
}

/// A model, ready for a test file.
pub trait Predictor {
    const DIALECT: Dialect;
    /// Bytes of text in one batch.
    const BATCH: usize;
    /// What follows the accuracy on its line.
    const ACCURACY_SUFFIX: &str;

    fn task(&self) -> Task;

    /// The start of the output file.
    fn heading(&self) -> String;

    /// May change the table's features.
    fn predict(&mut self, table: &mut Table, console: &Console) -> Result<Predictions>;

    /// Fails if the file as a whole did not suit the model.
    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

/// Predicts the test file, writes the output file and reports the scores.
pub fn predict_file<P: Predictor>(mut predictor: P, arguments: &Arguments, console: &Console) -> Result<()> {
    let (runtime, output) = (console.runtime(), &arguments.files[2]);
    let mut reader = Reader::new(open(&arguments.files[0])?, P::DIALECT);
    let (mut table, mut scores, mut text) = (Table::default(), Scores::default(), predictor.heading().into_bytes());
    check_writable(output)?;
    while reader.read_batch(&mut table, P::BATCH, &runtime)? {
        let predictions = predictor.predict(&mut table, console)?;
        scores.add(&predictions.values, &table.labels);
        predictions.write(&mut text, &runtime)?;
        console.show_bar("predicting", reader.source().share_read().unwrap_or(0.0));
    }
    if scores.rows == 0 {
        return Err(invalid(format!("{} holds no rows", reader.source().name())));
    }
    predictor.finish()?;
    console.save(output, |out, _| Ok(out.write_all(&text)?))?;
    if predictor.task() == Task::Regression {
        console.report(format_args!("Mean squared error = {} (regression)", scores.mean_squared_error()))?;
        return console
            .report(format_args!("Squared correlation coefficient = {} (regression)", scores.squared_correlation()));
    }
    let Scores { correct, rows, .. } = scores;
    console.report(format_args!("Accuracy = {}% ({correct}/{rows}){}", scores.percent_correct(), P::ACCURACY_SUFFIX))
}
