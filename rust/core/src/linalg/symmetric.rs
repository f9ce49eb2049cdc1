//! Symmetric matrices, and solves with those that are positive semidefinite.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, solve};
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, MatMut, MatRef, Par};

use crate::error::{Error, Result};
use crate::exec::Buffer;
use crate::simd::{Isa, add_scaled, dot, vectorized};

/// The lower triangle of a symmetric matrix, in a square array by rows.
pub(crate) struct Symmetric {
    size: usize,
    pub(super) entries: Buffer<f64>,
}

impl Symmetric {
    pub fn zeroed(size: usize) -> Result<Self> {
        Ok(Self { size, entries: Buffer::zeroed(size.saturating_mul(size))? })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Multiplies every entry by `factor`.
    pub fn scale(&mut self, factor: f64) {
        self.entries.iter_mut().for_each(|entry| *entry *= factor);
    }

    #[inline(always)]
    pub fn at(&self, i: usize, j: usize) -> f64 {
        self.entries[i.max(j) * self.size + i.min(j)]
    }

    /// The product of the leading block that is as large as `x` with `x`.
    pub fn times(&self, x: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; x.len()];
        vectorized!(Isa::active(), _ => for (i, row) in self.entries.chunks(self.size).take(x.len()).enumerate() {
            add_scaled(&mut product[..i], x[i], row);
            product[i] = dot(&row[..=i], x);
        });
        product
    }
}

/// Adds `left' right`, which must be symmetric, to a [`Symmetric`]'s entries. Both hold rows, one after another.
pub(super) fn add_product(entries: &mut [f64], left: &[f64], right: &[f64]) {
    let size = entries.len().isqrt();
    let count = left.len() / size;
    // A lower triangle by rows is an upper one by columns.
    let out = MatMut::from_column_major_slice_mut(entries, size, size);
    let [left, right] = [left, right].map(|rows| MatRef::from_column_major_slice(rows, size, count));
    let whole = BlockStructure::Rectangular;
    matmul(out, BlockStructure::TriangularUpper, Accum::Add, left, whole, right.transpose(), whole, 1.0, Par::Seq);
}

/// The Cholesky factor of a matrix scaled to a unit diagonal, so that the units of the features do not matter.
pub(crate) struct Factor {
    scales: Vec<f64>,
    lower: Buffer<f64>,
}

impl Factor {
    /// Factors the matrix with these entries (asked for `j <= i`), adding the least ridge that rounding calls for.
    pub fn new(size: usize, entry: impl Fn(usize, usize) -> f64) -> Result<Self> {
        let scales: Vec<f64> = (0..size)
            .map(|i| entry(i, i))
            .map(|diagonal| if diagonal > 0.0 { diagonal.sqrt().recip() } else { 0.0 })
            .collect();
        let mut lower = Buffer::zeroed(size.saturating_mul(size))?;
        let mut scratch = MemBuffer::new(factor::cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default()));
        for ridge in [1e-15, 1e-13, 1e-10, 1e-7, 1e-3, size as f64] {
            for (j, column) in lower.chunks_mut(size.max(1)).enumerate() {
                column[j] = 1.0 + ridge;
                for (i, (out, scale)) in column.iter_mut().zip(&scales).enumerate().skip(j + 1) {
                    *out = entry(i, j) * scale * scales[j];
                }
            }
            let matrix = MatMut::from_column_major_slice_mut(&mut lower, size, size);
            if factor::cholesky_in_place(
                matrix,
                Default::default(),
                Par::Seq,
                MemStack::new(&mut scratch),
                Default::default(),
            )
            .is_ok()
            {
                return Ok(Self { scales, lower });
            }
        }
        Err(Error::Invalid("the solver's numbers overflowed: reduce the scale of X, y or C".to_owned()))
    }

    /// Replaces `x` by the matrix's inverse times `x`.
    pub fn solve(&self, x: &mut [f64]) {
        let size = self.scales.len();
        let scale = |x: &mut [f64]| x.iter_mut().zip(&self.scales).for_each(|(x, scale)| *x *= scale);
        scale(x);
        let (lower, column) =
            (MatRef::from_column_major_slice(&self.lower, size, size), MatMut::from_column_major_slice_mut(x, size, 1));
        solve::solve_in_place(lower, column, Par::Seq, MemStack::new(&mut []));
        scale(x);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn badly_scaled_systems_are_solved() {
        let rows = [1e9, 2.0, 0.0, -1e9, 1.0, 1e-9, 3e9, 0.0, 4e-9, 0.0, 1.0, 1e-9];
        let mut matrix = Symmetric::zeroed(3).unwrap();
        add_product(&mut matrix.entries, &rows, &rows);
        assert_eq!(matrix.at(0, 1), 1e9);
        let expected = [1e-9, -2.0, 3e9];
        let mut x: Vec<f64> = (0..3).map(|i| (0..3).map(|j| matrix.at(i, j) * expected[j]).sum()).collect();
        Factor::new(3, |i, j| matrix.at(i, j)).unwrap().solve(&mut x);
        assert!(x.iter().zip(expected).all(|(x, expected)| (x / expected - 1.0).abs() < 1e-12));
    }
}
