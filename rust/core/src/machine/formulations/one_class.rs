//! The one-class machine of Schölkopf and others, with `n` the total weight:
//!
//! ```text
//! minimise  |w|²/2 - nu n r + Σ weight_i max(0, r - w·φ(x_i))
//! ```
//!
//! In the dual, each `b_i` lies between 0 and `weight_i`, and they sum to `nu n`.

use crate::data::Outcomes;
use crate::error::Result;
use crate::kernel::Samples;
use crate::machine::options::{Fit, FitOptions, check_nu};
use crate::machine::program::{Examples, Formulation, Program, Reading, one_sided};
use crate::machine::single::fit_single;
use crate::model::Task;
use crate::solver::qp::{Problem, Solution};

/// The one-class support vector machine.
#[derive(Clone, Copy, Debug)]
pub struct OneClass {
    /// An upper bound on the share of rows left outside, and a lower bound on the share of support vectors.
    pub nu: f64,
}

impl OneClass {
    /// Finds the region that holds the samples.
    pub fn fit(&self, samples: Samples, options: &FitOptions) -> Result<Fit> {
        fit_single(self, samples, Outcomes::None, options)
    }
}

impl Formulation for OneClass {
    fn named(name: &str, parameters: &[f64]) -> Option<Self> {
        let ("one_class", &[nu]) = (name, parameters) else { return None };
        Some(Self { nu })
    }

    fn task(&self) -> Task {
        Task::OneClass
    }

    fn check(&self) -> Result<()> {
        check_nu(self.nu)
    }

    fn path_order(&self) -> [f64; 2] {
        [-self.nu, 0.0]
    }
}

impl Program for OneClass {
    fn problem(&self, examples: &Examples) -> Result<Problem> {
        let variables = examples.iter().map(|(sample, _, weight)| one_sided(sample, 0, 0.0, weight));
        Ok(Problem { variables: variables.collect(), sums: vec![self.nu * examples.total_weight()], epsilon: 0.0 })
    }

    fn read(&self, _: &Problem, solution: &Solution) -> Result<Reading> {
        let level = solution.multipliers[0].boundary();
        Ok(Reading {
            factor: 1.0,
            intercept: -level,
            objective: -solution.report.objective,
            width: level / solution.norm(),
        })
    }
}
