//! What a formulation provides, and what comes of solving it.

use crate::data::Weights;
use crate::error::Result;
use crate::model::Task;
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

    /// The total weights of the positive and of the negative examples.
    pub fn weights_by_sign(&self) -> [f64; 2] {
        [1.0, -1.0].map(|sign| self.iter().filter(|example| example.1 == sign).map(|example| example.2).sum())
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

/// An instance of the shared quadratic program, and the way back from its solution.
pub(crate) trait Program: Sync {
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

/// A kernel machine: its program, and what fits, searches and the bindings need to know of it.
pub(crate) trait Formulation: Program {
    /// The machine that the bindings mean by this name and these parameters, if it is of this kind.
    fn named(name: &str, parameters: &[f64]) -> Option<Self>
    where
        Self: Sized;

    /// What it learns, which decides the targets of its [`Examples`].
    fn task(&self) -> Task;

    /// Refuses parameters that are out of range.
    fn check(&self) -> Result<()>;

    /// Sorts machines from the smoothest model to the most detailed, so that each is a good start for the next.
    fn path_order(&self) -> [f64; 2];

    /// Refuses two classes of these total weights, if there is no solution for them.
    fn check_balance(&self, _totals: [f64; 2]) -> Result<()> {
        Ok(())
    }

    /// Whether class weights act as sample weights throughout, even on `gamma="scale"`.
    fn weighs_rows_by_class(&self) -> bool {
        false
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
    /// A function with no report and no width. Terms of zero are dropped.
    pub fn function(terms: impl IntoIterator<Item = (u32, f64)>, intercept: f64) -> Self {
        let terms = terms.into_iter().filter(|term| term.1 != 0.0).collect();
        Self { terms, intercept, report: Report::TRIVIAL, width: f64::NAN, slope: None }
    }

    /// A contest in which a side has no rows, so that the other always wins. Each flag says whether a side has any.
    pub fn walkover(positive: bool, negative: bool, is_calibrated: bool) -> Self {
        let intercept = f64::from(positive.cmp(&negative) as i8);
        Self { width: f64::INFINITY, slope: is_calibrated.then_some(50.0), ..Self::function([], intercept) }
    }
}
