//! Turns a tile of measures into kernel values while it is in the first-level cache, and stores or sums them.

use fearless_simd::prelude::*;

use super::function::{Kernel, KernelKind};
use super::panels::CHUNK;
use super::sweep::STRIP;
use crate::simd::{Isa, Real, Vector, constant, exp2, lanes_of, load, splat, store, tanh, vectorized};

/// The last step of a kernel function.
#[derive(Clone, Copy)]
pub(super) enum Curve {
    Exp2,
    Power(u32),
    Tanh,
}

impl Curve {
    pub fn of(kernel: &Kernel) -> Self {
        match kernel.kind {
            KernelKind::Linear => Self::Power(1),
            KernelKind::Poly => Self::Power(kernel.degree),
            KernelKind::Sigmoid => Self::Tanh,
            KernelKind::Rbf | KernelKind::Laplacian => Self::Exp2,
        }
    }
}

/// Vectors that go through a curve together. Chunks are padded to a multiple of it.
pub(super) const TOGETHER: usize = 4;

type Group<T, S> = [Vector<T, S>; TOGETHER];

trait Apply: Copy {
    fn apply<T: Real, S: Simd>(self, simd: S, x: Group<T, S>) -> Group<T, S>;
}

#[derive(Clone, Copy)]
struct Exp2;
#[derive(Clone, Copy)]
struct Power(u32);
#[derive(Clone, Copy)]
struct Tanh;

impl Apply for Exp2 {
    #[inline(always)]
    fn apply<T: Real, S: Simd>(self, simd: S, x: Group<T, S>) -> Group<T, S> {
        exp2::<T, S, TOGETHER>(simd, x)
    }
}

impl Apply for Power {
    #[inline(always)]
    fn apply<T: Real, S: Simd>(self, simd: S, mut x: Group<T, S>) -> Group<T, S> {
        let mut power = if self.0 & 1 == 1 { x } else { [constant::<T, S>(simd, 1.0); TOGETHER] };
        let mut bits = self.0 >> 1;
        while bits > 0 {
            for v in 0..TOGETHER {
                x[v] *= x[v];
                if bits & 1 == 1 {
                    power[v] *= x[v];
                }
            }
            bits >>= 1;
        }
        power
    }
}

impl Apply for Tanh {
    #[inline(always)]
    fn apply<T: Real, S: Simd>(self, simd: S, x: Group<T, S>) -> Group<T, S> {
        tanh::<T, S, TOGETHER>(simd, x)
    }
}

/// The measures between some rows and one chunk, and what turns them into kernel values.
pub(crate) struct Tile<'a, T> {
    pub(super) isa: Isa,
    pub(super) curve: Curve,
    pub(super) scale: T,
    pub(super) row_offsets: &'a [T],
    pub(super) lane_offsets: &'a [T; CHUNK],
    /// The lanes in use, rounded up to a whole group.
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

    /// The kernel values for the group of lanes that starts at `first`.
    #[inline(always)]
    fn group<S: Simd>(
        &self,
        simd: S,
        curve: impl Apply,
        offset: T,
        measures: &[T; CHUNK],
        first: usize,
    ) -> Group<T, S> {
        let lanes = lanes_of::<T, S>(simd);
        let mut arguments = [splat(simd, offset); TOGETHER];
        for v in 0..TOGETHER {
            let offsets = arguments[v] + load(simd, &self.lane_offsets[first + v * lanes..]);
            arguments[v] = load(simd, &measures[first + v * lanes..]).mul_add(splat(simd, self.scale), offsets);
        }
        curve.apply::<T, S>(simd, arguments)
    }

    #[inline(always)]
    fn transform<S: Simd>(&mut self, simd: S, curve: impl Apply) {
        let lanes = lanes_of::<T, S>(simd);
        let measures = std::mem::take(&mut self.measures);
        for (&offset, row) in self.row_offsets.iter().zip(&mut *measures) {
            for group in 0..self.lanes.min(CHUNK) / (TOGETHER * lanes) {
                let first = group * TOGETHER * lanes;
                let values = self.group(simd, curve, offset, row, first);
                for v in 0..TOGETHER {
                    store::<T, S>(values[v], &mut row[first + v * lanes..]);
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
        let (lanes, zero) = (lanes_of::<T, S>(simd), constant::<T, S>(simd, 0.0));
        let mut totals = [[zero; 2]; STRIP];
        for ((&offset, row), total) in self.row_offsets.iter().zip(&*self.measures).zip(&mut totals) {
            let (mut sum, mut mass) = (zero, zero);
            for group in 0..self.lanes.min(CHUNK) / (TOGETHER * lanes) {
                let first = group * TOGETHER * lanes;
                let mut terms = self.group(simd, curve, offset, row, first);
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
