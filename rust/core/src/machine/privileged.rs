//! SVM+ (Vapnik and Vashist, 2009), whose slacks are a function of *privileged* features `z` that only training sees:
//!
//! ```text
//! minimise    |w|²/2 + penalty |v|²/2 + C Σ weight_i ξ_i,   where ξ_i = v·φ*(z_i) + c
//! subject to  y_i (w·φ(x_i) + b) >= 1 - ξ_i,   ξ_i >= 0
//! ```

use std::collections::HashMap;

use super::program::{Examples, Solved};
use super::{FitOptions, Svc, solve};
use crate::error::{Result, check_parameter};
use crate::exec::Exec;
use crate::kernel::TrainingKernel;
use crate::solver::privileged::{self, Example};
use crate::solver::{Report, qp};

/// The tolerance of the ordinary machine that gives the start.
const ROUGH: f64 = 0.1;

/// SVM+, for learning with privileged information.
#[derive(Clone, Copy, Debug)]
pub struct Privileged {
    /// The cost of a unit of slack.
    pub c: f64,
    /// The penalty on the slack function. With a strictly positive definite kernel, zero would give [`Svc`].
    pub penalty: f64,
}

impl Privileged {
    pub(crate) fn check(&self) -> Result<()> {
        check_parameter("C", self.c, self.c > 0.0 && self.c <= 1e100, "(0, 1e100]")?;
        check_parameter("privileged_penalty", self.penalty, (1e-100..=1e100).contains(&self.penalty), "[1e-100, 1e100]")
    }

    /// Solves one two-class problem, which is `share` of the whole fit.
    pub(crate) fn solve(
        &self,
        exec: Exec,
        [plain, privileged]: [&TrainingKernel; 2],
        examples: &Examples,
        options: &FitOptions,
        share: f64,
    ) -> Result<Solved> {
        let start =
            solve(exec, &Svc { c: self.c }, plain, examples, &FitOptions { tol: ROUGH, ..*options }, None, 0.0)?;
        let (spent, start): (u64, HashMap<u32, f64>) = (start.report.iterations, start.terms.into_iter().collect());
        let example = |(sample, sign, weight): (u32, f64, f64)| Example {
            sample,
            sign,
            cost: self.c * weight,
            start: start.get(&sample).map_or(0.0, |value| value.abs()),
        };
        let examples: Vec<Example> = examples.iter().map(example).collect();
        let max_iterations = options.max_iter.unwrap_or(u64::MAX).saturating_sub(spent);
        let settings = qp::Settings { max_iterations, shrinking: options.shrinking, share };
        let privileged::Solution { values, intercept, report } = plain.with_view(|plain| {
            privileged.with_view(|privileged| {
                privileged::solve(exec, [plain, privileged], &examples, self.penalty, options.tol, settings)
            })
        })?;
        let terms = examples.iter().zip(values).map(|(example, value)| (example.sample, example.sign * value));
        let report = Report { objective: -report.objective, iterations: spent + report.iterations, ..report };
        Ok(Solved { report, ..Solved::function(terms, intercept) })
    }
}
