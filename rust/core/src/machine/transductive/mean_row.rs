//! A kernel with one more sample: the mean of some others in feature space.

use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::Gram;
use crate::simd::Real;

pub(super) struct WithMean<'a, T> {
    pub inner: &'a dyn Gram<T>,
    /// The mean's kernel value with each sample. The mean itself is the last.
    pub values: &'a [f64],
    /// Any real sample, which holds the mean's place in calls of `inner`.
    pub stand_in: u32,
}

impl<T: Real> WithMean<'_, T> {
    fn is_mean(&self, sample: u32) -> bool {
        sample as usize + 1 == self.values.len()
    }

    fn real(&self, samples: &[u32]) -> Vec<u32> {
        samples.iter().map(|&sample| if self.is_mean(sample) { self.stand_in } else { sample }).collect()
    }

    fn patch(&self, rows: &[u32], columns: &[u32], out: &mut [&mut [T]]) {
        let places: Vec<usize> = (0..columns.len()).filter(|&at| self.is_mean(columns[at])).collect();
        for (&row, out) in rows.iter().zip(out) {
            places.iter().for_each(|&at| out[at] = T::of(self.values[row as usize]));
            if self.is_mean(row) {
                out.iter_mut().zip(columns).for_each(|(out, &column)| *out = T::of(self.values[column as usize]));
            }
        }
    }
}

impl<T: Real> Gram<T> for WithMean<'_, T> {
    fn fill(&self, exec: Exec, rows: &[u32], columns: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        self.inner.fill(exec, &self.real(rows), &self.real(columns), out).map(|()| self.patch(rows, columns, out))
    }

    fn fill_square(&self, exec: Exec, samples: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        self.inner.fill_square(exec, &self.real(samples), out).map(|()| self.patch(samples, samples, out))
    }

    /// The mean must come last in any list that has it, as its variable does.
    fn accumulate(&self, exec: Exec, sources: &[u32], weights: &[f64], targets: &[u32], out: &mut [f64]) -> Result<()> {
        let count =
            |samples: &[u32]| samples.len() - usize::from(samples.last().is_some_and(|&last| self.is_mean(last)));
        let (real_sources, real_targets) = (count(sources), count(targets));
        if real_sources > 0 && real_targets > 0 {
            let (sources, weights) = (&sources[..real_sources], &weights[..real_sources]);
            self.inner.accumulate(exec, sources, weights, &targets[..real_targets], &mut out[..real_targets])?;
        }
        if let Some(weight) = weights.get(real_sources) {
            let others = out.iter_mut().zip(&targets[..real_targets]);
            others.for_each(|(out, &target)| *out += weight * self.values[target as usize]);
        }
        if real_targets < targets.len() {
            let terms = sources.iter().zip(weights).map(|(&source, weight)| weight * self.values[source as usize]);
            out[real_targets] += terms.sum::<f64>();
        }
        Ok(())
    }

    fn focus(&self, samples: &dyn Fn() -> Vec<u32>) {
        self.inner.focus(&|| samples().into_iter().filter(|&sample| !self.is_mean(sample)).collect());
    }
}
