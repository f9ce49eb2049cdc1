//! A built-in kernel with its parameters.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::family::{Geometry, KernelKind};
use crate::data::{Matrix, Weights, variance};
use crate::error::{Error, Result, check_parameter, choose, ensure};
use crate::exec::Exec;

impl KernelKind {
    /// Which of `degree`, `gamma` and `coef0` the family reads.
    pub fn parameters(self) -> &'static [&'static str] {
        self.family().parameters()
    }

    pub(crate) fn has_gamma(self) -> bool {
        self.parameters().contains(&"gamma")
    }
}

impl FromStr for KernelKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        choose("kernel", name, Self::ALL.iter().map(|&kind| (kind.name(), kind)))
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
        Self { kind: KernelKind::Rbf, ..Self::LINEAR }
    }
}

impl KernelSpec {
    /// `x·z`
    pub const LINEAR: Self = Self { kind: KernelKind::Linear, gamma: Gamma::Scale, coef0: 0.0, degree: 3 };

    pub(crate) fn resolve(self, exec: Exec, x: Matrix, weights: &Weights) -> Result<Kernel> {
        let features = x.columns() as f64;
        let gamma = match self.gamma {
            Gamma::Value(gamma) => gamma,
            _ if !self.kind.has_gamma() => 1.0,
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

    pub(crate) fn geometry(&self) -> Geometry {
        self.kind.family().geometry()
    }

    /// Whether the kernel depends on `x - z` alone, and falls from 1 as that grows.
    pub(crate) fn is_radial(&self) -> bool {
        self.geometry() != Geometry::Product
    }

    /// Whether the kernel is positive semidefinite on any data.
    pub(crate) fn is_definite(&self) -> bool {
        self.kind.family().is_definite(self)
    }

    /// `K(x, x)` for a row of this squared norm.
    pub(crate) fn diagonal(&self, norm: f64) -> f64 {
        if self.is_radial() { 1.0 } else { self.kind.family().value(self, norm) }
    }

    /// A bound on `|K(x, z)|` for rows of at most this squared norm.
    pub(crate) fn magnitude(&self, norm: f64) -> f64 {
        self.kind.family().magnitude(self, norm)
    }
}
