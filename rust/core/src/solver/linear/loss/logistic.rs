//! The logistic loss, `log(1 + exp(-t f))`.

use super::{Example, Risk, larger, smaller};

/// Its dual variable is `target cost p`, where `p` is the probability of the wrong class.
#[derive(Clone, Copy)]
pub(in crate::solver::linear) struct Logistic;

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

impl Risk for Logistic {
    fn suits_regression(self) -> bool {
        false
    }

    fn is_kinked(self) -> bool {
        false
    }

    fn steepness(self) -> Option<f64> {
        Some(0.5)
    }

    #[inline(always)]
    fn value(self, Example { target, cost }: Example, score: f64) -> f64 {
        cost * (larger(-target * score, 0.0) + (-score.abs()).exp().ln_1p())
    }

    #[inline(always)]
    fn conjugate(self, example: Example, dual: f64) -> f64 {
        let p = dual.abs() / example.cost;
        if p > 0.0 && p < 1.0 { -example.cost * (p * p.ln() + (1.0 - p) * (-p).ln_1p()) } else { 0.0 }
    }

    #[inline(always)]
    fn range(self, Example { target, cost }: Example) -> (f64, f64) {
        (smaller(target * cost, 0.0), larger(target * cost, 0.0))
    }

    #[inline(always)]
    fn respond(self, Example { target, cost }: Example, score: f64, centre: f64, stiffness: f64) -> (f64, f64) {
        // The log-odds solve `u + margin + stiffness (sigmoid(u) - start) = 0`, by Newton's method within a bracket.
        let (margin, start) = (target * score, centre.abs() / cost);
        let (mut low, mut high) = (-margin - stiffness * (1.0 - start), -margin + stiffness * start);
        let (mut odds, mut p) = (-margin, sigmoid(-margin));
        for _ in 0..if stiffness > 0.0 { 200 } else { 0 } {
            let error = odds + margin + stiffness * (p - start);
            if error.abs() <= 1e-12 * (1.0 + margin.abs()) {
                break;
            }
            *(if error > 0.0 { &mut high } else { &mut low }) = odds;
            let next = odds - error / (1.0 + stiffness * p * (1.0 - p));
            odds = if low < next && next < high { next } else { low.midpoint(high) };
            p = sigmoid(odds);
        }
        let spread = p * (1.0 - p);
        (target * cost * p, cost * spread / (1.0 + stiffness * spread))
    }

    #[inline(always)]
    fn slack(self, _: Example, _: f64, _: f64) -> f64 {
        0.0
    }
}
