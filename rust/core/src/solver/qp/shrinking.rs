//! Parks variables that look settled at a bound, so that their gradients need not follow every move.

use super::state::{Extremes, State};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::Gram;
use crate::simd::Real;

/// Parking fewer than this share of the active variables is not worth a snapshot.
const MIN_SHARE: f64 = 0.1;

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

    pub fn active(&self) -> &[u32] {
        &self.active
    }

    pub fn is_complete(&self) -> bool {
        self.cohorts.is_empty()
    }

    /// Parks the variables that are far from taking part in a violating pair. Returns whether any were parked.
    pub fn shrink(&mut self, state: &State, extremes: &[Extremes], boldness: f64) -> bool {
        let limits: Vec<(f64, f64)> = extremes
            .iter()
            .map(|group| {
                let inset = boldness * group.gap().max(0.0);
                (group.highest_fall - inset, group.lowest_rise + inset)
            })
            .collect();
        let settled = |&v: &u32| {
            let slot = state.slot(v);
            let (rise, fall) = limits[slot.group as usize];
            (slot.rise() > rise) & (slot.fall() < fall) & !slot.is_free()
        };
        let count = self.active.iter().map(|v| usize::from(settled(v))).sum::<usize>();
        if (count as f64) < MIN_SHARE * self.active.len() as f64 {
            return false;
        }
        let (parked, active): (Vec<u32>, Vec<u32>) = self.active.iter().partition(|v| settled(v));
        self.cohorts.push(Cohort { parked, snapshot: active.iter().map(|&v| (v, state.values[v as usize])).collect() });
        self.active = active;
        true
    }

    /// The number of kernel values that [`Self::wake`] would need, at least.
    pub fn waking_cost(&self, state: &State) -> usize {
        (state.values.len() - self.active.len()) * state.free_count().max(64)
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
