//! Nyström's features `φ(x) = L⁻¹ K(landmarks, x)`, where `LL'` is the landmarks' kernel matrix.
//!
//! Their products are the kernel of the samples' projections onto the span of the landmarks.

use super::gram::Gram;
use super::low_rank::LowRankFactor;
use crate::data::Matrix;
use crate::error::{Error, Result};
use crate::exec::{Buffer, Exec};
use crate::linalg::{Cholesky, Triangle, zeros};
use crate::simd::dot;

/// Samples in one task.
const PART: usize = 128;

pub(crate) struct Nystrom {
    pub landmarks: Vec<u32>,
    pub factor: Cholesky,
}

/// See [`Nystrom::complete`].
pub(crate) struct Complete {
    nystrom: Nystrom,
    places: Vec<usize>,
    features: Buffer<f64>,
}

impl Complete {
    pub fn matrix(&self) -> Result<Matrix<'_>> {
        Matrix::dense(&*self.features, self.features.len() / self.places.len(), self.places.len())
    }

    /// Given functions of the features with their intercepts last: their coefficients for all samples, by function,
    /// and the intercepts.
    pub fn expand(&self, exec: Exec, functions: &[f64]) -> Result<(Vec<f64>, Vec<f64>)> {
        let (weights, intercepts) = self.nystrom.over_landmarks(exec, functions)?;
        let count = self.features.len() / self.places.len();
        let mut coefficients = zeros(intercepts.len(), count)?;
        for (coefficients, weights) in coefficients.chunks_mut(count).zip(weights.chunks(self.places.len())) {
            self.places.iter().zip(weights).for_each(|(&at, weight)| coefficients[at] = *weight);
        }
        Ok((coefficients, intercepts))
    }
}

/// The kernel matrix of `samples`, with `diagonal(position)` added.
pub(crate) fn kernel_triangle(
    exec: Exec,
    gram: &dyn Gram<f64>,
    samples: &[u32],
    diagonal: impl Fn(usize) -> f64 + Sync,
) -> Result<Triangle> {
    Triangle::new(exec, samples.len(), &|rows, out| {
        gram.fill(exec.sized(0), &samples[rows.clone()], &samples[..rows.end], out)?;
        rows.zip(out).for_each(|(at, out)| out[at] += diagonal(at));
        Ok(())
    })
}

pub(crate) fn indefinite() -> Error {
    Error::Infeasible(
        "The kernel is not positive semidefinite on these rows, so the problem has no minimum. Use another kernel, or \
         a smaller gamma or C."
            .to_owned(),
    )
}

impl Nystrom {
    /// `jitter` is added to the diagonal of the landmarks' matrix.
    pub fn new(exec: Exec, gram: &dyn Gram<f64>, landmarks: Vec<u32>, jitter: f64) -> Result<Self> {
        let factor = Cholesky::new(exec, || kernel_triangle(exec, gram, &landmarks, |_| jitter))?;
        Ok(Self { landmarks, factor: factor.ok_or_else(indefinite)? })
    }

    /// Over up to `rank` of these samples, each drawn where the earlier ones leave the most of `diagonal` unexplained.
    /// Also returns their positions. `None` if the kernel is nowhere positive.
    pub fn pivoted(
        exec: Exec,
        gram: &dyn Gram<f64>,
        samples: &[u32],
        diagonal: &[f64],
        rank: usize,
    ) -> Result<Option<(Self, Vec<usize>)>> {
        let places = LowRankFactor::new(exec, gram, samples, diagonal.to_vec(), rank)?.landmarks().to_vec();
        if places.is_empty() {
            return Ok(None);
        }
        Ok(Some((Self::new(exec, gram, places.iter().map(|&at| samples[at]).collect(), 0.0)?, places)))
    }

    /// Features whose products are the whole kernel on `samples`, as far as rounding can tell. `None` if that takes
    /// more than `rank` landmarks, or the kernel is indefinite.
    pub fn complete(
        exec: Exec,
        gram: &dyn Gram<f64>,
        samples: &[u32],
        diagonal: &[f64],
        rank: usize,
    ) -> Result<Option<Complete>> {
        let Some((nystrom, places)) = Self::pivoted(exec, gram, samples, diagonal, rank)? else { return Ok(None) };
        if places.len() == rank && rank < samples.len() {
            return Ok(None);
        }
        let (features, largest) =
            (nystrom.features(exec, gram, samples)?, diagonal.iter().copied().fold(0.0, f64::max));
        let is_definite =
            features.chunks(places.len()).zip(diagonal).all(|(row, own)| dot(row, row) - own <= 1e-7 * largest);
        Ok(is_definite.then_some(Complete { nystrom, places, features }))
    }

    /// A row for each sample.
    pub fn features(&self, exec: Exec, gram: &dyn Gram<f64>, samples: &[u32]) -> Result<Buffer<f64>> {
        let width = self.landmarks.len();
        let mut features = Buffer::zeroed(samples.len().saturating_mul(width))?;
        let exec = exec.sized(features.len() * (width + 64));
        exec.for_each(samples.chunks(PART).zip(features.chunks_mut(PART * width)), |(samples, out)| {
            gram.fill(exec.sized(0), samples, &self.landmarks, &mut out.chunks_mut(width).collect::<Vec<_>>())?;
            self.factor.forward(exec.sized(0), out)?;
            // Products of such values would be subnormal, and slow.
            out.iter_mut().for_each(|value| *value = if value.abs() < 1e-100 { 0.0 } else { *value });
            Ok(())
        })?;
        Ok(features)
    }

    /// Functions of the features with their intercepts last, as coefficients of the landmarks and intercepts.
    pub fn over_landmarks(&self, exec: Exec, functions: &[f64]) -> Result<(Vec<f64>, Vec<f64>)> {
        let split =
            || functions.chunks(self.landmarks.len() + 1).map(|function| function.split_at(self.landmarks.len()));
        let mut coefficients: Vec<f64> = split().flat_map(|function| function.0).copied().collect();
        self.factor.backward(exec, &mut coefficients)?;
        Ok((coefficients, split().map(|function| function.1[0]).collect()))
    }
}
