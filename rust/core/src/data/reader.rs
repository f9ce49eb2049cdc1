//! Reads any matrix one row at a time, as `f64`, in the form that the caller wants.

use super::matrix::{Floats, Layout, Matrix, with_floats};
use crate::simd::Real;

/// Holds the scratch space for one thread's reading.
pub(crate) struct RowReader<'a> {
    matrix: Matrix<'a>,
    dense: Vec<f64>,
    entries: Vec<(u32, f64)>,
}

impl<'a> RowReader<'a> {
    pub fn new(matrix: Matrix<'a>) -> Self {
        Self { matrix, dense: Vec::new(), entries: Vec::new() }
    }

    /// The row with every column present.
    #[inline(always)]
    pub fn dense(&mut self, row: usize) -> &[f64] {
        let (span, step) = self.matrix.span(row);
        if let (Layout::RowMajor, Floats::F64(values)) = (self.matrix.layout, self.matrix.values) {
            return &values[span];
        }
        self.dense.resize(self.matrix.columns, 0.0);
        with_floats!(self.matrix.values, values => match self.matrix.layout {
            Layout::RowMajor => self.dense.iter_mut().zip(&values[span]).for_each(|(out, value)| *out = value.get()),
            Layout::ColumnMajor => {
                let values = values[span].iter().step_by(step);
                self.dense.iter_mut().zip(values).for_each(|(out, value)| *out = value.get());
            }
            Layout::Csr { indices, .. } => {
                self.dense.fill(0.0);
                span.for_each(|position| self.dense[indices.at(position) as usize] += values[position].get());
            }
        });
        &self.dense
    }

    /// Calls `merge(&mut out[j], x[row][columns[j]])` for each of the columns of a dense matrix.
    #[inline(always)]
    pub fn pick<O>(&self, row: usize, columns: &[u32], out: &mut [O], merge: impl Fn(&mut O, f64)) {
        let (span, step) = self.matrix.span(row);
        with_floats!(self.matrix.values, values => {
            let values = &values[span];
            out.iter_mut().zip(columns).for_each(|(out, &column)| merge(out, values[column as usize * step].get()));
        });
    }

    /// `out += weight * x[row]`.
    #[inline(always)]
    pub fn add_to(&mut self, row: usize, weight: f64, out: &mut [f64]) {
        if self.matrix.is_sparse() {
            self.entries(row).iter().for_each(|&(column, value)| out[column as usize] += weight * value);
        } else {
            crate::simd::add_scaled(out, weight, self.dense(row));
        }
    }

    pub fn squared_norm(&mut self, row: usize) -> f64 {
        self.entries(row).iter().map(|entry| entry.1 * entry.1).sum()
    }

    /// The row's non-zero values, each column once and in ascending order.
    pub fn entries(&mut self, row: usize) -> &[(u32, f64)] {
        let (span, step) = self.matrix.span(row);
        let entries = &mut self.entries;
        let kept = with_floats!(self.matrix.values, values => match self.matrix.layout {
            Layout::Csr { indices, .. } => {
                keep_nonzeros(span.len(), span.map(|at| (indices.at(at) as u32, values[at].get())), entries)
            }
            Layout::RowMajor => {
                keep_nonzeros(span.len(), (0..).zip(values[span].iter().map(|value| value.get())), entries)
            }
            Layout::ColumnMajor => {
                let values = values[span].iter().step_by(step).map(|value| value.get());
                keep_nonzeros(self.matrix.columns, (0..).zip(values), entries)
            }
        });
        if !self.matrix.is_sparse() || entries[..kept].is_sorted_by(|a, b| a.0 < b.0) {
            return &entries[..kept];
        }
        entries.truncate(kept);
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by(|repeat, first| {
            let same = repeat.0 == first.0;
            first.1 += if same { repeat.1 } else { 0.0 };
            same
        });
        entries.retain(|entry| entry.1 != 0.0);
        entries
    }
}

/// Writes the non-zeros among `count` entries to the start of `out`, and returns their number.
#[inline(always)]
fn keep_nonzeros(count: usize, entries: impl Iterator<Item = (u32, f64)>, out: &mut Vec<(u32, f64)>) -> usize {
    out.resize(out.len().max(count), (0, 0.0));
    let (out, mut kept) = (&mut out[..], 0);
    // Branch-free, since zeros fall at random in dense rows.
    for entry in entries {
        out[kept] = entry;
        kept += usize::from(entry.1.to_bits() << 1 != 0);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Indices;

    #[test]
    fn every_layout_reads_alike() {
        let (by_row, by_column) = ([1.0, 0.0, 2.0, 0.0, 0.0, 3.0], [1.0f32, 0.0, 0.0, 0.0, 2.0, 3.0]);
        let untidy = Layout::Csr { indices: Indices::I64(&[2, 0, 2, 1, 2]), indptr: Indices::I32(&[0, 3, 5]) };
        for matrix in [
            Matrix::dense(&by_row[..], 2, 3),
            Matrix::new(Floats::F32(&by_column), 2, 3, Layout::ColumnMajor),
            Matrix::new(Floats::F64(&[0.5, 1.0, 1.5, 0.0, 3.0]), 2, 3, untidy),
        ] {
            let mut reader = RowReader::new(matrix.unwrap());
            assert_eq!(reader.dense(0), [1.0, 0.0, 2.0]);
            assert_eq!(reader.entries(0), [(0, 1.0), (2, 2.0)]);
            assert_eq!(reader.entries(1), [(2, 3.0)]);
        }
    }
}
