//! Weight vectors as combinations of the rows, many at a time.

use crate::data::{Matrix, RowReader, Weights, subtract};
use crate::error::Result;
use crate::exec::{Exec, try_with_capacity};
use crate::kernel::{Access, KernelSpec, KernelUse, Samples, TrainingKernel};
use crate::linalg::{multiply_add, transposed, view, view_mut, zeros};
use crate::simd::{Isa, add_scaled, vectorized};

/// The weight vectors that are made together.
pub(super) const BATCH: usize = 64;
/// The rows and columns of X that are transposed at a time.
const TILE: usize = 256;

/// Takes a feature, and its weight in each vector of a batch.
pub(super) type Visit<'a> = &'a mut dyn FnMut(usize, &[f64]);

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

/// The rows of X, ready to be combined a feature at a time, so that no weight vector is ever stored.
pub(super) struct Combinations<'a> {
    x: Matrix<'a>,
    /// If `x` is sparse: where each column starts among the entries, and each entry's row and value.
    starts: Vec<usize>,
    entries: Vec<(u32, f64)>,
}

impl<'a> Combinations<'a> {
    pub fn new(x: Matrix<'a>) -> Result<Self> {
        if !x.is_sparse() {
            return Ok(Self { x, starts: Vec::new(), entries: Vec::new() });
        }
        let (mut reader, mut starts) = (RowReader::new(x), vec![0; x.columns() + 2]);
        (0..x.rows()).for_each(|row| reader.entries(row).iter().for_each(|entry| starts[entry.0 as usize + 2] += 1));
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut entries = try_with_capacity(starts[x.columns() + 1])?;
        entries.resize(starts[x.columns() + 1], (0, 0.0));
        for row in 0..x.rows() {
            for &(column, value) in reader.entries(row) {
                entries[starts[column as usize + 1]] = (row as u32, value);
                starts[column as usize + 1] += 1;
            }
        }
        Ok(Self { x, starts, entries })
    }

    /// Visits the features of `Σ coefficient · row`, for some vectors of `coefficients` that lie one after another.
    pub fn visit(&self, exec: Exec, coefficients: &[f64], visit: Visit) -> Result<()> {
        if self.x.is_sparse() {
            self.visit_sparse(exec, coefficients, visit)
        } else {
            self.visit_dense(exec, coefficients, visit)
        }
    }

    /// `Σ coefficient · row`.
    pub fn one(&self, exec: Exec, coefficients: &[f64]) -> Result<Vec<f64>> {
        let mut weights = zeros(1, self.x.columns())?;
        self.visit(exec, coefficients, &mut |feature, own| weights[feature] = own[0]).map(|()| weights)
    }

    fn visit_sparse(&self, exec: Exec, coefficients: &[f64], visit: Visit) -> Result<()> {
        let count = coefficients.len() / self.x.rows();
        let (by_row, mut weights) = (transposed(coefficients, count), vec![0.0; count]);
        for first in (0..self.x.columns()).step_by(TILE) {
            exec.check()?;
            vectorized!(Isa::active(), _ => for feature in first..self.x.columns().min(first + TILE) {
                weights.fill(0.0);
                for &(row, value) in &self.entries[self.starts[feature]..self.starts[feature + 1]] {
                    add_scaled(&mut weights, value, &by_row[row as usize * count..]);
                }
                visit(feature, &weights);
            });
        }
        Ok(())
    }

    fn visit_dense(&self, exec: Exec, coefficients: &[f64], visit: Visit) -> Result<()> {
        let (reader, rows, width) = (RowReader::new(self.x), self.x.rows(), self.x.columns());
        let (count, mut tile) = (coefficients.len() / rows, vec![0.0; TILE.min(rows) * TILE.min(width)]);
        for first in (0..width).step_by(TILE) {
            let columns: Vec<u32> = (first as u32..width.min(first + TILE) as u32).collect();
            let mut sums = vec![0.0; columns.len() * count];
            for first_row in (0..rows).step_by(TILE) {
                exec.check()?;
                let depth = TILE.min(rows - first_row);
                let tile = &mut tile[..depth * columns.len()];
                for (row, out) in (first_row..).zip(tile.chunks_mut(columns.len())) {
                    reader.pick(row, &columns, out, |out, value| *out = value);
                }
                let (left, right) = (view(tile, columns.len()), view(coefficients, rows).subcols(first_row, depth));
                multiply_add(view_mut(&mut sums, count), 1.0, left.transpose(), right.transpose());
            }
            (first..).zip(sums.chunks(count)).for_each(|(feature, weights)| visit(feature, weights));
        }
        Ok(())
    }
}

/// For each of `width` features, the sum over the batches of `term(feature, its weights)`, added up in order.
pub(super) fn sum_over_batches<B: Sync, const N: usize>(
    exec: Exec,
    batches: &[B],
    width: usize,
    visit_batch: impl Fn(&B, Visit) -> Result<()> + Sync,
    term: impl Fn(usize, &[f64]) -> [f64; N] + Sync,
) -> Result<Vec<[f64; N]>> {
    let mut totals = vec![[0.0; N]; width];
    // A few batches at a time, so that their totals take little memory.
    for batches in batches.chunks(2 * exec.threads()) {
        let parts = exec.map(batches, |batch| {
            let mut part = vec![[0.0; N]; width];
            visit_batch(batch, &mut |feature, weights| part[feature] = term(feature, weights)).map(|()| part)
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
