//! Vector code written once and compiled for each instruction set, with the choice made at run time.

mod math;
mod slices;

use std::sync::OnceLock;

use bytemuck::Pod;
use fearless_simd::{Level, prelude::*};

pub(crate) use math::{exp2, tanh};
pub(crate) use slices::{add_rows, add_scaled, dot, sum_pairs};

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
use fearless_simd::Fallback as Baseline;
#[cfg(target_arch = "aarch64")]
use fearless_simd::Neon as Baseline;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx2, Avx512, Sse2 as Baseline};

/// An instruction set, with the proof that this CPU has it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Isa {
    /// What every CPU of this architecture has: SSE2, NEON or scalar code.
    Baseline(Baseline),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
}

impl Isa {
    /// Every set that this CPU has, the widest last.
    pub fn supported() -> Vec<Self> {
        let level = Level::new();
        #[cfg(target_arch = "x86_64")]
        let sets =
            [level.as_sse2().map(Self::Baseline), level.as_avx2().map(Self::Avx2), level.as_avx512().map(Self::Avx512)];
        #[cfg(target_arch = "aarch64")]
        let sets = [level.as_neon().map(Self::Baseline)];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let sets = [Some(level).map(|_| Self::Baseline(Baseline::new()))];
        sets.into_iter().flatten().collect()
    }

    /// The widest set, or the supported one that `WIDEMARGIN_SIMD` names.
    pub fn active() -> Self {
        static ACTIVE: OnceLock<Isa> = OnceLock::new();
        *ACTIVE.get_or_init(|| {
            let (sets, wanted) = (Self::supported(), std::env::var("WIDEMARGIN_SIMD").unwrap_or_default());
            *sets.iter().find(|set| set.name() == wanted).or(sets.last()).expect("the baseline is always there")
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline(_) if cfg!(target_arch = "aarch64") => "neon",
            Self::Baseline(_) => "baseline",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
        }
    }

    /// How many `T` fit in one vector.
    pub fn lanes<T: Real>(self) -> usize {
        vectorized!(self, simd => lanes_of::<T, _>(simd))
    }
}

/// The name of the instruction set in use.
pub fn instruction_set() -> &'static str {
    Isa::active().name()
}

/// The names of the instruction sets that this CPU has. The variable `WIDEMARGIN_SIMD` selects among them.
pub fn instruction_sets() -> Vec<&'static str> {
    Isa::supported().into_iter().map(Isa::name).collect()
}

/// Evaluates `$body` compiled for the instruction set `$isa`, with `$simd` bound to its token.
///
/// Only code that is inlined into the body is compiled that way: mark what it calls `#[inline(always)]`, and keep
/// vector operations out of closures.
macro_rules! vectorized {
    ($isa:expr, $simd:pat => $body:expr) => {
        match $isa {
            $crate::simd::Isa::Baseline(token) => $crate::simd::vectorized!(@with token, $simd => $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx2(token) => $crate::simd::vectorized!(@with token, $simd => $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx512(token) => $crate::simd::vectorized!(@with token, $simd => $body),
        }
    };
    (@with $token:ident, $simd:pat => $body:expr) => {
        fearless_simd::Simd::vectorize($token, #[inline(always)] || { let $simd = $token; $body })
    };
}
pub(crate) use vectorized;

/// The widest vector of `T` on the instruction set `S`.
pub(crate) type Vector<T, S> = <T as SimdFloatElement>::Native<S>;

/// A multiple of every vector's length. Arrays padded to it need no scalar tail.
pub(crate) const MAX_LANES: usize = 16;

/// `f32` or `f64`.
pub(crate) trait Real: SimdFloatElement + Pod + Send + Sync {
    /// Half the distance from 1 to the next value.
    const ROUNDING: f64;
    const MANTISSA_BITS: u32;
    /// A positive number whose reciprocal is still far from overflow.
    const TINY: f64;
    /// The lowest argument of [`exp2`], far enough from underflow that products with the result stay normal.
    const MIN_EXPONENT: f64;
    /// A polynomial for 2^x on [-1/2, 1/2], highest power first, exact at 0.
    const EXP2_POLYNOMIAL: &'static [f64];

    fn of(value: f64) -> Self;
    fn get(self) -> f64;
}

impl Real for f32 {
    const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
    const MANTISSA_BITS: u32 = 23;
    const TINY: f64 = 1e-24;
    const MIN_EXPONENT: f64 = -80.0;
    const EXP2_POLYNOMIAL: &'static [f64] = &math::EXP2_SINGLE;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn get(self) -> f64 {
        f64::from(self)
    }
}

impl Real for f64 {
    const ROUNDING: f64 = f64::EPSILON / 2.0;
    const MANTISSA_BITS: u32 = 52;
    const TINY: f64 = 1e-280;
    const MIN_EXPONENT: f64 = -900.0;
    const EXP2_POLYNOMIAL: &'static [f64] = &math::EXP2_DOUBLE;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn get(self) -> f64 {
        self
    }
}

#[inline(always)]
pub(crate) fn lanes_of<T: Real, S: Simd>(_: S) -> usize {
    Vector::<T, S>::LEN
}

#[inline(always)]
pub(crate) fn splat<T: Real, S: Simd>(simd: S, value: T) -> Vector<T, S> {
    Vector::<T, S>::splat(simd, value)
}

#[inline(always)]
pub(crate) fn constant<T: Real, S: Simd>(simd: S, value: f64) -> Vector<T, S> {
    splat(simd, T::of(value))
}

/// The vector that starts `values`.
#[inline(always)]
pub(crate) fn load<T: Real, S: Simd>(simd: S, values: &[T]) -> Vector<T, S> {
    Vector::<T, S>::from_slice(simd, &values[..Vector::<T, S>::LEN])
}

/// Writes a vector at the start of `values`.
#[inline(always)]
pub(crate) fn store<T: Real, S: Simd>(vector: Vector<T, S>, values: &mut [T]) {
    vector.store_slice(&mut values[..Vector::<T, S>::LEN]);
}

/// Asks for the cache lines that hold the first `bytes` of `values`.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub(crate) fn prefetch<T>(values: &[T], bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(values).min(bytes)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 CPU has this instruction, and it reads nothing and cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(values.as_ptr().cast::<i8>().wrapping_add(offset)) };
    }
}
