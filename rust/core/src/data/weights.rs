//! Sample weights. A row of weight k counts as k copies of itself, so a row of weight zero is not there at all.

use std::sync::Arc;

use crate::error::{Result, ensure};

/// Checked weights, and the rows that they leave in.
#[derive(Clone, Debug)]
pub(crate) struct Weights {
    values: Arc<Vec<f64>>,
    rows: Arc<Vec<u32>>,
}

impl Weights {
    /// Weights for `rows` rows, all 1 if none are given.
    pub fn new(given: Option<&[f64]>, rows: usize) -> Result<Self> {
        ensure!(rows > 0, "X has 0 samples, but at least one is needed");
        let values = given.map_or_else(|| vec![1.0; rows], <[f64]>::to_vec);
        ensure!(values.len() == rows, "sample_weight has {} entries, but X has {rows} rows", values.len());
        if let Some(row) =
            given.and_then(|values| values.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)))
        {
            ensure!(false, "sample_weight must be finite and not negative, but row {row} has weight {}", values[row]);
        }
        let mut kept: Vec<u32> = (0..rows as u32).collect();
        if given.is_some() {
            kept.retain(|&row| values[row as usize] > 0.0);
        }
        ensure!(!kept.is_empty(), "Sample weights must contain at least one non-zero number; every weight is zero.");
        let weights = Self { values: Arc::new(values), rows: Arc::new(kept) };
        ensure!(weights.total().is_finite(), "sample_weight is too large: its sum overflows");
        Ok(weights)
    }

    /// These weights, each multiplied by `factor(row)`.
    pub fn scaled(&self, factor: impl Fn(usize) -> f64) -> Result<Self> {
        let values: Vec<f64> = self.values.iter().enumerate().map(|(row, weight)| weight * factor(row)).collect();
        Self::new(Some(&values), values.len())
    }

    /// The rows of positive weight, ascending.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// The number of rows, of any weight.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn of(&self, row: u32) -> f64 {
        self.values[row as usize]
    }

    pub fn total(&self) -> f64 {
        crate::simd::sum_pairs(&self.values, &self.values, |weight, _| weight)
    }
}

/// Refuses factors on the losses that would overflow or vanish in a solver.
pub(crate) fn check_costs(mut costs: impl Iterator<Item = f64>) -> Result<()> {
    ensure!(
        costs.all(|cost| (1e-100..=1e100).contains(&cost)),
        "C times a row's weight must lie between 1e-100 and 1e100"
    );
    Ok(())
}
