//! The outer loop: choose a working set, solve its block, and pass the moves on to the active variables' gradient.

use super::block::Block;
use super::shrinking::Roster;
use super::state::{Extremes, gap};
use super::{Solver, Stop, active_set, knob, smo, working_set};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::{CHUNK, Gram};
use crate::simd::Real;
use crate::solver::Status;

/// Rounds in a row that may fail to lower the objective before the precision is judged to be spent.
const MAX_IDLE_ROUNDS: u32 = 4;

/// What earlier rounds have shown about this problem.
#[derive(Default)]
pub(super) struct Pace {
    first_gap: f64,
    reported: f64,
    /// How many times the active-set method has had its allowance doubled.
    failures: i32,
    /// Whether SMO crawled on the last block, and the active-set method finished it.
    crawling: bool,
}

impl Pace {
    /// Reports that `fraction` of a problem is done, which is `share` of the whole call.
    pub fn report(&mut self, exec: Exec, share: f64, fraction: f64) {
        if fraction > self.reported {
            exec.advance(share * (fraction.min(1.0) - self.reported));
            self.reported = fraction.min(1.0);
        }
    }
}

impl Solver<'_> {
    /// Lowers the gap, as computed with `gram`, to `tolerance`. Only a time limit leaves the gradient out of date.
    pub(super) fn descend<T: Real>(&mut self, gram: &dyn Gram<T>, tolerance: f64) -> Result<Stop> {
        let (exec, mut roster, mut block) = (self.exec, Roster::new(&self.state), Block::<T>::default());
        let (mut idle_rounds, mut work_since_waking) = (0, 0);
        let trace = knob("TRACE", 0.0) > 0.0;
        let t0 = std::time::Instant::now();
        let mut times = [0.0; 5];
        let mut last = t0;
        let mut lap = |i: usize| {
            let now = std::time::Instant::now();
            times[i] += (now - last).as_secs_f64();
            last = now;
            times
        };
        let (bold, wake_ratio, keep) = (knob("BOLD", 0.0), knob("WAKE", 8.0), knob("KEEP", 0.5));
        let mut kept = Vec::new();
        let mut rounds = 0;
        let stop = loop {
            exec.check()?;
            let extremes = self.state.extremes(roster.active().iter().copied());
            let gap = gap(&extremes);
            if let Some(stop) =
                self.precision.verdict::<T>(&self.state, gap, tolerance).filter(|&stop| stop != Stop::Reached)
            {
                break stop;
            }
            let reached = gap <= tolerance.max(self.precision.floor::<T>(&self.state, tolerance));
            if !roster.is_complete()
                && (reached || work_since_waking as f64 > wake_ratio * roster.waking_cost(&self.state) as f64)
            {
                gram.focus(&self.samples_of(self.state.all()));
                roster.wake(exec, gram, &mut self.state)?;
                work_since_waking = 0;
                lap(4);
                if trace {
                    eprintln!("wake at {:.3}", t0.elapsed().as_secs_f64());
                }
                continue;
            }
            match () {
                () if reached && gap <= tolerance => break Stop::Reached,
                () if reached || idle_rounds >= MAX_IDLE_ROUNDS => break Stop::Limit(Status::PrecisionLimit),
                () if self.iterations >= self.settings.max_iterations => break Stop::Limit(Status::IterationLimit),
                () if self.iterations > 0 && exec.out_of_time() => return Ok(Stop::Limit(Status::TimeLimit)),
                () => {}
            }
            self.pace.first_gap = self.pace.first_gap.max(gap);
            let fraction = (self.pace.first_gap / gap).ln() / (self.pace.first_gap / tolerance).ln();
            self.pace.report(exec, self.settings.share, 0.95 * fraction);

            if self.settings.shrinking
                && roster.active().len() > 4 * CHUNK
                && roster.shrink(&self.state, &extremes, bold)
            {
                gram.focus(&self.samples_of(roster.active().iter().copied()));
            }
            let active = roster.active();
            let size = self.block_size(active.len());
            kept.retain(|v| self.state.slot(*v).is_free());
            kept.truncate((size as f64 * keep) as usize);
            let members = working_set::select(&self.state, active, &extremes, &kept, size);
            let previous = block.members().to_vec();
            lap(0);
            block.load(exec, gram, &self.state, members)?;
            lap(1);
            let steps = self.solve_block(&mut block, &extremes, tolerance, active.len())?;
            lap(2);
            let (moves, diagonal) = block.commit(&mut self.state);
            let before = self.state.inner_product(&moves);
            let slope_before = self.slope_along(&moves, &extremes);
            if block.members().len() == active.len() {
                block.commit_gradient(&mut self.state);
            } else {
                self.state.propagate(exec, gram, &moves, active)?;
            }
            self.state.track_squared_norm(before + self.state.inner_product(&moves));
            self.precision.record(&moves, &diagonal);
            let improved = slope_before + self.slope_along(&moves, &extremes) < 0.0;
            idle_rounds = if improved { 0 } else { idle_rounds + 1 };
            work_since_waking +=
                (moves.len() * active.len()) + block.len() * (block.len() + steps as usize * 40 / self.kernel.cost);
            // Newcomers first, so that the free variables take turns.
            let mut order: Vec<(bool, f64, u32)> =
                moves.iter().map(|&(v, change)| (previous.binary_search(&v).is_ok(), -change.abs(), v)).collect();
            if knob("BYMOVE", 0.0) > 0.0 {
                order.iter_mut().for_each(|e| e.0 = false);
            }
            order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2)));
            kept = order.into_iter().map(|entry| entry.2).collect();
            lap(3);
            rounds += 1;
            if knob("TRACE", 0.0) > 1.0 {
                eprintln!(
                    "{rounds:4} t {:.3} gap {gap:.2e} active {} free {} q {} steps {steps} moved {}",
                    t0.elapsed().as_secs_f64(),
                    active.len(),
                    self.state.free_count(),
                    block.len(),
                    moves.len()
                );
            }
        };
        if trace {
            eprintln!(
                "descend f{} {stop:?} rounds {rounds} steps {} select/block/inner/update/wake {:.3?}",
                size_of::<T>() * 8,
                self.iterations,
                lap(0)
            );
        }
        roster.wake(exec, gram, &mut self.state)?;
        Ok(stop)
    }

    fn samples_of(&self, variables: impl Iterator<Item = u32>) -> Vec<u32> {
        let mut samples: Vec<u32> = variables.map(|v| self.state.slot(v).sample).collect();
        samples.dedup();
        samples
    }

    /// The objective's slope along `moves`, which have been made. Its mean over their two ends is their gain.
    fn slope_along(&self, moves: &[(u32, f64)], extremes: &[Extremes]) -> f64 {
        let state = &self.state;
        let term = |&(v, change): &(u32, f64)| {
            let (slot, value) = (state.slot(v), state.values[v as usize]);
            let crossed = (value > 0.0) != (value - change > 0.0);
            let kink = if crossed {
                value.abs() - (value - change).abs()
            } else if value > 0.0 {
                change
            } else {
                -change
            };
            change * (slot.gradient - extremes[slot.group as usize].middle()) + state.problem.epsilon * kink
        };
        moves.iter().map(term).sum()
    }

    fn block_size(&self, active: usize) -> usize {
        let free = self.state.free_count();
        let wanted = (knob("QF", 2.0) * free as f64) as usize + knob("Q0", 64.0) as usize;
        let wanted = wanted.max((active as f64 / knob("QN", 64.0)) as usize);
        let size = wanted.next_multiple_of(CHUNK).min(self.kernel.max_block).min(knob("QMAX", 1024.0) as usize);
        if active <= 4 * CHUNK { active.min(self.kernel.max_block) } else { size }
    }

    /// Returns the number of steps.
    fn solve_block<T: Real>(
        &mut self,
        block: &mut Block<T>,
        extremes: &[Extremes],
        tolerance: f64,
        active: usize,
    ) -> Result<u64> {
        let whole = block.members().len() == active;
        let share = if whole { knob("INW", 0.1) } else { knob("IN", 0.2) };
        let target = if whole && active <= 4 * CHUNK {
            (1e-4 * gap(extremes)).max(0.99 * tolerance)
        } else {
            (share * gap(extremes)).max(if whole { 0.99 } else { 0.5 } * tolerance)
        };
        let size = block.len() as f64;
        let allowance = knob("PAT", 30.0) * size * 2f64.powi(self.pace.failures);
        let patience = if self.pace.crawling { 2.0 * size } else { allowance };
        let left = self.settings.max_iterations - self.iterations;
        let mut run = smo::solve(self.exec, block, extremes, target, left.min(patience as u64))?;
        if !run.reached && run.steps < left {
            let t = std::time::Instant::now();
            let finish =
                active_set::solve(self.exec, block, target, left - run.steps, knob("ASW", 8.0) * allowance * size)?;
            if knob("TRACE", 0.0) > 1.0 {
                eprintln!("   active set {} steps {} {:?}", finish.steps, finish.reached, t.elapsed());
            }
            run.steps += finish.steps;
            self.pace.crawling = finish.reached;
            self.pace.failures = (self.pace.failures + i32::from(!finish.reached)).min(12);
        }
        self.iterations += run.steps;
        Ok(run.steps)
    }
}
