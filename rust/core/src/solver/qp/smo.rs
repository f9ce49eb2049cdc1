//! Sequential minimal optimisation of one block, with second-order selection (Fan, Chen and Lin, 2005).
//!
//! Each step takes the variable with the lowest rise, pairs it with the one whose fall promises the largest decrease,
//! and moves both. Slopes are kept in the block's precision, centred and in units of the gap, so that single
//! precision resolves them however small the gap is.

use std::ops::Range;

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
    let mut storage = Buffer::zeroed(4 * size)?;
    let mut arrays = storage.chunks_exact_mut(size);
    let [slopes, up, down, diagonal] = std::array::from_fn(|_| arrays.next().unwrap_or_default());
    let mut smo = Smo { block, unit, sides: vec![0.0; size], slopes, up, down, diagonal };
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
}

/// The group with the widest gap.
#[derive(Clone, Copy)]
struct Lead<T> {
    group: usize,
    /// The position of its lowest rise.
    rising: usize,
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
            i = lead.rising;
            let floor = T::of(4.0 * T::ROUNDING * self.diagonal[i].get().abs() + T::TINY);
            j = self.partner(simd, self.block.groups[lead.group].clone(), i, floor);
            length = self.step(i, j, floor);
        }
        self.update(simd, i, j, length);
        allowed
    }

    /// Adds `length (K_i - K_j)` to the slopes, and finds the group with the widest gap.
    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, i: usize, j: usize, length: T) -> Lead<T> {
        let (lanes, length) = (lanes_of::<T, S>(simd), splat(simd, length));
        let mut lead = Lead { group: 0, rising: 0, gap: T::of(f64::NEG_INFINITY) };
        for (group, range) in self.block.groups.iter().enumerate().filter(|(_, range)| !range.is_empty()) {
            let slopes = self.slopes[range.clone()].as_chunks_mut::<MAX_LANES>().0;
            let [row_i, row_j, up, down] = pieces([self.block.row(i), self.block.row(j), self.up, self.down], range);
            let (mut lowest, mut highest) = (Lowest::<T, S>::new(simd), constant::<T, S>(simd, f64::NEG_INFINITY));
            for piece in 0..range.len() / MAX_LANES {
                let (mut low, mut high) = (highest, highest);
                for at in (0..MAX_LANES).step_by(lanes) {
                    let change = load(simd, &row_i[piece][at..]) - load(simd, &row_j[piece][at..]);
                    let slope = change.mul_add(length, load(simd, &slopes[piece][at..]));
                    let (rise, fall) = (slope + load(simd, &up[piece][at..]), slope + load(simd, &down[piece][at..]));
                    store::<T, S>(slope, &mut slopes[piece][at..]);
                    (low, high) = if at == 0 { (rise, fall) } else { (low.min(rise), high.max(fall)) };
                }
                lowest.add_piece(simd, low);
                highest = highest.max(high);
            }
            let (lowest_rise, piece) = lowest.finish(simd);
            let gap = highest.reduce_max() - lowest_rise;
            if gap > lead.gap {
                let rises = std::array::from_fn(|at| slopes[piece][at] + up[piece][at]);
                lead =
                    Lead { group, rising: range.start + piece * MAX_LANES + position(simd, &rises, lowest_rise), gap };
            }
        }
        lead
    }

    /// The position in `range` of the variable that gives the largest decrease together with `i`.
    #[inline(always)]
    fn partner<S: Simd>(&self, simd: S, range: Range<usize>, i: usize, floor: T) -> usize {
        let lanes = lanes_of::<T, S>(simd);
        let own = [self.slopes[i] + self.up[i], self.diagonal[i], floor];
        let arrays = pieces([self.block.row(i), self.slopes, self.down, self.diagonal], &range);
        let mut lowest = Lowest::<T, S>::new(simd);
        for piece in 0..range.len() / MAX_LANES {
            let mut low = objective_change(simd, own, arrays, piece, 0);
            for at in (lanes..MAX_LANES).step_by(lanes) {
                low = low.min(objective_change(simd, own, arrays, piece, at));
            }
            lowest.add_piece(simd, low);
        }
        let (best, piece) = lowest.finish(simd);
        let mut changes = [best; MAX_LANES];
        for at in (0..MAX_LANES).step_by(lanes) {
            store::<T, S>(objective_change(simd, own, arrays, piece, at), &mut changes[at..]);
        }
        range.start + piece * MAX_LANES + position(simd, &changes, best)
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

type Pieces<'a, T> = &'a [[T; MAX_LANES]];

#[inline(always)]
fn pieces<'a, T>([a, b, c, d]: [&'a [T]; 4], range: &Range<usize>) -> [Pieces<'a, T>; 4] {
    let cut = |values: &'a [T]| &values[range.start..].as_chunks().0[..range.len() / MAX_LANES];
    [cut(a), cut(b), cut(c), cut(d)]
}

/// Twice the change in the objective if each of some variables fell against one with this rise and diagonal entry.
#[inline(always)]
fn objective_change<T: Real, S: Simd>(
    simd: S,
    [rise, own, floor]: [T; 3],
    [row, slopes, down, diagonal]: [Pieces<T>; 4],
    piece: usize,
    at: usize,
) -> Vector<T, S> {
    // Where the pair does not violate, the change comes out positive, and so is never the lowest.
    let slope = splat(simd, rise) - (load(simd, &slopes[piece][at..]) + load(simd, &down[piece][at..]));
    let diagonals = splat(simd, own) + load(simd, &diagonal[piece][at..]);
    let curvature = load(simd, &row[piece][at..]).mul_add(constant::<T, S>(simd, -2.0), diagonals);
    slope * slope.abs() / curvature.max(splat(simd, floor))
}

/// A running minimum over pieces, which remembers in each lane the first piece that gave it.
struct Lowest<T: Real, S: Simd> {
    values: Vector<T, S>,
    pieces: Vector<T, S>,
    next_piece: Vector<T, S>,
}

impl<T: Real, S: Simd> Lowest<T, S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = constant::<T, S>(simd, 0.0);
        Self { values: constant::<T, S>(simd, f64::INFINITY), pieces: zero, next_piece: zero }
    }

    #[inline(always)]
    fn add_piece(&mut self, simd: S, values: Vector<T, S>) {
        self.pieces = values.simd_lt(self.values).select(self.next_piece, self.pieces);
        self.values = self.values.min(values);
        self.next_piece += constant::<T, S>(simd, 1.0);
    }

    /// The minimum, and the first piece that holds it.
    #[inline(always)]
    fn finish(self, simd: S) -> (T, usize) {
        let lowest = self.values.reduce_min();
        let last = self.next_piece - constant::<T, S>(simd, 1.0);
        (lowest, self.values.simd_eq(splat(simd, lowest)).select(self.pieces, last).reduce_min().get() as usize)
    }
}

/// The first position of `wanted`, or the last position.
#[inline(always)]
fn position<T: Real, S: Simd>(simd: S, values: &[T; MAX_LANES], wanted: T) -> usize {
    let mut bits = 1 << (MAX_LANES - 1);
    for at in (0..MAX_LANES).step_by(lanes_of::<T, S>(simd)) {
        bits |= load(simd, &values[at..]).simd_eq(splat(simd, wanted)).to_bitmask() << at;
    }
    bits.trailing_zeros() as usize
}
