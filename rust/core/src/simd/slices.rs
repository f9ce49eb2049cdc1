//! Arithmetic on slices, written for the compiler to vectorise. Results are the same on every instruction set.

use super::{Isa, MAX_LANES, Real, vectorized};

/// The sum of `term(a, b)` over two slices, in an order that vectorises and is the same on every instruction set.
#[inline(always)]
pub(crate) fn sum_pairs<T: Real>(a: &[T], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let (a_blocks, a_tail) = a.as_chunks::<MAX_LANES>();
    let (b_blocks, b_tail) = b[..a.len()].as_chunks::<MAX_LANES>();
    let mut quarters = [0.0; 4];
    if !a_blocks.is_empty() {
        let mut sums = [0.0; MAX_LANES];
        for (a, b) in a_blocks.iter().zip(b_blocks) {
            for lane in 0..MAX_LANES {
                sums[lane] += term(a[lane].get(), b[lane]);
            }
        }
        for lane in 0..4 {
            quarters[lane] = (sums[lane] + sums[lane + 4]) + (sums[lane + 8] + sums[lane + 12]);
        }
    }
    let ((a_blocks, a_tail), (b_blocks, b_tail)) = (a_tail.as_chunks::<4>(), b_tail.as_chunks::<4>());
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..4 {
            quarters[lane] += term(a[lane].get(), b[lane]);
        }
    }
    let total = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
    a_tail.iter().zip(b_tail).fold(total, |total, (&a, &b)| total + term(a.get(), b))
}

#[inline(always)]
pub(crate) fn dot<T: Real>(a: &[T], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

/// `out += weight * values`, without fusing, so that a scalar loop over some of the entries gives the same bits.
#[inline(always)]
pub(crate) fn add_scaled<T: Real>(out: &mut [f64], weight: f64, values: &[T]) {
    for (out, value) in out.iter_mut().zip(values) {
        *out += weight * value.get();
    }
}

/// [`add_scaled`] for each row in turn, reading the listed `columns` of it, or else the first ones.
pub(crate) fn add_rows<T: Real>(out: &mut [f64], rows: &[&[T]], weights: &[f64], columns: Option<&[u32]>) {
    // Rows come from main memory, which serves several streams faster than one.
    const STREAMS: usize = 6;
    let (groups, rest) = rows.as_chunks::<STREAMS>();
    vectorized!(Isa::active(), _ => {
        for (rows, weights) in groups.iter().zip(weights.as_chunks::<STREAMS>().0) {
            add_together(out, *rows, *weights, columns);
        }
        for (&row, &weight) in rest.iter().zip(&weights[groups.len() * STREAMS..]) {
            add_together(out, [row], [weight], columns);
        }
    });
}

#[inline(always)]
fn add_together<T: Real, const N: usize>(
    out: &mut [f64],
    mut rows: [&[T]; N],
    weights: [f64; N],
    columns: Option<&[u32]>,
) {
    let length = if columns.is_some() { rows[0].len() } else { out.len() };
    for row in &mut rows {
        *row = &row[..length];
    }
    match columns {
        Some(columns) => {
            for (out, &column) in out.iter_mut().zip(columns) {
                for r in 0..N {
                    *out += weights[r] * rows[r][column as usize].get();
                }
            }
        }
        None => {
            for column in 0..length {
                let mut sum = out[column];
                for r in 0..N {
                    sum += weights[r] * rows[r][column].get();
                }
                out[column] = sum;
            }
        }
    }
}
