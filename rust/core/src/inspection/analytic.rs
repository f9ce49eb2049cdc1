//! Gaonkar and Davatzikos's approximation to the permutation test, for far more features than rows.
//!
//! There nearly every row lies on the margin, so `w = My`, where `M` is the pseudo-inverse of X with its columns
//! centred. Under permutations of y, each `w_j` has mean 0 and variance `Σ_i M_ji² · Σ_i (y_i - mean)² / (n - 1)`.

use super::combinations::{BATCH, Combinations, Visit, linear_kernel, sum_over_batches, varying_columns};
use crate::data::{Matrix, check_targets};
use crate::error::{Error, Result, ensure};
use crate::exec::{Buffer, Runtime};
use crate::kernel::Access;
use crate::linalg::{Cholesky, Triangle, zeros};
use crate::simd::dot;

/// Added to the centred kernel, as a share of its mean diagonal, so that repeated rows leave it invertible.
const RIDGE: f64 = 1e-9;

/// The outcome of the analytic test, for each feature.
pub struct AnalyticTest {
    /// The weights of least norm that put every row on its margin.
    pub weights: Vec<f64>,
    /// Those weights over their standard deviation under permutation.
    pub z_scores: Vec<f64>,
}

/// `y` is ±1 for two classes.
pub fn analytic_test(x: Matrix, y: &[f64], runtime: &Runtime) -> Result<AnalyticTest> {
    let count = x.rows();
    check_targets(y, count)?;
    ensure!(
        x.columns() >= count && count > 1,
        "the analytic test needs at least as many features as rows, and two rows; X has shape ({count}, {})",
        x.columns()
    );
    runtime.run((count * count) as f64 * (16 * x.row_size() + count) as f64, |exec| {
        let mut kernel = Buffer::zeroed(count.saturating_mul(count))?;
        let (all, mut rows) = (Vec::from_iter(0..count as u32), Vec::from_iter(kernel.chunks_mut(count)));
        linear_kernel(exec, x, true, Access::ExactValues, None)?
            .with_view(|view| view.exact_once.fill_square(exec, &all, &mut rows))?;
        let means: Vec<f64> = kernel.chunks(count).map(mean).collect();
        let overall = mean(&means);
        let centred = |i: usize, j: usize| kernel[i * count + j] - means[i] - means[j] + overall;
        let unit = (0..count).map(|i| centred(i, i)).sum::<f64>() / count as f64;
        ensure!(unit > 0.0, "all rows of X are the same");
        // The constant lifts the direction that centring removed.
        let lifted = |i: usize, j: usize| centred(i, j) / unit + 1.0 / count as f64 + RIDGE * f64::from(i == j);
        let factor = Cholesky::new(exec, || Triangle::<f64>::of_entries(exec, count, lifted))?;
        let factor = factor.ok_or_else(|| Error::Invalid("the rows of X differ only by rounding".to_owned()))?;
        let coefficients = |mut targets: Vec<f64>| {
            factor.solve(exec, &mut targets)?;
            targets.iter_mut().for_each(|value| *value /= unit);
            targets.chunks_mut(count).for_each(centre);
            Result::Ok(targets)
        };
        let (combinations, batches) = (Combinations::new(x)?, Vec::from_iter(all.chunks(BATCH)));
        let visit_columns = |rows: &&[u32], visit: Visit| {
            let mut units = zeros(rows.len(), count)?;
            units.chunks_mut(count).zip(*rows).for_each(|(unit, &row)| unit[row as usize] = 1.0);
            combinations.visit(exec, &coefficients(units)?, visit)
        };
        let squares =
            sum_over_batches(exec, &batches, x.columns(), visit_columns, |_, entries| [dot(entries, entries)])?;
        let mut deviations = y.to_vec();
        centre(&mut deviations);
        let variance = dot(&deviations, &deviations) / (count - 1) as f64;
        let weights = combinations.one(exec, &coefficients(deviations)?)?;
        let z_score = |((weight, [squares]), varies): ((&f64, [f64; 1]), bool)| {
            if varies && variance * squares > 0.0 { weight / (variance * squares).sqrt() } else { 0.0 }
        };
        Ok(AnalyticTest {
            z_scores: weights.iter().zip(squares).zip(varying_columns(x)).map(z_score).collect(),
            weights,
        })
    })
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn centre(values: &mut [f64]) {
    let mean = mean(values);
    values.iter_mut().for_each(|value| *value -= mean);
}
