//! Support vector data description (Tax and Duin): the smallest sphere around the samples in feature space.
//!
//! ```text
//! minimise  R² + C Σ weight_i max(0, |φ(x_i) - a|² - R²)
//! ```
//!
//! In the dual, `a = Σ b_i φ(x_i)`, each `b_i` lies between 0 and `C weight_i`, they sum to 1, and the target is
//! `K(x_i, x_i) / 2`. It is solved multiplied by `max(1, 1/C)`, so that the tolerance means what it does for the
//! one-class machine.

use crate::data::Outcomes;
use crate::error::{Error, Result};
use crate::kernel::Samples;
use crate::machine::options::{Fit, FitOptions, check_c, check_nu};
use crate::machine::program::{Examples, Formulation, Program, Reading, one_sided};
use crate::machine::single::fit_single;
use crate::model::Task;
use crate::solver::qp::{Problem, Solution};

/// Support vector data description, by either of its parameters.
#[derive(Clone, Copy, Debug)]
pub enum Svdd {
    /// The cost of a row outside the sphere. Infinity gives the smallest enclosing sphere.
    C(f64),
    /// An upper bound on the share of rows outside: `C = 1 / (nu n)`.
    Nu(f64),
}

impl Svdd {
    /// Finds the sphere.
    pub fn fit(&self, samples: Samples, options: &FitOptions) -> Result<Fit> {
        fit_single(self, samples, Outcomes::None, options)
    }
}

impl Formulation for Svdd {
    fn named(name: &str, parameters: &[f64]) -> Option<Self> {
        match (name, parameters) {
            ("svdd", &[c]) => Some(Self::C(c)),
            ("nu_svdd", &[nu]) => Some(Self::Nu(nu)),
            _ => None,
        }
    }

    fn task(&self) -> Task {
        Task::Sphere
    }

    fn check(&self) -> Result<()> {
        match *self {
            Self::C(c) => check_c(c),
            Self::Nu(nu) => check_nu(nu),
        }
    }

    fn path_order(&self) -> [f64; 2] {
        match *self {
            Self::C(c) => [c, 0.0],
            Self::Nu(nu) => [-nu, 0.0],
        }
    }
}

impl Program for Svdd {
    fn problem(&self, examples: &Examples) -> Result<Problem> {
        let total = examples.total_weight();
        let c = match *self {
            Self::C(c) => c,
            Self::Nu(nu) => 1.0 / (nu * total),
        };
        if c * total < 1.0 - 1e-12 {
            return Err(Error::Infeasible(format!(
                "C must be at least 1/n = {} for a sphere to exist. Got {c}.",
                1.0 / total
            )));
        }
        let sum = (1.0 / c).max(1.0);
        // No variable can pass the sum, so a bound beyond it changes nothing.
        let variable = |(sample, diagonal, weight): (u32, f64, f64)| {
            one_sided(sample, 0, sum * diagonal / 2.0, sum * (c * weight).min(2.0))
        };
        Ok(Problem { variables: examples.iter().map(variable).collect(), sums: vec![sum], epsilon: 0.0 })
    }

    fn read(&self, problem: &Problem, solution: &Solution) -> Result<Reading> {
        let sum = problem.sums[0];
        let level = solution.multipliers[0].boundary() / sum;
        Ok(Reading {
            factor: 1.0 / sum,
            intercept: -level,
            objective: -2.0 * solution.report.objective / (sum * sum),
            width: (solution.squared_norm / (sum * sum) - 2.0 * level).max(0.0).sqrt(),
        })
    }
}
