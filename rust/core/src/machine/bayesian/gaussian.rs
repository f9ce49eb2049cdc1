//! The posterior given the latent precisions, with `φ` the features and a one for the intercept:
//!
//! ```text
//! precision = prior⁻¹ + Σ ω_i φ_i φ_i',    precision · mean = Σ y_i (weight_i + ω_i) φ_i
//! ```

use std::f64::consts::TAU;

use super::Inferred;
use crate::error::Result;
use crate::exec::Exec;
use crate::linalg::{Cholesky, Products, Symmetric, identity};
use crate::simd::{add_scaled, dot};
use crate::solver::Report;

#[derive(Clone, Copy)]
pub(super) struct Prior {
    pub variance: f64,
    pub has_intercept: bool,
}

impl Prior {
    /// Minus the log-density of the weights, up to a constant.
    pub fn penalty(self, weights: &[f64]) -> f64 {
        dot(&weights[..weights.len() - 1], weights) / (2.0 * self.variance)
    }
}

/// Some rows, for one function.
pub(super) struct Batch<'a> {
    pub products: Products<'a>,
    /// The part of each row's `K(x, x)` that its features leave out.
    pub unexplained: &'a [f64],
    pub signs: &'a [f64],
    pub weights: &'a [f64],
}

impl Batch<'_> {
    /// Each row's `1 - y f(x)`.
    pub fn shortfalls(&self, weights: &[f64]) -> Result<Vec<f64>> {
        let mut values = vec![0.0; self.signs.len()];
        self.products.scores(weights, &mut values)?;
        values.iter_mut().zip(self.signs).for_each(|(value, sign)| *value = 1.0 - sign * *value);
        Ok(values)
    }

    /// Each row's variance of `f(x)`.
    pub fn variances(&self, gaussian: &Gaussian) -> Result<Vec<f64>> {
        let mut variances = gaussian.factor.inverse_forms(self.products)?;
        add_scaled(&mut variances, gaussian.prior.variance, self.unexplained);
        Ok(variances)
    }

    /// The expected latent precisions, where the shortfalls have these means and variances.
    pub fn precisions(&self, shortfalls: &[f64], variances: &[f64]) -> Vec<f64> {
        let rows = self.weights.iter().zip(shortfalls).zip(variances);
        rows.map(|((weight, u), v)| weight / (u * u + v).sqrt().max(1e-12)).collect()
    }

    /// A bound on minus the expected log-likelihood, which is exact where there is no variance.
    pub fn loss(&self, shortfalls: impl Iterator<Item = f64>, variances: &[f64]) -> f64 {
        let term = |u: f64, v: f64| {
            let size = (u * u + v).sqrt();
            if u >= 0.0 { size + u } else { v / (size - u) }
        };
        self.weights.iter().zip(shortfalls).zip(variances).map(|((weight, u), &v)| weight * term(u, v)).sum()
    }
}

/// The rows' part of the precision, and of its product with the mean.
pub(super) struct Sums {
    hessian: Symmetric,
    pull: Vec<f64>,
}

impl Sums {
    pub fn new(width: usize) -> Result<Self> {
        Ok(Self { hessian: Symmetric::zeroed(width)?, pull: vec![0.0; width] })
    }

    /// Keeps this share of the sums, and adds `factor` times those of a batch with these latent precisions.
    pub fn blend(&mut self, kept: f64, factor: f64, batch: &Batch, precisions: &[f64]) -> Result<()> {
        let scaled: Vec<f64> = precisions.iter().map(|precision| factor * precision).collect();
        let pulls: Vec<f64> =
            (0..scaled.len()).map(|at| batch.signs[at] * (factor * batch.weights[at] + scaled[at])).collect();
        self.hessian.scale(kept);
        batch.products.add_hessian(&scaled, &mut self.hessian)?;
        self.pull
            .iter_mut()
            .zip(batch.products.combine(&pulls)?)
            .for_each(|(pull, added)| *pull = kept * *pull + added);
        Ok(())
    }

    pub fn gaussian(&self, exec: Exec, prior: Prior) -> Result<Gaussian> {
        let (factor, mut mean) =
            (Cholesky::of_ridge(exec, &self.hessian, prior.variance.recip(), prior.has_intercept)?, self.pull.clone());
        factor.solve(exec, &mut mean)?;
        mean[factor.size() - 1] *= f64::from(prior.has_intercept);
        Ok(Gaussian { mean, factor, prior })
    }
}

pub(super) struct Gaussian {
    /// With the intercept last.
    pub mean: Vec<f64>,
    /// Of the precision.
    pub factor: Cholesky,
    pub prior: Prior,
}

impl Gaussian {
    /// The posterior given these latent precisions.
    pub fn given(batch: &Batch, precisions: &[f64], prior: Prior) -> Result<Self> {
        let mut sums = Sums::new(batch.products.width())?;
        sums.blend(0.0, 1.0, batch, precisions)?;
        sums.gaussian(batch.products.exec, prior)
    }

    /// Its Kullback-Leibler divergence from the prior, where the intercept's flat prior has density 1.
    pub fn divergence(&self, exec: Exec) -> Result<f64> {
        let (features, Prior { variance, has_intercept }) = (self.mean.len() - 1, self.prior);
        let trace: f64 = self.factor.inverse_diagonal(exec)?[..features].iter().sum();
        let volume =
            self.factor.log_determinant(features + usize::from(has_intercept)) + features as f64 * variance.ln();
        let constant = features as f64 + f64::from(has_intercept) * (1.0 + TAU.ln());
        Ok(self.prior.penalty(&self.mean) + (trace / variance + volume - constant) / 2.0)
    }

    pub fn into_inferred(self, exec: Exec, report: Report) -> Result<Inferred> {
        let mut loadings = identity(self.mean.len())?;
        self.factor.backward(exec, &mut loadings)?;
        Ok(Inferred { mean: self.mean, loadings, report })
    }
}
