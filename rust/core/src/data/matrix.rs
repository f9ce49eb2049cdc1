//! A borrowed matrix: dense in either order or CSR, of `f32` or `f64`.

use std::ops::Range;

use super::row::Row;
use crate::error::{Result, ensure};
use crate::simd::{Isa, Real, vectorized};

/// Row and column numbers are kept in 32 bits.
const MAX_DIMENSION: usize = i32::MAX as usize;

/// Values of either precision.
#[derive(Clone, Copy, Debug)]
pub enum Floats<'a> {
    /// Single precision.
    F32(&'a [f32]),
    /// Double precision.
    F64(&'a [f64]),
}

/// Evaluates `$body` with `$slice` bound to the values, whichever their type.
macro_rules! with_floats {
    ($floats:expr, $slice:ident => $body:expr) => {
        match $floats {
            $crate::data::Floats::F32($slice) => $body,
            $crate::data::Floats::F64($slice) => $body,
        }
    };
}
pub(super) use with_floats;

impl Floats<'_> {
    pub(crate) fn len(self) -> usize {
        with_floats!(self, values => values.len())
    }
}

/// CSR indices of either width.
#[derive(Clone, Copy, Debug)]
pub enum Indices<'a> {
    /// 32 bits.
    I32(&'a [i32]),
    /// 64 bits.
    I64(&'a [i64]),
}

impl Indices<'_> {
    pub(crate) fn len(self) -> usize {
        match self {
            Self::I32(indices) => indices.len(),
            Self::I64(indices) => indices.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn at(self, position: usize) -> i64 {
        match self {
            Self::I32(indices) => i64::from(indices[position]),
            Self::I64(indices) => indices[position],
        }
    }
}

macro_rules! from_slice {
    ($($item:ty => $kind:ident::$variant:ident),+) => {$(
        impl<'a> From<&'a [$item]> for $kind<'a> {
            fn from(items: &'a [$item]) -> Self {
                Self::$variant(items)
            }
        }

        impl<'a> From<&'a Vec<$item>> for $kind<'a> {
            fn from(items: &'a Vec<$item>) -> Self {
                Self::$variant(items)
            }
        }
    )+};
}
from_slice!(f32 => Floats::F32, f64 => Floats::F64, i32 => Indices::I32, i64 => Indices::I64);

/// Where each value sits.
#[derive(Clone, Copy, Debug)]
pub enum Layout<'a> {
    /// Dense, row after row.
    RowMajor,
    /// Dense, column after column.
    ColumnMajor,
    /// Compressed sparse rows. A row's columns may come in any order; values of a repeated column add up.
    Csr {
        /// The column of each value.
        indices: Indices<'a>,
        /// Where each row starts, and last where the final row ends.
        indptr: Indices<'a>,
    },
}

/// A matrix with one sample in each row, read in place and never changed.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) values: Floats<'a>,
    pub(super) layout: Layout<'a>,
}

impl<'a> Matrix<'a> {
    /// A dense matrix stored row after row.
    pub fn dense(values: impl Into<Floats<'a>>, rows: usize, columns: usize) -> Result<Self> {
        Self::new(values.into(), rows, columns, Layout::RowMajor)
    }

    /// A matrix in any layout. Fails if the arrays do not describe one of this shape.
    pub fn new(values: Floats<'a>, rows: usize, columns: usize, layout: Layout<'a>) -> Result<Self> {
        ensure!(
            rows.max(columns) <= MAX_DIMENSION,
            "X has shape ({rows}, {columns}), but at most {MAX_DIMENSION} rows and columns are supported"
        );
        let matrix = Self { rows, columns, values, layout };
        if let Layout::Csr { indices, indptr } = layout {
            matrix.check_csr(indices, indptr)?;
        } else {
            let len = values.len();
            ensure!(rows.checked_mul(columns) == Some(len), "X has shape ({rows}, {columns}) but holds {len} values");
        }
        Ok(matrix)
    }

    fn check_csr(&self, indices: Indices, indptr: Indices) -> Result<()> {
        let (rows, columns, stored) = (self.rows, self.columns, self.values.len().min(indices.len()));
        ensure!(indptr.len() == rows + 1, "X has {rows} rows, but its indptr has {} entries", indptr.len());
        for row in 0..rows {
            let (start, end) = (indptr.at(row), indptr.at(row + 1));
            ensure!(
                0 <= start && start <= end && end <= stored as i64,
                "X is not a valid CSR matrix: row {row} spans {start} to {end} of {stored} stored values"
            );
        }
        let span = if rows == 0 { 0..0 } else { indptr.at(0) as usize..indptr.at(rows) as usize };
        // A negative index becomes a huge one.
        let largest = vectorized!(Isa::active(), _ => match indices {
            Indices::I32(all) => u64::from(all[span.clone()].iter().fold(0, |most, &index| most.max(index as u32))),
            Indices::I64(all) => all[span.clone()].iter().fold(0, |most, &index| most.max(index as u64)),
        });
        if largest < columns as u64 {
            return Ok(());
        }
        for row in 0..rows {
            for column in self.span(row).0.map(|position| indices.at(position)) {
                ensure!(
                    (0..columns as i64).contains(&column),
                    "X is not a valid CSR matrix: row {row} has column index {column}, but there are {columns} columns"
                );
            }
        }
        Ok(())
    }

    /// The number of samples.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of features.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The stored values.
    pub fn values(&self) -> Floats<'a> {
        self.values
    }

    /// Where each value sits.
    pub fn layout(&self) -> Layout<'a> {
        self.layout
    }

    pub(crate) fn check_has_features(&self) -> Result<()> {
        ensure!(self.columns > 0, "X has 0 features, but at least one is needed");
        Ok(())
    }

    /// Refuses input that does not have a model's number of columns.
    pub(crate) fn check_width(&self, expected: usize) -> Result<()> {
        let given = self.columns;
        ensure!(given == expected, "X has {given} features, but the model is expecting {expected} features as input.");
        Ok(())
    }

    /// The memory that the values and their indices take, about.
    pub(crate) fn bytes(&self) -> usize {
        with_floats!(self.values, values => size_of_val(values))
            + if self.is_sparse() { 4 * self.values.len() } else { 0 }
    }

    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self.layout, Layout::Csr { .. })
    }

    /// A symmetric dense matrix is the same in either order, and quicker to read by rows.
    pub(crate) fn by_rows_if_symmetric(self) -> Self {
        Self { layout: Layout::RowMajor, ..self }
    }

    /// The mean number of stored values in a row, and at least 1.
    pub(crate) fn row_size(&self) -> usize {
        self.values.len().div_ceil(self.rows.max(1)).max(1)
    }

    /// The positions of a row's values, and the step between them.
    #[inline(always)]
    pub(super) fn span(&self, row: usize) -> (Range<usize>, usize) {
        match self.layout {
            Layout::RowMajor => (row * self.columns..(row + 1) * self.columns, 1),
            Layout::ColumnMajor => (row.min(self.values.len())..self.values.len(), self.rows),
            Layout::Csr { indptr, .. } => (indptr.at(row) as usize..indptr.at(row + 1) as usize, 1),
        }
    }

    /// The row, if it can be multiplied as it lies. A sparse one may have unsorted or repeated columns.
    #[inline(always)]
    pub(crate) fn row_in_place(&self, row: usize) -> Option<Row<'a>> {
        let span = self.span(row).0;
        match (self.layout, self.values) {
            (Layout::RowMajor, Floats::F32(values)) => Some(Row::DenseSingle(&values[span])),
            (Layout::RowMajor, Floats::F64(values)) => Some(Row::DenseDouble(&values[span])),
            (Layout::Csr { indices: Indices::I32(columns), .. }, Floats::F32(values)) => {
                Some(Row::SparseSingle(&columns[span.clone()], &values[span]))
            }
            (Layout::Csr { indices: Indices::I32(columns), .. }, Floats::F64(values)) => {
                Some(Row::SparseDouble(&columns[span.clone()], &values[span]))
            }
            _ => None,
        }
    }

    /// One entry; for a sparse matrix, by a scan of its row.
    #[inline(always)]
    pub(crate) fn entry(&self, row: usize, column: usize) -> f64 {
        let (span, step) = self.span(row);
        with_floats!(self.values, values => match self.layout {
            Layout::Csr { indices, .. } => {
                span.filter(|&at| indices.at(at) == column as i64).map(|at| values[at].get()).sum()
            }
            _ => values[span.start + column * step].get(),
        })
    }
}
