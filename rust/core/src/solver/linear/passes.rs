//! What the coordinate descents share: which examples to set aside or to revisit, and when to give up.

use super::penalty::Intercept;
use crate::error::Result;

/// The passes after which the examples set aside are looked at again, since the rest may be converging without them.
pub(super) const RECHECK: f64 = 8.0;
/// An example whose step gained this many times the usual is revisited.
const HOT: f64 = 10.0;

/// What a pass saw, from scores that were out of date by its end.
#[derive(Default)]
pub(super) struct Tally {
    pub gap: f64,
    pub moves: usize,
    /// Twice what the steps added to the dual objective, or so.
    gain: f64,
    /// The summed squares of the changes that steps made to their own scores.
    squares: f64,
}

impl Tally {
    /// Counts a step on a row of this squared norm, whose `gain` is that norm times the step squared.
    #[inline(always)]
    pub fn record(&mut self, gain: f64, norm: f64) {
        (self.moves, self.gain, self.squares) = (self.moves + 1, self.gain + gain, self.squares + gain * norm);
    }

    /// How far an example's score may be from mattering and still be in play, if the intercept then moved by `shift`.
    pub fn slack_limit(&self, shift: f64) -> f64 {
        (self.squares / self.moves.max(1) as f64).sqrt() + 4.0 * shift.abs()
    }

    pub fn is_hot(&self, gain: f64, active: usize) -> bool {
        gain > HOT * self.gain / active as f64
    }

    /// Sweeps again over the `hot` examples for as long as that pays better than another pass over the `active` ones:
    /// near-duplicates with opposite labels need hundreds of steps. Returns the number of steps.
    pub fn revisit(&self, hot: usize, active: usize, mut sweep: impl FnMut() -> Result<Self>) -> Result<usize> {
        let mut steps = 0;
        while hot > 0 && steps < active {
            steps += hot;
            if sweep()?.gain / (hot as f64) < 2.0 * self.gain / active as f64 {
                break;
            }
        }
        Ok(steps)
    }
}

/// Whether `patience` passes are spent, and the rate over the later half of these (passes, gap) records will not reach
/// `goal` within as many again.
pub(super) fn is_too_slow(history: &[(f64, f64)], goal: f64, patience: Option<f64>) -> bool {
    let Some((&(passes, gap), patience)) = history.last().zip(patience) else { return false };
    let earlier = history[history.partition_point(|record| record.0 < passes / 2.0)].1;
    passes > patience && (passes > 3.0 * patience || gap * (gap / earlier).powi(2) > goal)
}

/// The square of the constant feature that carries the intercept, for rows of this usual squared norm.
pub(super) fn squared_constant(intercept: Intercept, usual_norm: f64) -> f64 {
    match intercept {
        Intercept::Free if usual_norm > 0.0 => 0.05 * usual_norm,
        Intercept::Free => 1.0,
        Intercept::Penalised(value) => value * value,
        Intercept::None => 0.0,
    }
}
