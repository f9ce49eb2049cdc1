//! The linear kernel, `x·z`.

use fearless_simd::Simd;

use super::{Argument, Family, Geometry, Rounding};
use crate::kernel::function::Kernel;
use crate::kernel::transform::{Curve, Group};
use crate::simd::Real;

pub(super) struct Linear;

impl Family for Linear {
    type Curve = Self;

    fn parameters(&self) -> &'static [&'static str] {
        &[]
    }

    fn geometry(&self) -> Geometry {
        Geometry::Product
    }

    fn argument(&self, _: &Kernel) -> Argument {
        Argument { scale: 1.0, shift: 0.0 }
    }

    fn value(&self, _: &Kernel, product: f64) -> f64 {
        product
    }

    fn rounding(&self, _: &Kernel, error: f64, size: f64) -> Rounding {
        Rounding { relative: 0.0, absolute: error * size }
    }

    fn slope(&self, _: &Kernel, _: f64) -> f64 {
        1.0
    }

    fn magnitude(&self, _: &Kernel, norm: f64) -> f64 {
        norm
    }
}

impl Curve for Linear {
    #[inline(always)]
    fn apply<T: Real, S: Simd>(_: S, x: Group<T, S>, _: u32) -> Group<T, S> {
        x
    }
}
