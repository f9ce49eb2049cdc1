//! The Gaussian or radial basis function kernel, `exp(-gamma |x - z|²)`.

use std::f64::consts::LOG2_E;

use fearless_simd::Simd;

use super::{Argument, Family, Geometry, Rounding};
use crate::kernel::function::Kernel;
use crate::kernel::transform::{Curve, Group, TOGETHER};
use crate::simd::{Real, exp2};

pub(super) struct Rbf;

impl Family for Rbf {
    type Curve = Self;

    fn parameters(&self) -> &'static [&'static str] {
        &["gamma"]
    }

    fn geometry(&self) -> Geometry {
        Geometry::SquaredDistance
    }

    fn argument(&self, kernel: &Kernel) -> Argument {
        Argument { scale: -LOG2_E * kernel.gamma, shift: 0.0 }
    }

    fn value(&self, kernel: &Kernel, distance: f64) -> f64 {
        (-kernel.gamma * distance).exp()
    }

    fn rounding(&self, _: &Kernel, error: f64, size: f64) -> Rounding {
        // Past an error of 1 in the exponent, the computed value says nothing about the true one.
        Rounding { relative: error * size, absolute: if error * size > 0.5 { f64::INFINITY } else { 0.0 } }
    }

    fn slope(&self, kernel: &Kernel, value: f64) -> f64 {
        -kernel.gamma * value
    }

    fn reach(&self, kernel: &Kernel, power: f64) -> Option<f64> {
        Some(-power / LOG2_E / kernel.gamma)
    }
}

impl Curve for Rbf {
    #[inline(always)]
    fn apply<T: Real, S: Simd>(simd: S, x: Group<T, S>, _: u32) -> Group<T, S> {
        exp2::<T, S, TOGETHER>(simd, x)
    }
}
