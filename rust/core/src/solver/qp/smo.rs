//! Sequential minimal optimisation of one block, with second-order selection (Fan, Chen and Lin, 2005).
//!
//! Each step takes the variable with the lowest rise, pairs it with the one whose fall promises the largest decrease,
//! and moves both. Slopes are kept in the block's precision, centred and in units of the gap, so that single
//! precision resolves them however small the gap is.

use fearless_simd::prelude::*;

use super::block::Block;
use super::state::Extremes;
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::simd::{Isa, MAX_LANES, Real, Vector, constant, lanes_of, load, splat, store, vectorized};

/// Slopes beyond this many gaps from the middle are cut off, so that their squares stay finite.
const FAR: f64 = 1e9;
const STEPS_BETWEEN_CHECKS: u64 = 2048;

/// How a run on a block ended.
pub(super) struct Run {
    pub steps: u64,
    pub reached: bool,
}

/// Steps until the block's gap is at most `tolerance`, `max_steps` times at most. `extremes` are the whole program's.
pub(super) fn solve<T: Real>(
    exec: Exec,
    block: &mut Block<T>,
    extremes: &[Extremes],
    tolerance: f64,
    max_steps: u64,
) -> Result<Run> {
    let unit = super::state::gap(extremes);
    let size = block.len();
    let mut storage = Buffer::zeroed(5 * size)?;
    let mut arrays = storage.chunks_exact_mut(size);
    let [slopes, up, down, diagonal, scratch] = std::array::from_fn(|_| arrays.next().unwrap_or_default());
    let mut smo = Smo { block, unit, sides: vec![0.0; size], slopes, up, down, diagonal, scratch };
    smo.start(extremes);
    let mut run = Run { steps: 0, reached: false };
    while !run.reached && run.steps < max_steps && (run.steps == 0 || !exec.out_of_time()) {
        exec.check()?;
        let allowed = STEPS_BETWEEN_CHECKS.min(max_steps - run.steps);
        let steps = vectorized!(Isa::active(), simd => smo.run(simd, T::of(tolerance / unit), allowed));
        run = Run { steps: run.steps + steps, reached: steps < allowed };
    }
    Ok(run)
}

struct Smo<'a, T> {
    block: &'a mut Block<T>,
    unit: f64,
    /// The part of each offset that is folded into its slope, so that it is not rounded against a large `epsilon`.
    sides: Vec<f64>,
    slopes: &'a mut [T],
    up: &'a mut [T],
    down: &'a mut [T],
    diagonal: &'a mut [T],
    scratch: &'a mut [T],
}

/// The best candidates of a group after a pass.
#[derive(Clone, Copy)]
struct Lead<T> {
    group: usize,
    lowest_rise: T,
    gap: T,
}

impl<T: Real> Smo<'_, T> {
    fn start(&mut self, extremes: &[Extremes]) {
        for (group, extremes) in self.block.groups.clone().into_iter().zip(extremes) {
            let middle = extremes.middle();
            for at in group {
                let slope = self.block.gradient[at] - middle;
                self.sides[at] = self.block.epsilon.copysign(-slope);
                self.slopes[at] = T::of(((slope + self.sides[at]) / self.unit).clamp(-FAR, FAR));
                self.diagonal[at] = self.block.row(at)[at];
                self.set_offsets(at);
            }
        }
    }

    #[inline(always)]
    fn set_offsets(&mut self, at: usize) {
        let (up, down) = self.block.offsets(at);
        (self.up[at], self.down[at]) =
            (T::of((up - self.sides[at]) / self.unit), T::of((down - self.sides[at]) / self.unit));
    }

    /// Returns the number of steps, which is below `allowed` only if the tolerance is reached.
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, tolerance: T, allowed: u64) -> u64 {
        let (mut i, mut j, mut length) = (0, 0, T::default());
        for step in 0..allowed {
            let lead = self.update(simd, i, j, length);
            if lead.gap.partial_cmp(&tolerance).is_none_or(|order| order.is_le()) {
                return step;
            }
            let range = self.block.groups[lead.group].clone();
            i = range.start + position(simd, &self.scratch[range.clone()], lead.lowest_rise);
            let floor = T::of(4.0 * T::ROUNDING * self.diagonal[i].get().abs() + T::TINY);
            j = range.start + self.partner(simd, range, i, lead.lowest_rise, floor);
            length = self.step(i, j, floor);
        }
        self.update(simd, i, j, length);
        allowed
    }

    /// Adds `length (K_i - K_j)` to the slopes, leaves each rise in `scratch`, and finds the group with the widest gap.
    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, i: usize, j: usize, length: T) -> Lead<T> {
        let lanes = lanes_of::<T, S>(simd);
        let length = splat(simd, length);
        let mut lead = Lead { group: 0, lowest_rise: T::default(), gap: T::of(f64::NEG_INFINITY) };
        for (group, range) in self.block.groups.iter().enumerate() {
            let (mut lowest, mut highest) =
                (constant::<T, S>(simd, f64::INFINITY), constant::<T, S>(simd, f64::NEG_INFINITY));
            let (slopes, rises) =
                (pieces_mut(&mut self.slopes[range.clone()]), pieces_mut(&mut self.scratch[range.clone()]));
            let count = slopes.len();
            let [row_i, row_j, up, down] = [self.block.row(i), self.block.row(j), self.up, self.down]
                .map(|array| &pieces(&array[range.start..])[..count]);
            let rises = &mut rises[..count];
            for piece in 0..count {
                let (mut low, mut high) = (lowest, highest);
                for at in (0..MAX_LANES).step_by(lanes) {
                    let change = load(simd, &row_i[piece][at..]) - load(simd, &row_j[piece][at..]);
                    let slope = change.mul_add(length, load(simd, &slopes[piece][at..]));
                    let (rise, fall) = (slope + load(simd, &up[piece][at..]), slope + load(simd, &down[piece][at..]));
                    store::<T, S>(slope, &mut slopes[piece][at..]);
                    store::<T, S>(rise, &mut rises[piece][at..]);
                    (low, high) = if at == 0 { (rise, fall) } else { (low.min(rise), high.max(fall)) };
                }
                (lowest, highest) = (lowest.min(low), highest.max(high));
            }
            let lowest_rise = lowest.reduce_min();
            let gap = highest.reduce_max() - lowest_rise;
            if gap > lead.gap {
                lead = Lead { group, lowest_rise, gap };
            }
        }
        lead
    }

    /// The position in `range` of the variable that gives the largest decrease together with `i`.
    #[inline(always)]
    fn partner<S: Simd>(&mut self, simd: S, range: std::ops::Range<usize>, i: usize, rise: T, floor: T) -> usize {
        let lanes = lanes_of::<T, S>(simd);
        let (rise, floor, own) = (splat(simd, rise), splat(simd, floor), splat(simd, self.diagonal[i]));
        let (zero, minus_two) = (constant::<T, S>(simd, 0.0), constant::<T, S>(simd, -2.0));
        let gains = pieces_mut(&mut self.scratch[range.clone()]);
        let count = gains.len();
        let [row, slopes, down, diagonal] = [self.block.row(i), self.slopes, self.down, self.diagonal]
            .map(|array| &pieces(&array[range.start..])[..count]);
        let mut best = zero;
        for piece in 0..count {
            let mut high = zero;
            for at in (0..MAX_LANES).step_by(lanes) {
                let violation = (load(simd, &slopes[piece][at..]) + load(simd, &down[piece][at..]) - rise).max(zero);
                let curvature =
                    load(simd, &row[piece][at..]).mul_add(minus_two, own + load(simd, &diagonal[piece][at..]));
                let gain: Vector<T, S> = violation * violation / curvature.max(floor);
                store::<T, S>(gain, &mut gains[piece][at..]);
                high = if at == 0 { gain } else { high.max(gain) };
            }
            best = best.max(high);
        }
        position(simd, &self.scratch[range], best.reduce_max())
    }

    /// Raises `i` and lowers `j` as far as pays and their bounds allow. Returns the length, in units of the gap.
    #[inline(always)]
    fn step(&mut self, i: usize, j: usize, floor: T) -> T {
        let block = &mut *self.block;
        let violation = (self.slopes[j] + self.down[j]).get() - (self.slopes[i] + self.up[i]).get();
        let curvature = self.diagonal[i].get() + self.diagonal[j].get() - 2.0 * block.row(i)[j].get();
        let (top, bottom) = (block.stop(i, true), block.stop(j, false));
        let (room_i, room_j) = (top - block.values[i], block.values[j] - bottom);
        let length = (violation.max(0.0) * self.unit / curvature.max(floor.get())).min(room_i).min(room_j);
        block.values[i] = if length >= room_i { top } else { (block.values[i] + length).min(top) };
        block.values[j] = if length >= room_j { bottom } else { (block.values[j] - length).max(bottom) };
        self.set_offsets(i);
        self.set_offsets(j);
        T::of(length / self.unit)
    }
}

#[inline(always)]
fn pieces<T>(values: &[T]) -> &[[T; MAX_LANES]] {
    values.as_chunks().0
}

#[inline(always)]
fn pieces_mut<T>(values: &mut [T]) -> &mut [[T; MAX_LANES]] {
    values.as_chunks_mut().0
}

/// The first position of `wanted`, or 0.
#[inline(always)]
fn position<T: Real, S: Simd>(simd: S, values: &[T], wanted: T) -> usize {
    let (lanes, wanted) = (lanes_of::<T, S>(simd), splat(simd, wanted));
    for (number, piece) in pieces(values).iter().enumerate() {
        let mut found = load(simd, piece).simd_eq(wanted);
        for at in (lanes..MAX_LANES).step_by(lanes) {
            found |= load(simd, &piece[at..]).simd_eq(wanted);
        }
        if found.any_true() {
            let mut bits = 0;
            for at in (0..MAX_LANES).step_by(lanes) {
                bits |= load(simd, &piece[at..]).simd_eq(wanted).to_bitmask() << at;
            }
            return number * MAX_LANES + bits.trailing_zeros() as usize;
        }
    }
    0
}
