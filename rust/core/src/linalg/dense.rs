//! Products of dense matrices that lie row after row.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use crate::error::Result;
use crate::exec::try_with_capacity;

/// `f32` or `f64`.
pub(crate) trait Scalar: crate::simd::Real + faer::traits::ComplexField {}

impl Scalar for f32 {}
impl Scalar for f64 {}

/// A matrix of zeros, which may be too large for memory.
pub(crate) fn zeros(rows: usize, columns: usize) -> Result<Vec<f64>> {
    let mut values = try_with_capacity(rows.saturating_mul(columns))?;
    values.resize(rows * columns, 0.0);
    Ok(values)
}

/// Rows of `columns` values, as a matrix.
pub(crate) fn view<T>(values: &[T], columns: usize) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(values, values.len() / columns.max(1), columns)
}

pub(crate) fn view_mut<T>(values: &mut [T], columns: usize) -> MatMut<'_, T> {
    let rows = values.len() / columns.max(1);
    MatMut::from_column_major_slice_mut(values, columns, rows).transpose_mut()
}

/// `out += factor · left · right`.
pub(crate) fn multiply_add<T: Scalar>(out: MatMut<T>, factor: f64, left: MatRef<T>, right: MatRef<T>) {
    matmul(out.transpose_mut(), Accum::Add, right.transpose(), left.transpose(), T::of(factor), Par::Seq);
}

/// `out[i][j] = left[i] · right[j]`, for rows of `depth` values that lie one after another.
pub(crate) fn row_products(left: &[f64], right: &[f64], depth: usize, out: &mut [f64]) {
    let [left, right] = [left, right].map(|rows| MatRef::from_column_major_slice(rows, depth, rows.len() / depth));
    let out = MatMut::from_column_major_slice_mut(out, right.ncols(), left.ncols());
    matmul(out, Accum::Replace, right.transpose(), left, 1.0, Par::Seq);
}

/// A matrix of this many rows, turned over.
pub(crate) fn transposed(values: &[f64], rows: usize) -> Vec<f64> {
    let columns = values.len() / rows.max(1);
    (0..columns).flat_map(|column| values[column..].iter().step_by(columns)).copied().collect()
}
