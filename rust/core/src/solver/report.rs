//! How a solver's run ended.

use serde::{Deserialize, Serialize};

/// Why a solver stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The tolerance holds.
    Converged,
    /// It ran out of iterations.
    IterationLimit,
    /// It ran out of time.
    TimeLimit,
    /// Double precision cannot resolve the tolerance on this problem; the solution is as good as it allows.
    PrecisionLimit,
}

/// The outcome of one optimisation problem.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Report {
    /// Why the solver stopped.
    pub status: Status,
    /// The steps that it took.
    pub iterations: u64,
    /// The value of the formulation's objective.
    pub objective: f64,
    /// The measure that the tolerance bounds.
    pub gap: f64,
}
