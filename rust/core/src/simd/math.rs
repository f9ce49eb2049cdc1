//! Elementary functions on vectors.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;

use super::{Real, Vector, constant};

/// A minimax fit, with a relative error of 9e-8.
pub(super) const EXP2_SINGLE: [f64; 6] = [0.0013264742, 0.009671518, 0.055507336, 0.24022242, LN_2 - 1.8e-7, 1.0];

/// A Chebyshev fit, with an error of 3e-18.
pub(super) const EXP2_DOUBLE: [f64; 12] = [
    4.4558179083360645e-10,
    7.074194297288521e-9,
    1.0178057087733941e-7,
    1.3215432535912375e-6,
    1.5252733841556773e-5,
    0.00015403530463724353,
    0.001333355814640647,
    0.009618129107587256,
    0.055504108664821625,
    0.24022650695910158,
    LN_2,
    1.0,
];

/// 2^x for x below the overflow limit. Arguments under `T::MIN_EXPONENT` are raised to it.
///
/// It takes several vectors, stage by stage, since one alone is a chain of dependent operations that leaves the CPU idle.
#[inline(always)]
pub(crate) fn exp2<T: Real, S: Simd, const N: usize>(simd: S, mut x: [Vector<T, S>; N]) -> [Vector<T, S>; N] {
    // Adding this rounds x to an integer, which it leaves in the lowest bits.
    let rounder = constant::<T, S>(simd, (3u64 << (T::MANTISSA_BITS - 1)) as f64);
    let mut rounded = x;
    for v in 0..N {
        x[v] = x[v].max(constant::<T, S>(simd, T::MIN_EXPONENT));
        rounded[v] = x[v] + rounder;
    }
    for v in 0..N {
        x[v] -= rounded[v] - rounder;
    }
    let mut power = [constant::<T, S>(simd, T::EXP2_POLYNOMIAL[0]); N];
    for &coefficient in &T::EXP2_POLYNOMIAL[1..] {
        for v in 0..N {
            power[v] = power[v].mul_add(x[v], constant::<T, S>(simd, coefficient));
        }
    }
    for v in 0..N {
        let [bits, whole]: [<Vector<T, S> as SimdFloat<S>>::Bits; 2] = [power[v].bitcast(), rounded[v].bitcast()];
        power[v] = (bits + (whole << T::MANTISSA_BITS)).bitcast();
    }
    power
}

/// The hyperbolic tangent, to a small absolute error.
#[inline(always)]
pub(crate) fn tanh<T: Real, S: Simd, const N: usize>(simd: S, mut x: [Vector<T, S>; N]) -> [Vector<T, S>; N] {
    let (one, mut decay) = (constant::<T, S>(simd, 1.0), x);
    for v in 0..N {
        decay[v] = x[v].abs() * constant::<T, S>(simd, -2.0 * LOG2_E);
    }
    decay = exp2::<T, S, N>(simd, decay);
    for v in 0..N {
        x[v] = ((one - decay[v]) / (one + decay[v])).copysign(x[v]);
    }
    x
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{Isa, vectorized};

    fn worst_errors<T: Real>(isa: Isa) -> (f64, f64) {
        let errors = (0..4000).map(|step| {
            let x = T::of(-0.01937 * f64::from(step)).get();
            let (power, tangent) = vectorized!(isa, simd => {
                let x = constant::<T, _>(simd, x);
                (exp2::<T, _, 1>(simd, [x])[0][0].get(), tanh::<T, _, 1>(simd, [x])[0][0].get())
            });
            ((power / x.exp2() - 1.0).abs(), (tangent - x.tanh()).abs())
        });
        errors.fold((0.0, 0.0), |worst, error| (error.0.max(worst.0), error.1.max(worst.1)))
    }

    #[test]
    fn functions_are_within_a_few_roundings_on_every_instruction_set() {
        for isa in Isa::supported() {
            let (single, double) = (worst_errors::<f32>(isa), worst_errors::<f64>(isa));
            assert!(single.0.max(single.1) < 4.0 * f32::ROUNDING, "{isa:?} {single:?}");
            assert!(double.0.max(double.1) < 4.0 * f64::ROUNDING, "{isa:?} {double:?}");
        }
    }
}
