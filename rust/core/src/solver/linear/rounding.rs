//! The schedule on which Newton's method narrows the rounding of a kinked loss.

/// The narrowest rounding, as a share of the residuals' size at the start.
const MIN_WIDTH: f64 = 1e-7;
/// The same where the residuals end far smaller than they start, which shows as easy stages that leave a wide gap.
const MIN_WIDTH_OF_CLOSE_FIT: f64 = 1e-12;
const WIDE_GAP: f64 = 1e-5;

#[derive(Clone, Copy)]
pub(super) struct Rounding {
    /// Zero for a smooth loss.
    pub width: f64,
    min_width: f64,
    unit: f64,
    /// Steps since the last recentring.
    steps: u32,
}

/// How many times wider than usual the first rounding should be, given the usual cost times a row's squared norm.
///
/// Where there are few examples for each weight, dual variables stay far below their cost, and a rounding that spans
/// their whole range within the usual width would be as stiff as the kink itself.
pub(super) fn widening(stiffness: f64, weights: usize, examples: usize) -> f64 {
    (stiffness * (weights as f64 / examples as f64).min(1.0)).clamp(1.0, 1e30)
}

impl Rounding {
    /// `width` is a share of `unit`, the size of the residuals.
    pub fn new(width: f64, unit: f64) -> Self {
        Self { width: width * unit, min_width: MIN_WIDTH * unit, unit, steps: 0 }
    }

    pub fn is_narrowest(&self) -> bool {
        self.width <= self.min_width
    }

    /// Whether to recentre after this step: the rounded problem has no more left `unsolved` than its rounding leaves
    /// of the gap, and that is what keeps the gap above `goal`. All three are shares of the objective.
    pub fn should_recentre(&mut self, unsolved: f64, rounding_gap: f64, goal: f64) -> bool {
        self.steps += 1;
        let recentres = self.width > 0.0 && unsolved <= rounding_gap && rounding_gap > (0.25 * goal).max(1e-15);
        if recentres && self.is_narrowest() && self.steps <= 3 && rounding_gap > WIDE_GAP {
            self.min_width = (0.2 * self.min_width).max(MIN_WIDTH_OF_CLOSE_FIT * self.unit);
        }
        recentres
    }

    /// Narrows by as much as the last stage was easy. Recentring alone also converges, if more slowly.
    pub fn narrow(&mut self) {
        let factor = match std::mem::take(&mut self.steps) {
            0..=3 => 0.2,
            4..=8 => 0.5,
            _ => 1.0,
        };
        self.width = (factor * self.width).max(self.min_width);
    }
}
