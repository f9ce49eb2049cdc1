//! The innermost loops: a measure between a few rows and the rows of one chunk, summed in registers.
//!
//! Each value is summed in order of column whatever its place in a tile, so it never depends on how rows are batched.

use fearless_simd::prelude::*;

use super::encoding::Measure;
use super::panels::CHUNK;
use crate::simd::{Isa, Real, Vector, constant, lanes_of, load, splat, store, vectorized};

/// Rows of a dense tile. Six by two vectors leaves four of AVX2's registers for the operands.
const TILE_ROWS: usize = 6;

/// The number of rows side by side in a dense panel.
pub(crate) fn panel_width<T: Real>(isa: Isa) -> usize {
    2 * isa.lanes::<T>()
}

trait Step<T: Real> {
    fn add<S: Simd>(simd: S, sum: Vector<T, S>, x: Vector<T, S>, z: Vector<T, S>) -> Vector<T, S>;

    #[inline(always)]
    fn finish<S: Simd>(sum: Vector<T, S>) -> Vector<T, S> {
        sum
    }
}

macro_rules! step {
    ($name:ident, |$simd:pat_param, $sum:ident, $x:ident, $z:ident| $body:expr) => {
        struct $name;

        impl<T: Real> Step<T> for $name {
            #[inline(always)]
            fn add<S: Simd>($simd: S, $sum: Vector<T, S>, $x: Vector<T, S>, $z: Vector<T, S>) -> Vector<T, S> {
                $body
            }
        }
    };
}
step!(Product, |_, sum, x, z| x.mul_add(z, sum));
step!(SquaredDifference, |_, sum, x, z| (x - z).mul_add(x - z, sum));
step!(AbsoluteDifference, |_, sum, x, z| sum + (x - z).abs());
step!(Overlap, |simd, sum, x, z| {
    let zero = constant::<T, S>(simd, 0.0);
    sum + z.max(x.min(zero)).min(x.max(zero)).abs()
});

/// Each lane holds two 16-bit integers, and each sum a 32-bit one.
struct GridProduct;

impl Step<f32> for GridProduct {
    #[inline(always)]
    fn add<S: Simd>(_: S, sum: S::f32s, x: S::f32s, z: S::f32s) -> S::f32s {
        (sum.bitcast::<S::i32s>() + x.bitcast::<S::i16s>().pairwise_dot_product(z.bitcast::<S::i16s>())).bitcast()
    }

    #[inline(always)]
    fn finish<S: Simd>(sum: S::f32s) -> S::f32s {
        sum.bitcast::<S::i32s>().to_float()
    }
}

/// `out[r * CHUNK + lane] = measure(rows[r], lane)`, for every lane of `panels`. `out` has room for whole tiles.
pub(super) fn dense<T: Real>(isa: Isa, measure: Measure, rows: &[&[T]], panels: &[T], out: &mut [T]) {
    match measure {
        Measure::Product => multiply(isa, rows, panels, out),
        Measure::SquaredDifference => {
            vectorized!(isa, simd => dense_strip::<_, T, SquaredDifference>(simd, rows, panels, out))
        }
        Measure::AbsoluteDifference | Measure::Overlap => {
            vectorized!(isa, simd => dense_strip::<_, T, AbsoluteDifference>(simd, rows, panels, out));
        }
    }
}

/// [`dense`] for the dot product: a small matrix product.
pub(crate) fn multiply<T: Real>(isa: Isa, rows: &[&[T]], panels: &[T], out: &mut [T]) {
    vectorized!(isa, simd => dense_strip::<_, T, Product>(simd, rows, panels, out));
}

/// [`multiply`] for the grid form.
pub(super) fn grid(isa: Isa, rows: &[&[f32]], panels: &[f32], out: &mut [f32]) {
    vectorized!(isa, simd => dense_strip::<_, f32, GridProduct>(simd, rows, panels, out));
}

#[inline(always)]
fn dense_strip<S: Simd, T: Real, F: Step<T>>(simd: S, rows: &[&[T]], panels: &[T], out: &mut [T]) {
    let lanes = 2 * lanes_of::<T, S>(simd);
    for (number, panel) in panels.chunks_exact(lanes * rows[0].len()).enumerate() {
        for (group, out) in rows.chunks(TILE_ROWS).zip(out.chunks_mut(TILE_ROWS * CHUNK)) {
            let out = &mut out[number * lanes..];
            match *group {
                [a, b, c, d, e, f] => dense_tile::<S, T, F, TILE_ROWS>(simd, [a, b, c, d, e, f], panel, out),
                [row] => dense_tile::<S, T, F, 1>(simd, [row], panel, out),
                _ => {
                    let padded = std::array::from_fn(|r| group[r.min(group.len() - 1)]);
                    dense_tile::<S, T, F, TILE_ROWS>(simd, padded, panel, out);
                }
            }
        }
    }
}

#[inline(always)]
#[allow(unsafe_code)]
fn dense_tile<S: Simd, T: Real, F: Step<T>, const R: usize>(simd: S, rows: [&[T]; R], panel: &[T], out: &mut [T]) {
    let lanes = lanes_of::<T, S>(simd);
    let width = panel.len() / (2 * lanes);
    assert!(rows.iter().all(|row| row.len() == width));
    let mut sums = [[constant::<T, S>(simd, 0.0); 2]; R];
    for (column, values) in panel.chunks_exact(2 * lanes).enumerate() {
        let (left, right) = (load(simd, values), load(simd, &values[lanes..]));
        for r in 0..R {
            // SAFETY: `column < width`, which is every row's length. Six checks here would cost a third of the speed.
            let x = splat(simd, unsafe { *rows[r].get_unchecked(column) });
            sums[r] = [F::add(simd, sums[r][0], x, left), F::add(simd, sums[r][1], x, right)];
        }
    }
    let out = &mut out[..(R - 1) * CHUNK + 2 * lanes];
    for r in 0..R {
        store::<T, S>(F::finish::<S>(sums[r][0]), &mut out[r * CHUNK..]);
        store::<T, S>(F::finish::<S>(sums[r][1]), &mut out[r * CHUNK + lanes..]);
    }
}

/// `out[r * CHUNK + lane] = measure(rows[r], lane)` for sparse rows against one panel that is [`CHUNK`] wide.
///
/// Each row's sums begin at its part of `starts`, which come with the distance from one row's to the next.
pub(super) fn sparse<T: Real>(
    isa: Isa,
    measure: Measure,
    rows: &[&[(u32, T)]],
    panel: &[T],
    starts: (&[T], usize),
    out: &mut [T],
) {
    match measure {
        Measure::Overlap => vectorized!(isa, simd => sparse_strip::<_, T, Overlap>(simd, rows, panel, starts, out)),
        _ => vectorized!(isa, simd => sparse_strip::<_, T, Product>(simd, rows, panel, starts, out)),
    }
}

#[inline(always)]
fn sparse_strip<S: Simd, T: Real, F: Step<T>>(
    simd: S,
    rows: &[&[(u32, T)]],
    panel: &[T],
    (starts, stride): (&[T], usize),
    out: &mut [T],
) {
    const MAX_SUMS: usize = 8;
    let lanes = lanes_of::<T, S>(simd);
    let vectors = MAX_SUMS.min(CHUNK / lanes);
    let (columns, _) = panel.as_chunks::<CHUNK>();
    for first in (0..CHUNK).step_by(vectors * lanes) {
        let first = first.min(CHUNK - vectors * lanes); // a no-op that lets the compiler drop the bounds checks
        for (r, (row, out)) in rows.iter().zip(out.as_chunks_mut::<CHUNK>().0).enumerate() {
            let (mut sums, starts) = ([constant::<T, S>(simd, 0.0); MAX_SUMS], &starts[r * stride..][..CHUNK]);
            for v in 0..vectors {
                sums[v] = load(simd, &starts[first + v * lanes..]);
            }
            for &(place, value) in *row {
                let (x, column) = (splat(simd, value), &columns[place as usize][first..][..vectors * lanes]);
                for v in 0..vectors {
                    sums[v] = F::add(simd, sums[v], x, load(simd, &column[v * lanes..]));
                }
            }
            for v in 0..vectors {
                store::<T, S>(sums[v], &mut out[first + v * lanes..]);
            }
        }
    }
}
