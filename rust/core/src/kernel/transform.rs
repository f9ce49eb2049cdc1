//! Turns a tile of measures into kernel values while it is in the first-level cache, and stores or sums them.

use fearless_simd::prelude::*;

use super::panels::CHUNK;
use crate::simd::{Isa, Real, Vector, constant, exp2, lanes_of, load, splat, store, tanh, vectorized};

/// The last step of a kernel function.
#[derive(Clone, Copy)]
pub(super) enum Curve {
    Exp2,
    Power(u32),
    Tanh,
}

trait Apply: Copy {
    fn apply<T: Real, S: Simd>(self, simd: S, x: Vector<T, S>) -> Vector<T, S>;
}

#[derive(Clone, Copy)]
struct Exp2;
#[derive(Clone, Copy)]
struct Power(u32);
#[derive(Clone, Copy)]
struct Tanh;

impl Apply for Exp2 {
    #[inline(always)]
    fn apply<T: Real, S: Simd>(self, simd: S, x: Vector<T, S>) -> Vector<T, S> {
        exp2::<T, S>(simd, x)
    }
}

impl Apply for Power {
    #[inline(always)]
    fn apply<T: Real, S: Simd>(self, simd: S, mut x: Vector<T, S>) -> Vector<T, S> {
        let mut power = if self.0 & 1 == 1 { x } else { constant::<T, S>(simd, 1.0) };
        let mut bits = self.0 >> 1;
        while bits > 0 {
            x *= x;
            if bits & 1 == 1 {
                power *= x;
            }
            bits >>= 1;
        }
        power
    }
}

impl Apply for Tanh {
    #[inline(always)]
    fn apply<T: Real, S: Simd>(self, simd: S, x: Vector<T, S>) -> Vector<T, S> {
        tanh::<T, S>(simd, x)
    }
}

/// The measures between some rows and one chunk, and what turns them into kernel values.
pub(crate) struct Tile<'a, T> {
    pub(super) isa: Isa,
    pub(super) curve: Curve,
    pub(super) scale: T,
    pub(super) row_offsets: &'a [T],
    pub(super) lane_offsets: &'a [T; CHUNK],
    /// The lanes in use, rounded up to a whole panel.
    pub(super) lanes: usize,
    pub(super) measures: &'a mut [[T; CHUNK]],
}

macro_rules! with_curve {
    ($tile:expr, $simd:ident, $curve:ident => $body:expr) => {
        match $tile.curve {
            Curve::Exp2 => with_curve!(@ $tile, $simd, $curve = Exp2 => $body),
            Curve::Power(degree) => with_curve!(@ $tile, $simd, $curve = Power(degree) => $body),
            Curve::Tanh => with_curve!(@ $tile, $simd, $curve = Tanh => $body),
        }
    };
    (@ $tile:expr, $simd:ident, $curve:ident = $value:expr => $body:expr) => {{
        let $curve = $value;
        vectorized!($tile.isa, $simd => $body)
    }};
}

/// Vectors that go through a curve together. One alone is a chain of dependent operations that leaves the CPU idle.
const TOGETHER: usize = 2;

impl<'a, T: Real> Tile<'a, T> {
    /// The kernel values, by row and lane. Lanes past the chunk's count hold no meaning.
    pub fn values(mut self) -> &'a [[T; CHUNK]] {
        with_curve!(self, simd, curve => self.transform(simd, curve));
        &self.measures[..self.row_offsets.len()]
    }

    /// `sums[row] += Σ weights[lane] K(row, lane)`. Weights past the chunk's count must be zero.
    pub fn add_weighted(self, weights: &[T; CHUNK], sums: &mut [f64]) {
        with_curve!(self, simd, curve => self.sum::<_, false>(simd, curve, weights, sums, &mut []));
    }

    /// [`Self::add_weighted`], and `masses[row] += Σ |weights[lane] K(row, lane)|`, which bounds the sum's error.
    pub fn add_weighted_with_mass(self, weights: &[T; CHUNK], sums: &mut [f64], masses: &mut [f64]) {
        with_curve!(self, simd, curve => self.sum::<_, true>(simd, curve, weights, sums, masses));
    }

    #[inline(always)]
    fn value<S: Simd>(
        &self,
        simd: S,
        curve: impl Apply,
        row: Vector<T, S>,
        measures: &[T],
        offsets: &[T],
    ) -> Vector<T, S> {
        curve.apply::<T, S>(simd, load(simd, measures).mul_add(splat(simd, self.scale), row + load(simd, offsets)))
    }

    #[inline(always)]
    fn transform<S: Simd>(&mut self, simd: S, curve: impl Apply) {
        let lanes = lanes_of::<T, S>(simd);
        let measures = std::mem::take(&mut self.measures);
        for (&offset, row) in self.row_offsets.iter().zip(&mut *measures) {
            let offset = splat(simd, offset);
            let groups = row[..self.lanes].chunks_exact_mut(TOGETHER * lanes);
            for (group, offsets) in groups.zip(self.lane_offsets.chunks_exact(TOGETHER * lanes)) {
                for at in (0..TOGETHER).map(|v| v * lanes) {
                    store::<T, S>(self.value(simd, curve, offset, &group[at..], &offsets[at..]), &mut group[at..]);
                }
            }
        }
        self.measures = measures;
    }

    #[inline(always)]
    fn sum<S: Simd, const MASS: bool>(
        &self,
        simd: S,
        curve: impl Apply,
        weights: &[T; CHUNK],
        sums: &mut [f64],
        masses: &mut [f64],
    ) {
        let lanes = lanes_of::<T, S>(simd);
        for (r, (&offset, row)) in self.row_offsets.iter().zip(&*self.measures).enumerate() {
            let offset = splat(simd, offset);
            let (mut sum, mut mass) = (constant::<T, S>(simd, 0.0), constant::<T, S>(simd, 0.0));
            let size = TOGETHER * lanes;
            let groups = row[..self.lanes].chunks_exact(size).zip(self.lane_offsets.chunks_exact(size));
            for ((group, offsets), weights) in groups.zip(weights.chunks_exact(size)) {
                for at in (0..TOGETHER).map(|v| v * lanes) {
                    let (value, weight) =
                        (self.value(simd, curve, offset, &group[at..], &offsets[at..]), load(simd, &weights[at..]));
                    if MASS {
                        sum += value * weight;
                        mass += (value * weight).abs();
                    } else {
                        sum = value.mul_add(weight, sum);
                    }
                }
            }
            sums[r] += sum.reduce_sum().get();
            if MASS {
                masses[r] += mass.reduce_sum().get();
            }
        }
    }
}
