//! The built-in kernel functions, one to a file.
//!
//! Each is `curve(scale * measure(x, z) + shift)`, where the measure is a product or a distance. To add one, implement
//! [`Family`] in a new file and list it below.

mod laplacian;
mod linear;
mod poly;
mod rbf;
mod sigmoid;

use serde::{Deserialize, Serialize};

use super::function::Kernel;
use super::transform::{Curve, Passes};
use crate::simd::Real;

macro_rules! families {
    ($($(#[$doc:meta])+ $name:literal => $module:ident::$family:ident,)+) => {
        /// A family of kernel functions.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum KernelKind {
            $($(#[$doc])+ #[serde(rename = $name)] $family,)+
        }

        impl KernelKind {
            /// Every family.
            pub const ALL: &[Self] = &[$(Self::$family),+];

            /// Its name in Python and in the model file.
            pub fn name(self) -> &'static str {
                match self { $(Self::$family => $name,)+ }
            }

            #[inline]
            pub(crate) fn family(self) -> &'static dyn Family {
                match self { $(Self::$family => &$module::$family,)+ }
            }

            pub(super) fn passes<T: Real>(self) -> Passes<T> {
                match self { $(Self::$family => Passes::of::<<$module::$family as Family>::Curve>(),)+ }
            }
        }
    };
}

families! {
    /// `x·z`
    "linear" => linear::Linear,
    /// `(gamma x·z + coef0)^degree`
    "poly" => poly::Poly,
    /// `exp(-gamma |x - z|²)`
    "rbf" => rbf::Rbf,
    /// `tanh(gamma x·z + coef0)`, which is not positive semidefinite
    "sigmoid" => sigmoid::Sigmoid,
    /// `exp(-gamma |x - z|₁)`
    "laplacian" => laplacian::Laplacian,
}

/// Everything that is particular to one kernel function.
pub(crate) trait Family: Sync {
    /// The vector form of [`Self::value`]. Families that name the same curve share its compiled code.
    type Curve: Curve
    where
        Self: Sized;

    /// Which of `degree`, `gamma` and `coef0` it reads.
    fn parameters(&self) -> &'static [&'static str];

    /// What it measures between two rows. A kernel of a distance must fall from 1 as `gamma` times that grows.
    fn geometry(&self) -> Geometry;

    /// What takes the measure to the argument of the curve.
    fn argument(&self, kernel: &Kernel) -> Argument;

    /// The kernel's value for this measure.
    fn value(&self, kernel: &Kernel, measure: f64) -> f64;

    /// The error of a value whose measure is off by `error * size`. For a product, `size` bounds the product itself;
    /// for a distance, it includes the factor `gamma`.
    fn rounding(&self, kernel: &Kernel, error: f64, size: f64) -> Rounding;

    /// The derivative by the measure, given the `value` of [`Self::slope_kernel`] there.
    fn slope(&self, kernel: &Kernel, value: f64) -> f64;

    /// The kernel whose values determine this one's slopes.
    fn slope_kernel(&self, kernel: &Kernel) -> Kernel {
        *kernel
    }

    /// Replaces values by `factor` times their slopes, for the price of one dynamic call.
    fn slopes(&self, kernel: &Kernel, factor: f64, values: &mut [f64]) {
        values.iter_mut().for_each(|value| *value = factor * self.slope(kernel, *value));
    }

    /// A bound on the size of a value between rows of at most this squared norm.
    fn magnitude(&self, _kernel: &Kernel, _norm: f64) -> f64 {
        1.0
    }

    /// The distance beyond which values are below two to this (negative) power. It lets far-apart tiles be skipped.
    fn reach(&self, _kernel: &Kernel, _power: f64) -> Option<f64> {
        None
    }

    /// Whether the kernel is positive semidefinite on any data.
    fn is_definite(&self, _kernel: &Kernel) -> bool {
        true
    }
}

/// What a kernel measures between two rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Geometry {
    /// `x·z`
    Product,
    /// `|x - z|²`. Where it is computed from norms, rounding can take it just below zero.
    SquaredDistance,
    /// `|x - z|₁`, of which the same holds.
    AbsoluteDistance,
}

impl Geometry {
    /// One coordinate's part in a row's norm, or in a distance.
    #[inline(always)]
    pub fn term(self, value: f64) -> f64 {
        if self == Self::AbsoluteDistance { value.abs() } else { value * value }
    }
}

/// The map `scale * measure + shift`.
#[derive(Clone, Copy)]
pub(crate) struct Argument {
    pub scale: f64,
    pub shift: f64,
}

/// A computed kernel value `K` is within `relative * |K| + absolute` of the true one.
pub(crate) struct Rounding {
    pub relative: f64,
    pub absolute: f64,
}
