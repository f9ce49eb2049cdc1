//! The losses. Each is known to the solvers through its dual form, `loss(f) = max over b of conjugate(b) - b f`.
//!
//! To add one, implement [`Risk`] in a new file and list it below.

mod logistic;
mod piecewise;

use self::piecewise::Piecewise;
use crate::error::{Result, choose};

/// Declares [`Loss`] and `with_risk`. Losses are listed under the type that implements them, since the solvers are
/// compiled once for each type. The first token must be `$`, which the inner macro needs.
macro_rules! losses {
    ($d:tt $($module:ident::$risk:ident {
        $($(#[$doc:meta])+ $name:literal => $loss:ident $(($width:ident: $number:ty))? = $value:expr,)+
    })+) => {
        /// What an error costs, for a target `t` and a score `f`. Classification targets are +1 and -1.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Loss {
            $($($(#[$doc])+ $loss $(($number))?,)+)+
        }

        pub(super) enum AnyRisk {
            $($risk($module::$risk),)+
        }

        impl Loss {
            /// Every loss with its name. Those that have a parameter get `epsilon`.
            pub fn all(epsilon: f64) -> impl Iterator<Item = (&'static str, Self)> {
                [$($(($name, Self::$loss $((epsilon as $number))?),)+)+].into_iter()
            }

            pub(super) fn risk(self) -> AnyRisk {
                match self { $($(Self::$loss $(($width))? => AnyRisk::$risk($value),)+)+ }
            }
        }

        /// Evaluates the body with a name bound to the loss's [`Risk`].
        macro_rules! with_risk {
            ($d loss:expr, $d risk:ident => $d body:expr) => {
                match $d loss.risk() { $(crate::solver::linear::loss::AnyRisk::$risk($d risk) => $d body,)+ }
            };
        }
        pub(super) use with_risk;
    };
}

losses! {$
    piecewise::Piecewise {
        /// `max(0, 1 - t f)`
        "hinge" => Hinge = Piecewise::HINGE,
        /// `max(0, 1 - t f)²`
        "squared_hinge" => SquaredHinge = Piecewise::HINGE.squared(),
        /// `max(0, |t - f| - epsilon)`
        "epsilon_insensitive" => EpsilonInsensitive(epsilon: f64) = Piecewise::tube(epsilon),
        /// `max(0, |t - f| - epsilon)²`
        "squared_epsilon_insensitive" => SquaredEpsilonInsensitive(epsilon: f64) = Piecewise::tube(epsilon).squared(),
        /// `(t - f)²`
        "squared" => Squared = Piecewise::tube(0.0).squared(),
    }
    logistic::Logistic {
        /// `log(1 + exp(-t f))`
        "logistic" => Logistic = logistic::Logistic,
    }
}

impl Loss {
    /// The loss of this name, with `epsilon` as its parameter if it has one.
    pub fn named(name: &str, epsilon: f64) -> Result<Self> {
        choose("loss", name, Self::all(epsilon))
    }

    /// Whether it is a function of the residual `t - f`, and so suits any real targets.
    pub fn suits_regression(self) -> bool {
        with_risk!(self, risk => risk.suits_regression())
    }

    /// Whether it suits the targets +1 and -1 of two classes.
    pub fn suits_classes(self) -> bool {
        with_risk!(self, risk => risk.suits_classes())
    }

    pub(crate) fn check(self) -> Result<()> {
        with_risk!(self, risk => risk.check())
    }

    /// See [`Risk::steepness`].
    pub(crate) fn steepness(self) -> Option<f64> {
        with_risk!(self, risk => risk.steepness())
    }

    pub(super) fn is_kinked(self) -> bool {
        with_risk!(self, risk => risk.is_kinked())
    }

    /// The loss as the interior point method needs it, if it has that form.
    pub(super) fn piecewise(self) -> Option<Piecewise> {
        if let AnyRisk::Piecewise(risk) = self.risk() { Some(risk) } else { None }
    }
}

/// One example's target, and the factor on its loss.
#[derive(Clone, Copy)]
pub(super) struct Example {
    pub target: f64,
    pub cost: f64,
}

/// A loss as the solvers see it. Values include the example's cost.
///
/// The methods that take an example are compiled into vector loops, and must be `#[inline(always)]`.
pub(super) trait Risk: Copy + Sync {
    /// See [`Loss::suits_regression`].
    fn suits_regression(self) -> bool;

    /// See [`Loss::suits_classes`].
    fn suits_classes(self) -> bool {
        !self.suits_regression()
    }

    /// Whether its slope jumps, so that Newton's method must round it off.
    fn is_kinked(self) -> bool;

    /// Refuses a parameter that is out of range.
    fn check(self) -> Result<()> {
        Ok(())
    }

    /// The `a` for which, on classes, the best constant score leaves each slope at `-a cost (t - mean t)`, if there
    /// is one. It tells the least `C` at which the L1 penalty lets a weight in.
    fn steepness(self) -> Option<f64> {
        None
    }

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

// `f64::max` also handles NaN, which costs three instructions where these cost one.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_response_maximises_its_objective_and_closes_the_gap() {
        let losses = Loss::all(0.3).map(|named| named.1);
        for (loss, target, score) in
            losses.flat_map(|loss| (0..40).map(move |k| (loss, f64::from(k % 2 * 2 - 1), f64::from(k - 20) / 7.1)))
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
