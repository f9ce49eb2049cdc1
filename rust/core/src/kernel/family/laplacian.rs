//! The Laplacian kernel, `exp(-gamma |x - z|₁)`: the RBF kernel's function of another distance.

use super::rbf::Rbf;
use super::{Argument, Family, Geometry, Rounding};
use crate::kernel::function::Kernel;

pub(super) struct Laplacian;

impl Family for Laplacian {
    type Curve = Rbf;

    fn parameters(&self) -> &'static [&'static str] {
        &["gamma"]
    }

    fn geometry(&self) -> Geometry {
        Geometry::AbsoluteDistance
    }

    fn argument(&self, kernel: &Kernel) -> Argument {
        Rbf.argument(kernel)
    }

    fn value(&self, kernel: &Kernel, distance: f64) -> f64 {
        Rbf.value(kernel, distance)
    }

    fn rounding(&self, kernel: &Kernel, error: f64, size: f64) -> Rounding {
        Rbf.rounding(kernel, error, size)
    }

    fn slope(&self, kernel: &Kernel, value: f64) -> f64 {
        Rbf.slope(kernel, value)
    }

    fn reach(&self, kernel: &Kernel, power: f64) -> Option<f64> {
        Rbf.reach(kernel, power)
    }
}
