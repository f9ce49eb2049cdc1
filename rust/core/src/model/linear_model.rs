//! A fitted linear machine.

use std::borrow::Cow;

use super::hyperplanes::Hyperplanes;
use super::pairs::first_highest;
use crate::data::{Matrix, check_values};
use crate::error::{Result, ensure};
use crate::exec::{Runtime, try_with_capacity};
use crate::simd::add_scaled;

/// Multiply-adds in one task.
const TASK_WORK: usize = 1 << 17;

/// One or more functions `w·x + b`. It may own its numbers or borrow them.
#[derive(Clone, Debug)]
pub struct LinearModel<'a> {
    weights: Cow<'a, [f64]>,
    intercepts: Cow<'a, [f64]>,
}

impl<'a> LinearModel<'a> {
    /// `weights` holds one vector for each intercept, one after another.
    pub fn new(weights: impl Into<Cow<'a, [f64]>>, intercepts: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let (weights, intercepts) = (weights.into(), intercepts.into());
        let (size, count) = (weights.len(), intercepts.len());
        ensure!(
            count > 0 && size > 0 && size % count == 0,
            "{size} weights do not make one vector for each of {count} intercepts"
        );
        Ok(Self { weights, intercepts })
    }

    /// [`Self::new`] for what a solver found, which may have overflowed.
    pub(crate) fn fitted(weights: Vec<f64>, intercepts: Vec<f64>) -> Result<Self> {
        let is_finite = weights.iter().chain(&intercepts).all(|value| value.is_finite());
        ensure!(is_finite, "the weights overflowed: reduce the scale of X, y or C");
        Self::new(weights, intercepts)
    }

    /// The weight vectors, one after another.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The constant of each function.
    pub fn intercepts(&self) -> &[f64] {
        &self.intercepts
    }

    /// The number of columns that the input must have.
    pub fn input_width(&self) -> usize {
        self.weights.len() / self.intercepts.len()
    }

    /// Each row's value of each function.
    pub fn values(&self, x: Matrix, runtime: &Runtime) -> Result<Vec<f64>> {
        self.run(x, runtime, self.intercepts.len(), |values, out| out.copy_from_slice(values))
    }

    /// Each row's class: that of the highest function or, with only one, class 1 where it is positive.
    pub fn classify(&self, x: Matrix, runtime: &Runtime) -> Result<Vec<u32>> {
        self.run(x, runtime, 1, |values, out| match self.intercepts.len() {
            1 => out.iter_mut().zip(values).for_each(|(out, &value)| *out = u32::from(value > 0.0)),
            count => out.iter_mut().zip(values.chunks(count)).for_each(|(out, values)| *out = first_highest(values)),
        })
    }

    /// `read` turns some rows' values into `width` outputs for each.
    fn run<O: Clone + Default + Send>(
        &self,
        x: Matrix,
        runtime: &Runtime,
        width: usize,
        read: impl Fn(&[f64], &mut [O]) + Sync,
    ) -> Result<Vec<O>> {
        x.check_width(self.input_width())?;
        let count = self.intercepts.len();
        let mut out = try_with_capacity(x.rows().saturating_mul(width))?;
        out.resize(x.rows() * width, O::default());
        let size = TASK_WORK.div_ceil(x.row_size() * count);
        runtime.run((x.rows() * x.row_size()) as f64 * (count + 16) as f64, |exec| {
            let hyperplanes = Hyperplanes::new(&self.weights, x);
            let are_finite = exec.map((0..).step_by(size).zip(out.chunks_mut(size * width)), |(first, out)| {
                let rows: Vec<u32> = (first..first + (out.len() / width) as u32).collect();
                let mut values = hyperplanes.products(&rows);
                match *self.intercepts {
                    [only] => values.iter_mut().for_each(|value| *value += only),
                    _ => values.chunks_exact_mut(count).for_each(|values| add_scaled(values, 1.0, &self.intercepts)),
                }
                read(&values, out);
                Ok(values.iter().fold(true, |all, value| all & value.is_finite()))
            })?;
            // Any bad value in X shows in the products, which saves a pass over X.
            if are_finite.contains(&false) {
                check_values(exec, x)?;
                ensure!(
                    false,
                    "the model's values are not finite: its weights are not, or the scale of X is too large"
                );
            }
            Ok(())
        })?;
        Ok(out)
    }
}
