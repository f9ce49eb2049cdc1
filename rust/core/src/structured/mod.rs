//! The structured support vector machine, for outputs such as label sequences, trees and alignments:
//!
//! ```text
//! minimise  |w|²/2 + C Σ weight_i max_y [ loss(y_i, y) - w·(Ψ(x_i, y_i) - Ψ(x_i, y)) ]
//! ```
//!
//! [`Inputs`] holds examples of one of the built-in models. Each of its constructors says how that model lays out its
//! weights, and how it writes an output as a list of numbers. [`StructuredSvm::fit_custom`] takes any other model.

mod alignment;
mod chain;
mod inputs;
mod parse_tree;
mod sequences;
mod taxonomy;

pub use alignment::{AlignmentLoss, Scoring};
pub use inputs::Inputs;
pub use parse_tree::Grammar;
pub use sequences::Sequences;
pub use taxonomy::Taxonomy;

use crate::data::{MAX_MAGNITUDE, Weights, check_costs};
use crate::error::{Result, check_parameter, check_positive, ensure};
use crate::exec::{Exec, Runtime};
use crate::solver::Report;
pub use crate::solver::structured::Method;
use crate::solver::structured::{Oracle, Plane, Problem, Settings, Table, solve};

/// Weights are numbered in 32 bits.
const MAX_DIMENSIONS: usize = i32::MAX as usize;
/// What a call of a custom decoder is taken to cost, in multiply-adds.
const CUSTOM_WORK: f64 = 1e5;

/// The structured support vector machine, and how to train it.
#[derive(Clone, Copy)]
pub struct StructuredSvm<'a> {
    /// The factor on the sum of the examples' losses.
    pub c: f64,
    /// A weight for each example; a weight of k acts as k copies.
    pub sample_weight: Option<&'a [f64]>,
    /// The solver.
    pub method: Method,
    /// The largest duality gap that is left, as a share of the objective.
    pub tol: f64,
    /// The most passes over the examples.
    pub max_iter: Option<u64>,
    /// Seeds the order of the examples.
    pub seed: u64,
    /// Threads, time limit and monitor.
    pub runtime: Runtime<'a>,
}

impl Default for StructuredSvm<'_> {
    fn default() -> Self {
        let runtime = Runtime::default();
        Self { c: 1.0, sample_weight: None, method: Method::Auto, tol: 1e-3, max_iter: None, seed: 0, runtime }
    }
}

/// The output of one example that has the highest `loss(y_i, y) + w·Ψ(x_i, y)`.
pub struct Rival {
    /// `loss(y_i, y)`.
    pub loss: f64,
    /// The non-zeros of `Ψ(x_i, y_i) - Ψ(x_i, y)`.
    pub difference: Vec<(u32, f64)>,
}

/// Finds the rival of each listed example at these weights.
pub type RivalFinder<'a> = &'a (dyn Fn(&[u32], &[f64]) -> Result<Vec<Rival>> + Sync);

impl StructuredSvm<'_> {
    /// Returns the weights, and a report whose gap is the duality gap as a share of the objective.
    pub fn fit(&self, inputs: &Inputs, outputs: &Sequences) -> Result<(Vec<f64>, Report)> {
        inputs.check_outputs(outputs)?;
        inputs.run(&self.runtime, 50.0, |exec, table| {
            let oracle: Oracle = &|exec, examples, weights| inputs.planes(exec, table, weights, examples, outputs);
            self.solve(exec, (inputs.len(), inputs.dimensions()), table, oracle, inputs.work())
        })
    }

    /// [`Self::fit`] for a model of the caller's own, whose decoder runs on the calling thread.
    pub fn fit_custom(&self, examples: usize, dimensions: usize, find: RivalFinder) -> Result<(Vec<f64>, Report)> {
        check_dimensions(dimensions)?;
        let oracle: Oracle = &|exec, examples, weights| {
            exec.check()?;
            let rivals = find(examples, weights)?;
            ensure!(rivals.len() == examples.len(), "{} examples were given {} rivals", examples.len(), rivals.len());
            examples.iter().zip(rivals).map(|(&example, rival)| rival.into_plane(example, dimensions)).collect()
        };
        self.runtime.run(0.0, |exec| self.solve(exec, (examples, dimensions), Table::default(), oracle, CUSTOM_WORK))
    }

    fn solve(
        &self,
        exec: Exec,
        (count, dimensions): (usize, usize),
        table: Table,
        oracle: Oracle,
        oracle_work: f64,
    ) -> Result<(Vec<f64>, Report)> {
        check_positive("C", self.c)?;
        check_positive("tol", self.tol)?;
        check_parameter("max_iter", 0, self.max_iter != Some(0), "[1, inf)")?;
        let weights = Weights::new(self.sample_weight, count)?;
        let costs: Vec<f64> = weights.rows().iter().map(|&example| self.c * weights.of(example)).collect();
        check_costs(costs.iter().copied())?;
        let problem = Problem { dimensions, table, oracle, oracle_work, examples: weights.rows().to_vec(), costs };
        let max_iterations = self.max_iter.unwrap_or(u64::MAX);
        solve(exec, &problem, Settings { method: self.method, tolerance: self.tol, max_iterations, seed: self.seed })
    }
}

impl Rival {
    fn into_plane(self, example: u32, dimensions: usize) -> Result<Plane> {
        let (loss, mut plane) = (self.loss, Plane::new(self.loss));
        ensure!(
            (0.0..=MAX_MAGNITUDE).contains(&loss),
            "a loss must be finite and not negative, but example {example} has {loss}"
        );
        for (weight, value) in self.difference {
            ensure!((weight as usize) < dimensions, "example {example} has feature {weight} of {dimensions}");
            ensure!(value.abs() <= MAX_MAGNITUDE, "the joint features of example {example} contain {value:e}");
            plane.add_entry(weight as usize, value);
        }
        Ok(plane.tidy())
    }
}

fn check_dimensions(dimensions: usize) -> Result<()> {
    ensure!(
        (1..=MAX_DIMENSIONS).contains(&dimensions),
        "the model has {dimensions} weights, but between 1 and {MAX_DIMENSIONS} are supported"
    );
    Ok(())
}
