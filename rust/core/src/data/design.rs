//! The matrix of a linear problem: the caller's arrays where they serve as they are, or else one compact copy.

use std::ops::{Deref, Range};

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

impl<T: Pod> Array<'_, T> {
    fn copy_of<'b>(values: &[T]) -> Result<Array<'b, T>> {
        let mut copy = Buffer::zeroed(values.len())?;
        copy.copy_from_slice(values);
        Ok(Array::Owned(copy))
    }

    fn into_owned<'b>(self) -> Result<Array<'b, T>> {
        match self {
            Self::Borrowed(values) => Self::copy_of(values),
            Self::Owned(values) => Ok(Array::Owned(values)),
        }
    }
}

enum Values<'a> {
    Single(Array<'a, f32>),
    Double(Array<'a, f64>),
}

/// Each value's column, and where each row starts.
type Structure<'a> = (Array<'a, i32>, Vec<usize>);

/// Writes some rows out in full.
type Fill<'a> = &'a dyn Fn(Range<usize>, &mut [f64]) -> Result<()>;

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
        let counts = Self::count(exec, x)?;
        ensure!(
            counts.iter().all(|&count| count == 0)
                || with_floats!(x.values, values => values.iter().any(|value| value.get().abs() >= MIN_MAGNITUDE)),
            "Every value of X is below the supported scale of {MIN_MAGNITUDE:e}. Multiply X by a constant."
        );
        Self::counted(exec, x, centre_on.map_or(Vec::new(), |rows| far_off_centre(x, rows)), counts)
    }

    /// The design of `x - shift`, for one of several blocks of rows.
    pub fn shifted(exec: Exec, x: Matrix<'a>, shift: Vec<(u32, f64)>) -> Result<Self> {
        Self::counted(exec, x, shift, Self::count(exec, x)?)
    }

    /// Checks the values, and counts the non-zeros in each part of the rows.
    fn count(exec: Exec, x: Matrix) -> Result<Vec<usize>> {
        x.check_has_features()?;
        count_nonzeros(exec, x, MAX_MAGNITUDE, TASK_SIZE.div_ceil(x.row_size()) * x.row_size())
    }

    fn counted(exec: Exec, x: Matrix<'a>, shift: Vec<(u32, f64)>, counts: Vec<usize>) -> Result<Self> {
        let (rows, columns, part_rows) = (x.rows, x.columns, TASK_SIZE.div_ceil(x.row_size()));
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

    /// A design of rows that `fill` writes out in full, a few at a time.
    pub fn made(rows: usize, columns: usize, is_single: bool, is_sparse: bool, fill: Fill) -> Result<Self> {
        fn store<'b, T: Real>(
            rows: usize,
            columns: usize,
            is_sparse: bool,
            fill: Fill,
        ) -> Result<(Array<'b, T>, Option<Structure<'b>>)> {
            const PART: usize = 384;
            let (mut dense, mut part) =
                (Buffer::zeroed(if is_sparse { 0 } else { rows * columns })?, vec![0.0; PART * columns]);
            let (mut values, mut places, mut starts) = (Vec::new(), Vec::new(), vec![0]);
            for first in (0..rows).step_by(PART) {
                let part = &mut part[..PART.min(rows - first) * columns];
                fill(first..rows.min(first + PART), part)?;
                if !is_sparse {
                    dense[first * columns..].iter_mut().zip(part).for_each(|(out, value)| *out = T::of(*value));
                    continue;
                }
                for row in part.chunks(columns) {
                    for (column, &value) in (0..).zip(row).filter(|entry| *entry.1 != 0.0) {
                        values.push(T::of(value));
                        places.push(column);
                    }
                    starts.push(values.len());
                }
            }
            Ok(if is_sparse {
                (Array::copy_of(&values)?, Some((Array::copy_of(&places)?, starts)))
            } else {
                (Array::Owned(dense), None)
            })
        }
        let (values, structure) = if is_single {
            store(rows, columns, is_sparse, fill).map(|(values, rest)| (Values::Single(values), rest))?
        } else {
            store(rows, columns, is_sparse, fill).map(|(values, rest)| (Values::Double(values), rest))?
        };
        Ok(Self { rows, columns, values, structure, shift: Vec::new() })
    }

    /// This design, with a copy of whatever it borrows.
    pub fn into_owned(self) -> Result<Design<'static>> {
        let values = match self.values {
            Values::Single(values) => Values::Single(values.into_owned()?),
            Values::Double(values) => Values::Double(values.into_owned()?),
        };
        let structure =
            self.structure.map(|(columns, starts)| Result::Ok((columns.into_owned()?, starts))).transpose()?;
        Ok(Design { rows: self.rows, columns: self.columns, values, structure, shift: self.shift })
    }

    /// The memory that its arrays take.
    pub fn bytes(&self) -> usize {
        let structure =
            self.structure.as_ref().map_or(0, |(columns, starts)| size_of_val(&**columns) + size_of_val(&**starts));
        match &self.values {
            Values::Single(values) => structure + size_of_val(&**values),
            Values::Double(values) => structure + size_of_val(&**values),
        }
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
pub(crate) fn far_off_centre(x: Matrix, rows: &[u32]) -> Vec<(u32, f64)> {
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
        let is_excused = |span: Range<usize>| {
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
    fn parts(&self) -> impl Iterator<Item = Range<usize>> {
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
