//! C-support vector classification:
//!
//! ```text
//! minimise  |w|²/2 + C Σ weight_i max(0, 1 - y_i (w·φ(x_i) + b))
//! ```
//!
//! In the dual, `w = Σ b_i φ(x_i)`, each `b_i` lies between 0 and `y_i C weight_i`, and they sum to zero.

use crate::error::Result;
use crate::machine::options::check_c;
use crate::machine::program::{Examples, Formulation, Program, Reading, one_sided};
use crate::model::Task;
use crate::solver::qp::{Problem, Solution};

/// C-support vector classification.
#[derive(Clone, Copy, Debug)]
pub struct Svc {
    /// The cost of a margin error. Infinity gives the hard margin.
    pub c: f64,
}

impl Formulation for Svc {
    fn named(name: &str, parameters: &[f64]) -> Option<Self> {
        let ("svc", &[c]) = (name, parameters) else { return None };
        Some(Self { c })
    }

    fn task(&self) -> Task {
        Task::Classification
    }

    fn check(&self) -> Result<()> {
        check_c(self.c)
    }

    fn path_order(&self) -> [f64; 2] {
        [self.c, 0.0]
    }
}

impl Program for Svc {
    fn problem(&self, examples: &Examples) -> Result<Problem> {
        let variables = examples.iter().map(|(sample, y, weight)| one_sided(sample, 0, y, y * self.c * weight));
        Ok(Problem { variables: variables.collect(), sums: vec![0.0], epsilon: 0.0 })
    }

    fn read(&self, _: &Problem, solution: &Solution) -> Result<Reading> {
        Ok(Reading {
            factor: 1.0,
            intercept: -solution.multipliers[0].value,
            objective: -solution.report.objective,
            width: 1.0 / solution.norm(),
        })
    }

    fn why_unbounded(&self) -> String {
        "C=inf asks for a hard margin, but the classes are not separable with this kernel, \
         or only by a margin too thin for float64. Use a finite C."
            .to_owned()
    }
}
