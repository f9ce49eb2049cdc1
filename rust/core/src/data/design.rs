//! The matrix of a linear problem: the caller's arrays where they serve as they are, or else one compact copy.

use std::ops::Deref;

use bytemuck::Pod;

use super::centre::{densify, median, sample_rows, subtract};
use super::matrix::{Floats, Indices, Layout, Matrix, with_floats};
use super::reader::RowReader;
use super::row::Row;
use super::statistics::count_nonzeros;
use crate::error::{Result, ensure};
use crate::exec::{Buffer, Exec};
use crate::simd::Real;

/// A Hessian's entries, and their products, must not overflow.
const MAX_MAGNITUDE: f64 = 1e60;
/// If no value reaches this, every product of two underflows.
const MIN_MAGNITUDE: f64 = 1e-150;
/// A column whose median is this many times its spread loses digits unless it is centred.
const FAR_OFF: f64 = 100.0;
const TASK_SIZE: usize = 1 << 17;

enum Array<'a, T> {
    Borrowed(&'a [T]),
    Owned(Buffer<T>),
}

impl<T: Pod> Deref for Array<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(values) => values,
            Self::Owned(values) => values,
        }
    }
}

enum Values<'a> {
    Single(Array<'a, f32>),
    Double(Array<'a, f64>),
}

/// Each value's column, and where each row starts.
type Structure<'a> = (Array<'a, i32>, Vec<usize>);

/// Rows that are quick to multiply by.
pub(crate) struct Design<'a> {
    rows: usize,
    columns: usize,
    values: Values<'a>,
    structure: Option<Structure<'a>>,
    shift: Vec<(u32, f64)>,
}

impl<'a> Design<'a> {
    /// Checks the values of `x`. If a shift of the features does no harm, `centre_on` lists the rows that count.
    pub fn new(exec: Exec, x: Matrix<'a>, centre_on: Option<&[u32]>) -> Result<Self> {
        let (rows, columns) = (x.rows, x.columns);
        ensure!(columns > 0, "X has 0 features, but at least one is needed");
        let part_rows = TASK_SIZE.div_ceil(x.row_size());
        let counts = count_nonzeros(exec, x, MAX_MAGNITUDE, part_rows * x.row_size())?;
        ensure!(
            counts.iter().all(|&count| count == 0)
                || with_floats!(x.values, values => values.iter().any(|value| value.get().abs() >= MIN_MAGNITUDE)),
            "Every value of X is below the supported scale of {MIN_MAGNITUDE:e}. Multiply X by a constant."
        );
        let shift = centre_on.map_or(Vec::new(), |rows| far_off_centre(x, rows));
        let stored = counts.iter().sum::<usize>() + shift.len() * rows;
        let sparse = if x.is_sparse() {
            stored < rows.saturating_mul(columns) / 2
        } else {
            3 * stored + 8 * rows < rows * columns
        };
        let borrowed = || match x.values {
            Floats::F32(values) => Values::Single(Array::Borrowed(values)),
            Floats::F64(values) => Values::Double(Array::Borrowed(values)),
        };
        let (values, structure) = match x.layout {
            Layout::RowMajor if !sparse && shift.is_empty() => (borrowed(), None),
            Layout::Csr { indices: Indices::I32(indices), indptr }
                if sparse && shift.is_empty() && is_tidy(exec, x, indices)? =>
            {
                (borrowed(), Some((Array::Borrowed(indices), (0..=rows).map(|row| indptr.at(row) as usize).collect())))
            }
            layout => {
                let known = matches!(layout, Layout::RowMajor) && shift.is_empty();
                let packer = Packer { exec: exec.sized(8 * x.values.len()), x, shift: &shift, part_rows };
                let counts = if !sparse {
                    None
                } else if known {
                    Some(counts)
                } else {
                    Some(packer.count()?)
                };
                match x.values {
                    Floats::F32(_) => packer.pack(counts).map(|(values, rest)| (Values::Single(values), rest))?,
                    Floats::F64(_) => packer.pack(counts).map(|(values, rest)| (Values::Double(values), rest))?,
                }
            }
        };
        Ok(Self { rows, columns, values, structure, shift })
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn is_sparse(&self) -> bool {
        self.structure.is_some()
    }

    /// The mean number of stored values in a row, and at least 1.
    pub fn row_size(&self) -> usize {
        self.structure
            .as_ref()
            .map_or(self.columns, |(_, starts)| (starts[self.rows] - starts[0]).div_ceil(self.rows).max(1))
    }

    /// The point that was subtracted from every row, as its non-zero coordinates.
    pub fn shift(&self) -> &[(u32, f64)] {
        &self.shift
    }

    /// The intercept for the caller's features, given weights and an intercept for this design's.
    pub fn unshifted_intercept(&self, weights: &[f64], intercept: f64) -> f64 {
        intercept - self.shift.iter().map(|&(column, value)| weights[column as usize] * value).sum::<f64>()
    }

    #[inline(always)]
    pub fn row(&self, row: u32) -> Row<'_> {
        let row = row as usize;
        match (&self.structure, &self.values) {
            (None, Values::Single(values)) => Row::DenseSingle(&values[row * self.columns..][..self.columns]),
            (None, Values::Double(values)) => Row::DenseDouble(&values[row * self.columns..][..self.columns]),
            (Some((columns, starts)), values) => {
                let span = starts[row]..starts[row + 1];
                match values {
                    Values::Single(values) => Row::SparseSingle(&columns[span.clone()], &values[span]),
                    Values::Double(values) => Row::SparseDouble(&columns[span.clone()], &values[span]),
                }
            }
        }
    }

    /// Starts loading what [`Self::row`] needs to find a row.
    #[inline(always)]
    pub fn prefetch_place(&self, row: u32) {
        if let Some((_, starts)) = &self.structure {
            crate::simd::prefetch(&starts[row as usize..], 1);
        }
    }
}

/// The medians of the columns that are far from zero beside their spread.
fn far_off_centre(x: Matrix, rows: &[u32]) -> Vec<(u32, f64)> {
    let sample = sample_rows(x, rows);
    let mut centre = median(&sample);
    centre.retain(|&(column, middle)| {
        let value =
            |row: &Vec<(u32, f64)>| row.binary_search_by_key(&column, |entry| entry.0).map_or(0.0, |at| row[at].1);
        let spread = sample.iter().map(|row| (value(row) - middle).abs()).fold(0.0, f64::max);
        // A mostly constant column of ordinary size, such as an indicator, does no harm.
        middle.abs() > FAR_OFF * if spread > 0.0 { spread } else { 1.0 }
    });
    centre
}

/// Whether every row's columns strictly ascend.
fn is_tidy(exec: Exec, x: Matrix, indices: &[i32]) -> Result<bool> {
    let step = TASK_SIZE.div_ceil(x.row_size());
    let parts = exec.sized(4 * indices.len()).map((0..x.rows).step_by(step), |first| {
        // Counting all descents in one sweep vectorises. Those at the start of a row do not matter.
        let rows = first..x.rows.min(first + step);
        let part = x.span(first).0.start..x.span(rows.end - 1).0.end;
        let columns = &indices[part.clone()];
        let descents: usize = columns.iter().zip(columns.iter().skip(1)).map(|(a, b)| usize::from(a >= b)).sum();
        let is_excused = |span: std::ops::Range<usize>| {
            !span.is_empty() && span.start > part.start && indices[span.start - 1] >= indices[span.start]
        };
        Ok(descents == rows.map(|row| usize::from(is_excused(x.span(row).0))).sum::<usize>())
    })?;
    Ok(parts.into_iter().all(|tidy| tidy))
}

struct Packer<'a> {
    exec: Exec<'a>,
    x: Matrix<'a>,
    shift: &'a [(u32, f64)],
    part_rows: usize,
}

impl Packer<'_> {
    fn parts(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        (0..self.x.rows).step_by(self.part_rows).map(|first| first..self.x.rows.min(first + self.part_rows))
    }

    /// The number of non-zeros in each part.
    fn count(&self) -> Result<Vec<usize>> {
        self.exec.map(self.parts(), |rows| {
            let (mut reader, mut count) = (RowReader::new(self.x), 0);
            rows.for_each(|row| subtract(reader.entries(row), self.shift, |_, _| count += 1));
            Ok(count)
        })
    }

    /// Sparse, given each part's number of non-zeros, or else dense.
    fn pack<'b, T: Real>(&self, counts: Option<Vec<usize>>) -> Result<(Array<'b, T>, Option<Structure<'b>>)> {
        let Some(counts) = counts else { return Ok((Array::Owned(self.pack_dense()?), None)) };
        let total = counts.iter().sum();
        let (mut values, mut columns, mut starts) =
            (Buffer::zeroed(total)?, Buffer::zeroed(total)?, vec![0; self.x.rows + 1]);
        let firsts = counts.iter().scan(0, |first, count| Some(std::mem::replace(first, *first + count)));
        let outputs =
            cut(&mut values, &counts).zip(cut(&mut columns, &counts)).zip(starts[1..].chunks_mut(self.part_rows));
        self.exec.for_each(self.parts().zip(firsts).zip(outputs), |((rows, first), ((values, columns), ends))| {
            let (mut reader, mut filled) = (RowReader::new(self.x), 0);
            for (row, end) in rows.zip(ends) {
                subtract(reader.entries(row), self.shift, |column, value| {
                    (columns[filled], values[filled]) = (column as i32, T::of(value));
                    filled += 1;
                });
                *end = first + filled;
            }
            Ok(())
        })?;
        Ok((Array::Owned(values), Some((Array::Owned(columns), starts))))
    }

    fn pack_dense<T: Real>(&self) -> Result<Buffer<T>> {
        let (width, shift) = (self.x.columns, densify(self.shift, self.x.columns));
        let mut values = Buffer::zeroed(self.x.rows.saturating_mul(width))?;
        self.exec.for_each(self.parts().zip(values.chunks_mut(self.part_rows * width)), |(rows, out)| {
            let mut reader = RowReader::new(self.x);
            for (row, out) in rows.zip(out.chunks_mut(width)) {
                out.iter_mut()
                    .zip(reader.dense(row))
                    .zip(&shift)
                    .for_each(|((out, value), shift)| *out = T::of(value - shift));
            }
            Ok(())
        })?;
        Ok(values)
    }
}

/// Consecutive pieces of these lengths.
fn cut<'a, T: Pod>(mut values: &'a mut [T], lengths: &'a [usize]) -> impl Iterator<Item = &'a mut [T]> {
    lengths.iter().filter_map(move |&length| values.split_off_mut(..length))
}
