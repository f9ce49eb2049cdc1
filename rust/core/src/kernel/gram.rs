//! What a solver may ask of a kernel matrix. Rows and columns are named by sample number.

use std::any::Any;
use std::sync::OnceLock;

use super::extended::ExtendedPolynomial;
use crate::error::Result;
use crate::exec::Exec;
use crate::simd::Real;

/// What one [`Gram`] has noted about one list of columns.
pub(crate) type Memo = OnceLock<Box<dyn Any + Send + Sync>>;

/// A symmetric kernel matrix whose entries have precision `T`.
pub(crate) trait Gram<T: Real>: Send + Sync {
    /// `out[i][j] = K(rows[i], columns[j])`, for a few rows and any number of columns.
    fn fill(&self, exec: Exec, rows: &[u32], columns: &[u32], out: &mut [&mut [T]]) -> Result<()>;

    /// [`Self::fill`] with the same samples on both sides.
    fn fill_square(&self, exec: Exec, samples: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        self.fill(exec, samples, samples, out)
    }

    /// [`Self::fill`] over columns that come again and again. What it works out about them may stay in `memo`, at a
    /// cost of at most `room` bytes for each.
    fn fill_again(
        &self,
        exec: Exec,
        rows: &[u32],
        columns: &[u32],
        _memo: &Memo,
        _room: usize,
        out: &mut [&mut [T]],
    ) -> Result<()> {
        self.fill(exec, rows, columns, out)
    }

    /// `out[j] += Σ weights[i] K(sources[i], targets[j])`.
    fn accumulate(&self, exec: Exec, sources: &[u32], weights: &[f64], targets: &[u32], out: &mut [f64]) -> Result<()>;

    /// A hint that most later targets are among these samples, which are listed only if that is of use.
    fn focus(&self, _samples: &dyn Fn() -> Vec<u32>) {}
}

/// One solver's access to a kernel.
pub(crate) struct KernelView<'a> {
    /// The kernel in single precision, where that is of use.
    pub quick: Option<&'a dyn Gram<f32>>,
    /// A bound on the error of one value of `quick`.
    pub quick_error: f64,
    /// The true kernel.
    pub exact: &'a dyn Gram<f64>,
    /// The true kernel, for values that are wanted once and should not be cached.
    pub exact_once: &'a dyn Gram<f64>,
    /// Sums beyond double precision, for a kernel that may need them.
    pub extended: Option<ExtendedPolynomial<'a>>,
    /// The time that one value takes, in multiply-adds.
    pub cost: usize,
    /// Whether rows are kept, so that moving a variable again costs little.
    pub is_cached: bool,
    /// Whether far-apart samples hardly interact, so that most tiles are skipped.
    pub is_local: bool,
    /// The memory that the kernel block of a working set may take.
    pub block_bytes: usize,
}

impl KernelView<'_> {
    /// Whether single precision gives the values of `Σ coefficient K(sample, ·)` well within `tolerance`.
    pub fn is_quick_enough(&self, terms: &[(u32, f64)], tolerance: f64) -> bool {
        // Errors add like a random walk, and each is usually far below its bound.
        self.quick_error * terms.iter().map(|term| term.1 * term.1).sum::<f64>().sqrt() <= 2.0 * tolerance
    }

    /// That function at these `targets`, within `tolerance`.
    pub fn evaluate(&self, exec: Exec, terms: &[(u32, f64)], targets: &[u32], tolerance: f64) -> Result<Vec<f64>> {
        let (sources, weights): (Vec<u32>, Vec<f64>) = terms.iter().copied().unzip();
        let mut sums = vec![0.0; targets.len()];
        match self.quick.filter(|_| self.is_quick_enough(terms, tolerance)) {
            _ if sources.is_empty() || targets.is_empty() => {}
            Some(quick) => quick.accumulate(exec, &sources, &weights, targets, &mut sums)?,
            None => self.exact_once.accumulate(exec, &sources, &weights, targets, &mut sums)?,
        }
        Ok(sums)
    }
}
