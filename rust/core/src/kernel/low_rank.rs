//! A low-rank factor `K ≈ GG'`, by Cholesky elimination with pivots drawn in proportion to what is left of the diagonal.
//!
//! The pivots are *landmarks*. They are spread over the data, since each makes its neighbours unlikely to be drawn.

use std::f64::consts::GOLDEN_RATIO;

use super::gram::Gram;
use crate::data::Matrix;
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::simd::{Isa, add_scaled, dot, vectorized};

/// Candidates whose kernel rows are computed together.
const CANDIDATES: usize = 32;
/// With signals to fit, one candidate is kept of this many.
const CHOICE: usize = 4;
const PART: usize = 128;
/// A sample with less than this share of the largest diagonal entry left is explained.
const EXPLAINED: f64 = 1e-11;

pub(crate) struct LowRankFactor {
    /// A row for each sample, of `stride` entries; those past the number of landmarks are zero.
    rows: Buffer<f64>,
    stride: usize,
    /// Positions among the samples.
    landmarks: Vec<usize>,
}

impl LowRankFactor {
    /// `residuals` is the diagonal of the kernel on `samples`.
    pub fn new(exec: Exec, gram: &dyn Gram<f64>, samples: &[u32], residuals: Vec<f64>, rank: usize) -> Result<Self> {
        Self::choosing(exec, gram, samples, residuals, rank, Vec::new())
    }

    /// [`Self::new`], keeping only the drawn pivots whose kernel rows fit most of what is left of some `signals`, which
    /// have a value for each sample. Under a narrow kernel, plain draws spend many landmarks where they are of no use.
    pub fn choosing(
        exec: Exec,
        gram: &dyn Gram<f64>,
        samples: &[u32],
        mut residuals: Vec<f64>,
        rank: usize,
        mut signals: Vec<Vec<f64>>,
    ) -> Result<Self> {
        let choice = if signals.is_empty() { 1 } else { CHOICE };
        let (count, stride) = (samples.len(), rank.min(samples.len()));
        let mut factor = Self { rows: Buffer::zeroed(count.saturating_mul(stride))?, stride, landmarks: Vec::new() };
        let floor = EXPLAINED * residuals.iter().copied().fold(0.0, f64::max);
        let (mut kernel, mut phase) = (Buffer::zeroed(choice * CANDIDATES * count)?, 0.5);
        while factor.landmarks.len() < stride {
            let wanted = CANDIDATES.min(stride - factor.landmarks.len());
            let mut candidates = draw(&residuals, floor, choice * wanted, phase);
            // Without this, each draw would fall just beside the last.
            phase = (phase + GOLDEN_RATIO).fract();
            let fill = |candidates: &[usize], kernel: &mut [f64]| {
                let named: Vec<u32> = candidates.iter().map(|&at| samples[at]).collect();
                gram.fill(exec, &named, samples, &mut kernel.chunks_mut(count).take(named.len()).collect::<Vec<_>>())
            };
            if candidates.len() > wanted {
                fill(&candidates, &mut kernel)?;
                candidates = pursue(&candidates, &kernel, &mut signals, wanted);
            }
            fill(&candidates, &mut kernel)?;
            let first = factor.landmarks.len();
            let pivots = factor.accept(&candidates, &kernel, &mut residuals, floor);
            if candidates.is_empty() {
                break;
            }
            let parts = (0..).step_by(PART).zip(factor.rows.chunks_mut(PART * stride).zip(residuals.chunks_mut(PART)));
            exec.sized(count * pivots.len() * (first + 16)).for_each(parts, |(start, (rows, residuals))| {
                vectorized!(Isa::active(), _ => for ((at, row), residual) in (start..).zip(rows.chunks_mut(stride)).zip(residuals) {
                    for (column, (candidate, pivot)) in (first..).zip(&pivots) {
                        row[column] = (kernel[candidate * count + at] - dot(&row[..column], pivot)) / pivot[column];
                        *residual -= row[column] * row[column];
                    }
                });
                Ok(())
            })?;
        }
        Ok(factor)
    }

    /// Positions among the samples, in the order of the columns.
    pub fn landmarks(&self) -> &[usize] {
        &self.landmarks
    }

    /// `G`.
    pub fn matrix(&self) -> Result<Matrix<'_>> {
        Matrix::dense(&*self.rows, self.rows.len() / self.stride, self.stride)
    }

    /// Makes landmarks of the candidates that those before them do not mostly explain. Returns their numbers among the
    /// candidates, with their finished rows.
    fn accept(
        &mut self,
        candidates: &[usize],
        kernel: &[f64],
        residuals: &mut [f64],
        floor: f64,
    ) -> Vec<(usize, Vec<f64>)> {
        let (first, count, mut pivots) = (self.landmarks.len(), residuals.len(), Vec::<(usize, Vec<f64>)>::new());
        for (candidate, &at) in candidates.iter().enumerate() {
            let mut row = self.rows[at * self.stride..][..first].to_vec();
            for (earlier, pivot) in &pivots {
                row.push((kernel[earlier * count + at] - dot(&row, pivot)) / pivot[row.len()]);
            }
            let left = kernel[candidate * count + at] - dot(&row, &row);
            if left > floor.max(0.2 * residuals[at]) {
                row.push(left.sqrt());
                pivots.push((candidate, row));
                self.landmarks.push(at);
            } else if pivots.is_empty() {
                residuals[at] = 0.0;
            }
        }
        pivots
    }
}

/// The `wanted` candidates whose rows of `kernel` fit most of the signals, which then lose what those rows fit.
fn pursue(candidates: &[usize], kernel: &[f64], signals: &mut [Vec<f64>], wanted: usize) -> Vec<usize> {
    let rows = candidates.iter().zip(kernel.chunks(signals[0].len()));
    let gain = |row: &[f64]| signals.iter().map(|signal| dot(row, signal).powi(2)).sum::<f64>() / dot(row, row);
    let mut ranked: Vec<(f64, usize, &[f64])> = rows.map(|(&at, row)| (gain(row), at, row)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.truncate(wanted);
    for &(_, _, row) in &ranked {
        signals.iter_mut().for_each(|signal| {
            let fitted = dot(row, signal) / dot(row, row);
            add_scaled(signal, -fitted, row);
        });
    }
    ranked.into_iter().map(|entry| entry.1).collect()
}

/// Up to `count` positions at even steps through the running total of the residuals above `floor`, the largest first.
fn draw(residuals: &[f64], floor: f64, count: usize, phase: f64) -> Vec<usize> {
    let open = || residuals.iter().copied().enumerate().filter(|entry| entry.1 > floor);
    let step = open().map(|entry| entry.1).sum::<f64>() / count as f64;
    let (mut drawn, mut total) = (Vec::new(), step * phase);
    for (at, residual) in open() {
        total += residual;
        if total >= step && drawn.len() < count {
            total %= step;
            drawn.push(at);
        }
    }
    drawn.sort_by(|&a, &b| residuals[b].total_cmp(&residuals[a]));
    drawn
}
