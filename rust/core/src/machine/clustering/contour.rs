//! The sphere as a region of the rows' own space: where the *height* `Σ weight_s 2^(-rate |z - s|²)` reaches a level.

use fearless_simd::Simd;

use crate::data::Matrix;
use crate::error::{Error, Result};
use crate::model::{Basis, KernelModel};
use crate::simd::{constant, exp2, lanes_of, load, store};

/// Support vectors come in panels of this many, padded with weights of zero.
pub(super) const PANEL: usize = 64;
/// Rows on the boundary must stay inside in whatever order a height is summed.
const ROUNDING: f64 = 1e-9;

pub(super) struct Contour<'a> {
    pub vectors: Matrix<'a>,
    /// They are positive, and add up to 1.
    pub weights: &'a [f64],
    pub rate: f64,
    pub level: f64,
    /// How far along a segment each of its tested points lies, the most central first.
    pub stops: Vec<f64>,
}

impl<'a> Contour<'a> {
    /// The region where a sphere's value is at least `boundary`, with its level lowered by a share `tolerance`.
    ///
    /// Dense data lie on a plateau at that level, whose ripples are the solver's error and must not part clusters.
    pub fn new(sphere: &'a KernelModel, boundary: f64, tolerance: f64, points: usize) -> Result<Self> {
        let Basis::Vectors(kernel, vectors) = sphere.basis() else {
            return Err(Error::Invalid("clustering needs features".to_owned()));
        };
        let mut steps: Vec<usize> = (1..=points).collect();
        steps.sort_by_key(|step| (2 * step).abs_diff(points + 1));
        Ok(Self {
            vectors: vectors.view(),
            weights: sphere.coefficients(),
            rate: kernel.gamma * std::f64::consts::LOG2_E,
            // The value is twice the height and the intercept, less 1.
            level: ((boundary + 1.0) / 2.0 - sphere.intercepts()[0]) * (1.0 - tolerance.clamp(ROUNDING, 0.5)),
            stops: steps.into_iter().map(|step| step as f64 / (points + 1) as f64).collect(),
        })
    }
}

/// Replaces each squared distance by `2^(-rate distance)`, or by `2^-limit` if that is more.
#[inline(always)]
pub(super) fn decay<S: Simd>(simd: S, rate: f64, limit: f64, distances: &mut [f64; PANEL]) {
    for distance in &mut *distances {
        let exponent = -rate * *distance;
        *distance = if exponent > -limit { exponent } else { -limit };
    }
    let lanes = lanes_of::<f64, S>(simd);
    for part in distances.chunks_exact_mut(4 * lanes) {
        let mut exponents = [constant::<f64, S>(simd, 0.0); 4];
        for at in 0..4 {
            exponents[at] = load::<f64, S>(simd, &part[at * lanes..]);
        }
        let powers = exp2::<f64, S, 4>(simd, exponents);
        for at in 0..4 {
            store::<f64, S>(powers[at], &mut part[at * lanes..]);
        }
    }
}

/// The `limit` of [`decay`] at which a product of two results and a weight is still a normal number.
pub(super) const NEGLIGIBLE: f64 = 450.0;
