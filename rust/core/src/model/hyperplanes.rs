//! Linear functions, evaluated through their weight vectors.

use crate::data::{Matrix, RowReader};
use crate::simd::{Isa, dot, vectorized};

/// Weight vectors, one after another.
pub(crate) struct Hyperplanes {
    pub weights: Vec<f64>,
    pub width: usize,
}

impl Hyperplanes {
    /// Each row's product with each weight vector, by row.
    pub fn products(&self, x: Matrix, rows: &[u32]) -> Vec<f64> {
        let mut reader = RowReader::new(x);
        let mut products = Vec::with_capacity(rows.len() * self.weights.len() / self.width);
        vectorized!(Isa::active(), _ => for &row in rows {
            if x.is_sparse() {
                let entries = reader.entries(row as usize);
                for weights in self.weights.chunks(self.width) {
                    products.push(entries.iter().map(|&(column, value)| weights[column as usize] * value).sum());
                }
            } else {
                let values = reader.dense(row as usize);
                for weights in self.weights.chunks(self.width) {
                    products.push(dot(weights, values));
                }
            }
        });
        products
    }
}
