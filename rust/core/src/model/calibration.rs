//! Class probabilities from pairwise values.

use super::pairs::pairs;
use crate::error::Result;
use crate::linalg::Factor;

/// Pairwise probabilities stay this far from 0 and 1 when they are coupled.
const LEAST: f64 = 1e-7;

/// For each pair of classes, the first has the probability `1 / (1 + exp(-slope · value - offset))`.
#[derive(Clone, Debug)]
pub struct Calibration {
    /// One for each pair.
    pub slopes: Vec<f64>,
    /// One for each pair.
    pub offsets: Vec<f64>,
    /// Whether the most probable class is the predicted one. LIBSVM's models predict by vote regardless.
    pub decides: bool,
}

impl Calibration {
    /// Writes each class's probability, by the second method of Wu, Lin and Weng (2004): the distribution `p` that
    /// minimises `Σ (r_ji p_i - r_ij p_j)²`, where `r_ij` is the probability of class i within its pair with j.
    pub(super) fn couple(&self, value: impl Fn(usize, usize) -> f64, out: &mut [f64]) -> Result<()> {
        let classes = out.len();
        let odds = pairs(classes)
            .enumerate()
            .map(|(pair, (i, j))| (i, j, self.slopes[pair] * value(i, j) + self.offsets[pair]));
        if classes == 2 {
            odds.for_each(|(_, _, odds)| out.copy_from_slice(&[1.0 / (1.0 + (-odds).exp()), 1.0 / (1.0 + odds.exp())]));
            return Ok(());
        }
        // Adding ones makes the quadratic form definite, and does not move its minimum among distributions.
        let mut form = vec![1.0; classes * classes];
        for (i, j, odds) in odds {
            let r = (1.0 / (1.0 + (-odds).exp())).clamp(LEAST, 1.0 - LEAST);
            form[i * classes + i] += (1.0 - r) * (1.0 - r);
            form[j * classes + j] += r * r;
            form[j * classes + i] -= r * (1.0 - r);
        }
        out.fill(1.0);
        Factor::new(classes, |i, j| form[i * classes + j])?.solve(out);
        out.iter_mut().for_each(|share| *share = share.max(1e-16));
        let total: f64 = out.iter().sum();
        out.iter_mut().for_each(|share| *share /= total);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn consistent_pairs_give_back_their_distribution() {
        let truth = [0.5, 0.05, 0.25, 0.2f64];
        let (calibration, mut out) =
            (Calibration { slopes: vec![2.0; 6], offsets: vec![0.0; 6], decides: true }, [0.0; 4]);
        calibration.couple(|i, j| (truth[i] / truth[j]).ln() / 2.0, &mut out).unwrap();
        assert!(out.iter().zip(truth).all(|(found, truth)| (found - truth).abs() < 1e-12));
    }
}
