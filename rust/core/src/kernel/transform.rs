//! Turns a tile of measures into kernel values while it is in the first-level cache, and stores or sums them.

use fearless_simd::prelude::*;

use super::panels::CHUNK;
use super::sweep::STRIP;
use crate::simd::{Isa, Real, Vector, constant, lanes_of, load, splat, store, vectorized};

/// Vectors that go through a curve together. Chunks are padded to a multiple of it.
pub(super) const TOGETHER: usize = 4;

pub(crate) type Group<T, S> = [Vector<T, S>; TOGETHER];

/// The last step of a kernel function, on vectors.
pub(crate) trait Curve {
    /// It must be `#[inline(always)]`, or it is not compiled for the instruction set.
    fn apply<T: Real, S: Simd>(simd: S, x: Group<T, S>, degree: u32) -> Group<T, S>;
}

/// Takes the weights, the sums and the masses.
type Sum<T> = fn(&Tile<T>, &[T; CHUNK], &mut [f64], &mut [f64]);

/// The loops over a tile, each with one curve fused in.
#[derive(Clone, Copy)]
pub(super) struct Passes<T> {
    transform: fn(&mut Tile<T>),
    sum: Sum<T>,
    sum_with_mass: Sum<T>,
}

impl<T: Real> Passes<T> {
    pub fn of<C: Curve>() -> Self {
        Self {
            transform: |tile| vectorized!(tile.isa, simd => tile.transform::<_, C>(simd)),
            sum: |tile, weights, sums, _| vectorized!(tile.isa, simd => tile.sum::<_, C, false>(simd, weights, sums, &mut [])),
            sum_with_mass: |tile, weights, sums, masses| vectorized!(tile.isa, simd => tile.sum::<_, C, true>(simd, weights, sums, masses)),
        }
    }
}

/// The measures between some rows and one chunk, and what turns them into kernel values.
pub(crate) struct Tile<'a, T> {
    pub(super) isa: Isa,
    pub(super) passes: Passes<T>,
    pub(super) degree: u32,
    pub(super) scale: T,
    pub(super) row_offsets: &'a [T],
    pub(super) lane_offsets: &'a [T; CHUNK],
    /// The lanes in use, rounded up to a whole group.
    pub(super) lanes: usize,
    pub(super) measures: &'a mut [[T; CHUNK]],
}

impl<'a, T: Real> Tile<'a, T> {
    /// The kernel values, by row and lane. Lanes past the chunk's count hold no meaning.
    pub fn values(mut self) -> &'a [[T; CHUNK]] {
        (self.passes.transform)(&mut self);
        &self.measures[..self.row_offsets.len()]
    }

    /// `sums[row] += Σ weights[lane] K(row, lane)`. Weights past the chunk's count must be zero.
    pub fn add_weighted(self, weights: &[T; CHUNK], sums: &mut [f64]) {
        (self.passes.sum)(&self, weights, sums, &mut []);
    }

    /// [`Self::add_weighted`], and `masses[row] += Σ |weights[lane] K(row, lane)|`, which bounds the sum's error.
    pub fn add_weighted_with_mass(self, weights: &[T; CHUNK], sums: &mut [f64], masses: &mut [f64]) {
        (self.passes.sum_with_mass)(&self, weights, sums, masses);
    }

    /// The kernel values for the group of lanes that starts at `first`.
    #[inline(always)]
    fn group<S: Simd, C: Curve>(&self, simd: S, offset: T, measures: &[T; CHUNK], first: usize) -> Group<T, S> {
        let lanes = lanes_of::<T, S>(simd);
        let mut arguments = [splat(simd, offset); TOGETHER];
        for v in 0..TOGETHER {
            let offsets = arguments[v] + load(simd, &self.lane_offsets[first + v * lanes..]);
            arguments[v] = load(simd, &measures[first + v * lanes..]).mul_add(splat(simd, self.scale), offsets);
        }
        C::apply::<T, S>(simd, arguments, self.degree)
    }

    #[inline(always)]
    fn transform<S: Simd, C: Curve>(&mut self, simd: S) {
        let lanes = lanes_of::<T, S>(simd);
        let measures = std::mem::take(&mut self.measures);
        for (&offset, row) in self.row_offsets.iter().zip(&mut *measures) {
            for group in 0..self.lanes.min(CHUNK) / (TOGETHER * lanes) {
                let first = group * TOGETHER * lanes;
                let values = self.group::<S, C>(simd, offset, row, first);
                for v in 0..TOGETHER {
                    store::<T, S>(values[v], &mut row[first + v * lanes..]);
                }
            }
        }
        self.measures = measures;
    }

    #[inline(always)]
    fn sum<S: Simd, C: Curve, const MASS: bool>(
        &self,
        simd: S,

        weights: &[T; CHUNK],
        sums: &mut [f64],
        masses: &mut [f64],
    ) {
        let (lanes, zero) = (lanes_of::<T, S>(simd), constant::<T, S>(simd, 0.0));
        let mut totals = [[zero; 2]; STRIP];
        for ((&offset, row), total) in self.row_offsets.iter().zip(&*self.measures).zip(&mut totals) {
            let (mut sum, mut mass) = (zero, zero);
            for group in 0..self.lanes.min(CHUNK) / (TOGETHER * lanes) {
                let first = group * TOGETHER * lanes;
                let mut terms = self.group::<S, C>(simd, offset, row, first);
                for v in 0..TOGETHER {
                    terms[v] *= load(simd, &weights[first + v * lanes..]);
                }
                sum += (terms[0] + terms[1]) + (terms[2] + terms[3]);
                if MASS {
                    mass += (terms[0].abs() + terms[1].abs()) + (terms[2].abs() + terms[3].abs());
                }
            }
            *total = [sum, mass];
        }
        // Kept apart from the loop above, which these slow reductions would hold up.
        for r in 0..self.row_offsets.len() {
            sums[r] += totals[r][0].reduce_sum().get();
            if MASS {
                masses[r] += totals[r][1].reduce_sum().get();
            }
        }
    }
}
