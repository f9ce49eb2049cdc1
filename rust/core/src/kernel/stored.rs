//! A whole kernel matrix in memory, for the many problems of a search.
//!
//! [`Measures`] hold what does not depend on a kernel's parameters, the distances or products, so they are computed
//! once for a whole grid. Each kernel then costs one pass of its curve.

use super::budget::Budget;
use super::family::{Argument, KernelKind};
use super::function::Kernel;
use super::gram::Gram;
use super::panels::CHUNK;
use super::sweep::STRIP;
use super::transform::{Passes, Tile};
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::simd::{Isa, add_rows, dot};

/// Rows that are computed together.
const BAND: usize = 256;
/// Skipping fewer columns than this costs more than summing them.
const SHORT_GAP: u32 = 24;

/// The scaled product or distance, for every pair of some samples.
pub(crate) struct Measures {
    /// The factor on the measures; 1 where they are a supplied kernel's own values.
    scale: f64,
    /// Each sample's row and column.
    pub(super) positions: Vec<u32>,
    size: usize,
    /// The length of a row, padded to whole chunks.
    stride: usize,
    values: Buffer<f64>,
}

impl Measures {
    /// Whether the measures and one stored kernel leave room in the budget for the solvers.
    pub fn fit_within(cache_size: Option<f64>, samples: usize) -> Result<bool> {
        let entries = samples.saturating_mul(samples.next_multiple_of(CHUNK));
        Ok(entries.saturating_mul(size_of::<f64>() + size_of::<f32>()) <= Budget::total(cache_size, samples)? / 2)
    }

    /// `gram` gives the measures, and `order` lists the samples, of `count` in all.
    pub(super) fn new(exec: Exec, gram: &dyn Gram<f64>, scale: f64, order: &[u32], count: usize) -> Result<Self> {
        let (size, stride) = (order.len(), order.len().next_multiple_of(CHUNK));
        let mut values = Buffer::zeroed(size * stride)?;
        // Each band is computed up to the diagonal, the longest first, and then mirrored.
        exec.for_each(values.chunks_mut(BAND * stride).enumerate().rev(), |(band, out)| {
            let mut rows: Vec<&mut [f64]> = out.chunks_mut(stride).collect();
            let end = band * BAND + rows.len();
            gram.fill(exec.sized(0), &order[band * BAND..end], &order[..end], &mut rows)
        })?;
        for first in (BAND..size).step_by(BAND) {
            let (above, band) = values.split_at_mut(first * stride);
            let count = BAND.min(size - first);
            exec.for_each((0..).step_by(CHUNK).zip(above.chunks_mut(CHUNK * stride)), |(column, rows)| {
                for start in (0..count).step_by(8) {
                    for (at, row) in rows.chunks_mut(stride).enumerate() {
                        (start..count.min(start + 8)).for_each(|r| row[first + r] = band[r * stride + column + at]);
                    }
                }
                Ok(())
            })?;
        }
        let mut positions = vec![0; count];
        (0..).zip(order).for_each(|(position, &sample)| positions[sample as usize] = position);
        Ok(Self { scale, positions, size, stride, values })
    }

    fn row(&self, sample: u32) -> std::ops::Range<usize> {
        let start = self.positions[sample as usize] as usize * self.stride;
        start..start + self.stride
    }

    fn columns(&self, samples: &[u32]) -> Vec<u32> {
        samples.iter().map(|&sample| self.positions[sample as usize]).collect()
    }
}

/// One kernel over the measures: stored in single precision, and worked out on demand in double.
pub(super) struct StoredGram<'a> {
    measures: &'a Measures,
    passes: Passes<f64>,
    degree: u32,
    argument: Argument,
    single: &'a [f32],
    /// The largest size of a value.
    pub magnitude: f64,
}

impl<'a> StoredGram<'a> {
    /// `kernel` must be of the measures' family. Its values go to `space`, which outlives it to spare page faults.
    pub fn new(exec: Exec, measures: &'a Measures, kernel: Option<Kernel>, space: &'a mut Buffer<f32>) -> Result<Self> {
        // Supplied values pass through as the linear kernel's products do.
        let own = kernel.unwrap_or(Kernel { kind: KernelKind::Linear, gamma: 1.0, coef0: 0.0, degree: 0 });
        let Argument { scale, shift } = own.kind.family().argument(&own);
        let (passes, argument) = (own.kind.passes(), Argument { scale: scale / measures.scale, shift });
        let gram = Self { measures, passes, degree: own.degree, argument, single: &[], magnitude: 1.0 };
        const TASK: usize = 64 * STRIP * CHUNK;
        space.reuse(measures.size * measures.stride)?;
        let is_radial = own.is_radial();
        let sizes = exec.map(space.chunks_mut(TASK).zip(measures.values.chunks(TASK)), |(out, measures)| {
            let mut tile = [[0.0; CHUNK]; STRIP];
            for (out, measures) in out.chunks_mut(STRIP * CHUNK).zip(measures.chunks(STRIP * CHUNK)) {
                let tile = &mut tile[..measures.len() / CHUNK];
                tile.as_flattened_mut().copy_from_slice(measures);
                gram.apply(tile);
                out.iter_mut().zip(tile.as_flattened()).for_each(|(out, &value)| *out = value as f32);
            }
            Ok(if is_radial { 1.0 } else { out.iter().fold(0.0, |size: f32, value| size.max(value.abs())) })
        })?;
        Ok(Self { single: space, magnitude: f64::from(sizes.into_iter().fold(0.0, f32::max)), ..gram })
    }

    /// Turns measures into kernel values.
    fn apply(&self, measures: &mut [[f64; CHUNK]]) {
        let (isa, &Self { passes, degree, argument: Argument { scale, shift }, .. }) = (Isa::active(), self);
        for measures in measures.chunks_mut(STRIP) {
            let (row_offsets, lane_offsets) = (&[shift; STRIP][..measures.len()], &[0.0; CHUNK]);
            Tile { isa, passes, degree, scale, row_offsets, lane_offsets, lanes: CHUNK, measures }.values();
        }
    }

    /// Calls `visit` with each row's number and its exact values at these columns.
    fn exact_rows(&self, rows: &[u32], columns: &[u32], mut visit: impl FnMut(usize, &[f64])) {
        let mut values = vec![[0.0; CHUNK]; columns.len().div_ceil(CHUNK)];
        for (at, &row) in rows.iter().enumerate() {
            values.last_mut().into_iter().for_each(|padded| padded.fill(0.0));
            pick(&self.measures.values[self.measures.row(row)], columns, values.as_flattened_mut());
            self.apply(&mut values);
            visit(at, &values.as_flattened()[..columns.len()]);
        }
    }
}

fn pick<T: Copy>(row: &[T], columns: &[u32], out: &mut [T]) {
    out.iter_mut().zip(columns).for_each(|(out, &column)| *out = row[column as usize]);
}

impl Gram<f32> for StoredGram<'_> {
    fn fill(&self, exec: Exec, rows: &[u32], columns: &[u32], out: &mut [&mut [f32]]) -> Result<()> {
        let columns = self.measures.columns(columns);
        let runs: Vec<&[u32]> = columns.chunk_by(|a, b| a + 1 == *b).collect();
        exec.sized(8 * rows.len() * columns.len()).for_each(
            rows.chunks(BAND).zip(out.chunks_mut(BAND)),
            |(rows, out)| {
                for (&row, out) in rows.iter().zip(out) {
                    let (row, mut at) = (&self.single[self.measures.row(row)], 0);
                    if 12 * runs.len() > columns.len() {
                        pick(row, &columns, out);
                        continue;
                    }
                    for run in &runs {
                        out[at..at + run.len()].copy_from_slice(&row[run[0] as usize..][..run.len()]);
                        at += run.len();
                    }
                }
                Ok(())
            },
        )
    }

    fn accumulate(&self, exec: Exec, sources: &[u32], weights: &[f64], targets: &[u32], out: &mut [f64]) -> Result<()> {
        const STRIPE: usize = 2048;
        let exec = exec.sized(8 * sources.len() * targets.len());
        exec.for_each(targets.chunks(STRIPE).zip(out.chunks_mut(STRIPE)), |(targets, out)| {
            let columns = self.measures.columns(targets);
            let rows_from = |first: u32| -> Vec<&[f32]> {
                sources.iter().map(|&source| &self.single[self.measures.row(source)][first as usize..]).collect()
            };
            // Summing whole spans of columns in vectors beats picking from them, unless few of their columns are wanted.
            let spans: Vec<&[u32]> = columns.chunk_by(|a, b| a < b && b - a < SHORT_GAP).collect();
            let length = |span: &[u32]| (span[span.len() - 1] - span[0] + 1) as usize;
            if spans.iter().map(|span| length(span) + 2 * SHORT_GAP as usize).sum::<usize>() > 4 * columns.len() {
                add_rows(out, &rows_from(0), weights, Some(&columns));
                return Ok(());
            }
            let mut out = out.iter_mut();
            for span in spans {
                let mut sums = vec![0.0; length(span)];
                add_rows(&mut sums, &rows_from(span[0]), weights, None);
                span.iter().zip(&mut out).for_each(|(column, out)| *out += sums[(column - span[0]) as usize]);
            }
            Ok(())
        })
    }
}

impl Gram<f64> for StoredGram<'_> {
    fn fill(&self, exec: Exec, rows: &[u32], columns: &[u32], out: &mut [&mut [f64]]) -> Result<()> {
        let columns = self.measures.columns(columns);
        let exec = exec.sized(32 * rows.len() * columns.len());
        exec.for_each(rows.chunks(CHUNK).zip(out.chunks_mut(CHUNK)), |(rows, out)| {
            self.exact_rows(rows, &columns, |at, values| out[at][..values.len()].copy_from_slice(values));
            Ok(())
        })
    }

    fn accumulate(&self, exec: Exec, sources: &[u32], weights: &[f64], targets: &[u32], out: &mut [f64]) -> Result<()> {
        let columns = self.measures.columns(sources);
        let exec = exec.sized(32 * sources.len() * targets.len());
        exec.for_each(targets.chunks(CHUNK).zip(out.chunks_mut(CHUNK)), |(targets, out)| {
            self.exact_rows(targets, &columns, |at, values| out[at] += dot(values, weights));
            Ok(())
        })
    }
}
