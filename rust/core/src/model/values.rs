//! One row's sums, read as values, class scores, probabilities or a class.

use super::calibration::Calibration;
use super::decision::{Decision, highest, is_positive, walk};
use super::kernel_model::{KernelModel, Task};
use super::pairs::{class_scores, column_for, pair_number, pairs, vote};

/// One row's value for each pair of classes, or for each function.
pub(super) struct Values<'a> {
    pub model: &'a KernelModel,
    pub sums: &'a [f64],
    /// Whether there is an exact sum for each value, and not a sum for each group and column.
    pub by_value: bool,
}

impl Values<'_> {
    /// A pair's value, and a bound on its error.
    #[inline]
    pub fn of(&self, first: usize, second: usize) -> (f64, f64) {
        let sides = self.model.columns() + 1;
        let pair = pair_number(sides, first, second);
        let part =
            |own: usize, other| (self.sums[own * sides + column_for(own, other)], self.sums[own * sides + sides - 1]);
        let (sum, error) = match (self.by_value, sides) {
            (true, _) => (self.sums[pair], 0.0),
            (false, 2) => part(0, 1),
            _ => (part(first, second).0 + part(second, first).0, part(first, second).1 + part(second, first).1),
        };
        (sum + self.model.intercepts()[pair], error)
    }

    /// Writes every value.
    pub fn all(&self, out: &mut [f64]) {
        if self.model.task() == Task::Functions {
            out.iter_mut().zip(self.sums).zip(self.model.intercepts()).for_each(|((out, sum), b)| *out = sum + b);
        } else {
            out.iter_mut().zip(pairs(self.model.classes())).for_each(|(out, (a, b))| *out = self.of(a, b).0);
        }
    }

    /// The functions' values, and one bound on the error of each.
    pub fn functions(&self) -> (Vec<f64>, f64) {
        let mut values = vec![0.0; self.model.columns()];
        self.all(&mut values);
        (values, if self.by_value { 0.0 } else { self.sums[self.model.columns()] })
    }

    /// The class, unless the errors could change it.
    pub fn class(&self) -> Option<usize> {
        let of = |first, second| self.of(first, second);
        match (self.model.task(), self.model.decision()) {
            (Task::OneClass, _) if of(0, 1) == (0.0, 0.0) => Some(0),
            (Task::Functions, decision) => match (self.functions(), decision) {
                ((values, error), Decision::Code(code)) => code.nearest(&values, error),
                ((values, error), _) if values.len() == 1 => is_positive((values[0], error)).map(usize::from),
                ((values, error), _) => highest(&values, error),
            },
            (_, Decision::Dag(order)) => walk(order, of, drop),
            _ => vote(self.model.classes(), of),
        }
    }

    /// Writes a score for each class.
    pub fn class_scores(&self, out: &mut [f64]) {
        match (self.model.task(), self.model.decision()) {
            (_, Decision::Code(code)) => code.scores(&self.functions().0, out),
            (Task::Functions, _) if out.len() > self.model.columns() => {
                out.copy_from_slice(&[-self.of(0, 1).0, self.of(0, 1).0]);
            }
            (Task::Functions, _) => self.all(out),
            (_, Decision::Dag(order)) => {
                let mut rounds = 0.0;
                out.fill((order.len() - 1) as f64);
                walk(order, |a, b| self.of(a, b), |loser| (out[loser], rounds) = (rounds, rounds + 1.0));
                let mut ties = vec![0.0; out.len()];
                class_scores(|a, b| self.of(a, b).0, &mut ties);
                out.iter_mut().zip(ties).for_each(|(out, tie)| *out += tie - tie.round());
            }
            _ => class_scores(|a, b| self.of(a, b).0, out),
        }
    }

    /// Writes a probability for each class or label. Functions have a sigmoid each, and those of classes are divided
    /// by their sum. A code's class scores, times the first slope, go through a softmax.
    pub fn probabilities(&self, calibration: &Calibration, out: &mut [f64]) {
        if self.model.task() != Task::Functions {
            return calibration.couple(|a, b| self.of(a, b).0, out).unwrap_or_else(|_| out.fill(f64::NAN));
        }
        if let Decision::Code(_) = self.model.decision() {
            self.class_scores(out);
            out.iter_mut().for_each(|score| *score *= calibration.slopes[0]);
            return normalize_logarithms(out);
        }
        let mut odds = self.functions().0;
        odds.iter_mut()
            .enumerate()
            .for_each(|(j, value)| *value = calibration.slopes[j] * *value + calibration.offsets[j]);
        if *self.model.decision() == Decision::Separate {
            out.iter_mut().zip(odds).for_each(|(out, odds)| *out = sigmoid(odds));
        } else if let [odds] = odds[..] {
            out.copy_from_slice(&[sigmoid(-odds), sigmoid(odds)]);
        } else {
            out.iter_mut().zip(odds).for_each(|(out, odds)| *out = odds.min(0.0) - (-odds.abs()).exp().ln_1p());
            normalize_logarithms(out);
        }
    }
}

fn sigmoid(odds: f64) -> f64 {
    1.0 / (1.0 + (-odds).exp())
}

/// The softmax. No share is zero, so that each has a logarithm.
fn normalize_logarithms(scores: &mut [f64]) {
    let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    scores.iter_mut().for_each(|score| *score = (*score - highest).max(-700.0).exp());
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}
