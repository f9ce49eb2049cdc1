//! A Cholesky factor that gains and loses one row and column at a time.

use crate::simd::{add_scaled, dot};

/// The lower triangle `L` of `H = LL'`, by rows.
#[derive(Default)]
pub(super) struct Cholesky {
    rows: Vec<Vec<f64>>,
}

impl Cholesky {
    /// Replaces `x` by `L⁻¹x`.
    #[inline(always)]
    pub fn forward(&self, x: &mut [f64]) {
        for (at, row) in self.rows.iter().enumerate() {
            x[at] = (x[at] - dot(&row[..at], x)) / row[at];
        }
    }

    /// Replaces `x` by `L⁻ᵀx`.
    #[inline(always)]
    pub fn backward(&self, x: &mut [f64]) {
        for (at, row) in self.rows.iter().enumerate().rev() {
            x[at] /= row[at];
            let solved = x[at];
            add_scaled(&mut x[..at], -solved, row);
        }
    }

    /// Extends `H` by a column `h`, given `L⁻¹h` and the positive Schur complement of the new diagonal entry.
    pub fn push(&mut self, mut solved: Vec<f64>, complement: f64) {
        solved.push(complement.sqrt());
        self.rows.push(solved);
    }

    /// Removes a row and column of `H`. Rotations bring the later rows back to triangular form.
    pub fn remove(&mut self, position: usize) {
        self.rows.remove(position);
        let mut rotations: Vec<(f64, f64)> = Vec::new();
        for row in &mut self.rows[position..] {
            let mut carried = row[position];
            for (at, (cos, sin)) in (position..).zip(&rotations) {
                (row[at], carried) = (cos * carried + sin * row[at + 1], cos * row[at + 1] - sin * carried);
            }
            let last = row.pop().unwrap_or_default();
            let length = carried.hypot(last);
            row[position + rotations.len()] = length;
            rotations.push((carried / length, last / length));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_after_rows_come_and_go() {
        let entry = |a: usize, b: usize| (-0.3 * (a as f64 - b as f64).powi(2)).exp();
        let (mut factor, mut members) = (Cholesky::default(), Vec::new());
        for new in 0..9 {
            let mut column: Vec<f64> = members.iter().map(|&member| entry(member, new)).collect();
            factor.forward(&mut column);
            let complement = 1.0 - dot(&column, &column);
            factor.push(column, complement);
            members.push(new);
        }
        for position in [3, 0, 6] {
            factor.remove(position);
            members.remove(position);
        }
        let mut x = vec![1.0; members.len()];
        factor.forward(&mut x);
        factor.backward(&mut x);
        for &a in &members {
            assert!((members.iter().zip(&x).map(|(&b, x)| entry(a, b) * x).sum::<f64>() - 1.0).abs() < 1e-12);
        }
    }
}
