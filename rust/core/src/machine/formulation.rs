//! What a formulation provides.

use crate::data::Weights;
use crate::error::Result;
use crate::solver::Report;
use crate::solver::qp::{Problem, Solution, Variable};

/// The samples of one problem.
pub(crate) struct Examples<'a> {
    pub samples: Vec<u32>,
    /// For each of them: +1 or -1 in classification, y in regression, `K(x, x)` for a sphere.
    pub targets: Vec<f64>,
    pub weights: &'a Weights,
}

impl Examples<'_> {
    /// Each sample, with its target and its weight.
    pub fn iter(&self) -> impl Iterator<Item = (u32, f64, f64)> + '_ {
        self.samples.iter().zip(&self.targets).map(|(&sample, &target)| (sample, target, self.weights.of(sample)))
    }

    pub fn total_weight(&self) -> f64 {
        self.iter().map(|example| example.2).sum()
    }
}

/// A variable between zero and `bound`, which has either sign.
pub(super) fn one_sided(sample: u32, group: u32, target: f64, bound: f64) -> Variable {
    Variable { sample, group, target, low: bound.min(0.0), high: bound.max(0.0) }
}

/// How a solution reads as a model.
pub(crate) struct Reading {
    /// What the variables are multiplied by to give coefficients.
    pub factor: f64,
    pub intercept: f64,
    /// The primal objective.
    pub objective: f64,
    /// See [`super::Fit::widths`].
    pub width: f64,
}

/// A machine, as an instance of the shared quadratic program.
pub(crate) trait Formulation: Sync {
    fn check(&self) -> Result<()>;

    /// Fails if it is plain that there is no solution.
    fn problem(&self, examples: &Examples) -> Result<Problem>;

    fn read(&self, problem: &Problem, solution: &Solution) -> Result<Reading>;

    /// What the tolerance must be multiplied by for this solution to mean something, if that is less than 1.
    fn resolution_needed(&self, _solution: &Solution) -> f64 {
        1.0
    }

    /// Why the program can be unbounded.
    fn why_unbounded(&self) -> String {
        "the problem has no solution".to_owned()
    }
}

/// One problem's part of a model.
pub(crate) struct Solved {
    /// The non-zero coefficients, by sample.
    pub terms: Vec<(u32, f64)>,
    pub intercept: f64,
    pub report: Report,
    pub width: f64,
    /// The log-odds for a unit of value, once calibrated.
    pub slope: Option<f64>,
}

impl Solved {
    /// A contest in which a side has no rows, so that the other always wins. Each flag says whether a side has any.
    pub fn walkover(positive: bool, negative: bool, is_calibrated: bool) -> Self {
        Self {
            terms: Vec::new(),
            intercept: f64::from(positive.cmp(&negative) as i8),
            report: Report::TRIVIAL,
            width: f64::INFINITY,
            slope: is_calibrated.then_some(50.0),
        }
    }
}
