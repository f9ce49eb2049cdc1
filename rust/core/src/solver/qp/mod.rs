//! The one quadratic program behind every kernel machine:
//!
//! ```text
//! minimise    b'Kb/2 - t'b + epsilon |b|₁
//! subject to  low <= b <= high,  and a fixed sum of b over each group of variables
//! ```
//!
//! A variable's *rise* is the objective's slope when it moves up, and its *fall* the slope when it moves down; at a
//! bound they are infinite. The *gap* is the largest `fall - rise` within a group. It is at most zero exactly at the
//! optimum, and it is what the tolerance bounds, as in LIBSVM.
//!
//! [`descent`] solves blocks of variables in turn, in single precision where it can. [`precision`] then makes sure
//! that the tolerance holds for the true kernel.

mod active_set;
mod block;
mod cholesky;
mod descent;
mod footing;
mod pace;
mod precision;
mod problem;
mod seed;
mod shrinking;
mod smo;
mod state;
mod working_set;

pub(crate) use footing::Footing;
pub(crate) use problem::{Problem, Variable, scramble};

use self::shrinking::Roster;
use self::state::State;
use super::{Progress, Report, Status};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::{CHUNK, KernelView};

/// What the user controls.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub max_iterations: u64,
    pub shrinking: bool,
    /// This problem's share of the whole call, for progress reports.
    pub share: f64,
}

/// The multiplier of one group's sum, which is the slope of its free variables.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Multiplier {
    pub value: f64,
    /// No variable that can rise has a true slope below this.
    lowest_rise: f64,
}

impl Multiplier {
    /// The value, lowered within the tolerance until only variables at their upper bound have a slope below it.
    pub fn boundary(&self) -> f64 {
        self.value.min(self.lowest_rise)
    }
}

pub(crate) struct Solution {
    pub values: Vec<f64>,
    pub multipliers: Vec<Multiplier>,
    /// `b'Kb`.
    pub squared_norm: f64,
    /// The error that rounding leaves in a slope.
    pub resolution: f64,
    /// The number of variables that are not at a bound.
    pub free: usize,
    pub report: Report,
}

impl Solution {
    /// The length of `Σ b_i φ(x_i)`.
    pub fn norm(&self) -> f64 {
        self.squared_norm.max(0.0).sqrt()
    }
}

/// The objective falls without limit, as far as double precision can tell. Only infinite bounds allow that.
pub(crate) struct Unbounded;

/// Why a descent ended.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Stop {
    Reached,
    Limit(Status),
    Unbounded,
}

enum Start {
    Guess(Option<Vec<f64>>),
    Seed(seed::Seed),
}

/// A solver that can be run again with a tighter tolerance.
pub(crate) struct Solver<'a> {
    exec: Exec<'a>,
    kernel: &'a KernelView<'a>,
    settings: Settings,
    state: State<'a>,
    precision: precision::Ledger,
    pace: pace::Pace,
    progress: Progress,
    iterations: u64,
}

impl<'a> Solver<'a> {
    /// `guess` need not be feasible.
    pub fn new(
        exec: Exec<'a>,
        kernel: &'a KernelView<'a>,
        problem: &'a Problem,
        guess: Option<Vec<f64>>,
        settings: Settings,
    ) -> Result<Self> {
        // A seed is worse than zero until it is corrected, which a tight limit on steps or time could prevent.
        let unhurried = settings.max_iterations >= 4 * problem.variables.len() as u64 && !exec.has_time_limit();
        let seed = if guess.is_none() && settings.shrinking && unhurried {
            seed::from_subsamples(exec, kernel, problem)?
        } else {
            None
        };
        Self::start(exec, kernel, problem, seed.map_or(Start::Guess(guess), Start::Seed), settings)
    }

    fn start(
        exec: Exec<'a>,
        kernel: &'a KernelView<'a>,
        problem: &'a Problem,
        start: Start,
        settings: Settings,
    ) -> Result<Self> {
        let (values, band) = match start {
            Start::Guess(guess) => (problem.feasible_point(guess), None),
            Start::Seed(seed) => (seed.values, Some((seed.doubtful, seed.tolerance))),
        };
        let ledger = precision::Ledger::new(kernel, problem);
        let mut solver = Self::assemble(exec, kernel, State::new(problem, values), ledger, settings);
        match band.zip(kernel.quick) {
            Some(((doubtful, tolerance), quick)) => {
                solver.compute_first_gradient(&doubtful)?;
                solver.descend_from(Roster::starting_with(&solver.state, doubtful), quick, tolerance)?;
            }
            None => solver.compute_first_gradient(&solver.state.all().collect::<Vec<_>>())?,
        }
        Ok(solver)
    }

    fn assemble(
        exec: Exec<'a>,
        kernel: &'a KernelView<'a>,
        state: State<'a>,
        precision: precision::Ledger,
        settings: Settings,
    ) -> Self {
        let (pace, progress) = (pace::Pace::default(), Progress::new(settings.share));
        Self { exec, kernel, settings, state, precision, pace, progress, iterations: 0 }
    }

    /// The range of the gradient at a cold start, from a sample, or 1 if that is less. It does not depend on the start.
    pub fn natural_unit(&self) -> Result<f64> {
        let problem = self.state.problem;
        let mut range = state::Extremes::EMPTY;
        if problem.sums.iter().all(|&sum| sum == 0.0) {
            problem.variables.iter().for_each(|variable| range.include(variable.target, variable.target));
        } else {
            let cold: Vec<(u32, f64)> =
                (0..).zip(problem.feasible_point(None)).filter(|entry| entry.1 != 0.0).collect();
            let sample: Vec<u32> = self.state.all().step_by(problem.variables.len().div_ceil(CHUNK)).collect();
            for (&v, product) in
                sample.iter().zip(self.state.product(self.exec, self.kernel.exact_once, &cold, &sample)?)
            {
                let gradient = product - problem.variables[v as usize].target;
                range.include(gradient, gradient);
            }
        }
        Ok(range.gap().clamp(f64::MIN_POSITIVE, 1.0))
    }

    fn gradient_range(&self) -> f64 {
        let mut range = state::Extremes::EMPTY;
        self.state.slots.iter().for_each(|slot| range.include(slot.gradient, slot.gradient));
        range.gap()
    }

    /// Goes on until the gap is at most `tolerance`, or a limit is met.
    pub fn run(&mut self, tolerance: f64) -> Result<std::result::Result<Solution, Unbounded>> {
        let status = match self.reach(tolerance)? {
            Stop::Unbounded => return Ok(Err(Unbounded)),
            Stop::Reached => Status::Converged,
            Stop::Limit(status) => status,
        };
        self.progress.at(self.exec, 1.0);
        let state = &self.state;
        let extremes = state.extremes(state.all());
        let gap = state::gap(&extremes).max(0.0);
        let squared_norm =
            if status == Status::TimeLimit { state.tracked_squared_norm() } else { state.squared_norm() };
        let multipliers = (0..).zip(&extremes).map(|(group, extremes)| Multiplier {
            value: state.multiplier(group, extremes),
            lowest_rise: self.precision.lowest_true_rise(state, group),
        });
        Ok(Ok(Solution {
            values: state.values.clone(),
            multipliers: multipliers.collect(),
            squared_norm,
            free: state.free_count(),
            resolution: self.precision.resolution(state),
            report: Report {
                status,
                iterations: self.iterations,
                objective: squared_norm / 2.0 + state.linear_part(),
                gap,
            },
        }))
    }
}
