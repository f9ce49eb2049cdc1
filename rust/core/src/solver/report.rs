//! How a solver's run is going, and how it ended.

use serde::{Deserialize, Serialize};

use crate::exec::Exec;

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

impl Report {
    /// Of a problem that needed no solving.
    pub(crate) const TRIVIAL: Self = Self { status: Status::Converged, iterations: 0, objective: 0.0, gap: 0.0 };
}

/// One problem's contribution to the progress of a call.
#[derive(Default)]
pub(crate) struct Progress {
    /// The problem's share of the whole call.
    share: f64,
    widest_gap: f64,
    reported: f64,
}

impl Progress {
    pub fn new(share: f64) -> Self {
        Self { share, ..Self::default() }
    }

    /// Reports the share of the gap's orders of magnitude that are behind.
    pub fn at_gap(&mut self, exec: Exec, gap: f64, tolerance: f64) {
        self.widest_gap = self.widest_gap.max(gap.min(f64::MAX));
        self.at(exec, 0.95 * (self.widest_gap / gap.max(tolerance)).ln() / (self.widest_gap / tolerance).ln());
    }

    pub fn at(&mut self, exec: Exec, fraction: f64) {
        if fraction > self.reported {
            exec.advance(self.share * (fraction.min(1.0) - self.reported));
            self.reported = fraction.min(1.0);
        }
    }
}
