//! Products of rows with weight vectors.

use crate::data::{Matrix, RowReader};
use crate::simd::{Isa, dot, vectorized};

/// Each listed row's product with each vector of `weights`, by row.
pub(super) fn products(weights: &[f64], x: Matrix, rows: &[u32]) -> Vec<f64> {
    let mut reader = RowReader::new(x);
    let mut products = Vec::with_capacity(rows.len() * weights.len() / x.columns());
    vectorized!(Isa::active(), _ => for &row in rows {
        if let Some(row) = x.row_in_place(row as usize) {
            for weights in weights.chunks(x.columns()) {
                products.push(row.dot(weights));
            }
        } else if x.is_sparse() {
            let entries = reader.entries(row as usize);
            for weights in weights.chunks(x.columns()) {
                products.push(entries.iter().map(|&(column, value)| weights[column as usize] * value).sum());
            }
        } else {
            let values = reader.dense(row as usize);
            for weights in weights.chunks(x.columns()) {
                products.push(dot(values, weights));
            }
        }
    });
    products
}
