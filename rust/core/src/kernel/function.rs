//! The built-in kernel functions and their parameters.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::data::{Matrix, Weights, variance};
use crate::error::{Error, Result, check_parameter, ensure};
use crate::exec::Exec;

/// A family of kernel functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KernelKind {
    /// `x·z`
    Linear,
    /// `(gamma x·z + coef0)^degree`
    Poly,
    /// `exp(-gamma |x - z|²)`
    #[default]
    Rbf,
    /// `tanh(gamma x·z + coef0)`, which is not positive semidefinite
    Sigmoid,
    /// `exp(-gamma |x - z|₁)`
    Laplacian,
}

impl FromStr for KernelKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name))
            .map_err(|error| Error::Invalid(format!("kernel: {error}")))
    }
}

/// The kernel's coefficient, or a rule for it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Gamma {
    /// One over the number of features times the (weighted) variance of all entries.
    #[default]
    Scale,
    /// One over the number of features.
    Auto,
    /// This number.
    Value(f64),
}

/// A kernel as the user asks for it. The default is scikit-learn's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KernelSpec {
    /// The family.
    pub kind: KernelKind,
    /// The coefficient of every family but the linear one.
    pub gamma: Gamma,
    /// The constant of the polynomial and sigmoid kernels.
    pub coef0: f64,
    /// The power of the polynomial kernel.
    pub degree: u32,
}

impl Default for KernelSpec {
    fn default() -> Self {
        Self { kind: KernelKind::Rbf, gamma: Gamma::Scale, coef0: 0.0, degree: 3 }
    }
}

impl KernelSpec {
    pub(crate) fn resolve(self, exec: Exec, x: Matrix, weights: &Weights) -> Result<Kernel> {
        let features = x.columns() as f64;
        let gamma = match self.gamma {
            Gamma::Value(gamma) => gamma,
            _ if self.kind == KernelKind::Linear => 1.0,
            Gamma::Auto => 1.0 / features,
            Gamma::Scale => {
                let variance = variance(exec, x, weights)?;
                let gamma = if variance == 0.0 { 1.0 } else { 1.0 / (features * variance) };
                ensure!(gamma < 1e300, "the scale of X is too small for gamma='scale': its variance is {variance:e}");
                gamma
            }
        };
        let kernel = Kernel { kind: self.kind, gamma, coef0: self.coef0, degree: self.degree };
        kernel.check()?;
        Ok(kernel)
    }
}

impl From<Kernel> for KernelSpec {
    fn from(Kernel { kind, gamma, coef0, degree }: Kernel) -> Self {
        Self { kind, gamma: Gamma::Value(gamma), coef0, degree }
    }
}

/// A kernel function with all of its numbers known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// The family.
    pub kind: KernelKind,
    /// The coefficient of every family but the linear one.
    pub gamma: f64,
    /// The constant of the polynomial and sigmoid kernels.
    pub coef0: f64,
    /// The power of the polynomial kernel.
    pub degree: u32,
}

impl Kernel {
    pub(crate) fn check(&self) -> Result<()> {
        check_parameter("gamma", self.gamma, (0.0..=1e300).contains(&self.gamma), "[0, 1e300]")?;
        check_parameter("coef0", self.coef0, self.coef0.is_finite(), "(-inf, inf)")
    }

    /// Whether the kernel depends on `x - z` alone, and falls from 1 as that grows.
    pub(crate) fn is_radial(&self) -> bool {
        matches!(self.kind, KernelKind::Rbf | KernelKind::Laplacian)
    }

    /// One coordinate's part in a row's norm, or in a distance.
    #[inline(always)]
    pub(crate) fn norm_term(&self, value: f64) -> f64 {
        if self.kind == KernelKind::Laplacian { value.abs() } else { value * value }
    }

    /// `K(x, x)` for a row of this squared norm.
    pub(crate) fn diagonal(&self, norm: f64) -> f64 {
        match self.kind {
            KernelKind::Linear => norm,
            KernelKind::Poly => (self.gamma * norm + self.coef0).powf(f64::from(self.degree)),
            KernelKind::Sigmoid => (self.gamma * norm + self.coef0).tanh(),
            KernelKind::Rbf | KernelKind::Laplacian => 1.0,
        }
    }

    /// A bound on `|K(x, z)|` for rows of at most this squared norm.
    pub(crate) fn magnitude(&self, norm: f64) -> f64 {
        match self.kind {
            KernelKind::Sigmoid => 1.0,
            _ => Self { coef0: self.coef0.abs(), ..*self }.diagonal(norm),
        }
    }
}
