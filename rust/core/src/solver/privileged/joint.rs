//! The Hessian of SVM+, as a kernel.

use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::kernel::Gram;
use crate::simd::Real;

/// The two kernels. Row `2 i` stands for sample `i`'s entry of `a`, and row `2 i + 1` for its entry of `d`.
pub(super) struct Joint<'a, T> {
    pub plain: &'a dyn Gram<T>,
    pub privileged: &'a dyn Gram<T>,
    /// Each sample's `y`.
    pub signs: &'a [f64],
    /// `1 / g`.
    pub scale: f64,
}

/// The positions of the rows that stand for entries of `a`, and their samples.
fn margin_rows(rows: &[u32]) -> (Vec<usize>, Vec<u32>) {
    rows.iter().enumerate().filter(|(_, row)| *row % 2 == 0).map(|(at, row)| (at, row / 2)).unzip()
}

fn samples(rows: &[u32]) -> Vec<u32> {
    rows.iter().map(|row| row / 2).collect()
}

/// The samples of rows in which a sample's two are neighbours, each once.
fn distinct_samples(rows: &[u32]) -> Vec<u32> {
    rows.chunk_by(|a, b| a / 2 == b / 2).map(|run| run[0] / 2).collect()
}

type Filler<'a, T> = &'a dyn Fn(&dyn Gram<T>, &[u32], &[u32], &mut [&mut [T]]) -> Result<()>;

impl<T: Real> Joint<'_, T> {
    fn combine(&self, rows: &[u32], columns: &[u32], out: &mut [&mut [T]], fill: Filler<T>) -> Result<()> {
        fill(self.privileged, &samples(rows), &samples(columns), out)?;
        out.iter_mut().flat_map(|row| &mut row[..columns.len()]).for_each(|out| *out = T::of(self.scale * out.get()));
        let ((row_places, rows), (column_places, columns)) = (margin_rows(rows), margin_rows(columns));
        if rows.is_empty() || columns.is_empty() {
            return Ok(());
        }
        let mut plain = Buffer::<T>::zeroed(rows.len() * columns.len())?;
        fill(self.plain, &rows, &columns, &mut plain.chunks_mut(columns.len()).collect::<Vec<_>>())?;
        let signs: Vec<f64> = columns.iter().map(|&column| self.signs[column as usize]).collect();
        for ((at, row), values) in row_places.into_iter().zip(rows).zip(plain.chunks(columns.len())) {
            let (out, own) = (&mut *out[at], self.signs[row as usize]);
            for ((&at, sign), value) in column_places.iter().zip(&signs).zip(values) {
                out[at] = T::of(out[at].get() + own * sign * value.get());
            }
        }
        Ok(())
    }
}

impl<T: Real> Gram<T> for Joint<'_, T> {
    fn fill(&self, exec: Exec, rows: &[u32], columns: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        self.combine(rows, columns, out, &|gram, rows, columns, out| gram.fill(exec, rows, columns, out))
    }

    fn fill_square(&self, exec: Exec, samples: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        self.combine(samples, samples, out, &|gram, samples, _, out| gram.fill_square(exec, samples, out))
    }

    fn accumulate(&self, exec: Exec, sources: &[u32], weights: &[f64], targets: &[u32], out: &mut [f64]) -> Result<()> {
        let terms: Vec<(u32, f64)> = samples(sources).into_iter().zip(weights.iter().copied()).collect();
        let merged =
            terms.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run.iter().map(|term| term.1).sum::<f64>()));
        let (moved, moves): (Vec<u32>, Vec<f64>) = merged.filter(|term| term.1 != 0.0).unzip();
        if !moved.is_empty() {
            let columns = distinct_samples(targets);
            let mut sums = vec![0.0; columns.len()];
            self.privileged.accumulate(exec, &moved, &moves, &columns, &mut sums)?;
            let runs = targets.chunk_by(|a, b| a / 2 == b / 2).zip(sums);
            let repeated = runs.flat_map(|(run, sum)| std::iter::repeat_n(sum, run.len()));
            out.iter_mut().zip(repeated).for_each(|(out, sum)| *out += self.scale * sum);
        }
        let ((source_places, sources), (target_places, targets)) = (margin_rows(sources), margin_rows(targets));
        if !sources.is_empty() && !targets.is_empty() {
            let signed = source_places.iter().zip(&sources).map(|(&at, &row)| weights[at] * self.signs[row as usize]);
            let mut sums = vec![0.0; targets.len()];
            self.plain.accumulate(exec, &sources, &signed.collect::<Vec<_>>(), &targets, &mut sums)?;
            for ((at, target), sum) in target_places.into_iter().zip(targets).zip(sums) {
                out[at] += self.signs[target as usize] * sum;
            }
        }
        Ok(())
    }

    fn focus(&self, rows: &dyn Fn() -> Vec<u32>) {
        self.plain.focus(&|| margin_rows(&rows()).1);
        self.privileged.focus(&|| distinct_samples(&rows()));
    }
}
