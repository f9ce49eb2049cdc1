//! Linear classifiers: one function for two classes, and otherwise one for each class against the rest.

use super::labels::Labels;
use crate::data::{Design, Matrix};
use crate::error::{Error, Result, ensure};
use crate::linalg::Products;
use crate::machine::{Linear, LinearFit, LinearOptions, Part, finish, solve_part};
use crate::solver::Report;
use crate::solver::linear::{Intercept, Loss, Problem};

/// The classes that get a function: the second of two, or else all.
pub(crate) fn positive_classes(classes: usize) -> std::ops::Range<usize> {
    usize::from(classes == 2)..classes
}

impl Labels<'_> {
    /// Each row of positive weight, with its target and weight for one class against the rest.
    ///
    /// As in LIBLINEAR, with more than two classes a class's weight applies only where it is the positive one.
    pub(crate) fn against_rest(&self, class: usize) -> impl Iterator<Item = (u32, f64, f64)> {
        let example = move |&row: &u32| match self.of_row[row as usize] as usize == class {
            true => (row, 1.0, self.weights.of(row)),
            false => (row, -1.0, if self.classes.len() == 2 { &self.weights } else { &self.sample_weights }.of(row)),
        };
        self.weights.rows().iter().map(example)
    }
}

impl Linear {
    /// Fits a classifier. `labels` number the classes from zero.
    pub fn fit_classes(&self, x: Matrix, labels: &[u32], options: &LinearOptions) -> Result<LinearFit> {
        self.check()?;
        let labels = Labels::new(labels, x.rows(), options.sample_weight, options.class_weight)?;
        let outputs = positive_classes(labels.classes.len());
        if self.streams(x, options) {
            let of_class =
                |class: usize| (!labels.classes[class].is_empty()).then(|| labels.against_rest(class).collect());
            let examples = |output| of_class(outputs.start + output);
            return self.fit_streamed(x, labels.weights.rows(), outputs.len(), &examples, options);
        }
        options.run(x, labels.weights.rows(), outputs.len(), |exec, design| {
            let solved = exec.queue(outputs.len(), exec.threads(), |output| {
                if labels.classes[outputs.start + output].is_empty() {
                    return Ok((Part::never(design), Report::TRIVIAL));
                }
                let problem = self.problem(design, &labels, outputs.start + output, options);
                solve_part(exec, problem, options, output, outputs.len())
            })?;
            let (parts, reports) = solved.into_iter().unzip();
            finish(parts, reports)
        })
    }

    fn problem<'a>(&self, design: &'a Design, labels: &Labels, class: usize, options: &LinearOptions) -> Problem<'a> {
        let examples = labels.against_rest(class).map(|(row, target, weight)| (row, target, self.c * weight));
        Problem::new(design, examples, self.loss, self.penalty, options.intercept)
    }
}

/// The largest C at which the L1 penalty leaves a classifier with this smooth loss empty.
pub fn l1_min_c(loss: Loss, x: Matrix, labels: &[u32], options: &LinearOptions) -> Result<f64> {
    let Some(steepness) = loss.steepness() else {
        return Err(Error::Invalid("l1_min_c needs a smooth loss for classification".to_owned()));
    };
    let labels = Labels::new(labels, x.rows(), options.sample_weight, options.class_weight)?;
    let steepest = options.run(x, labels.weights.rows(), 1, |exec, design| {
        let slopes = exec.map(positive_classes(labels.classes.len()), |class| {
            let examples = || labels.against_rest(class);
            // The best constant leaves each slope proportional to the target less its mean.
            let mean = examples().map(|example| example.1 * example.2).sum::<f64>()
                / examples().map(|example| example.2).sum::<f64>();
            let centre = if options.intercept == Intercept::Free { mean } else { 0.0 };
            let pulls: Vec<f64> = examples().map(|(_, target, weight)| weight * (target - centre)).collect();
            let mut slopes = Products { exec, design, rows: labels.weights.rows() }.combine(&pulls)?;
            slopes[design.columns()] *= if let Intercept::Penalised(value) = options.intercept { value } else { 0.0 };
            Ok(slopes.into_iter().map(f64::abs).fold(0.0, f64::max))
        })?;
        Ok(slopes.into_iter().fold(0.0, f64::max))
    })?;
    ensure!(steepest > 0.0, "Ill-posed l1_min_c calculation: l1 will always select zero coefficients for this data");
    Ok(1.0 / (steepness * steepest))
}
