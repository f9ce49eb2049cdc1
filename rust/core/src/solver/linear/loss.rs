//! The losses. Each is known to the solvers through its dual form, `loss(f) = max over b of conjugate(b) - b f`.

/// What an error costs, for a target `t` and a score `f`. Classification targets are +1 and -1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// `max(0, 1 - t f)`
    Hinge,
    /// `max(0, 1 - t f)²`
    SquaredHinge,
    /// `log(1 + exp(-t f))`
    Logistic,
    /// `(t - f)²`
    Squared,
    /// `max(0, |t - f| - epsilon)`
    EpsilonInsensitive(f64),
    /// `max(0, |t - f| - epsilon)²`
    SquaredEpsilonInsensitive(f64),
}

/// One example's target, and the factor on its loss.
#[derive(Clone, Copy)]
pub(super) struct Example {
    pub target: f64,
    pub cost: f64,
}

/// A loss as the solvers see it. Values include the example's cost.
pub(super) trait Risk: Copy + Sync {
    fn value(self, example: Example, score: f64) -> f64;

    fn conjugate(self, example: Example, dual: f64) -> f64;

    /// The interval in which the dual variable lies.
    fn range(self, example: Example) -> (f64, f64);

    /// The `b` that maximises `conjugate(b) - b score - stiffness (b - centre)² / (2 cost)`, and minus its derivative
    /// by the score.
    ///
    /// With the row's squared norm times its cost as the stiffness, this is a step of dual coordinate descent. With a
    /// small one, it is minus the slope of the loss with its kinks rounded off over that width.
    fn respond(self, example: Example, score: f64, centre: f64, stiffness: f64) -> (f64, f64);

    /// How far the score can move before a dual variable that sits at a bound, or at zero, should leave it.
    fn slack(self, example: Example, score: f64, dual: f64) -> f64;

    /// This example's part of the duality gap.
    #[inline(always)]
    fn gap(self, example: Example, score: f64, dual: f64) -> f64 {
        self.value(example, score) - (self.conjugate(example, dual) - dual * score)
    }
}

/// Evaluates `$body` with `$risk` bound to the loss's implementation.
macro_rules! with_risk {
    ($loss:expr, $risk:ident => $body:expr) => {
        match $loss.piecewise() {
            Some($risk) => $body,
            None => {
                let $risk = $crate::solver::linear::loss::Logistic;
                $body
            }
        }
    };
}
pub(super) use with_risk;

impl Loss {
    pub(super) fn piecewise(self) -> Option<Piecewise> {
        let (two_sided, squared, epsilon) = match self {
            Self::Logistic => return None,
            Self::Hinge => (false, false, 0.0),
            Self::SquaredHinge => (false, true, 0.0),
            Self::Squared => (true, true, 0.0),
            Self::EpsilonInsensitive(epsilon) => (true, false, epsilon),
            Self::SquaredEpsilonInsensitive(epsilon) => (true, true, epsilon),
        };
        Some(Piecewise { two_sided, softness: if squared { 0.5 } else { 0.0 }, epsilon })
    }

    /// Whether the loss has a kink.
    pub(super) fn is_kinked(self) -> bool {
        self.piecewise().is_some_and(|loss| loss.softness == 0.0)
    }
}

/// The part of the residual beyond `epsilon`, or its square; on both sides, or only on that of the target's sign.
#[derive(Clone, Copy)]
pub(super) struct Piecewise {
    two_sided: bool,
    /// The curvature of the conjugate for a unit cost: zero, or a half for a squared loss.
    pub softness: f64,
    pub epsilon: f64,
}

// `f64::max` also handles NaN, which costs three instructions where these cost one.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

impl Piecewise {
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

/// Its dual variable is `target cost p`, where `p` is the probability of the wrong class.
#[derive(Clone, Copy)]
pub(super) struct Logistic;

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

impl Risk for Logistic {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_response_maximises_its_objective_and_closes_the_gap() {
        let losses = [
            Loss::Hinge,
            Loss::SquaredHinge,
            Loss::Logistic,
            Loss::Squared,
            Loss::EpsilonInsensitive(0.3),
            Loss::SquaredEpsilonInsensitive(0.3),
        ];
        for (loss, target, score) in losses
            .into_iter()
            .flat_map(|loss| (0..40).map(move |k| (loss, f64::from(k % 2 * 2 - 1), f64::from(k - 20) / 7.1)))
        {
            with_risk!(loss, risk => {
                let (example, centre) = (Example { target, cost: 2.0 }, 0.4 * target);
                let objective = |dual: f64| risk.conjugate(example, dual) - dual * score - 3.0 * (dual - centre).powi(2) / 4.0;
                let ((best, curvature), (low, high)) = (risk.respond(example, score, centre, 3.0), risk.range(example));
                assert!([-1e-3, 1e-3].into_iter().all(|step| objective((best + step).clamp(low, high)) <= objective(best)));
                assert!(((best - risk.respond(example, score + 1e-6, centre, 3.0).0) / 1e-6 - curvature).abs() < 1e-4);
                assert!(risk.gap(example, score, risk.respond(example, score, 0.0, 1e-12).0).abs() < 1e-9, "{loss:?}");
            });
        }
    }
}
