//! Products of rows with weight vectors. A row's products are the same to the bit in any batch.

use fearless_simd::f64x4;
use fearless_simd::prelude::*;

use crate::data::{Matrix, Row, RowReader};
use crate::simd::{Isa, vectorized};

/// From this many vectors on, a row meets them in groups.
const SEVERAL: usize = 3;
/// Vectors that lie side by side: a cache line's worth.
const GROUP: usize = 8;

/// Weight vectors, ready for the rows of one matrix.
pub(super) struct Hyperplanes<'a> {
    weights: &'a [f64],
    x: Matrix<'a>,
    /// For each group of vectors and each column, their weights. It is empty unless `x` has enough sparse rows to pay.
    by_column: Vec<[f64; GROUP]>,
}

/// One column of the first vectors of `weights`, padded with zeros.
#[inline(always)]
fn gather(weights: &[f64], width: usize, column: usize) -> [f64; GROUP] {
    std::array::from_fn(|at| weights.get(at * width + column).copied().unwrap_or(0.0))
}

impl<'a> Hyperplanes<'a> {
    /// `weights` holds the vectors one after another.
    pub fn new(weights: &'a [f64], x: Matrix<'a>) -> Self {
        let mut planes = Self { weights, x, by_column: Vec::new() };
        if x.is_sparse() && weights.len() >= SEVERAL * x.columns() && x.rows() * x.row_size() > 2 * x.columns() {
            for group in weights.chunks(GROUP * x.columns()) {
                planes.by_column.extend((0..x.columns()).map(|column| gather(group, x.columns(), column)));
            }
        }
        planes
    }

    /// Each listed row's product with each vector, by row.
    pub fn products(&self, rows: &[u32]) -> Vec<f64> {
        let (width, count) = (self.x.columns(), self.weights.len() / self.x.columns());
        let mut products = vec![0.0; rows.len() * count];
        vectorized!(Isa::active(), simd => if count < SEVERAL {
            self.one_by_one(rows, count, &mut products);
        } else if !self.x.is_sparse() {
            self.by_fours(simd, rows, count, &mut products);
        } else if self.by_column.is_empty() {
            let weights = |group: usize, column| gather(&self.weights[group * GROUP * width..], width, column);
            self.by_groups(rows, count, weights, &mut products);
        } else {
            self.by_groups(rows, count, |group, column| self.by_column[group * width + column], &mut products);
        });
        products
    }

    /// Four vectors share the loads of a dense row, and their sums overlap.
    #[inline(always)]
    fn by_fours<S: Simd>(&self, simd: S, rows: &[u32], count: usize, out: &mut [f64]) {
        let (width, mut reader) = (self.x.columns(), RowReader::new(self.x));
        let vector = |at: usize| self.weights[at.min(count - 1) * width..][..width].as_chunks::<4>();
        for (&row, out) in rows.iter().zip(out.chunks_exact_mut(count)) {
            let (blocks, rest) = reader.dense(row as usize)[..width].as_chunks::<4>();
            for (first, out) in (0..).step_by(4).zip(out.chunks_mut(4)) {
                let vectors = [vector(first), vector(first + 1), vector(first + 2), vector(first + 3)];
                let mut sums = [f64x4::splat(simd, 0.0); 4];
                for (at, values) in blocks.iter().enumerate() {
                    for k in 0..4 {
                        sums[k] += f64x4::from_slice(simd, values) * f64x4::from_slice(simd, &vectors[k].0[at]);
                    }
                }
                for k in 0..4 {
                    let (total, terms) =
                        ((sums[k][0] + sums[k][2]) + (sums[k][1] + sums[k][3]), rest.iter().zip(vectors[k].1));
                    if let Some(out) = out.get_mut(k) {
                        *out = terms.fold(total, |sum, (value, weight)| sum + value * weight);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn by_groups(&self, rows: &[u32], count: usize, weights: impl Fn(usize, usize) -> [f64; GROUP], out: &mut [f64]) {
        let mut reader = RowReader::new(self.x);
        for (&row, out) in rows.iter().zip(out.chunks_exact_mut(count)) {
            for (group, out) in out.chunks_mut(GROUP).enumerate() {
                let mut sums = [0.0; GROUP];
                let mut add = |column: usize, value: f64| {
                    sums.iter_mut().zip(weights(group, column)).for_each(|(sum, weight)| *sum += value * weight);
                };
                match self.x.row_in_place(row as usize) {
                    Some(row) => row.for_each(add),
                    None => reader.entries(row as usize).iter().for_each(|entry| add(entry.0 as usize, entry.1)),
                }
                out.iter_mut().zip(sums).for_each(|(out, sum)| *out = sum);
            }
        }
    }

    #[inline(always)]
    fn one_by_one(&self, rows: &[u32], count: usize, out: &mut [f64]) {
        let (width, mut reader) = (self.x.columns(), RowReader::new(self.x));
        for (&row, out) in rows.iter().zip(out.chunks_exact_mut(count)) {
            let vectors = (0..count).map(|at| &self.weights[at * width..][..width]).zip(out);
            let row = match self.x.row_in_place(row as usize) {
                Some(row) => row,
                None if !self.x.is_sparse() => Row::DenseDouble(reader.dense(row as usize)),
                None => {
                    let entries = reader.entries(row as usize);
                    for (weights, out) in vectors {
                        *out = entries.iter().map(|&(column, value)| weights[column as usize] * value).sum();
                    }
                    continue;
                }
            };
            for (weights, out) in vectors {
                *out = row.dot(weights);
            }
        }
    }
}
