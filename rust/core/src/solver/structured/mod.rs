//! The structured support vector machine, with margin rescaling:
//!
//! ```text
//! minimise  |w|²/2 + Σ cost_i max_y [ loss(y_i, y) - w·(Ψ(x_i, y_i) - Ψ(x_i, y)) ]
//! ```
//!
//! Each output `y` of each example is one [`Plane`] under that maximum, and an [`Oracle`] finds the highest. The
//! tolerance bounds the duality gap as a share of the objective, which is taken from a whole pass at the final weights.

mod block;
mod cutting_plane;
mod frank_wolfe;
mod plane;

pub(crate) use plane::{Plane, Table, in_strips};

use super::{Progress, Report, Status};
use crate::error::{Result, ensure};
use crate::exec::{Buffer, Exec};
use crate::simd::dot;

/// How a structured problem is solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// [`Self::FrankWolfe`], and [`Self::CuttingPlane`] from there on if that crawls on few weights.
    #[default]
    Auto,
    /// Block-coordinate Frank-Wolfe, with pairwise steps among each example's remembered outputs.
    FrankWolfe,
    /// The 1-slack cutting plane method, whose speed depends little on the scale of the features.
    CuttingPlane,
}

/// Gives the highest plane of each listed example at these weights.
pub(crate) type Oracle<'a> = &'a (dyn Fn(Exec, &[u32], &[f64]) -> Result<Vec<Plane>> + Sync);

pub(crate) struct Problem<'a> {
    pub dimensions: usize,
    pub table: Table<'a>,
    pub oracle: Oracle<'a>,
    /// The time that the oracle takes for one example, in multiply-adds.
    pub oracle_work: f64,
    /// The examples, and the positive cost of each.
    pub examples: Vec<u32>,
    pub costs: Vec<f64>,
}

impl Problem<'_> {
    fn pass_work(&self) -> f64 {
        self.examples.len() as f64 * self.oracle_work
    }
}

/// What the user controls.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub method: Method,
    pub tolerance: f64,
    /// Passes over the examples.
    pub max_iterations: u64,
    pub seed: u64,
}

/// Planes that a pass holds at once.
const PART: usize = 1024;

/// What is known of the optimum, whichever solver found it.
struct Run<'a> {
    exec: Exec<'a>,
    problem: &'a Problem<'a>,
    settings: Settings,
    progress: Progress,
    iterations: u64,
    /// The best weights that were assessed, and their objective.
    best: Buffer<f64>,
    upper: f64,
    /// The highest dual objective.
    lower: f64,
}

impl Run<'_> {
    fn gap(&self) -> f64 {
        if self.upper <= self.lower { 0.0 } else { 1.0 - self.lower / self.upper }
    }

    /// The limit that has been met, if any.
    fn limit(&self) -> Option<Status> {
        if self.iterations >= self.settings.max_iterations {
            Some(Status::IterationLimit)
        } else {
            (self.iterations > 0 && self.exec.out_of_time()).then_some(Status::TimeLimit)
        }
    }

    /// Computes the objective at `weights`, and gives `take` each plane above zero with its example's position.
    fn assess(&mut self, weights: &[f64], mut take: impl FnMut(usize, Plane)) -> Result<f64> {
        let problem = self.problem;
        let mut objective = dot(weights, weights) / 2.0;
        for (first, examples) in (0..).step_by(PART).zip(problem.examples.chunks(PART)) {
            for (at, plane) in (first..).zip((problem.oracle)(self.exec, examples, weights)?) {
                let height = plane.height(problem.table, weights);
                if height > 0.0 {
                    objective += problem.costs[at] * height;
                    take(at, plane);
                }
            }
        }
        ensure!(objective.is_finite(), "the objective overflowed: reduce the scale of the features, the loss or C");
        if objective < self.upper {
            self.upper = objective;
            self.best.copy_from_slice(weights);
        }
        Ok(objective)
    }
}

/// The weights, and how they were found.
pub(crate) fn solve(exec: Exec, problem: &Problem, settings: Settings) -> Result<(Vec<f64>, Report)> {
    let (best, progress) = (Buffer::zeroed(problem.dimensions)?, Progress::new(1.0));
    let mut run = Run { exec, problem, settings, progress, iterations: 0, best, upper: f64::INFINITY, lower: 0.0 };
    let status = match settings.method {
        Method::CuttingPlane => cutting_plane::solve(&mut run, None)?,
        _ => match frank_wolfe::solve(&mut run)? {
            frank_wolfe::End::Stopped(status) => status,
            frank_wolfe::End::Crawling(cut) => cutting_plane::solve(&mut run, Some(cut))?,
        },
    };
    run.progress.at(exec, 1.0);
    let status = if run.gap() <= settings.tolerance { Status::Converged } else { status };
    Ok((run.best.to_vec(), Report { status, iterations: run.iterations, objective: run.upper, gap: run.gap() }))
}
