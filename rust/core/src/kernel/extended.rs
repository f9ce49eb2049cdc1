//! Sums of a polynomial kernel in twice double precision.
//!
//! On unscaled features its values reach 1e13 while their weighted sums are near 1, and `f64` loses the tolerance in
//! the cancellation. This is scalar and slow, so it only corrects what the usual sums have found.

use super::function::Kernel;
use crate::data::{Matrix, RowReader};
use crate::error::Result;
use crate::exec::Exec;

/// A number as an unevaluated sum of a large and a small part.
#[derive(Clone, Copy)]
struct Pair(f64, f64);

impl Pair {
    fn normalised(large: f64, small: f64) -> Self {
        let sum = large + small;
        Self(sum, small - (sum - large))
    }

    fn plus(self, other: Self) -> Self {
        let sum = self.0 + other.0;
        let taken = sum - self.0;
        Self::normalised(sum, (self.0 - (sum - taken)) + (other.0 - taken) + self.1 + other.1)
    }

    fn times(self, other: Self) -> Self {
        let product = self.0 * other.0;
        Self::normalised(product, self.0.mul_add(other.0, -product) + self.0 * other.1 + self.1 * other.0)
    }

    fn power(self, degree: u32) -> Self {
        let square = |power: Self, bit: u32| {
            if degree >> bit & 1 == 1 { power.times(power).times(self) } else { power.times(power) }
        };
        (0..u32::BITS - degree.leading_zeros()).rev().fold(Self(1.0, 0.0), square)
    }
}

pub(crate) struct ExtendedPolynomial<'a> {
    pub(super) kernel: Kernel,
    pub(super) x: Matrix<'a>,
}

impl ExtendedPolynomial<'_> {
    /// `Σ weight K(source, target)` for each target.
    pub fn sums(&self, exec: Exec, sources: &[(u32, f64)], targets: &[u32]) -> Result<Vec<f64>> {
        let Kernel { gamma, coef0, degree, .. } = self.kernel;
        exec.map(targets, |&target| {
            let mut reader = RowReader::new(self.x);
            let own = reader.entries(target as usize).to_vec();
            let term = |&(source, weight): &(u32, f64)| {
                let shared = reader.entries(source as usize).iter().filter_map(|&(column, value)| {
                    own.binary_search_by_key(&column, |entry| entry.0)
                        .ok()
                        .map(|at| Pair(own[at].1, 0.0).times(Pair(value, 0.0)))
                });
                let base = shared.fold(Pair(0.0, 0.0), Pair::plus).times(Pair(gamma, 0.0)).plus(Pair(coef0, 0.0));
                base.power(degree).times(Pair(weight, 0.0))
            };
            Ok(sources.iter().map(term).fold(Pair(0.0, 0.0), Pair::plus).0)
        })
    }
}
