//! What the two predicting commands share: the output file and the scores.

use widemargin::text::{General, check_writable, put_exact, write_lines};
use widemargin::{Result, Runtime, Task};

use crate::arguments::Arguments;
use crate::console::Console;
use crate::invalid;
use crate::scores::Scores;

/// The predictions for one or more rows.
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

    /// Their lines in the output file.
    pub fn lines(&self, runtime: &Runtime) -> Result<Vec<u8>> {
        let (mut lines, width) = (Vec::new(), self.probabilities.len() / self.values.len());
        write_lines(&mut lines, (self.values.len(), 1 + width), runtime, &|rows, text| {
            for row in rows {
                put_exact(text, self.values[row]);
                for &probability in &self.probabilities[row * width..][..width] {
                    text.push(b' ');
                    General(probability).put(text);
                }
                text.push(b'\n');
            }
            Ok(())
        })?;
        Ok(lines)
    }
}

/// The first line of a classifier's probabilities.
pub fn labels_line(labels: &[i32]) -> String {
    format!("labels{}\n", labels.iter().map(|label| format!(" {label}")).collect::<String>())
}

/// The output file and the scores so far.
pub struct Transcript<'a> {
    arguments: &'a Arguments,
    text: Vec<u8>,
    scores: Scores,
}

impl<'a> Transcript<'a> {
    pub fn new(heading: String, arguments: &'a Arguments) -> Result<Self> {
        check_writable(&arguments.files[2])?;
        Ok(Self { arguments, text: heading.into_bytes(), scores: Scores::default() })
    }

    /// Adds some rows' predictions, their lines and their targets.
    pub fn add(&mut self, predictions: &Predictions, lines: &[u8], targets: &[f64]) {
        self.scores.add(&predictions.values, targets);
        self.text.extend_from_slice(lines);
    }

    /// Writes the output file and reports the scores. `suffix` follows the accuracy on its line.
    pub fn finish(self, task: Task, suffix: &str, console: &Console) -> Result<()> {
        let (files, scores @ Scores { correct, rows, .. }) = (&self.arguments.files, &self.scores);
        if *rows == 0 {
            return Err(invalid(format!("{} holds no rows", files[0].display())));
        }
        console.save(&files[2], |out, _| Ok(out.write_all(&self.text)?))?;
        if task != Task::Regression {
            return console.report(format_args!("Accuracy = {}% ({correct}/{rows}){suffix}", scores.percent_correct()));
        }
        console.report(format_args!("Mean squared error = {} (regression)", scores.mean_squared_error()))?;
        console.report(format_args!("Squared correlation coefficient = {} (regression)", scores.squared_correlation()))
    }
}
