//! Weight vectors as combinations of the rows, many at a time.

use crate::data::{Matrix, RowReader, Weights, subtract};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::{Access, KernelSpec, KernelUse, Samples, TrainingKernel};
use crate::linalg::{row_products, zeros};
use crate::simd::add_scaled;

/// Weights that one task holds at most, and the rows and columns of X that it transposes at a time.
const TASK_WEIGHTS: usize = 1 << 22;
const TILE: usize = 256;

/// The linear kernel of all rows of `x`.
pub(super) fn linear_kernel<'a>(
    exec: Exec,
    x: Matrix<'a>,
    is_centred: bool,
    access: Access,
    cache_size: Option<f64>,
) -> Result<TrainingKernel<'a>> {
    let weights = Weights::new(None, x.rows())?;
    let usage =
        KernelUse { problems: usize::MAX, sums_to_zero: is_centred, cache_size, ..KernelUse::new(&weights, access) };
    TrainingKernel::new(exec, Samples::Features(x, KernelSpec::LINEAR), usage)
}

/// How many weight vectors to make at a time.
pub(super) fn batch_size(x: Matrix) -> usize {
    (TASK_WEIGHTS / x.columns().max(x.rows())).clamp(1, 128)
}

/// `Σ coefficient · row` for each vector of `coefficients`, one after another.
pub(super) fn combine(exec: Exec, x: Matrix, coefficients: &[Vec<f64>]) -> Result<Vec<f64>> {
    let (width, mut reader) = (x.columns(), RowReader::new(x));
    let mut weights = zeros(coefficients.len(), width)?;
    if x.is_sparse() {
        for (coefficients, weights) in coefficients.iter().zip(weights.chunks_mut(width)) {
            exec.check()?;
            let terms = coefficients.iter().enumerate().filter(|term| *term.1 != 0.0);
            terms.for_each(|(row, &coefficient)| reader.add_to(row, coefficient, weights));
        }
        return Ok(weights);
    }
    for first_row in (0..x.rows()).step_by(TILE) {
        let depth = TILE.min(x.rows() - first_row);
        let left: Vec<f64> = coefficients.iter().flat_map(|all| &all[first_row..][..depth]).copied().collect();
        for first in (0..width).step_by(TILE) {
            exec.check()?;
            let columns: Vec<u32> = (first as u32..width.min(first + TILE) as u32).collect();
            let (mut tile, mut row) = (vec![0.0; columns.len() * depth], vec![0.0; columns.len()]);
            for at in 0..depth {
                reader.pick(first_row + at, &columns, &mut row, |out, value| *out = value);
                tile[at..].iter_mut().step_by(depth).zip(&row).for_each(|(out, value)| *out = *value);
            }
            let mut sums = vec![0.0; coefficients.len() * columns.len()];
            row_products(&left, &tile, depth, &mut sums);
            let outs = weights.chunks_mut(width).zip(sums.chunks(columns.len()));
            outs.for_each(|(weights, sums)| add_scaled(&mut weights[first..], 1.0, sums));
        }
    }
    Ok(weights)
}

/// Folds the weight vectors of each batch into a total for each feature, and adds those up in order.
pub(super) fn sum_over_batches<B: Sync, const N: usize>(
    exec: Exec,
    batches: &[B],
    width: usize,
    weights_of: impl Fn(&B) -> Result<Vec<f64>> + Sync,
    term: impl Fn(usize, f64) -> [f64; N] + Sync,
) -> Result<Vec<[f64; N]>> {
    let mut totals = vec![[0.0; N]; width];
    // A few batches at a time, so that their totals take little memory.
    for batches in batches.chunks(32) {
        let parts = exec.queue(batches.len(), exec.threads(), |at| {
            let mut part = vec![[0.0; N]; width];
            for weights in weights_of(&batches[at])?.chunks(width) {
                let features = part.iter_mut().zip(weights).enumerate();
                features.for_each(|(feature, (part, &weight))| add_scaled(part, 1.0, &term(feature, weight)));
            }
            Ok(part)
        })?;
        parts.iter().for_each(|part| add_scaled(totals.as_flattened_mut(), 1.0, part.as_flattened()));
    }
    Ok(totals)
}

/// Whether each column holds more than one value.
pub(super) fn varying_columns(x: Matrix) -> Vec<bool> {
    let (mut reader, mut varies) = (RowReader::new(x), vec![false; x.columns()]);
    let first = reader.entries(0).to_vec();
    (1..x.rows()).for_each(|row| {
        subtract(reader.entries(row), &first, |column, change| varies[column as usize] |= change != 0.0)
    });
    varies
}
