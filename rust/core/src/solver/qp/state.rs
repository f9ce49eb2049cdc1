//! The current point and its gradient, always in double precision.

use super::problem::{Problem, scramble};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::Gram;
use crate::simd::Real;

/// The most promising slopes in one group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extremes {
    pub lowest_rise: f64,
    pub highest_fall: f64,
}

impl Extremes {
    pub const EMPTY: Self = Self { lowest_rise: f64::INFINITY, highest_fall: f64::NEG_INFINITY };

    #[inline(always)]
    pub fn include(&mut self, rise: f64, fall: f64) {
        if rise < self.lowest_rise {
            self.lowest_rise = rise;
        }
        if fall > self.highest_fall {
            self.highest_fall = fall;
        }
    }

    pub fn gap(&self) -> f64 {
        self.highest_fall - self.lowest_rise
    }

    /// Halfway between the two, or the one that is finite.
    pub fn middle(&self) -> f64 {
        let halfway = self.lowest_rise.midpoint(self.highest_fall);
        [halfway, self.lowest_rise, self.highest_fall].into_iter().find(|slope| slope.is_finite()).unwrap_or(0.0)
    }
}

pub(super) fn gap(extremes: &[Extremes]) -> f64 {
    extremes.iter().map(Extremes::gap).fold(f64::NEG_INFINITY, f64::max)
}

/// What a scan needs of one variable, in half a cache line.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// Its entry of `Kb - t`.
    pub gradient: f64,
    up: f64,
    down: f64,
    pub sample: u32,
    pub group: u32,
}

impl Slot {
    #[inline(always)]
    pub fn rise(&self) -> f64 {
        self.gradient + self.up
    }

    #[inline(always)]
    pub fn fall(&self) -> f64 {
        self.gradient + self.down
    }

    /// Whether the variable is at neither a bound nor the kink.
    #[inline(always)]
    pub fn is_free(&self) -> bool {
        self.up == self.down
    }
}

pub(super) struct State<'a> {
    pub problem: &'a Problem,
    pub values: Vec<f64>,
    pub slots: Vec<Slot>,
    /// `b'Kb`, kept up move by move for when the gradient is out of date.
    tracked_squared_norm: f64,
    free: usize,
    shares_samples: bool,
}

impl<'a> State<'a> {
    /// The gradient still lacks `Kb`.
    pub fn new(problem: &'a Problem, values: Vec<f64>) -> Self {
        let slots = problem.variables.iter().zip(&values).map(|(variable, &value)| {
            let (up, down) = variable.offsets(value, problem.epsilon);
            Slot { gradient: -variable.target, up, down, sample: variable.sample, group: variable.group }
        });
        let slots: Vec<Slot> = slots.collect();
        let free = slots.iter().filter(|slot| slot.is_free()).count();
        let shares_samples = slots.windows(2).any(|pair| pair[0].sample == pair[1].sample);
        Self { problem, values, slots, tracked_squared_norm: 0.0, free, shares_samples }
    }

    pub fn all(&self) -> std::ops::Range<u32> {
        0..self.values.len() as u32
    }

    #[inline(always)]
    pub fn slot(&self, variable: u32) -> &Slot {
        &self.slots[variable as usize]
    }

    /// The slots of `count` of the variables, spread without a period; or of all, if there are no more.
    pub fn sample(&self, variables: &[u32], count: usize) -> impl Iterator<Item = &Slot> {
        let position = move |k: usize| {
            if variables.len() <= count { k } else { (scramble(k as u32) as usize * variables.len()) >> 32 }
        };
        (0..count.min(variables.len())).map(move |k| self.slot(variables[position(k)]))
    }

    pub fn free_count(&self) -> usize {
        self.free
    }

    /// Moves a variable, and leaves the gradient to the caller.
    pub fn set(&mut self, variable: u32, value: f64) {
        let v = variable as usize;
        let slot = &mut self.slots[v];
        self.free -= usize::from(slot.is_free());
        (slot.up, slot.down) = self.problem.variables[v].offsets(value, self.problem.epsilon);
        self.free += usize::from(slot.is_free());
        self.values[v] = value;
    }

    pub fn extremes(&self, variables: impl Iterator<Item = u32> + Clone) -> Vec<Extremes> {
        let of_group = |group: u32| {
            let mut extremes = Extremes::EMPTY;
            for slot in variables.clone().map(|v| self.slot(v)) {
                // The extremes seldom change, so this branch is predictable where the one on the group is not.
                if ((slot.rise() < extremes.lowest_rise) | (slot.fall() > extremes.highest_fall))
                    & (slot.group == group)
                {
                    extremes.include(slot.rise(), slot.fall());
                }
            }
            extremes
        };
        (0..self.problem.sums.len() as u32).map(of_group).collect()
    }

    /// The mean slope of a group's free variables or, without any, the middle of the range that is optimal.
    /// Several groups all take the middle, so that their errors together stay within the gap.
    pub fn multiplier(&self, group: u32, extremes: &Extremes) -> f64 {
        if let Some(extremes) = self.extremes_without_dust(group) {
            return extremes.middle();
        }
        let (middle, free) =
            (extremes.middle(), self.slots.iter().filter(|slot| slot.is_free() && self.problem.sums.len() == 1));
        let (sum, count) = free.fold((0.0, 0.0), |(sum, count), slot| (sum + slot.rise() - middle, count + 1.0));
        middle + sum / f64::max(count, 1.0)
    }

    /// A group's extremes if only rounding keeps any of its variables off a bound, as if it did not.
    ///
    /// Such a variable would pull the multiplier to one end of its range, and which end would depend on the start.
    fn extremes_without_dust(&self, group: u32) -> Option<Extremes> {
        let members = || self.all().filter(|&v| self.slot(v).group == group);
        let largest = self.values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
        let mut extremes = Extremes::EMPTY;
        for v in members() {
            let (slot, variable, value) = (self.slot(v), &self.problem.variables[v as usize], self.values[v as usize]);
            let (mut up, mut down) = (slot.up, slot.down);
            if slot.is_free() {
                let dust = 1e-11 * largest.min(variable.high - variable.low);
                let mut stops =
                    [true, false].map(|upward| variable.stop(value, self.problem.epsilon, upward)).into_iter();
                (up, down) = variable.offsets(stops.find(|stop| (stop - value).abs() <= dust)?, self.problem.epsilon);
            }
            extremes.include(slot.gradient + up, slot.gradient + down);
        }
        Some(extremes)
    }

    /// The non-zero variables and their values.
    pub fn support(&self) -> Vec<(u32, f64)> {
        self.all().zip(self.values.iter().copied()).filter(|entry| entry.1 != 0.0).collect()
    }

    /// The samples of these ascending variables, each once.
    pub fn samples(&self, variables: &[u32]) -> Vec<u32> {
        let mut samples: Vec<u32> = variables.iter().map(|&v| self.slot(v).sample).collect();
        if self.shares_samples {
            samples.dedup();
        }
        samples
    }

    /// `K c` at the `targets`, where `c` is zero but for the `sources`. Both lists are ascending.
    pub fn product<T: Real>(
        &self,
        exec: Exec,
        gram: &dyn Gram<T>,
        sources: &[(u32, f64)],
        targets: &[u32],
    ) -> Result<Vec<f64>> {
        // Variables that share a sample share their kernel values.
        let by_sample = sources.chunk_by(|a, b| self.slot(a.0).sample == self.slot(b.0).sample);
        let merged = by_sample.map(|run| (self.slot(run[0].0).sample, run.iter().map(|source| source.1).sum::<f64>()));
        let (samples, weights): (Vec<u32>, Vec<f64>) = merged.filter(|source| source.1 != 0.0).unzip();
        self.sample_product(exec, gram, &samples, &weights, targets)
    }

    /// [`Self::product`] with weights on any of the kernel's samples.
    pub fn sample_product<T: Real>(
        &self,
        exec: Exec,
        gram: &dyn Gram<T>,
        samples: &[u32],
        weights: &[f64],
        targets: &[u32],
    ) -> Result<Vec<f64>> {
        let columns = self.samples(targets);
        let mut product = vec![0.0; columns.len()];
        if !samples.is_empty() && !columns.is_empty() {
            gram.accumulate(exec, samples, weights, &columns, &mut product)?;
        }
        if columns.len() < targets.len() {
            let runs = targets.chunk_by(|&a, &b| self.slot(a).sample == self.slot(b).sample);
            product = runs.zip(product).flat_map(|(run, value)| std::iter::repeat_n(value, run.len())).collect();
        }
        Ok(product)
    }

    /// Brings the gradient of `targets` up to date with these `moves`.
    pub fn propagate<T: Real>(
        &mut self,
        exec: Exec,
        gram: &dyn Gram<T>,
        moves: &[(u32, f64)],
        targets: &[u32],
    ) -> Result<()> {
        self.product(exec, gram, moves, targets).map(|changes| self.add_to_gradient(targets, changes))
    }

    pub fn add_to_gradient(&mut self, targets: &[u32], changes: Vec<f64>) {
        targets.iter().zip(changes).for_each(|(&v, change)| self.slots[v as usize].gradient += change);
    }

    /// `c'Kb`, where `c` is zero but for these entries.
    pub fn inner_product(&self, entries: &[(u32, f64)]) -> f64 {
        entries
            .iter()
            .map(|&(v, weight)| weight * (self.slot(v).gradient + self.problem.variables[v as usize].target))
            .sum()
    }

    /// `b'Kb`, from the gradient.
    pub fn squared_norm(&self) -> f64 {
        self.inner_product(&self.support())
    }

    pub fn tracked_squared_norm(&self) -> f64 {
        self.tracked_squared_norm
    }

    pub fn track_squared_norm(&mut self, change: f64) {
        self.tracked_squared_norm += change;
    }

    /// The objective, less `b'Kb/2`.
    pub fn linear_part(&self) -> f64 {
        let terms = self.problem.variables.iter().zip(&self.values);
        terms.map(|(variable, value)| self.problem.epsilon * value.abs() - variable.target * value).sum()
    }
}
