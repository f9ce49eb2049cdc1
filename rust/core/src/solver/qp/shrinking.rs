//! Parks variables that look settled at a bound, so that their gradients need not follow every move.

use super::state::{Extremes, Slot, State};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::Gram;
use crate::simd::Real;

const SAMPLE: usize = 128;
/// With fewer settled variables than this in the sample, parking is not worth a snapshot.
const MIN_SETTLED: usize = 14;

/// Variables that were parked together.
struct Cohort {
    parked: Vec<u32>,
    /// The variables that stayed active, with their values at the time.
    snapshot: Vec<(u32, f64)>,
}

/// Which variables are in play.
pub(super) struct Roster {
    /// Ascending.
    active: Vec<u32>,
    cohorts: Vec<Cohort>,
}

impl Roster {
    pub fn new(state: &State) -> Self {
        Self { active: state.all().collect(), cohorts: Vec::new() }
    }

    /// Only `active` are in play, and the other variables' gradients do not yet hold any of `Kb`.
    pub fn starting_with(state: &State, active: Vec<u32>) -> Self {
        let mut next = active.iter().peekable();
        let parked = state.all().filter(|v| next.next_if_eq(&v).is_none()).collect();
        Self { active, cohorts: vec![Cohort { parked, snapshot: state.all().map(|v| (v, 0.0)).collect() }] }
    }

    /// Only `active` are in play, and every gradient is up to date.
    pub fn keeping(state: &State, active: Vec<u32>) -> Self {
        let mut roster = Self::starting_with(state, active);
        roster.cohorts[0].snapshot = roster.active.iter().map(|&v| (v, state.values[v as usize])).collect();
        roster
    }

    pub fn active(&self) -> &[u32] {
        &self.active
    }

    pub fn is_complete(&self) -> bool {
        self.cohorts.is_empty()
    }

    /// Whether enough of these variables seem settled.
    pub fn is_worth_shrinking(state: &State, variables: &[u32], extremes: &[Extremes]) -> bool {
        state.sample(variables, SAMPLE).filter(|slot| is_settled(slot, extremes)).count() >= MIN_SETTLED
    }

    /// Parks the settled variables.
    pub fn shrink(&mut self, state: &State, extremes: &[Extremes]) {
        let (parked, active): (Vec<u32>, Vec<u32>) =
            self.active.iter().partition(|&&v| is_settled(state.slot(v), extremes));
        self.cohorts.push(Cohort { parked, snapshot: active.iter().map(|&v| (v, state.values[v as usize])).collect() });
        self.active = active;
    }

    /// Whether [`Self::wake`] would need fewer than `limit` kernel values.
    pub fn wakes_within(&self, state: &State, limit: usize) -> bool {
        let moved =
            |cohort: &Cohort| cohort.snapshot.iter().filter(|(v, value)| state.values[*v as usize] != *value).count();
        (state.values.len() - self.active.len()) * state.free_count().max(64) < limit
            && self.cohorts.iter().map(|cohort| cohort.parked.len() * moved(cohort)).sum::<usize>() < limit
    }

    /// Makes every variable active, catching each cohort up with the net change since it was parked.
    pub fn wake<T: Real>(&mut self, exec: Exec, gram: &dyn Gram<T>, state: &mut State) -> Result<()> {
        for Cohort { parked, snapshot: mut moves } in self.cohorts.drain(..) {
            moves.retain_mut(|(v, value)| {
                *value = state.values[*v as usize] - *value;
                *value != 0.0
            });
            state.propagate(exec, gram, &moves, &parked)?;
        }
        self.active = state.all().collect();
        Ok(())
    }
}

/// Whether a variable is at a bound and in no violating pair.
pub(super) fn is_settled(slot: &Slot, extremes: &[Extremes]) -> bool {
    let group = &extremes[slot.group as usize];
    (slot.rise() > group.highest_fall) & (slot.fall() < group.lowest_rise) & !slot.is_free()
}
