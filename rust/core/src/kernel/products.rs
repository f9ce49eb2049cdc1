//! The kernel matrix times several vectors at once.

use super::gram::Gram;
use crate::error::Result;
use crate::exec::Exec;
use crate::linalg::{multiply_add, nonzeros, view, view_mut};
use crate::simd::{Real, add_scaled};

/// The sources and the targets of one tile.
const TILE: (usize, usize) = (256, 384);
/// Storing a kernel value and multiplying by it takes about as long as this many multiply-adds, besides computing it.
const TILE_COST: usize = 100;

/// `out[v][j] += Σ vectors[v][i] K(sources[i], targets[j])`. `cost` is that of one value that is summed at once.
pub(crate) fn add_kernel_products<T: Real>(
    exec: Exec,
    (gram, cost): (&dyn Gram<T>, usize),
    sources: &[u32],
    vectors: &[f64],
    targets: &[u32],
    out: &mut [f64],
) -> Result<()> {
    if sources.is_empty() || targets.is_empty() {
        return Ok(());
    }
    let count = vectors.len() / sources.len();
    if nonzeros(vectors) * cost <= sources.len() * (cost + TILE_COST + 2 * count) {
        return vectors.chunks(sources.len()).zip(out.chunks_mut(targets.len())).try_for_each(|(vector, out)| {
            let terms = sources.iter().zip(vector).filter(|term| *term.1 != 0.0);
            let (sources, weights): (Vec<u32>, Vec<f64>) = terms.unzip();
            if sources.is_empty() { Ok(()) } else { gram.accumulate(exec, &sources, &weights, targets, out) }
        });
    }
    let parts = exec.sized(sources.len() * targets.len() * TILE_COST).map(targets.chunks(TILE.1), |targets| {
        let (width, size) = (targets.len(), TILE.0.min(sources.len()) * targets.len());
        let (mut sums, mut tile, mut wide) = (vec![0.0; count * width], vec![T::default(); size], vec![0.0; size]);
        for (first, part) in (0..).step_by(TILE.0).zip(sources.chunks(TILE.0)) {
            gram.fill(exec.sized(0), part, targets, &mut tile.chunks_mut(width).take(part.len()).collect::<Vec<_>>())?;
            wide.iter_mut().zip(&tile).for_each(|(wide, value)| *wide = value.get());
            let left = view(vectors, sources.len()).subcols(first, part.len());
            multiply_add(view_mut(&mut sums, width), 1.0, left, view(&wide[..part.len() * width], width));
        }
        Ok(sums)
    })?;
    for (first, sums) in (0..).step_by(TILE.1).zip(parts) {
        for (out, sums) in out.chunks_mut(targets.len()).zip(sums.chunks(sums.len() / count)) {
            add_scaled(&mut out[first..], 1.0, sums);
        }
    }
    Ok(())
}
