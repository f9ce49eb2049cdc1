//! The sigmoid kernel, `tanh(gamma x·z + coef0)`.

use fearless_simd::Simd;

use super::{Argument, Family, Geometry, Rounding};
use crate::kernel::function::Kernel;
use crate::kernel::transform::{Curve, Group, TOGETHER};
use crate::simd::{Real, tanh};

pub(super) struct Sigmoid;

impl Family for Sigmoid {
    type Curve = Self;

    fn parameters(&self) -> &'static [&'static str] {
        &["gamma", "coef0"]
    }

    fn geometry(&self) -> Geometry {
        Geometry::Product
    }

    fn argument(&self, kernel: &Kernel) -> Argument {
        Argument { scale: kernel.gamma, shift: kernel.coef0 }
    }

    fn value(&self, kernel: &Kernel, product: f64) -> f64 {
        (kernel.gamma * product + kernel.coef0).tanh()
    }

    fn rounding(&self, kernel: &Kernel, error: f64, size: f64) -> Rounding {
        Rounding { relative: 0.0, absolute: error * (1.0 + kernel.gamma * size + kernel.coef0.abs()) }
    }

    fn slope(&self, kernel: &Kernel, value: f64) -> f64 {
        kernel.gamma * (1.0 - value * value)
    }

    fn is_definite(&self, _: &Kernel) -> bool {
        false
    }
}

impl Curve for Sigmoid {
    #[inline(always)]
    fn apply<T: Real, S: Simd>(simd: S, x: Group<T, S>, _: u32) -> Group<T, S> {
        tanh::<T, S, TOGETHER>(simd, x)
    }
}
