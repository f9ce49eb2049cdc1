//! The hinge and the epsilon-insensitive loss, and their squares.

use super::{Example, Risk, larger, smaller};
use crate::error::{Result, check_non_negative};

/// The part of the residual beyond `epsilon`, or its square; on both sides, or only on that of the target's sign.
#[derive(Clone, Copy)]
pub(in crate::solver::linear) struct Piecewise {
    two_sided: bool,
    /// The curvature of the conjugate for a unit cost: zero, or a half for a squared loss.
    pub softness: f64,
    pub epsilon: f64,
}

impl Piecewise {
    pub(super) const HINGE: Self = Self { two_sided: false, softness: 0.0, epsilon: 0.0 };

    pub(super) fn tube(epsilon: f64) -> Self {
        Self { two_sided: true, softness: 0.0, epsilon }
    }

    pub(super) fn squared(self) -> Self {
        Self { softness: 0.5, ..self }
    }

    /// The signed distance beyond the kink.
    #[inline(always)]
    fn excess(self, target: f64, score: f64) -> f64 {
        let residual = target - score;
        (larger(
            residual * if self.two_sided | (target >= 0.0) { 1.0 } else { -1.0 },
            if self.two_sided { -residual } else { f64::MIN },
        )) - self.epsilon
    }
}

impl Risk for Piecewise {
    fn suits_regression(self) -> bool {
        self.two_sided
    }

    fn suits_classes(self) -> bool {
        !self.two_sided || self.epsilon == 0.0
    }

    fn is_kinked(self) -> bool {
        self.softness == 0.0
    }

    fn check(self) -> Result<()> {
        check_non_negative("epsilon", self.epsilon)
    }

    fn steepness(self) -> Option<f64> {
        (!self.is_kinked() && self.epsilon == 0.0).then_some(2.0)
    }

    #[inline(always)]
    fn value(self, Example { target, cost }: Example, score: f64) -> f64 {
        let excess = larger(self.excess(target, score), 0.0);
        cost * excess * if self.softness > 0.0 { excess } else { 1.0 }
    }

    #[inline(always)]
    fn conjugate(self, Example { target, cost }: Example, dual: f64) -> f64 {
        dual * target - self.epsilon * dual.abs() - 0.5 * self.softness * dual * (dual / cost)
    }

    #[inline(always)]
    fn range(self, Example { target, cost }: Example) -> (f64, f64) {
        let reach = if self.softness > 0.0 { f64::INFINITY } else { cost };
        (
            if self.two_sided | (target < 0.0) { -reach } else { 0.0 },
            if self.two_sided | (target >= 0.0) { reach } else { 0.0 },
        )
    }

    #[inline(always)]
    fn respond(self, example: Example, score: f64, centre: f64, stiffness: f64) -> (f64, f64) {
        let (low, high) = self.range(example);
        let give = 1.0 / (self.softness + stiffness);
        let pull = (example.target - score) * example.cost + stiffness * centre;
        let beyond = pull.abs() - self.epsilon * example.cost;
        let free = larger(beyond, 0.0).copysign(pull) * give;
        let is_inside = (beyond >= 0.0) & (low < free) & (free < high);
        (smaller(larger(free, low), high), if is_inside { example.cost * give } else { 0.0 })
    }

    #[inline(always)]
    fn slack(self, example: Example, score: f64, dual: f64) -> f64 {
        let (low, high) = self.range(example);
        let at_bound =
            if (dual == low) | (dual == high) { dual.signum() * (example.target - score) - self.epsilon } else { 0.0 };
        if dual == 0.0 { -self.excess(example.target, score) } else { at_bound }
    }

    /// Written around the residual, so that large targets do not cancel.
    #[inline(always)]
    fn gap(self, example: Example, score: f64, dual: f64) -> f64 {
        self.value(example, score) - self.conjugate(Example { target: example.target - score, ..example }, dual)
    }
}
