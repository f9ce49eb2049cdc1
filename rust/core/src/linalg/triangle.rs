//! A large symmetric matrix in half the memory: its lower triangle, as panels of rows.

use std::ops::Range;

use faer::MatRef;

use super::dense::{Scalar, multiply_add, view, view_mut};
use crate::error::Result;
use crate::exec::{Buffer, Exec, require_memory};
use crate::simd::{Isa, add_scaled, dot, vectorized};

/// With more vectors than this, a product is bound by arithmetic and not by reading the matrix.
const FEW_VECTORS: usize = 3;

/// Writes these rows, each as long as the range's end.
type Filler<'a, T> = &'a (dyn Fn(Range<usize>, &mut [&mut [T]]) -> Result<()> + Sync);

/// Some rows, each as far as the last of them reaches the diagonal.
pub(super) struct Panel<T> {
    pub rows: Range<usize>,
    pub values: Buffer<T>,
}

impl<T: Scalar> Panel<T> {
    pub fn view(&self) -> MatRef<'_, T> {
        view(&self.values, self.rows.end)
    }
}

pub(crate) struct Triangle<T = f64> {
    pub(super) size: usize,
    pub(super) panels: Vec<Panel<T>>,
}

impl<T: Scalar> Triangle<T> {
    /// About what a matrix of this size takes.
    pub fn bytes(size: usize) -> usize {
        size.saturating_mul(size + 256).saturating_mul(size_of::<T>() / 2)
    }

    pub fn new(exec: Exec, size: usize, fill: Filler<T>) -> Result<Self> {
        require_memory(Self::bytes(size))?;
        let height = (size / 8).next_multiple_of(48).clamp(96, 240);
        let panels = exec.sized(8 * size * size).map((0..size).step_by(height), |start| {
            let rows = start..size.min(start + height);
            let mut values = Buffer::zeroed(rows.len() * rows.end)?;
            fill(rows.clone(), &mut values.chunks_mut(rows.end).collect::<Vec<_>>())?;
            Ok(Panel { rows, values })
        })?;
        Ok(Self { size, panels })
    }

    /// `entry(i, j)` is asked for `j <= i`.
    pub fn of_entries(exec: Exec, size: usize, entry: impl Fn(usize, usize) -> f64 + Sync) -> Result<Self> {
        Self::new(exec, size, &|rows, out| {
            for (at, i) in rows.clone().enumerate() {
                out[at][..=i].iter_mut().enumerate().for_each(|(j, out)| *out = T::of(entry(i, j)));
                (0..at).for_each(|above| out[above][i] = out[at][rows.start + above]);
            }
            Ok(())
        })
    }

    pub(super) fn diagonal(&mut self) -> impl Iterator<Item = &mut T> {
        self.panels.iter_mut().flat_map(|panel| panel.values[panel.rows.start..].iter_mut().step_by(panel.rows.end + 1))
    }
}

impl Triangle {
    /// The product with each of `vectors`, which lie one after another.
    pub fn times(&self, exec: Exec, vectors: &[f64]) -> Result<Vec<f64>> {
        let (size, count) = (self.size, vectors.len() / self.size);
        let (exec, mut out) = (exec.sized(size * size * count), vec![0.0; vectors.len()]);
        if count <= FEW_VECTORS {
            for sums in exec.map(self.panels.iter().rev(), |panel| Ok(self.both_ways(panel, vectors)))? {
                add_scaled(&mut out, 1.0, &sums);
            }
            return Ok(out);
        }
        let vectors = view(vectors, size);
        let parts = exec.map(self.panels.iter().enumerate(), |(number, Panel { rows, .. })| {
            let (mut sums, own) = (vec![0.0; count * rows.len()], self.panels[number].view());
            multiply_add(view_mut(&mut sums, rows.len()), 1.0, vectors.subcols(0, rows.end), own.transpose());
            for below in &self.panels[number + 1..] {
                let left = vectors.subcols(below.rows.start, below.rows.len());
                multiply_add(view_mut(&mut sums, rows.len()), 1.0, left, below.view().subcols(rows.start, rows.len()));
            }
            Ok(sums)
        })?;
        for (Panel { rows, .. }, sums) in self.panels.iter().zip(parts) {
            for (out, sums) in out.chunks_mut(size).zip(sums.chunks(rows.len())) {
                out[rows.clone()].copy_from_slice(sums);
            }
        }
        Ok(out)
    }

    /// What a panel and its mirror image add to the products, reading it once.
    fn both_ways(&self, panel: &Panel<f64>, vectors: &[f64]) -> Vec<f64> {
        /// Columns that stay in the first-level cache between their two uses.
        const RUN: usize = 512;
        let (mut sums, Range { start, end }) = (vec![0.0; vectors.len()], panel.rows.clone());
        vectorized!(Isa::active(), _ => for (i, row) in (start..).zip(panel.values.chunks(end)) {
            for (first, run) in (0..).step_by(RUN).zip(row.chunks(RUN)) {
                for (vector, sums) in vectors.chunks(self.size).zip(sums.chunks_mut(self.size)) {
                    sums[i] += dot(run, &vector[first..]);
                    add_scaled(&mut sums[first.min(start)..start], vector[i], run);
                }
            }
        });
        sums
    }
}
