//! Kernel matrices that the caller supplies, whole or block by block.

use super::gram::Gram;
use crate::data::{MAX_MAGNITUDE, Matrix, RowReader};
use crate::error::{Result, ensure};
use crate::exec::Exec;

/// Returns the kernel values between two lists of samples, row after row.
pub type KernelCallback<'a> = &'a (dyn Fn(&[u32], &[u32]) -> Result<Vec<f64>> + Sync);

/// Entries that one task reads, or that one call of a callback returns, at most.
const PIECE: usize = 1 << 20;

pub(super) struct PrecomputedGram<'a>(pub Matrix<'a>);

impl Gram<f64> for PrecomputedGram<'_> {
    fn fill(&self, exec: Exec, rows: &[u32], columns: &[u32], out: &mut [&mut [f64]]) -> Result<()> {
        exec.sized(32 * rows.len() * columns.len()).for_each(rows.chunks(32).zip(out.chunks_mut(32)), |(rows, out)| {
            let reader = RowReader::new(self.0.by_rows_if_symmetric());
            rows.iter()
                .zip(out)
                .for_each(|(&row, out)| reader.pick(row as usize, columns, out, |out, value| *out = value));
            Ok(())
        })
    }

    fn accumulate(&self, exec: Exec, sources: &[u32], weights: &[f64], targets: &[u32], out: &mut [f64]) -> Result<()> {
        let size = (PIECE / sources.len().max(1)).max(512);
        exec.sized(32 * sources.len() * targets.len()).for_each(
            targets.chunks(size).zip(out.chunks_mut(size)),
            |(targets, out)| {
                let reader = RowReader::new(self.0.by_rows_if_symmetric());
                for (&source, weight) in sources.iter().zip(weights) {
                    reader.pick(source as usize, targets, out, |out, value| *out += weight * value);
                }
                Ok(())
            },
        )
    }
}

pub(super) struct CallbackGram<'a>(pub KernelCallback<'a>);

impl CallbackGram<'_> {
    /// Calls `visit(row number, first column, values)` on every piece of every row, asking for them in blocks.
    fn visit(
        &self,
        exec: Exec,
        rows: &[u32],
        columns: &[u32],
        mut visit: impl FnMut(usize, usize, &[f64]),
    ) -> Result<()> {
        let side = PIECE.isqrt();
        for (first_row, rows) in (0..).step_by(side).zip(rows.chunks(side)) {
            let width = PIECE / rows.len();
            for (first_column, columns) in (0..).step_by(width).zip(columns.chunks(width)) {
                exec.check()?;
                let values = (self.0)(rows, columns)?;
                let expected = rows.len() * columns.len();
                ensure!(
                    values.len() == expected,
                    "the kernel returned {} values where {expected} were due",
                    values.len()
                );
                if let Some(at) = values.iter().position(|value| value.is_nan() || value.abs() > MAX_MAGNITUDE) {
                    let (row, column) = (rows[at / columns.len()], columns[at % columns.len()]);
                    ensure!(false, "the kernel returned {} for rows {row} and {column}", values[at]);
                }
                (first_row..)
                    .zip(values.chunks(columns.len()))
                    .for_each(|(row, piece)| visit(row, first_column, piece));
            }
        }
        Ok(())
    }
}

impl Gram<f64> for CallbackGram<'_> {
    fn fill(&self, exec: Exec, rows: &[u32], columns: &[u32], out: &mut [&mut [f64]]) -> Result<()> {
        self.visit(exec, rows, columns, |row, first, piece| out[row][first..][..piece.len()].copy_from_slice(piece))
    }

    fn accumulate(&self, exec: Exec, sources: &[u32], weights: &[f64], targets: &[u32], out: &mut [f64]) -> Result<()> {
        self.visit(exec, sources, targets, |row, first, piece| {
            crate::simd::add_scaled(&mut out[first..], weights[row], piece)
        })
    }
}
