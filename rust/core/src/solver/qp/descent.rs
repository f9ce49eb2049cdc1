//! The outer loop: choose a working set, solve its block, and pass the moves on to the active variables' gradient.

use super::block::Block;
use super::pace::{self, Pace, SMALL};
use super::shrinking::Roster;
use super::state::{Extremes, State, gap};
use super::{Solver, Stop, active_set, smo, working_set};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::Gram;
use crate::simd::Real;
use crate::solver::Status;

/// Rounds in a row that may fail to lower the objective before the precision is judged to be spent.
const MAX_IDLE_ROUNDS: u32 = 4;
/// Parked variables are looked at again once the rounds since have cost this many times what that does.
const WAKING_PATIENCE: usize = 16;
/// The share of a working set that the last round's free variables may take.
const KEPT_SHARE: f64 = 0.6;
/// The share that one neighbourhood may take. The rest lets it trade with other regions, as the sums require.
const NEIGHBOURS_SHARE: f64 = 0.9;

/// What one round leaves for the next.
#[derive(Default)]
struct Round {
    number: usize,
    moves: Vec<(u32, f64)>,
    /// The variables that moved and are free: newcomers first, so that they take turns, then by size of move.
    free: Vec<u32>,
    /// Active variables whose gradient still lacks `moves`. The next round updates them while it solves its block,
    /// which would otherwise leave all threads but one idle.
    lagging: Vec<u32>,
    /// The other active variables, if some are lagging.
    current: Vec<u32>,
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
            let candidates = if last.lagging.is_empty() { roster.active() } else { &last.current };
            let extremes = self.state.extremes(candidates.iter().copied());
            let (gap, tolerance) = (gap(&extremes), self.precision.aim(goal));
            let reached = gap <= tolerance.max(self.precision.floor(&self.state, tolerance));
            let wakes = !roster.is_complete() && (reached || roster.wakes_within(&self.state, work / WAKING_PATIENCE));
            let shrinks = self.settings.shrinking
                && roster.active().len() > SMALL
                && Roster::is_worth_shrinking(&self.state, candidates, &extremes);
            let stop = self.precision.verdict(&self.state, gap).or(match () {
                () if wakes => None,
                () if gap <= tolerance => Some(Stop::Reached),
                () if reached || idle_rounds >= MAX_IDLE_ROUNDS || self.is_stuck::<T>(gap) => {
                    Some(Stop::Limit(Status::PrecisionLimit))
                }
                () if self.iterations >= self.settings.max_iterations => Some(Stop::Limit(Status::IterationLimit)),
                () if self.iterations > 0 && exec.out_of_time() => Some(Stop::Limit(Status::TimeLimit)),
                () => None,
            });
            if !last.lagging.is_empty() && (wakes || shrinks || stop.is_some()) {
                self.state.propagate(exec, gram, &last.moves, &std::mem::take(&mut last.lagging))?;
                continue;
            }
            match stop {
                Some(stop @ Stop::Limit(Status::TimeLimit)) => return Ok(stop),
                Some(stop) => break stop,
                None if wakes => {
                    gram.focus(&|| self.state.samples(&self.state.all().collect::<Vec<_>>()));
                    roster.wake(exec, gram, &mut self.state)?;
                    work = 0;
                    continue;
                }
                None if shrinks => roster.shrink(&self.state, &extremes),
                None => {}
            }
            gram.focus(&|| self.state.samples(roster.active()));
            self.progress.at_gap(exec, gap, tolerance);
            last = self.round(gram, &mut block, roster.active(), &extremes, &last, tolerance)?;
            idle_rounds = if last.improved { 0 } else { idle_rounds + 1 };
            work += last.work;
        };
        roster.wake(exec, gram, &mut self.state)?;
        Ok(stop)
    }

    /// Whether both block solvers keep failing, at a gap where rounding is the likely cause.
    fn is_stuck<T: Real>(&self, gap: f64) -> bool {
        self.pace.keeps_failing() && gap < 1e3 * self.precision.resolution(&self.state) * (T::ROUNDING / f64::ROUNDING)
    }

    fn round<T: Real>(
        &mut self,
        gram: &dyn Gram<T>,
        block: &mut Block<T>,
        active: &[u32],
        extremes: &[Extremes],
        last: &Round,
        tolerance: f64,
    ) -> Result<Round> {
        let (exec, state, pace) = (self.exec, &mut self.state, &mut self.pace);
        let size = pace::block_size::<T>(self.kernel, active.len(), state.free_count());
        let candidates = if last.lagging.is_empty() { active } else { &last.current };
        let is_whole = size >= active.len() && last.lagging.is_empty();
        let (previous, steps_left) = (block.members().to_vec(), self.settings.max_iterations - self.iterations);
        let is_local = self.kernel.is_local;
        let solve = || {
            // Far-apart rows hardly interact, so where the free ones are too many, a block does most among neighbours.
            let near = (is_local && state.free_count() > 2 * size).then(|| {
                working_set::neighbours(state, candidates, extremes, (NEIGHBOURS_SHARE * size as f64) as usize)
            });
            let kept =
                near.as_deref().unwrap_or(&last.free[..last.free.len().min((KEPT_SHARE * size as f64) as usize)]);
            block.load(exec, gram, state, working_set::select(state, candidates, extremes, kept, size))?;
            solve_block(
                exec,
                block,
                extremes,
                pace::block_tolerance(gap(extremes), tolerance, is_whole, size),
                steps_left,
                pace,
            )
        };
        let catch_up = || state.product(exec, gram, &last.moves, &last.lagging);
        let (steps, changes) = exec.sized(last.lagging.len() << 16).join(solve, catch_up);
        let steps = steps?;
        state.add_to_gradient(&last.lagging, changes?);
        self.iterations += steps;

        let (moves, diagonal) = block.commit(state);
        let (slope, product) = (slope_along(state, &moves, extremes), state.inner_product(&moves));
        let (current, lagging) = pace::split(self.kernel, active, block.members(), last.number);
        if is_whole {
            block.commit_gradient(state);
        } else {
            state.propagate(exec, gram, &moves, if lagging.is_empty() { active } else { &current })?;
        }
        state.track_squared_norm(product + state.inner_product(&moves));
        self.precision.record(&moves, &diagonal);
        Ok(Round {
            number: last.number + 1,
            free: order_to_keep(state, &moves, &previous),
            improved: self.precision.is_progress(
                slope.midpoint(slope_along(state, &moves, extremes)),
                moves.iter().map(|entry| entry.1.abs()).sum(),
            ),
            work: moves.len() * active.len() + block.len() * (block.len() + steps as usize * 40 / self.kernel.cost),
            moves,
            lagging,
            current,
        })
    }
}

/// Runs SMO and, if that crawls, the active-set method. Returns the number of steps.
fn solve_block<T: Real>(
    exec: Exec,
    block: &mut Block<T>,
    extremes: &[Extremes],
    tolerance: f64,
    max_steps: u64,
    pace: &mut Pace,
) -> Result<u64> {
    let (smo_steps, active_set_work) = pace.allowances(block.len());
    let run = smo::solve(exec, block, extremes, tolerance, max_steps.min(smo_steps))?;
    if run.reached || run.steps == max_steps {
        return Ok(run.steps);
    }
    let finish = active_set::solve(exec, block, tolerance, max_steps - run.steps, active_set_work)?;
    pace.record_active_set(finish.reached);
    Ok(run.steps + finish.steps)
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
