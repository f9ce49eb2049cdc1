//! The duality gap, summed from terms that are each non-negative so that nothing cancels.

use super::loss::{Risk, with_risk};
use super::penalty::{Intercept, Regularizer};
use super::{Point, Problem};
use crate::error::Result;
use crate::exec::Exec;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Assessment {
    pub objective: f64,
    /// What gaps are divided by.
    pub scale: f64,
    /// The part of the gap that is due to the examples: their dual variables do not match their scores.
    pub loss_gap: f64,
    /// The part that is due to the penalty: the weights do not match the dual variables.
    pub penalty_gap: f64,
}

impl Assessment {
    /// Adds the penalty's part to that of the losses. An objective below `floor` counts as that.
    pub fn new(
        regularizer: &Regularizer,
        weights: &[f64],
        combined: &[f64],
        [loss, loss_gap]: [f64; 2],
        floor: f64,
    ) -> Self {
        let objective = regularizer.value(weights) + loss;
        let penalty_gap = regularizer.gap(weights, combined, regularizer.dual_scale(combined));
        Self { objective, scale: objective.abs().max(floor), loss_gap, penalty_gap }
    }

    pub fn relative_gap(&self) -> f64 {
        let gap = self.loss_gap + self.penalty_gap;
        if gap <= 0.0 { 0.0 } else { gap / self.scale }
    }
}

impl Problem<'_> {
    /// The gap if the dual variables' sum, the last entry of `combined = Σ dual_i x_i`, were as it should be.
    pub(super) fn estimate(
        &self,
        exec: Exec,
        weights: &[f64],
        scores: &[f64],
        duals: &[f64],
        combined: &[f64],
    ) -> Result<Assessment> {
        let losses = self.loss_and_gap(exec, scores, duals, self.regularizer.dual_scale(combined))?;
        Ok(Assessment::new(&self.regularizer, weights, combined, losses, self.objective_floor))
    }

    /// The true gap, and the point that has it: the dual variables are first made to meet a free intercept's constraint.
    pub(super) fn certify(
        &self,
        exec: Exec,
        weights: &[f64],
        scores: &[f64],
        duals: &[f64],
        combined: &[f64],
    ) -> Result<(Point, Assessment)> {
        let mut point = Point { weights: weights.to_vec(), duals: duals.to_vec() };
        let assessment = if self.regularizer.intercept == Intercept::Free {
            self.balance(&mut point.duals, scores);
            self.estimate(exec, weights, scores, &point.duals, &self.products(exec).combine(&point.duals)?)?
        } else {
            self.estimate(exec, weights, scores, duals, combined)?
        };
        Ok((point, assessment))
    }

    /// Makes the dual variables add up to what they should, moving those on the margin if they suffice, as that costs
    /// least, and otherwise any that can move.
    fn balance(&self, duals: &mut [f64], scores: &[f64]) {
        let excess = duals.iter().sum::<f64>() - self.regularizer.dual_sum;
        with_risk!(self.loss, risk => {
            // Each variable may go toward zero or, from zero on, toward a finite bound.
            let room = |at: usize, dual: f64| {
                let (low, high) = risk.range(self.example(at));
                let bound = if excess > 0.0 { low } else { high };
                if dual * excess > 0.0 || bound.is_infinite() { dual.abs() } else { (bound - dual).abs() }
            };
            let on_margin = |at: usize, dual: f64| risk.slack(self.example(at), scores[at], dual) <= 0.0;
            for tier in 0..3 {
                let may_move = |at: usize, dual: f64| (tier == 2) | (dual != 0.0) & ((tier == 1) | on_margin(at, dual));
                let room = |at: usize, dual: f64| if may_move(at, dual) { room(at, dual) } else { 0.0 };
                let total: f64 = duals.iter().enumerate().map(|(at, &dual)| room(at, dual)).sum();
                if total > 0.0 && (tier == 2 || total >= excess.abs()) {
                    let share = (excess / total).clamp(-1.0, 1.0);
                    return duals.iter_mut().enumerate().for_each(|(at, dual)| *dual -= share * room(at, *dual));
                }
            }
        });
    }
}
