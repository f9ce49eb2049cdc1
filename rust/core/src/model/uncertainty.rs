//! LIBSVM's measures of doubt for the machines that have no classes.

use crate::data::Weights;
use crate::error::{Result, ensure};

/// The scale of the Laplace distribution that fits these residuals, leaving out those beyond five deviations.
pub(crate) fn laplace_scale(residuals: &[f64], sample_weight: Option<&[f64]>) -> Result<f64> {
    let weights = Weights::new(sample_weight, residuals.len())?;
    let mean_within = |limit: f64| {
        let sizes = weights.rows().iter().map(|&row| (residuals[row as usize].abs(), weights.of(row)));
        let kept = sizes.filter(|entry| entry.0 <= limit);
        let (sum, total) = kept.fold((0.0, 0.0), |(sum, total), (size, weight)| (sum + weight * size, total + weight));
        sum / total
    };
    Ok(mean_within(5.0 * 2f64.sqrt() * mean_within(f64::INFINITY)))
}

/// Ten ascending thresholds on a one-class model's values, between which a row's probability of being inside rises by
/// a tenth (Que and Lin, 2023). Half divide the training rows outside the region, and half those inside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DensityMarks(pub [f64; 10]);

impl DensityMarks {
    /// The marks for a model with these values on its training rows.
    pub fn fit(values: &[f64], sample_weight: Option<&[f64]>) -> Result<Self> {
        let weights = Weights::new(sample_weight, values.len())?;
        ensure!(values.iter().all(|value| value.is_finite()), "the model's values must be finite");
        let mut ranked: Vec<(f64, f64)> =
            weights.rows().iter().map(|&row| (values[row as usize], weights.of(row))).collect();
        ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (outside, inside) = ranked.split_at(ranked.partition_point(|entry| entry.0 < 0.0));
        // The value of the row that lies some fifths of the way through a side, less `back` rows.
        let at = |side: &[(f64, f64)], fifths: usize, back: f64| {
            let unit = side.iter().fold(1.0, |unit, entry| entry.1.min(unit));
            let total: f64 = side.iter().map(|entry| entry.1 / unit).sum();
            let mut left = fifths as f64 * total / 5.0 - back + 1e-9;
            let is_reached = |entry: &&(f64, f64)| {
                left -= entry.1 / unit;
                left < 0.0
            };
            side.iter().find(is_reached).or(side.last()).map_or(0.0, |entry| entry.0)
        };
        let edge = |number: usize| match number {
            0..5 => at(outside, number, 0.0),
            5 => 0.0,
            _ => at(inside, number - 5, 1.0),
        };
        Ok(Self(std::array::from_fn(|mark| edge(mark).midpoint(edge(mark + 1)))))
    }

    /// The probability that a row with this value is inside. It is above a half exactly if the value is not negative.
    pub fn probability(&self, value: f64) -> f64 {
        let tenths = self.0.iter().filter(|&&mark| mark <= value).count();
        let probability = (tenths as f64 / 10.0).clamp(0.001, 0.999);
        if value >= 0.0 { probability.max(0.5f64.next_up()) } else { probability.min(0.5 - f64::EPSILON) }
    }
}
