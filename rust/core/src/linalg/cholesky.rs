//! The Cholesky factor `A = LL'` of a large matrix, found in place, in parallel and in steps that can be interrupted.
//!
//! Its solves take any number of vectors that lie one after another.

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor;
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::reborrow::{IntoConst, Reborrow, ReborrowMut};

use super::dense::{Scalar, multiply_add, view_mut};
use super::products::Products;
use super::symmetric::Symmetric;
use super::triangle::{Panel, Triangle};
use crate::error::{Error, Result};
use crate::exec::{Buffer, Exec};
use crate::simd::dot;

/// The depth of one product, between checks for interruption.
const DEPTH: usize = 4096;
/// Vectors that one task solves for.
const TASK_VECTORS: usize = 128;
/// Units of rounding that are added to the diagonal in turn where rounding leaves a matrix short of definite.
const RIDGES: [f64; 4] = [0.0, 1e2, 1e4, 1e7];

pub(crate) struct Cholesky<T = f64>(Triangle<T>);

impl<T: Scalar> Cholesky<T> {
    /// Factors what `build` gives, with the least ridge that rounding calls for. `None` if that is not enough.
    pub fn new(exec: Exec, mut build: impl FnMut() -> Result<Triangle<T>>) -> Result<Option<Self>> {
        for ridge in RIDGES {
            let mut matrix = build()?;
            matrix.diagonal().for_each(|entry| *entry = T::of(entry.get() * (1.0 + ridge * T::ROUNDING)));
            if eliminate(exec.sized(matrix.size.saturating_pow(3) / 6), &mut matrix)? {
                return Ok(Some(Self(matrix)));
            }
        }
        Ok(None)
    }

    pub fn size(&self) -> usize {
        self.0.size
    }

    /// `x = L⁻¹ x`.
    pub fn forward(&self, exec: Exec, vectors: &mut [T]) -> Result<()> {
        self.in_tasks(exec, vectors, |vectors| forward(exec, &self.0.panels, vectors))
    }

    /// `x = L'⁻¹ x`.
    pub fn backward(&self, exec: Exec, vectors: &mut [T]) -> Result<()> {
        self.in_tasks(exec, vectors, |vectors| {
            for panel @ Panel { rows, .. } in self.0.panels.iter().rev() {
                exec.check()?;
                let (before, mut own) =
                    view_mut(vectors, self.size()).subcols_mut(0, rows.end).split_at_col_mut(rows.start);
                let (left, corner) = panel.view().split_at_col(rows.start);
                solve_upper_triangular_in_place(corner.transpose(), own.rb_mut().transpose_mut(), Par::Seq);
                multiply_add(before, -1.0, own.rb(), left);
            }
            Ok(())
        })
    }

    /// `x = A⁻¹ x`.
    pub fn solve(&self, exec: Exec, vectors: &mut [T]) -> Result<()> {
        self.forward(exec, vectors)?;
        self.backward(exec, vectors)
    }

    fn in_tasks(&self, exec: Exec, vectors: &mut [T], task: impl Fn(&mut [T]) -> Result<()> + Sync) -> Result<()> {
        exec.sized(vectors.len() * self.size()).for_each(vectors.chunks_mut(TASK_VECTORS * self.size().max(1)), task)
    }
}

impl Cholesky {
    /// Factors `hessian + penalty I`, for a hessian of [`Products`]. The intercept has no penalty, or is held at zero.
    pub fn of_ridge(exec: Exec, hessian: &Symmetric, penalty: f64, has_intercept: bool) -> Result<Self> {
        let last = hessian.size() - 1;
        let entry = |i: usize, j: usize| match (i == j, i.max(j) == last) {
            (_, true) if has_intercept => hessian.at(i, j),
            (is_diagonal, true) => f64::from(is_diagonal) * f64::MAX.sqrt(),
            (is_diagonal, false) => hessian.at(i, j) + f64::from(is_diagonal) * penalty,
        };
        Self::new(exec, || Triangle::of_entries(exec, last + 1, entry))?
            .ok_or_else(|| Error::Invalid("the solver's numbers overflowed: reduce the scale of X, y or C".to_owned()))
    }

    /// The logarithm of the determinant of the leading block of `A` of this size.
    pub fn log_determinant(&self, size: usize) -> f64 {
        let panels = self.0.panels.iter();
        let diagonal = panels.flat_map(|panel| panel.values[panel.rows.start..].iter().step_by(panel.rows.end + 1));
        2.0 * diagonal.take(size).map(|entry| entry.ln()).sum::<f64>()
    }

    /// The columns of `L`, one after another.
    pub fn columns(&self) -> Result<Vec<f64>> {
        let mut columns = super::zeros(self.size(), self.size())?;
        for (i, row) in self.0.panels.iter().flat_map(|panel| panel.values.chunks(panel.rows.end)).enumerate() {
            columns[i..].iter_mut().step_by(self.size()).zip(&row[..=i]).for_each(|(out, entry)| *out = *entry);
        }
        Ok(columns)
    }

    /// The diagonal of `A⁻¹`.
    pub fn inverse_diagonal(&self, exec: Exec) -> Result<Vec<f64>> {
        let (size, panels) = (self.size(), &self.0.panels);
        let parts = exec.sized(size.saturating_pow(3) / 6).queue(panels.len(), exec.threads(), |number| {
            let (rows, length) = (&panels[number].rows, size - panels[number].rows.start);
            let mut units = Buffer::zeroed(rows.len() * length)?;
            units.iter_mut().step_by(length + 1).for_each(|entry| *entry = 1.0);
            forward(exec, &panels[number..], &mut units)?;
            Ok(units.chunks(length).map(|vector| dot(vector, vector)).collect::<Vec<_>>())
        })?;
        Ok(parts.concat())
    }

    /// `x'A⁻¹x` for each row of `products`, with its last column of ones.
    pub fn inverse_forms(&self, products: Products) -> Result<Vec<f64>> {
        let (size, exec) = (self.size(), products.exec);
        let height = TASK_VECTORS.max((1 << 14) / size);
        let parts = exec.sized(products.rows.len() * size * (size + 16)).map(products.rows.chunks(height), |rows| {
            let mut block = vec![0.0; rows.len() * size];
            for (&row, out) in rows.iter().zip(block.chunks_mut(size)) {
                products.design.row(row).add_to(1.0, out);
                out[size - 1] = 1.0;
            }
            forward(exec, &self.0.panels, &mut block)?;
            Ok(block.chunks(size).map(|vector| dot(vector, vector)).collect::<Vec<_>>())
        })?;
        Ok(parts.concat())
    }
}

/// The identity matrix.
pub(crate) fn identity(size: usize) -> Result<Vec<f64>> {
    let mut matrix = super::zeros(size, size)?;
    matrix.iter_mut().step_by(size + 1).for_each(|entry| *entry = 1.0);
    Ok(matrix)
}

/// `x = L⁻¹ x`, for vectors that are zero before the first of these panels and are given from there on.
fn forward<T: Scalar>(exec: Exec, panels: &[Panel<T>], vectors: &mut [T]) -> Result<()> {
    let (Some(first), Some(last)) = (panels.first(), panels.last()) else { return Ok(()) };
    let skipped = first.rows.start;
    for panel @ Panel { rows, .. } in panels {
        exec.check()?;
        let known = view_mut(vectors, last.rows.end - skipped).subcols_mut(0, rows.end - skipped);
        let (before, mut own) = known.split_at_col_mut(rows.start - skipped);
        let (left, corner) = panel.view().subcols(skipped, rows.end - skipped).split_at_col(rows.start - skipped);
        multiply_add(own.rb_mut(), -1.0, before.rb(), left.transpose());
        solve_lower_triangular_in_place(corner, own.transpose_mut(), Par::Seq);
    }
    Ok(())
}

/// Finishes one block of columns after another. Returns whether the matrix was positive definite.
fn eliminate<T: Scalar>(exec: Exec, matrix: &mut Triangle<T>) -> Result<bool> {
    for number in 0..matrix.panels.len() {
        let (pivot, below) = matrix.panels[number..].split_first_mut().expect("the panel exists");
        let (start, height) = (pivot.rows.start, pivot.rows.len());
        let (left, mut corner) = view_mut(&mut pivot.values, pivot.rows.end).split_at_col_mut(start);
        let left = left.into_const();
        let others = below.iter_mut().map(|panel| {
            let (known, own) = view_mut(&mut panel.values, panel.rows.end).split_at_col_mut(start);
            (known.into_const(), own.subcols_mut(0, height))
        });
        let mut blocks: Vec<_> = others.collect();
        let updates = blocks.iter_mut().map(|(known, own)| (*known, own.rb_mut()));
        exec.for_each(updates.chain([(left, corner.rb_mut())]), |(known, mut own)| {
            (0..start).step_by(DEPTH).try_for_each(|first| {
                let [known, left] = [known, left].map(|rows| rows.subcols(first, DEPTH.min(start - first)));
                multiply_add(own.rb_mut(), -1.0, known, left.transpose());
                exec.check()
            })
        })?;
        let mut scratch = MemBuffer::new(factor::cholesky_in_place_scratch::<T>(height, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut scratch);
        if factor::cholesky_in_place(corner.rb_mut(), Default::default(), Par::Seq, stack, Default::default()).is_err()
        {
            return Ok(false);
        }
        exec.for_each(blocks, |(_, mut own)| {
            solve_lower_triangular_in_place(corner.rb(), own.rb_mut().transpose_mut(), Par::Seq);
            // Products of such values would be subnormal, and slow.
            let least = T::TINY.sqrt();
            own.row_iter_mut().flat_map(|row| row.iter_mut()).for_each(|entry| {
                *entry = if entry.get().abs() < least { T::of(0.0) } else { *entry };
            });
            Ok(())
        })?;
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::on_threads;

    #[test]
    fn solves_undo_products_across_panels() {
        for (size, count) in [(1, 1), (97, 2), (250, 5)] {
            on_threads(2, |exec| {
                let entry = |i: usize, j: usize| 1.0 / (1.0 + i.abs_diff(j) as f64);
                let build = || Triangle::<f64>::of_entries(exec, size, entry);
                let vectors: Vec<f64> = (0..size * count).map(|at| (at as f64).sin()).collect();
                let (mut products, factor) = (build()?.times(exec, &vectors)?, Cholesky::new(exec, build)?.unwrap());
                assert!((products[0] - (0..size).map(|j| entry(0, j) * vectors[j]).sum::<f64>()).abs() < 1e-12);
                factor.solve(exec, &mut products)?;
                assert!(products.iter().zip(&vectors).all(|(a, b)| (a - b).abs() < 1e-10));
                let mut inverse = identity(size)?;
                factor.solve(exec, &mut inverse)?;
                let diagonal = factor.inverse_diagonal(exec)?;
                assert!(inverse.iter().step_by(size + 1).zip(diagonal).all(|(a, b)| (a - b).abs() < 1e-10));
                Ok(())
            });
        }
    }
}
