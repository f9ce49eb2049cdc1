//! Products of dense matrices that lie row after row.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

/// `out[i][j] = left[i] · right[j]`, for rows of `depth` values that lie one after another.
pub(crate) fn row_products(left: &[f64], right: &[f64], depth: usize, out: &mut [f64]) {
    let [left, right] = [left, right].map(|rows| MatRef::from_column_major_slice(rows, depth, rows.len() / depth));
    let out = MatMut::from_column_major_slice_mut(out, right.ncols(), left.ncols());
    matmul(out, Accum::Replace, right.transpose(), left, 1.0, Par::Seq);
}
