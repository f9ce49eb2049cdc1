//! How well predictions match their targets.

use widemargin::text::General;

/// Running sums. Those of products are taken around the running means, so that a large offset costs no digits.
#[derive(Default)]
pub struct Scores {
    pub rows: usize,
    pub correct: usize,
    squared_error: f64,
    means: [f64; 2],
    spreads: [f64; 2],
    covariation: f64,
}

impl Scores {
    pub fn of(predictions: &[f64], targets: &[f64]) -> Self {
        let mut scores = Self::default();
        scores.add(predictions, targets);
        scores
    }

    pub fn add(&mut self, predictions: &[f64], targets: &[f64]) {
        let (before, more) = (self.rows as f64, targets.len() as f64);
        let means = [predictions, targets].map(|values| values.iter().sum::<f64>() / more);
        let mut add_deviations = |[a, b]: [f64; 2], weight: f64| {
            self.spreads = [self.spreads[0] + weight * a * a, self.spreads[1] + weight * b * b];
            self.covariation += weight * a * b;
        };
        for (&prediction, &target) in predictions.iter().zip(targets) {
            self.correct += usize::from(prediction == target);
            self.squared_error += (prediction - target).powi(2);
            add_deviations([prediction - means[0], target - means[1]], 1.0);
        }
        let shifts = [0, 1].map(|side| means[side] - self.means[side]);
        add_deviations(shifts, before * more / (before + more));
        self.means = [0, 1].map(|side| self.means[side] + shifts[side] * more / (before + more));
        self.rows += targets.len();
    }

    pub fn percent_correct(&self) -> General {
        General(100.0 * self.correct as f64 / self.rows as f64)
    }

    pub fn mean_squared_error(&self) -> General {
        General(self.squared_error / self.rows as f64)
    }

    pub fn squared_correlation(&self) -> General {
        General((self.covariation / self.spreads[0]) * (self.covariation / self.spreads[1]))
    }
}
