//! Samples of rows as lists of non-zeros, and the centre that is taken from them.

use super::matrix::Matrix;
use super::reader::RowReader;

/// `count` of the rows, evenly spaced.
pub(crate) fn spread(rows: &[u32], count: usize) -> impl Iterator<Item = u32> {
    (0..count).map(move |k| rows[(2 * k + 1) * rows.len() / (2 * count)])
}

/// Visits the non-zeros of `a - b` in order of column.
#[inline(always)]
pub(crate) fn subtract(a: &[(u32, f64)], b: &[(u32, f64)], mut visit: impl FnMut(u32, f64)) {
    let mut rest = b;
    for &(column, mut value) in a {
        while let Some((&(other, shift), later)) = rest.split_first().filter(|(first, _)| first.0 <= column) {
            if other == column {
                value -= shift
            } else {
                visit(other, -shift)
            }
            rest = later;
        }
        if value != 0.0 {
            visit(column, value);
        }
    }
    rest.iter().for_each(|&(column, shift)| visit(column, -shift));
}

/// The non-zeros of a few of the listed rows.
pub(crate) fn sample_rows(x: Matrix, rows: &[u32]) -> Vec<Vec<(u32, f64)>> {
    let mut reader = RowReader::new(x);
    spread(rows, (rows.len() / 32).clamp(7, 63).min(rows.len()))
        .map(|row| reader.entries(row as usize).to_vec())
        .collect()
}

pub(crate) fn densify(entries: &[(u32, f64)], columns: usize) -> Vec<f64> {
    let mut dense = vec![0.0; columns];
    entries.iter().for_each(|&(column, value)| dense[column as usize] = value);
    dense
}

/// The non-zero medians of the columns.
pub(crate) fn median(sample: &[Vec<(u32, f64)>]) -> Vec<(u32, f64)> {
    let mut entries = sample.concat();
    entries.sort_by_key(|entry| entry.0);
    let mut values = Vec::new();
    let mostly_filled = entries.chunk_by(|a, b| a.0 == b.0).filter(|column| 2 * column.len() > sample.len());
    let medians = mostly_filled.map(|column| {
        values.clear();
        values.extend(column.iter().map(|entry| entry.1));
        values.resize(sample.len(), 0.0);
        (column[0].0, *values.select_nth_unstable_by(sample.len() / 2, f64::total_cmp).1)
    });
    medians.filter(|entry| entry.1 != 0.0).collect()
}
