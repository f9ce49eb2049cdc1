//! The outer loop: choose a working set, solve its block, and pass the moves on to the active variables' gradient.

use super::block::Block;
use super::pace::{self, SMALL};
use super::shrinking::Roster;
use super::state::{Extremes, State, gap};
use super::{Solver, Stop, active_set, smo, working_set};
use crate::error::Result;
use crate::kernel::Gram;
use crate::simd::Real;
use crate::solver::Status;

/// Rounds in a row that may fail to lower the objective before the precision is judged to be spent.
const MAX_IDLE_ROUNDS: u32 = 4;
/// Parked variables are looked at again once the rounds since have cost this many times what that does.
const WAKING_PATIENCE: usize = 16;
/// The share of a working set that the last round's free variables may take.
const KEPT_SHARE: f64 = 0.6;

/// What one round leaves for the next.
#[derive(Default)]
struct Round {
    /// The variables that moved and are free: newcomers first, so that they take turns, then by size of move.
    free: Vec<u32>,
    improved: bool,
    /// Its cost, in kernel values.
    work: usize,
}

impl Solver<'_> {
    /// Lowers the gap, as computed with `gram`, to `tolerance`. Only a time limit leaves the gradient out of date.
    pub(super) fn descend<T: Real>(&mut self, gram: &dyn Gram<T>, tolerance: f64) -> Result<Stop> {
        self.descend_from(Roster::new(&self.state), gram, tolerance)
    }

    pub(super) fn descend_from<T: Real>(&mut self, mut roster: Roster, gram: &dyn Gram<T>, goal: f64) -> Result<Stop> {
        let (exec, mut block, mut last) = (self.exec, Block::<T>::default(), Round::default());
        let (mut idle_rounds, mut work) = (0, 0);
        let stop = loop {
            exec.check()?;
            let extremes = self.state.extremes(roster.active().iter().copied());
            let (gap, tolerance) = (gap(&extremes), self.precision.aim(goal));
            if let Some(stop) = self.precision.verdict(&self.state, gap) {
                break stop;
            }
            let reached = gap <= tolerance.max(self.precision.floor(&self.state, tolerance));
            if !roster.is_complete() && (reached || roster.wakes_within(&self.state, work / WAKING_PATIENCE)) {
                roster.wake(exec, gram, &mut self.state)?;
                gram.focus(&|| self.state.samples(roster.active()));
                work = 0;
                continue;
            }
            if gap <= tolerance {
                break Stop::Reached;
            } else if reached || idle_rounds >= MAX_IDLE_ROUNDS {
                break Stop::Limit(Status::PrecisionLimit);
            } else if self.iterations >= self.settings.max_iterations {
                break Stop::Limit(Status::IterationLimit);
            } else if self.iterations > 0 && exec.out_of_time() {
                return Ok(Stop::Limit(Status::TimeLimit));
            }
            self.pace.report_gap(exec, gap, tolerance);
            if self.settings.shrinking && roster.active().len() > SMALL {
                roster.shrink(&self.state, &extremes);
                gram.focus(&|| self.state.samples(roster.active()));
            }
            last = self.round(gram, &mut block, roster.active(), &extremes, &last.free, tolerance)?;
            idle_rounds = if last.improved { 0 } else { idle_rounds + 1 };
            work += last.work;
        };
        roster.wake(exec, gram, &mut self.state)?;
        Ok(stop)
    }

    fn round<T: Real>(&mut self, gram: &dyn Gram<T>, block: &mut Block<T>, active: &[u32], extremes: &[Extremes], free: &[u32], tolerance: f64) -> Result<Round> {
        let size = pace::block_size::<T>(self.kernel, active.len(), self.state.free_count());
        let kept = &free[..free.len().min((KEPT_SHARE * size as f64) as usize)];
        let previous = block.members().to_vec();
        block.load(self.exec, gram, &self.state, working_set::select(&self.state, active, extremes, kept, size))?;
        let is_whole = block.members().len() == active.len();
        let steps = self.solve_block(block, extremes, pace::block_tolerance(gap(extremes), tolerance, is_whole, size))?;

        let (moves, diagonal) = block.commit(&mut self.state);
        let (slope, product) = (slope_along(&self.state, &moves, extremes), self.state.inner_product(&moves));
        if is_whole {
            block.commit_gradient(&mut self.state);
        } else {
            self.state.propagate(self.exec, gram, &moves, active)?;
        }
        self.state.track_squared_norm(product + self.state.inner_product(&moves));
        self.precision.record(&moves, &diagonal);
        Ok(Round {
            free: order_to_keep(&self.state, &moves, &previous),
            improved: slope + slope_along(&self.state, &moves, extremes) < 0.0,
            work: moves.len() * active.len() + block.len() * (block.len() + steps as usize * 40 / self.kernel.cost),
        })
    }

    /// Runs SMO and, if that crawls, the active-set method. Returns the number of steps.
    fn solve_block<T: Real>(&mut self, block: &mut Block<T>, extremes: &[Extremes], tolerance: f64) -> Result<u64> {
        let left = self.settings.max_iterations - self.iterations;
        let (smo_steps, active_set_work) = self.pace.allowances(block.len());
        let mut run = smo::solve(self.exec, block, extremes, tolerance, left.min(smo_steps))?;
        if !run.reached && run.steps < left {
            let finish = active_set::solve(self.exec, block, tolerance, left - run.steps, active_set_work)?;
            self.pace.record_active_set(finish.reached);
            run.steps += finish.steps;
        }
        self.iterations += run.steps;
        Ok(run.steps)
    }
}

/// The objective's slope along `moves`, which have been made. Its mean over their two ends is the objective's change.
fn slope_along(state: &State, moves: &[(u32, f64)], extremes: &[Extremes]) -> f64 {
    let middles: Vec<f64> = extremes.iter().map(Extremes::middle).collect();
    let term = |&(v, change): &(u32, f64)| {
        let (slot, value) = (state.slot(v), state.values[v as usize]);
        let old = value - change;
        let kink = if value * old < 0.0 { value.abs() - old.abs() } else { change * (value + old).signum() };
        change * (slot.gradient - middles[slot.group as usize]) + state.problem.epsilon * kink
    };
    moves.iter().map(term).sum()
}

/// See [`Round::free`]. `moves` and the `previous` working set are ascending.
fn order_to_keep(state: &State, moves: &[(u32, f64)], previous: &[u32]) -> Vec<u32> {
    let mut previous = previous.iter().peekable();
    let key = |&(v, change): &(u32, f64)| {
        while previous.next_if(|&&other| other < v).is_some() {}
        let size = change.abs().to_bits() >> 32;
        u64::from(previous.peek() == Some(&&v)) << 63 | (size ^ 0x7FFF_FFFF) << 32 | u64::from(v)
    };
    let mut keys: Vec<u64> = moves.iter().filter(|entry| state.slot(entry.0).is_free()).map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32).collect()
}
