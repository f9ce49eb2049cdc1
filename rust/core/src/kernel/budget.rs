//! Divides `cache_size` among everything that holds kernel values.

use crate::error::{Result, check_parameter};
use crate::exec::available_memory;

const MEGABYTE: f64 = (1 << 20) as f64;
/// The default budget is a quarter of the free memory, and at least this.
const MIN_DEFAULT_BUDGET: usize = 4 * MAX_BLOCK_BYTES;
const MAX_BLOCK_BYTES: usize = 64 << 20;
const MIN_BLOCK_BYTES: usize = 32 << 10;

pub(super) struct Budget {
    /// Bytes for each solver's kernel block.
    pub block: usize,
    /// The solvers that may run at once.
    pub solvers: usize,
    /// Bytes for the rows that each solver is using.
    pub batch: usize,
    /// Bytes for the row cache.
    pub rows: usize,
}

impl Budget {
    /// The bytes for everything.
    pub fn total(megabytes: Option<f64>, samples: usize) -> Result<usize> {
        Ok(match megabytes {
            Some(size) => {
                check_parameter("cache_size", size, size > 0.0, "(0, inf]")?;
                (size * MEGABYTE) as usize
            }
            None if samples.saturating_pow(2) < MIN_DEFAULT_BUDGET / 32 => MIN_DEFAULT_BUDGET,
            None => (available_memory() / 4).max(MIN_DEFAULT_BUDGET),
        })
    }

    /// `samples` is the number in all, and `largest` the number in the largest problem.
    pub fn new(megabytes: Option<f64>, samples: usize, largest: usize, solvers: usize) -> Result<Self> {
        let total = Self::total(megabytes, samples)?;
        // The block size shapes the solver's path, so it must not depend on the number of solvers.
        let block = (total / 4).clamp(MIN_BLOCK_BYTES, MAX_BLOCK_BYTES);
        let block_bytes = block.min(largest.saturating_pow(2).saturating_mul(4 * size_of::<f64>()));
        let solvers = solvers.min(total / 2 / block_bytes).max(1);
        let rest = total.saturating_sub(solvers * block_bytes);
        let batch = (rest / 8 / solvers).min(256 << 20);
        Ok(Self { block, solvers, batch, rows: rest - solvers * batch })
    }
}
