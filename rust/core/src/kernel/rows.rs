//! Rows that are centred and stored as an encoding prescribes.

use super::encoding::{Encoding, Form, Measure};
use super::grid;
use super::signs::are_signs;
use crate::data::{Matrix, RowReader, subtract};
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::simd::{Real, sum_pairs, vectorized};

/// Rows in one part, which one task encodes.
const PART: usize = 256;

/// Entries of sparse rows, one row after another.
#[derive(Default)]
struct Entries<T> {
    items: Vec<(u32, T)>,
    ends: Vec<usize>,
}

impl<T> Entries<T> {
    #[inline(always)]
    fn row(&self, row: usize) -> &[(u32, T)] {
        &self.items[row.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[row]]
    }
}

#[derive(Default)]
struct SparsePart<T> {
    /// By place in the panels.
    common: Entries<T>,
    /// By column.
    rare: Entries<T>,
    are_signs: bool,
}

/// Encoded rows, numbered from zero.
pub(crate) struct Rows<T> {
    width: usize,
    dense: Buffer<T>,
    sparse: Vec<SparsePart<T>>,
    norms: Vec<f64>,
    /// Whether they are multiplied as sparse rows, have no rare entries, and all pass [`are_signs`].
    pub(super) are_signs: bool,
}

impl<T: Real> Rows<T> {
    /// Encodes the listed rows of `x`.
    pub fn new(exec: Exec, encoding: &Encoding<T>, x: Matrix, rows: &[u32]) -> Result<Self> {
        let exec = exec.sized(8 * rows.len() * x.row_size());
        let (width, mut norms) = (encoding.width, vec![0.0; rows.len()]);
        let parts = rows.chunks(PART).zip(norms.chunks_mut(PART));
        if matches!(encoding.form, Form::Sparse | Form::Merged) {
            let sparse = exec.map(parts, |(rows, norms)| Ok(encode_sparse(encoding, x, rows, norms)))?;
            let are_signs = encoding.measure == Measure::Product && sparse.iter().all(|part| part.are_signs);
            return Ok(Self { width, dense: Buffer::default(), sparse, norms, are_signs });
        }
        let mut dense = Buffer::zeroed(rows.len().saturating_mul(width))?;
        exec.for_each(parts.zip(dense.chunks_mut(PART * width)), |((rows, norms), out)| {
            vectorized!(encoding.isa, _ => encode_dense(encoding, x, rows, norms, out));
            Ok(())
        })?;
        Ok(Self { width, dense, sparse: Vec::new(), norms, are_signs: false })
    }

    /// Whether the encoding could hold every row.
    pub fn are_valid(&self) -> bool {
        self.norms.iter().all(|norm| !norm.is_nan())
    }

    /// The centred row's norm, as the kernel measures it; NaN if the encoding cannot hold the row.
    #[inline(always)]
    pub fn norm(&self, row: u32) -> f64 {
        self.norms[row as usize]
    }

    #[inline(always)]
    pub(super) fn dense(&self, row: u32) -> &[T] {
        &self.dense[row as usize * self.width..][..self.width]
    }

    /// A sparse row's entries in the common columns, by their place in the panels.
    #[inline(always)]
    pub(super) fn common(&self, row: u32) -> &[(u32, T)] {
        self.sparse[row as usize / PART].common.row(row as usize % PART)
    }

    /// A sparse row's other entries, by column.
    #[inline(always)]
    pub(super) fn rare(&self, row: u32) -> &[(u32, T)] {
        self.sparse[row as usize / PART].rare.row(row as usize % PART)
    }
}

#[inline(always)]
fn encode_dense<T: Real>(encoding: &Encoding<T>, x: Matrix, rows: &[u32], norms: &mut [f64], out: &mut [T]) {
    let (mut reader, mut centred) = (RowReader::new(x), vec![0.0; x.columns()]);
    for ((&row, norm), out) in rows.iter().zip(norms).zip(out.chunks_mut(encoding.width)) {
        for ((centred, value), shift) in centred.iter_mut().zip(reader.dense(row as usize)).zip(&encoding.dense_centre)
        {
            *centred = value - shift;
        }
        if let Form::Grid { step } = encoding.form {
            *norm = grid::encode(&centred, step, encoding.max_norm, bytemuck::cast_slice_mut(out));
        } else {
            for (out, &value) in out.iter_mut().zip(&centred) {
                *out = T::of(value);
            }
            // The norm of the rounded row, so that its distance from itself comes out as zero.
            *norm = sum_pairs(&centred, &centred, |value, _| encoding.geometry.term(T::of(value).get()));
        }
    }
}

fn encode_sparse<T: Real>(encoding: &Encoding<T>, x: Matrix, rows: &[u32], norms: &mut [f64]) -> SparsePart<T> {
    let (mut reader, mut part) = (RowReader::new(x), SparsePart::<T>::default());
    for (&row, norm) in rows.iter().zip(norms) {
        subtract(reader.entries(row as usize), &encoding.centre, |column, value| {
            let value = T::of(value);
            *norm += encoding.geometry.term(value.get());
            match encoding.common.place(column) {
                Some(place) => part.common.items.push((place, value)),
                None => part.rare.items.push((column, value)),
            }
        });
        part.common.ends.push(part.common.items.len());
        part.rare.ends.push(part.rare.items.len());
    }
    part.are_signs = part.rare.items.is_empty() && (0..rows.len()).all(|row| are_signs(part.common.row(row)));
    part.common.items.shrink_to_fit();
    part.rare.items.shrink_to_fit();
    part
}
