//! Passes over a whole matrix.

use super::matrix::{Matrix, with_floats};
use super::reader::RowReader;
use super::weights::Weights;
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::simd::{Isa, Real, sum_pairs, vectorized};

/// Sums of squares of larger values could overflow.
pub(crate) const MAX_MAGNITUDE: f64 = 1e140;

/// Values that one task reads.
const TASK_SIZE: usize = 1 << 17;

pub(super) fn describe(value: f64, limit: f64) -> String {
    match value {
        _ if value.is_nan() => "NaN".to_owned(),
        _ if value.is_infinite() => "infinity".to_owned(),
        _ => format!("{value:e}, beyond the supported scale of {limit:e},"),
    }
}

/// Refuses NaN, infinity and values beyond [`MAX_MAGNITUDE`], naming the first one.
pub(crate) fn check_values(exec: Exec, matrix: Matrix) -> Result<()> {
    count_nonzeros(exec, matrix, MAX_MAGNITUDE, TASK_SIZE).map(drop)
}

/// The number of non-zeros in each run of `run` stored values, after refusing NaN and anything beyond `limit`.
pub(super) fn count_nonzeros(exec: Exec, matrix: Matrix, limit: f64, run: usize) -> Result<Vec<usize>> {
    let acceptable = |value: f64| value.abs() <= limit;
    let parts = with_floats!(matrix.values, values => exec.sized(4 * values.len()).map(values.chunks(run), |part| {
        Ok(vectorized!(Isa::active(), _ => part.iter().fold((0, 0), |(good, nonzero), value| {
            (good + usize::from(acceptable(value.get())), nonzero + usize::from(value.get() != 0.0))
        })))
    }))?;
    let (good, counts): (Vec<usize>, Vec<usize>) = parts.into_iter().unzip();
    if good.iter().sum::<usize>() == matrix.values.len() {
        return Ok(counts);
    }
    let mut reader = RowReader::new(matrix);
    for row in 0..matrix.rows {
        if let Some(&(column, value)) = reader.entries(row).iter().find(|entry| !acceptable(entry.1)) {
            let what = describe(value, limit);
            return Err(Error::Invalid(format!("Input X contains {what} in row {row}, column {column}.")));
        }
    }
    Ok(counts)
}

/// The variance of all entries taken together, each row counting as often as its weight says.
pub(crate) fn variance(exec: Exec, matrix: Matrix, weights: &Weights) -> Result<f64> {
    // The mean is taken around one of the entries, so that constant data has a variance of exactly zero.
    let first_row = weights.rows().first().map_or(0, |&row| row as usize);
    let origin = RowReader::new(matrix).entries(first_row).first().map_or(0.0, |entry| entry.1);
    let mean = origin + weighted_mean(exec, matrix, weights, |value| value - origin)?;
    weighted_mean(exec, matrix, weights, |value| (value - mean) * (value - mean))
}

fn weighted_mean(exec: Exec, matrix: Matrix, weights: &Weights, term: impl Fn(f64) -> f64 + Sync) -> Result<f64> {
    let parts = weights.rows().chunks(TASK_SIZE.div_ceil(matrix.row_size()));
    let total_weight = weights.total();
    let sums = exec.sized(4 * matrix.values.len()).map(parts, |rows| {
        let mut reader = RowReader::new(matrix);
        let mut sum = 0.0;
        for &row in rows {
            let row_sum = if matrix.is_sparse() {
                let entries = reader.entries(row as usize);
                entries.iter().map(|entry| term(entry.1)).sum::<f64>()
                    + (matrix.columns - entries.len()) as f64 * term(0.0)
            } else {
                let values = reader.dense(row as usize);
                sum_pairs(values, values, |value, _| term(value))
            };
            sum += weights.of(row) / total_weight * row_sum;
        }
        Ok(sum)
    })?;
    Ok(sums.into_iter().sum::<f64>() / matrix.columns as f64)
}
