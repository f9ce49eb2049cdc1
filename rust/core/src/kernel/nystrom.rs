//! Nyström's features `φ(x) = L⁻¹ K(landmarks, x)`, where `LL'` is the landmarks' kernel matrix.
//!
//! Their products are the kernel of the samples' projections onto the span of the landmarks.

use super::gram::Gram;
use crate::error::{Error, Result};
use crate::exec::{Buffer, Exec};
use crate::linalg::{Cholesky, Triangle};

/// Samples in one task.
const PART: usize = 128;

pub(crate) struct Nystrom {
    pub landmarks: Vec<u32>,
    pub factor: Cholesky,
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
}
