//! A matrix that owns its arrays, as a model needs for its support vectors.

use super::matrix::{Floats, Indices, Layout, Matrix};
use super::reader::RowReader;
use crate::error::Result;
use crate::exec::try_with_capacity;
use crate::simd::Real;

#[derive(Clone, Debug)]
pub(crate) enum OwnedFloats {
    F32(Vec<f32>),
    F64(Vec<f64>),
}

/// A row-major or CSR matrix of `f32` or `f64`.
#[derive(Clone, Debug)]
pub struct OwnedMatrix {
    rows: usize,
    columns: usize,
    values: OwnedFloats,
    /// The indices and indptr, if sparse.
    structure: Option<(Vec<i32>, Vec<i64>)>,
}

impl OwnedMatrix {
    /// Fails if the arrays do not describe a matrix of this shape.
    pub(crate) fn new(
        values: OwnedFloats,
        rows: usize,
        columns: usize,
        structure: Option<(Vec<i32>, Vec<i64>)>,
    ) -> Result<Self> {
        let owned = Self { rows, columns, values, structure };
        let view = owned.view();
        Matrix::new(view.values, rows, columns, view.layout)?;
        Ok(owned)
    }

    /// A copy of some rows, in the source's precision, and sparse if the source is.
    pub(crate) fn select(source: Matrix, rows: &[u32]) -> Result<Self> {
        let (values, structure) = match source.values {
            Floats::F32(_) => copy_rows(source, rows).map(|(values, rest)| (OwnedFloats::F32(values), rest))?,
            Floats::F64(_) => copy_rows(source, rows).map(|(values, rest)| (OwnedFloats::F64(values), rest))?,
        };
        Ok(Self { rows: rows.len(), columns: source.columns, values, structure })
    }

    /// A copy, in the source's precision, and sparse if the source is.
    pub fn copy_of(source: Matrix) -> Result<Self> {
        Self::select(source, &(0..source.rows as u32).collect::<Vec<_>>())
    }

    /// The matrix, borrowed.
    pub fn view(&self) -> Matrix<'_> {
        let values = match &self.values {
            OwnedFloats::F32(values) => Floats::F32(values),
            OwnedFloats::F64(values) => Floats::F64(values),
        };
        let layout = self.structure.as_ref().map_or(Layout::RowMajor, |(indices, indptr)| Layout::Csr {
            indices: Indices::I32(indices),
            indptr: Indices::I64(indptr),
        });
        Matrix { rows: self.rows, columns: self.columns, values, layout }
    }
}

type Structure = Option<(Vec<i32>, Vec<i64>)>;

fn copy_rows<T: Real>(source: Matrix, rows: &[u32]) -> Result<(Vec<T>, Structure)> {
    let mut reader = RowReader::new(source);
    let rows = rows.iter().map(|&row| row as usize);
    if !source.is_sparse() {
        let mut values = try_with_capacity(rows.len().saturating_mul(source.columns))?;
        rows.for_each(|row| values.extend(reader.dense(row).iter().map(|&value| T::of(value))));
        return Ok((values, None));
    }
    let stored = rows.clone().map(|row| source.span(row).0.len()).sum();
    let (mut values, mut indices, mut indptr) = (try_with_capacity(stored)?, try_with_capacity(stored)?, vec![0]);
    for row in rows {
        let entries = reader.entries(row);
        indices.extend(entries.iter().map(|entry| entry.0 as i32));
        values.extend(entries.iter().map(|entry| T::of(entry.1)));
        indptr.push(values.len() as i64);
    }
    Ok((values, Some((indices, indptr))))
}
