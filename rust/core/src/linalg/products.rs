//! Parallel products with some rows of a design, extended by a last column of ones for the intercept.

use super::symmetric::{Symmetric, add_product};
use crate::data::{Design, Row};
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::simd::{Isa, add_scaled, vectorized};

/// Multiply-adds between two checks for interruption.
const TASK_WORK: usize = 1 << 16;
/// The most partial sums that one product keeps, and the most memory that they take.
const MAX_PARTS: usize = 32;
const MAX_PARTIAL_ENTRIES: usize = 1 << 22;
/// Dense rows that go into a Hessian in one matrix product.
const PANEL: usize = 128;

#[derive(Clone, Copy)]
pub(crate) struct Products<'a> {
    pub exec: Exec<'a>,
    pub design: &'a Design<'a>,
    pub rows: &'a [u32],
}

impl Products<'_> {
    /// The length of a weight vector: the features, and the intercept.
    pub fn width(&self) -> usize {
        self.design.columns() + 1
    }

    fn row_work(&self) -> usize {
        self.design.row_size() + 8
    }

    /// Calls `fill(row, its part of out)` for every row.
    #[inline(always)]
    fn map_rows(&self, out: &mut [f64], count: usize, fill: impl Fn(Row, &mut [f64]) + Sync) -> Result<()> {
        let size = TASK_WORK.div_ceil(self.row_work() * count);
        let exec = self.exec.sized(4 * self.rows.len() * self.row_work() * count);
        exec.for_each(self.rows.chunks(size).zip(out.chunks_mut(size * count)), |(rows, out)| {
            vectorized!(Isa::active(), _ => for (&row, out) in rows.iter().zip(out.chunks_exact_mut(count)) {
                fill(self.design.row(row), out);
            });
            Ok(())
        })
    }

    pub fn squared_norms(&self, out: &mut [f64]) -> Result<()> {
        self.map_rows(
            out,
            1,
            #[inline(always)]
            |row, out| out[0] = row.squared_norm(),
        )
    }

    /// Each row's product with each whole vector of `weights`, by row.
    pub fn scores(&self, weights: &[f64], out: &mut [f64]) -> Result<()> {
        let width = self.width();
        if weights.len() == width {
            return self.map_rows(
                out,
                1,
                #[inline(always)]
                |row, out| out[0] = row.dot(weights) + weights[width - 1],
            );
        }
        self.map_rows(
            out,
            weights.len() / width,
            #[inline(always)]
            |row, out| {
                for (out, weights) in out.iter_mut().zip(weights.chunks_exact(width)) {
                    *out = row.dot(weights) + weights[width - 1];
                }
            },
        )
    }

    /// Gives each of a few parts of the rows its own sum, and adds those to `total` in order. `work` is the whole cost.
    fn reduce(
        &self,
        work: usize,
        coefficients: &[f64],
        total: &mut [f64],
        add: impl Fn(&[u32], &[f64], &mut [f64]) -> Result<()> + Sync,
    ) -> Result<()> {
        let entries = total.len();
        // A second part halves the time, and so pays sooner than later ones do.
        let worth = work as f64 / (TASK_WORK + 3 * entries) as f64;
        let parts = (worth.max((2.0 * worth).min(2.0)) as usize).min(MAX_PARTIAL_ENTRIES / entries).clamp(1, MAX_PARTS);
        let size = self.rows.len().div_ceil(if parts > 1 { parts / 2 * 2 } else { 1 }).max(1);
        // The first part needs no sum of its own.
        let outputs = [Some(&mut *total)].into_iter().chain(std::iter::repeat_with(|| None));
        let sums = self.exec.sized(4 * work).map(
            self.rows.chunks(size).zip(coefficients.chunks(size)).zip(outputs),
            |((rows, coefficients), total)| {
                let mut own = Buffer::zeroed(if total.is_some() { 0 } else { entries })?;
                add(rows, coefficients, total.unwrap_or(&mut own)).map(|()| own)
            },
        )?;
        vectorized!(Isa::active(), _ => sums.iter().for_each(|sum| add_scaled(total, 1.0, sum)));
        Ok(())
    }

    /// Calls `visit(row, coefficient)` for the rows whose coefficient is not zero.
    #[inline(always)]
    fn visit(&self, rows: &[u32], coefficients: &[f64], mut visit: impl FnMut(Row, f64)) -> Result<()> {
        const RUN: usize = 256;
        for (rows, coefficients) in rows.chunks(RUN).zip(coefficients.chunks(RUN)) {
            self.exec.check()?;
            // Listing them first avoids a branch that cannot be predicted, and tells which rows to load ahead.
            let (mut listed, mut count) = ([(0, 0.0); RUN], 0);
            for (&row, &coefficient) in rows.iter().zip(coefficients) {
                listed[count % RUN] = (row, coefficient);
                count += usize::from(coefficient != 0.0);
            }
            let is_scattered = 2 * count < rows.len();
            vectorized!(Isa::active(), _ => for at in 0..count {
                if is_scattered && at + 4 < count {
                    self.design.row(listed[at + 4].0).prefetch();
                }
                visit(self.design.row(listed[at].0), listed[at].1);
            });
        }
        Ok(())
    }

    /// The sum over rows of what `add(row, coefficient, sum)` contributes, with the coefficients' own sum last.
    #[inline(always)]
    fn sum_rows(&self, coefficients: &[f64], add: impl Fn(Row, f64, &mut [f64]) -> f64 + Sync) -> Result<Vec<f64>> {
        let work = nonzeros(coefficients) * self.row_work() + self.rows.len();
        let mut total = vec![0.0; self.width()];
        self.reduce(work, coefficients, &mut total, |rows, coefficients, sum| {
            let mut last = 0.0;
            self.visit(
                rows,
                coefficients,
                #[inline(always)]
                |row, coefficient| last += add(row, coefficient, sum),
            )?;
            sum[self.width() - 1] = last;
            Ok(())
        })?;
        Ok(total)
    }

    /// `X' coefficients`.
    pub fn combine(&self, coefficients: &[f64]) -> Result<Vec<f64>> {
        self.sum_rows(
            coefficients,
            #[inline(always)]
            |row, coefficient, sum| {
                row.add_to(coefficient, sum);
                coefficient
            },
        )
    }

    /// [`Self::combine`] for several lists of coefficients, which lie one after another.
    pub fn combine_each(&self, coefficients: &[f64]) -> Result<Vec<f64>> {
        Ok(self.exec.map(coefficients.chunks(self.rows.len()), |coefficients| self.combine(coefficients))?.concat())
    }

    /// `X' diag(curvatures) X direction`.
    pub fn hessian_times(&self, curvatures: &[f64], direction: &[f64]) -> Result<Vec<f64>> {
        self.sum_rows(
            curvatures,
            #[inline(always)]
            |row, curvature, sum| {
                let coefficient = curvature * (row.dot(direction) + direction[direction.len() - 1]);
                row.add_to(coefficient, sum);
                coefficient
            },
        )
    }

    /// The diagonal of `X' diag(curvatures) X`.
    pub fn hessian_diagonal(&self, curvatures: &[f64]) -> Result<Vec<f64>> {
        self.sum_rows(
            curvatures,
            #[inline(always)]
            |row, curvature, sum| {
                row.for_each(|column, value| sum[column] += curvature * value * value);
                curvature
            },
        )
    }

    /// The multiply-adds, or their equal in time, that one row adds to [`Self::hessian`].
    pub fn hessian_row_work(&self) -> usize {
        let size = self.design.row_size();
        if self.design.is_sparse() { size * size / 2 + 16 } else { size * size / 12 + 2 * size + 8 }
    }

    /// `X' diag(curvatures) X`.
    pub fn hessian(&self, curvatures: &[f64]) -> Result<Symmetric> {
        let mut sum = Symmetric::zeroed(self.width())?;
        self.add_hessian(curvatures, &mut sum).map(|()| sum)
    }

    /// Adds [`Self::hessian`] to `sum`.
    pub fn add_hessian(&self, curvatures: &[f64], sum: &mut Symmetric) -> Result<()> {
        let width = self.width();
        let work = nonzeros(curvatures) * self.hessian_row_work() + self.rows.len();
        self.reduce(work, curvatures, &mut sum.entries, |rows, curvatures, sum| {
            if !self.design.is_sparse() {
                return self.add_dense_hessian(rows, curvatures, sum);
            }
            let (features, last) = sum.split_at_mut((width - 1) * width);
            self.visit(
                rows,
                curvatures,
                #[inline(always)]
                |row, curvature| {
                    row.add_outer_product(curvature, features, width);
                    row.add_to(curvature, last);
                    last[width - 1] += curvature;
                },
            )
        })
    }

    fn add_dense_hessian(&self, rows: &[u32], curvatures: &[f64], sum: &mut [f64]) -> Result<()> {
        let width = self.width();
        let size = PANEL.min(rows.len()) * width;
        let (mut plain, mut scaled, mut filled) = (vec![1.0; size], vec![0.0; size], 0);
        self.visit(
            rows,
            curvatures,
            #[inline(always)]
            |row, curvature| {
                let (plain_row, scaled_row) = (&mut plain[filled..][..width], &mut scaled[filled..][..width]);
                row.copy_to(plain_row);
                scaled_row.iter_mut().zip(plain_row).for_each(|(scaled, plain)| *scaled = curvature * *plain);
                filled += width;
                if filled == size {
                    add_product(sum, &plain, &scaled);
                    filled = 0;
                }
            },
        )?;
        add_product(sum, &plain[..filled], &scaled[..filled]);
        Ok(())
    }
}

pub(crate) fn nonzeros(values: &[f64]) -> usize {
    values.iter().map(|&value| usize::from(value != 0.0)).sum()
}
