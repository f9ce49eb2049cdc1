//! The polynomial kernel, `(gamma x·z + coef0)^degree`.

use fearless_simd::Simd;

use super::{Argument, Family, Geometry, Rounding};
use crate::kernel::function::Kernel;
use crate::kernel::transform::{Curve, Group, TOGETHER};
use crate::simd::{Real, constant};

pub(super) struct Poly;

impl Family for Poly {
    type Curve = Self;

    fn parameters(&self) -> &'static [&'static str] {
        &["degree", "gamma", "coef0"]
    }

    fn geometry(&self) -> Geometry {
        Geometry::Product
    }

    fn argument(&self, kernel: &Kernel) -> Argument {
        Argument { scale: kernel.gamma, shift: kernel.coef0 }
    }

    fn value(&self, kernel: &Kernel, product: f64) -> f64 {
        (kernel.gamma * product + kernel.coef0).powf(f64::from(kernel.degree))
    }

    fn rounding(&self, kernel: &Kernel, error: f64, size: f64) -> Rounding {
        Rounding { relative: 0.0, absolute: error * f64::from(kernel.degree) * self.magnitude(kernel, size) }
    }

    fn slope(&self, kernel: &Kernel, value: f64) -> f64 {
        kernel.gamma * f64::from(kernel.degree) * value
    }

    fn slope_kernel(&self, kernel: &Kernel) -> Kernel {
        Kernel { degree: kernel.degree.saturating_sub(1), ..*kernel }
    }

    fn magnitude(&self, kernel: &Kernel, norm: f64) -> f64 {
        self.value(&Kernel { coef0: kernel.coef0.abs(), ..*kernel }, norm)
    }

    fn is_definite(&self, kernel: &Kernel) -> bool {
        kernel.coef0 >= 0.0
    }
}

impl Curve for Poly {
    #[inline(always)]
    fn apply<T: Real, S: Simd>(simd: S, mut x: Group<T, S>, degree: u32) -> Group<T, S> {
        let mut power = if degree & 1 == 1 { x } else { [constant::<T, S>(simd, 1.0); TOGETHER] };
        let mut bits = degree >> 1;
        while bits > 0 {
            for v in 0..TOGETHER {
                x[v] *= x[v];
                if bits & 1 == 1 {
                    power[v] *= x[v];
                }
            }
            bits >>= 1;
        }
        power
    }
}
