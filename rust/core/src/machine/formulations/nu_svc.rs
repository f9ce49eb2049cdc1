//! nu-support vector classification, with `n` the total weight:
//!
//! ```text
//! minimise  |w|²/2 - nu n r + Σ weight_i max(0, r - y_i (w·φ(x_i) + b))
//! ```
//!
//! In the dual, each `b_i` lies between 0 and `y_i weight_i`, and each class sums to `y nu n / 2`. The model is
//! divided by `r`, so that its margin lies at ±1.

use crate::error::{Error, Result};
use crate::machine::options::check_nu;
use crate::machine::program::{Examples, Formulation, Program, Reading, one_sided};
use crate::model::Task;
use crate::solver::Status;
use crate::solver::qp::{Problem, Solution};

/// Dividing by `r` may magnify the tolerance this many times at most.
const MAX_MAGNIFICATION: f64 = 20.0;

/// nu-support vector classification.
#[derive(Clone, Copy, Debug)]
pub struct NuSvc {
    /// An upper bound on the share of margin errors, and a lower bound on the share of support vectors.
    pub nu: f64,
}

/// `r`: half the distance between the two classes' slopes.
fn level(solution: &Solution) -> f64 {
    (solution.multipliers[0].value - solution.multipliers[1].value) / 2.0
}

impl Formulation for NuSvc {
    fn named(name: &str, parameters: &[f64]) -> Option<Self> {
        let ("nu_svc", &[nu]) = (name, parameters) else { return None };
        Some(Self { nu })
    }

    fn task(&self) -> Task {
        Task::Classification
    }

    fn check(&self) -> Result<()> {
        check_nu(self.nu)
    }

    fn path_order(&self) -> [f64; 2] {
        [-self.nu, 0.0]
    }

    fn check_balance(&self, [first, second]: [f64; 2]) -> Result<()> {
        let limit = 2.0 * first.min(second) / (first + second);
        if self.nu <= limit * (1.0 + 1e-12) {
            return Ok(());
        }
        let shown = (limit * 1e6 * (1.0 + 1e-12)).floor() / 1e6;
        Err(Error::Infeasible(format!(
            "specified nu is infeasible: with classes of total weight {first} and {second}, nu can be at most {}. Got {}.",
            if shown > 0.0 { shown.to_string() } else { format!("{limit:.2e}") },
            self.nu
        )))
    }

    fn weighs_rows_by_class(&self) -> bool {
        true
    }
}

impl Program for NuSvc {
    fn problem(&self, examples: &Examples) -> Result<Problem> {
        self.check_balance(examples.weights_by_sign())?;
        let variables =
            examples.iter().map(|(sample, y, weight)| one_sided(sample, u32::from(y < 0.0), 0.0, y * weight));
        let half = self.nu * examples.total_weight() / 2.0;
        Ok(Problem { variables: variables.collect(), sums: vec![half, -half], epsilon: 0.0 })
    }

    fn resolution_needed(&self, solution: &Solution) -> f64 {
        MAX_MAGNIFICATION * level(solution).abs()
    }

    fn read(&self, problem: &Problem, solution: &Solution) -> Result<Reading> {
        let stopped_early = matches!(solution.report.status, Status::IterationLimit | Status::TimeLimit);
        // At the optimum, r is at least this; before it, this is still a sensible scale.
        let level = if stopped_early { solution.squared_norm / (2.0 * problem.sums[0]) } else { level(solution) }.abs();
        if level <= if stopped_early { 0.0 } else { solution.report.gap + 8.0 * solution.resolution } {
            return Err(Error::Infeasible(format!(
                "nu={} leaves no margin: the classes overlap in more than that share of the rows. Use a larger nu.",
                self.nu
            )));
        }
        Ok(Reading {
            factor: 1.0 / level,
            intercept: -solution.multipliers[0].value.midpoint(solution.multipliers[1].value) / level,
            objective: -solution.report.objective,
            width: level / solution.norm(),
        })
    }
}
