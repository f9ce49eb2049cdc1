//! A bound on the height at the first stop of any segment, from a few numbers for each of its ends.
//!
//! The support vectors are gathered around a few of them. By Hölder's inequality, a group's part in
//! `Σ weight K(a, s)^(1 - t) K(b, s)^t` is at most the same product of powers of its parts in the two ends' heights.

use super::contour::{Contour, NEGLIGIBLE, decay};
use super::distances::Reference;
use crate::data::Matrix;
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::simd::{Isa, vectorized};

pub(super) const GROUPS: usize = 64;
/// Rows in one task.
const PART: usize = 32;

/// For each row, its groups' factors as a segment's near end, and then as its far end.
pub(super) struct Sketches(Buffer<f64>);

impl Sketches {
    /// `vectors` holds the contour's support vectors.
    pub fn new(exec: Exec, contour: &Contour, vectors: &Reference, x: Matrix, rows: &[u32]) -> Result<Self> {
        let (groups, stop) = (gather(exec, contour, vectors)?, contour.stops[0]);
        let mut factors = Buffer::zeroed(rows.len() * 2 * GROUPS)?;
        exec.for_each(rows.chunks(PART).zip(factors.chunks_mut(PART * 2 * GROUPS)), |(rows, out)| {
            let mut kernel = vectors.distances(exec, x, rows)?;
            vectorized!(Isa::active(), simd => for panel in kernel.as_chunks_mut().0 {
                decay(simd, contour.rate, 2.0 * NEGLIGIBLE, panel);
            });
            for (kernel, out) in kernel.chunks(vectors.stride()).zip(out.chunks_mut(2 * GROUPS)) {
                let mut sums = [0.0; GROUPS];
                for ((value, weight), &group) in kernel.iter().zip(contour.weights).zip(&groups) {
                    sums[group] += weight * value;
                }
                for (group, sum) in sums.into_iter().enumerate() {
                    (out[group], out[GROUPS + group]) = (sum.powf(1.0 - stop), sum.powf(stop));
                }
            }
            Ok(())
        })?;
        Ok(Self(factors))
    }

    /// These rows' factors, one after another.
    pub fn of(&self, items: &[u32], is_far: bool) -> Vec<f64> {
        let row = |&item: &u32| &self.0[(2 * item as usize + usize::from(is_far)) * GROUPS..][..GROUPS];
        items.iter().flat_map(row).copied().collect()
    }
}

/// Each support vector's nearest centre, where each next centre is the vector furthest from those before it.
fn gather(exec: Exec, contour: &Contour, vectors: &Reference) -> Result<Vec<usize>> {
    let (mut nearest, mut centre) = (vec![(f64::INFINITY, 0); contour.weights.len()], 0);
    for group in 0..GROUPS {
        for (nearest, distance) in nearest.iter_mut().zip(vectors.distances(exec, contour.vectors, &[centre as u32])?) {
            *nearest = if distance < nearest.0 { (distance, group) } else { *nearest };
        }
        centre = (0..nearest.len()).max_by(|&a, &b| nearest[a].0.total_cmp(&nearest[b].0)).unwrap_or(0);
    }
    Ok(nearest.into_iter().map(|entry| entry.1).collect())
}
