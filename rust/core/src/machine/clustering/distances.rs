//! Squared distances from any rows to a fixed set of them, dense or sparse.
//!
//! Well-filled columns go by differences, so a shift of the features costs no digits. The rest go through an index.

use super::contour::PANEL;
use crate::data::{Matrix, RowReader};
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::linalg::zeros;
use crate::simd::{Isa, vectorized};

/// The rows whose sums are in registers at once.
const STRIP: usize = 16;
/// A column of a sparse matrix is well filled if one value in this many is not zero.
const FILLED: usize = 4;

pub(super) struct Reference {
    /// The well-filled columns, ascending, and their values for each strip of rows in turn.
    common: Vec<u32>,
    strips: Buffer<f64>,
    /// The other values, with their column and row, by column; and each row's sum of their squares.
    rare: Vec<(u32, u32, f64)>,
    rare_norms: Vec<f64>,
}

impl Reference {
    pub fn new(exec: Exec, x: Matrix, rows: &[u32]) -> Result<Self> {
        let (mut reader, stride) = (RowReader::new(x), rows.len().next_multiple_of(PANEL));
        let common: Vec<u32> = if x.is_sparse() {
            let mut columns = Vec::new();
            rows.iter().for_each(|&row| columns.extend(reader.entries(row as usize).iter().map(|entry| entry.0)));
            columns.sort_unstable();
            columns.chunk_by(|a, b| a == b).filter(|run| FILLED * run.len() >= rows.len()).map(|run| run[0]).collect()
        } else {
            (0..x.columns() as u32).collect()
        };
        let mut strips = Buffer::zeroed(stride.saturating_mul(common.len()))?;
        let (mut rare, mut rare_norms) = (Vec::new(), vec![0.0; stride]);
        for (at, &row) in rows.iter().enumerate() {
            if at % 256 == 255 {
                exec.check()?;
            }
            for (column, place, value) in locate(&common, reader.entries(row as usize)) {
                if let Some(place) = place {
                    strips[(at / STRIP * common.len() + place) * STRIP + at % STRIP] = value;
                } else {
                    rare.push((column, at as u32, value));
                    rare_norms[at] += value * value;
                }
            }
        }
        rare.sort_unstable_by_key(|entry| (entry.0, entry.1));
        Ok(Self { common, strips, rare, rare_norms })
    }

    /// The number of rows, padded to whole panels.
    pub fn stride(&self) -> usize {
        self.rare_norms.len()
    }

    /// A stride of squared distances for each listed row of `x`.
    pub fn distances(&self, exec: Exec, x: Matrix, rows: &[u32]) -> Result<Vec<f64>> {
        let (mut reader, stride, width) = (RowReader::new(x), self.stride(), self.common.len());
        let (mut out, mut queries) = (zeros(rows.len(), stride)?, vec![0.0; rows.len() * width]);

        for (at, (&row, out)) in rows.iter().zip(out.chunks_mut(stride)).enumerate() {
            let mut norm = 0.0;
            for (column, place, value) in locate(&self.common, reader.entries(row as usize)) {
                if let Some(place) = place {
                    queries[at * width + place] = value;
                    continue;
                }
                norm += value * value;
                let others = &self.rare[self.rare.partition_point(|entry| entry.0 < column)..];
                others
                    .iter()
                    .take_while(|entry| entry.0 == column)
                    .for_each(|entry| out[entry.1 as usize] += value * entry.2);
            }
            out.iter_mut().zip(&self.rare_norms).for_each(|(out, other)| *out = (norm + other - 2.0 * *out).max(0.0));
        }
        for (first, strip) in (0..).step_by(STRIP).zip(self.strips.as_chunks::<STRIP>().0.chunks(width.max(1))) {
            exec.check()?;
            vectorized!(Isa::active(), _ => for (query, out) in queries.chunks(width).zip(out.chunks_mut(stride)) {
                let mut sums = [0.0; STRIP];
                for (value, others) in query.iter().zip(strip) {
                    for lane in 0..STRIP {
                        sums[lane] += (value - others[lane]).powi(2);
                    }
                }
                crate::simd::add_scaled(&mut out[first..][..STRIP], 1.0, &sums);
            });
        }
        Ok(out)
    }
}

/// Each entry's column, its place among the `common` ones if it has one, and its value.
fn locate<'a>(common: &'a [u32], entries: &'a [(u32, f64)]) -> impl Iterator<Item = (u32, Option<usize>, f64)> + 'a {
    entries.iter().scan(0, |place, &(column, value)| {
        *place += common[*place..].iter().take_while(|&&other| other < column).count();
        Some((column, (common.get(*place) == Some(&column)).then_some(*place), value))
    })
}
