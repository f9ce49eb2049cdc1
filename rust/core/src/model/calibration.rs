//! Class probabilities from pairwise values.

use super::decision::check_order;
use super::kernel_model::{KernelModel, Task};
use super::pairs::pairs;
use crate::data::Matrix;
use crate::error::{Error, Result};
use crate::exec::Runtime;
use crate::linalg::Factor;
use crate::simd::dot;

/// Pairwise probabilities stay this far from 0 and 1 when they are coupled.
const LEAST: f64 = 1e-7;
/// The log-odds against a class that had no rows.
const HOPELESS: f64 = 50.0;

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
    /// For a model whose intercepts have moved to where each pair's probability is a half.
    pub(crate) fn deciding(slopes: Vec<f64>) -> Self {
        Self { offsets: vec![0.0; slopes.len()], slopes, decides: true }
    }

    /// Writes each class's probability, by the second method of Wu, Lin and Weng (2004): the distribution `p` that
    /// minimises `Σ (r_ji p_i - r_ij p_j)²`, where `r_ij` is the probability of class i within its pair with j.
    pub(crate) fn couple(&self, value: impl Fn(usize, usize) -> f64, out: &mut [f64]) -> Result<()> {
        self.couple_in_order(value, 0..out.len(), out)
    }

    /// `order` is that in which LIBSVM's iteration visits the classes.
    fn couple_in_order(
        &self,
        value: impl Fn(usize, usize) -> f64,
        order: impl Iterator<Item = usize> + Clone,
        out: &mut [f64],
    ) -> Result<()> {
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
            if self.decides && odds.abs() >= HOPELESS {
                // The loser gets nothing, where it would otherwise soak up some of the other pairs' disagreement.
                form[(classes + 1) * if odds > 0.0 { j } else { i }] += 1e20;
            }
            form[j * classes + i] -= r * (1.0 - r);
            form[i * classes + j] -= r * (1.0 - r);
        }
        if !self.decides {
            iterate(&form, order, out);
            return Ok(());
        }
        out.fill(1.0);
        Factor::new(classes, |i, j| form[i * classes + j])?.solve(out);
        out.iter_mut().for_each(|share| *share = share.max(1e-16));
        let total: f64 = out.iter().sum();
        out.iter_mut().for_each(|share| *share /= total);
        Ok(())
    }
}

impl KernelModel {
    /// [`Self::probabilities`] of a model from LIBSVM whose classes have been renumbered; `order` lists them as its file
    /// did. LIBSVM stops its iteration early, at a point that depends on that order.
    pub fn probabilities_in_order(&self, x: Matrix, order: &[u32], runtime: &Runtime) -> Result<Vec<f64>> {
        let calibration = self.calibration().filter(|_| self.task() == Task::Classification);
        let calibration = calibration.ok_or_else(|| Error::Invalid("this model has no calibrated pairs".to_owned()))?;
        check_order(order, self.classes())?;
        let order = order.iter().map(|&class| class as usize);
        self.run_exactly(x, runtime, self.classes(), |_, values, out| {
            let coupled = calibration.couple_in_order(|a, b| values.of(a, b).0, order.clone(), out);
            coupled.unwrap_or_else(|_| out.fill(f64::NAN));
        })
    }
}

/// The paper's fixed-point iteration, stopped where LIBSVM stops it, so that an imported model keeps its probabilities.
fn iterate(form: &[f64], order: impl Iterator<Item = usize> + Clone, p: &mut [f64]) {
    let classes = p.len();
    // The ones that were added to the form come off again: `p` sums to 1.
    let slope = |p: &[f64], class: usize| dot(&form[class * classes..][..classes], p) - 1.0;
    p.fill(1.0 / classes as f64);
    for _ in 0..classes.max(100) {
        let mut level: f64 = (0..classes).map(|class| p[class] * slope(p, class)).sum();
        if (0..classes).all(|class| (slope(p, class) - level).abs() < 0.005 / classes as f64) {
            return;
        }
        for class in order.clone() {
            let (own, curvature) = (slope(p, class), form[class * (classes + 1)] - 1.0);
            let step = (level - own) / curvature;
            level = (level + step * (step * curvature + 2.0 * own)) / (1.0 + step).powi(2);
            p[class] += step;
            p.iter_mut().for_each(|share| *share /= 1.0 + step);
        }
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
