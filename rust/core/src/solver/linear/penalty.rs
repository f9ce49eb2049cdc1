//! The penalties, and how they treat the intercept, which is the last weight.

use crate::simd::{dot, sum_pairs};

/// The penalty on the weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Penalty {
    /// `|w|² / 2`
    #[default]
    L2,
    /// `|w|₁`, which sets weights to zero
    L1,
}

/// Whether a linear model has an intercept, and whether that is penalised.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Intercept {
    /// An intercept that costs nothing.
    #[default]
    Free,
    /// LIBLINEAR's: the weight of a further feature with this constant value.
    Penalised(f64),
    /// No intercept.
    None,
}

/// The whole objective but for the losses.
#[derive(Clone, Copy)]
pub(crate) struct Regularizer {
    pub penalty: Penalty,
    pub intercept: Intercept,
    /// A free intercept adds this multiple of itself, which makes the dual variables sum to it.
    pub dual_sum: f64,
}

/// The features' weights, and the intercept.
pub(super) fn split(weights: &[f64]) -> (&[f64], f64) {
    (&weights[..weights.len() - 1], weights[weights.len() - 1])
}

impl Regularizer {
    /// The factor on the intercept's penalty, where a feature's is 1. With no intercept it is infinite.
    pub(super) fn intercept_factor(&self) -> f64 {
        match (self.intercept, self.penalty) {
            (Intercept::Free, _) => 0.0,
            (Intercept::Penalised(value), Penalty::L2) => value.powi(-2),
            (Intercept::Penalised(value), Penalty::L1) => value.recip(),
            (Intercept::None, _) => f64::INFINITY,
        }
    }

    /// The value at `weights + length * direction`, and its first two derivatives by `length`, from below.
    pub(super) fn along(&self, weights: &[f64], direction: &[f64], length: f64) -> [f64; 3] {
        let ((w, b), (d, db)) = (split(weights), split(direction));
        let sums = |w: &[f64], d: &[f64]| match self.penalty {
            Penalty::L2 => [
                sum_pairs(w, d, |w, d| (w + length * d).powi(2)) / 2.0,
                sum_pairs(w, d, |w, d| (w + length * d) * d),
                dot(d, d),
            ],
            Penalty::L1 => {
                let at_zero = |d: f64| if length == 0.0 { d.abs() } else { -d.abs() };
                let slope =
                    |w: f64, d: f64| if w + length * d == 0.0 { at_zero(d) } else { d * (w + length * d).signum() };
                [sum_pairs(w, d, |w, d| (w + length * d).abs()), sum_pairs(w, d, slope), 0.0]
            }
        };
        let factor = if self.intercept == Intercept::None { 0.0 } else { self.intercept_factor() };
        let (features, intercept, linear) = (sums(w, d), sums(&[b], &[db]), [b + length * db, db, 0.0]);
        std::array::from_fn(|k| features[k] + factor * intercept[k] + self.dual_sum * linear[k])
    }

    pub(super) fn value(&self, weights: &[f64]) -> f64 {
        self.along(weights, weights, 0.0)[0]
    }

    /// What the dual variables must be multiplied by to be feasible, given `combined = Σ dual_i x_i`.
    pub(super) fn dual_scale(&self, combined: &[f64]) -> f64 {
        let (features, sum) = split(combined);
        let intercept = if let Intercept::Penalised(value) = self.intercept { value * sum.abs() } else { 0.0 };
        match self.penalty {
            Penalty::L2 => 1.0,
            Penalty::L1 => features.iter().fold(intercept.max(1.0), |largest, value| value.abs().max(largest)).recip(),
        }
    }

    /// The penalty's part of the duality gap, for dual variables times `scale` whose sum is as it should be.
    pub(super) fn gap(&self, weights: &[f64], combined: &[f64], scale: f64) -> f64 {
        let term = |w: f64, v: f64| match self.penalty {
            Penalty::L2 => (w - v) * (w - v) / 2.0,
            Penalty::L1 => w.abs() - scale * v * w,
        };
        let ((w, b), (v, sum)) = (split(weights), split(combined));
        sum_pairs(w, v, term)
            + if let Intercept::Penalised(value) = self.intercept { term(b / value, sum * value) } else { 0.0 }
    }
}
