//! The linear kernel, whose products go through one weight vector and so cost a pass over the rows, not their square.

use super::gram::Gram;
use crate::data::Design;
use crate::error::Result;
use crate::exec::Exec;
use crate::linalg::Products;

pub(super) struct LinearGram<'a> {
    pub design: &'a Design<'a>,
    /// The same kernel, for single values.
    pub entries: &'a dyn Gram<f64>,
}

impl Gram<f64> for LinearGram<'_> {
    fn fill(&self, exec: Exec, rows: &[u32], columns: &[u32], out: &mut [&mut [f64]]) -> Result<()> {
        self.entries.fill(exec, rows, columns, out)
    }

    fn fill_square(&self, exec: Exec, samples: &[u32], out: &mut [&mut [f64]]) -> Result<()> {
        self.entries.fill_square(exec, samples, out)
    }

    fn accumulate(&self, exec: Exec, sources: &[u32], weights: &[f64], targets: &[u32], out: &mut [f64]) -> Result<()> {
        let mut combined = Products { exec, design: self.design, rows: sources }.combine(weights)?;
        combined[self.design.columns()] = 0.0;
        let mut scores = vec![0.0; targets.len()];
        Products { exec, design: self.design, rows: targets }.scores(&combined, &mut scores)?;
        crate::simd::add_scaled(out, 1.0, &scores);
        Ok(())
    }
}
