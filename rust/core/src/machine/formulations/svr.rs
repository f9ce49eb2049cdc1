//! epsilon-support vector regression:
//!
//! ```text
//! minimise  |w|²/2 + C Σ weight_i max(0, |y_i - w·φ(x_i) - b| - epsilon)
//! ```
//!
//! In the dual, each `b_i` lies within `±C weight_i` and costs `epsilon |b_i|`, and they sum to zero.

use crate::data::Outcomes;
use crate::error::{Result, check_non_negative};
use crate::kernel::Samples;
use crate::machine::options::{Fit, FitOptions, check_c};
use crate::machine::program::{Examples, Formulation, Program, Reading};
use crate::machine::single::fit_single;
use crate::model::Task;
use crate::solver::qp::{Problem, Solution, Variable};

/// epsilon-support vector regression.
#[derive(Clone, Copy, Debug)]
pub struct Svr {
    /// The cost of an error beyond the tube. Infinity gives the hard tube.
    pub c: f64,
    /// Half the width of the tube in which errors are free.
    pub epsilon: f64,
}

impl Svr {
    /// Fits the targets `y`.
    pub fn fit(&self, samples: Samples, y: &[f64], options: &FitOptions) -> Result<Fit> {
        fit_single(self, samples, Outcomes::Targets(y), options)
    }
}

impl Formulation for Svr {
    fn named(name: &str, parameters: &[f64]) -> Option<Self> {
        let ("svr", &[c, epsilon]) = (name, parameters) else { return None };
        Some(Self { c, epsilon })
    }

    fn task(&self) -> Task {
        Task::Regression
    }

    fn check(&self) -> Result<()> {
        check_c(self.c)?;
        check_non_negative("epsilon", self.epsilon)
    }

    fn path_order(&self) -> [f64; 2] {
        [self.c, -self.epsilon]
    }
}

impl Program for Svr {
    fn problem(&self, examples: &Examples) -> Result<Problem> {
        let variables = examples.iter().map(|(sample, target, weight)| Variable {
            sample,
            group: 0,
            target,
            low: -self.c * weight,
            high: self.c * weight,
        });
        Ok(Problem { variables: variables.collect(), sums: vec![0.0], epsilon: self.epsilon })
    }

    fn read(&self, _: &Problem, solution: &Solution) -> Result<Reading> {
        Ok(Reading {
            factor: 1.0,
            intercept: -solution.multipliers[0].value,
            objective: -solution.report.objective,
            width: self.epsilon,
        })
    }

    fn why_unbounded(&self) -> String {
        format!(
            "C=inf asks for a hard tube, but no function of this kernel that float64 can resolve stays within \
             epsilon={} of every target. Use a finite C or a larger epsilon.",
            self.epsilon
        )
    }
}
