//! nu-support vector regression, with `n` the total weight and the tube's half-width `e` a variable:
//!
//! ```text
//! minimise  |w|²/2 + C nu n e + C Σ weight_i max(0, |y_i - w·φ(x_i) - b| - e)
//! ```
//!
//! In the dual each row has two variables, one up to `C weight_i` and one down to `-C weight_i`; each kind sums to
//! `±C nu n / 2`.

use crate::data::Outcomes;
use crate::error::{Result, check_parameter};
use crate::kernel::Samples;
use crate::machine::options::{Fit, FitOptions, check_nu};
use crate::machine::program::{Examples, Formulation, Program, Reading, one_sided};
use crate::machine::single::fit_single;
use crate::model::Task;
use crate::solver::qp::{Problem, Solution};

/// nu-support vector regression.
#[derive(Clone, Copy, Debug)]
pub struct NuSvr {
    /// The cost of an error beyond the tube. It also prices the tube's width, so it must be finite.
    pub c: f64,
    /// An upper bound on the share of rows outside the tube, and a lower bound on the share of support vectors.
    pub nu: f64,
}

impl NuSvr {
    /// Fits the targets `y`.
    pub fn fit(&self, samples: Samples, y: &[f64], options: &FitOptions) -> Result<Fit> {
        fit_single(self, samples, Outcomes::Targets(y), options)
    }
}

impl Formulation for NuSvr {
    fn named(name: &str, parameters: &[f64]) -> Option<Self> {
        let ("nu_svr", &[c, nu]) = (name, parameters) else { return None };
        Some(Self { c, nu })
    }

    fn task(&self) -> Task {
        Task::Regression
    }

    fn check(&self) -> Result<()> {
        check_parameter("C", self.c, self.c > 0.0 && self.c.is_finite(), "(0, inf); for a hard tube, use SVR")?;
        check_nu(self.nu)
    }

    fn path_order(&self) -> [f64; 2] {
        [self.c, self.nu]
    }
}

impl Program for NuSvr {
    fn problem(&self, examples: &Examples) -> Result<Problem> {
        let both =
            |(sample, y, weight)| [one_sided(sample, 0, y, self.c * weight), one_sided(sample, 1, y, -self.c * weight)];
        let half = self.c * self.nu * examples.total_weight() / 2.0;
        Ok(Problem { variables: examples.iter().flat_map(both).collect(), sums: vec![half, -half], epsilon: 0.0 })
    }

    fn read(&self, _: &Problem, solution: &Solution) -> Result<Reading> {
        let (above, below) = (solution.multipliers[0].value, solution.multipliers[1].value);
        Ok(Reading {
            factor: 1.0,
            intercept: -above.midpoint(below),
            objective: -solution.report.objective,
            width: ((below - above) / 2.0).max(0.0),
        })
    }
}
