//! One row as it lies in memory, and its products with a weight vector.

use crate::simd::{Real, add_scaled, dot, prefetch};

/// The variant is the same for every row of a design, so matching on it costs next to nothing.
#[derive(Clone, Copy)]
pub(crate) enum Row<'a> {
    DenseSingle(&'a [f32]),
    DenseDouble(&'a [f64]),
    /// In a design, columns ascend and none repeats. The norm and the outer product rely on that.
    SparseSingle(&'a [i32], &'a [f32]),
    SparseDouble(&'a [i32], &'a [f64]),
}

macro_rules! by_layout {
    ($row:expr, $values:ident => $dense:expr, $columns:ident => $sparse:expr) => {
        match $row {
            Row::DenseSingle($values) => $dense,
            Row::DenseDouble($values) => $dense,
            Row::SparseSingle($columns, $values) => $sparse,
            Row::SparseDouble($columns, $values) => $sparse,
        }
    };
}

impl Row<'_> {
    /// The number of stored values.
    #[inline(always)]
    pub fn len(self) -> usize {
        by_layout!(self, values => values.len(), _columns => values.len())
    }

    /// `weights` may be longer than the row.
    #[inline(always)]
    pub fn dot(self, weights: &[f64]) -> f64 {
        by_layout!(self, values => dot(values, weights), columns => sparse_dot(columns, values, weights))
    }

    /// `out += factor * row`.
    #[inline(always)]
    pub fn add_to(self, factor: f64, out: &mut [f64]) {
        by_layout!(self, values => add_scaled(out, factor, values), columns => {
            columns.iter().zip(values).for_each(|(&column, value)| out[column as usize] += factor * value.get());
        });
    }

    /// Calls `visit(column, value)` for each stored value, in order of column.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        by_layout!(self, values => values.iter().enumerate().for_each(|(column, value)| visit(column, value.get())), columns => {
            columns.iter().zip(values).for_each(|(&column, value)| visit(column as usize, value.get()));
        });
    }

    /// Writes the stored values to their columns of `out`.
    #[inline(always)]
    pub fn copy_to(self, out: &mut [f64]) {
        by_layout!(self, values => out.iter_mut().zip(values).for_each(|(out, value)| *out = value.get()), columns => {
            columns.iter().zip(values).for_each(|(&column, value)| out[column as usize] = value.get());
        });
    }

    #[inline(always)]
    pub fn squared_norm(self) -> f64 {
        by_layout!(self, values => squared_norm(values), _columns => squared_norm(values))
    }

    /// `out[i * stride + j] += factor * row[i] * row[j]`, for `j <= i`.
    #[inline(always)]
    pub fn add_outer_product(self, factor: f64, out: &mut [f64], stride: usize) {
        by_layout!(self, values => for (i, value) in values.iter().enumerate() {
            add_scaled(&mut out[i * stride..][..=i], factor * value.get(), values);
        }, columns => for (k, (&i, value)) in columns.iter().zip(values).enumerate() {
            let (scaled, out) = (factor * value.get(), &mut out[i as usize * stride..][..stride]);
            columns[..=k].iter().zip(values).for_each(|(&j, other)| out[j as usize] += scaled * other.get());
        });
    }

    /// Starts loading the row, which is about to be used out of order.
    #[inline(always)]
    pub fn prefetch(self) {
        by_layout!(self, values => prefetch(values, 512), columns => {
            prefetch(columns, 512);
            prefetch(values, 1024);
        });
    }
}

#[inline(always)]
fn sparse_dot<T: Real>(columns: &[i32], values: &[T], weights: &[f64]) -> f64 {
    let ((column_pairs, last_column), (value_pairs, last_value)) = (columns.as_chunks::<2>(), values.as_chunks::<2>());
    let mut sums = [0.0; 2];
    for (columns, values) in column_pairs.iter().zip(value_pairs) {
        sums = [0, 1].map(|k| sums[k] + weights[columns[k] as usize] * values[k].get());
    }
    last_column
        .iter()
        .zip(last_value)
        .fold(sums[0] + sums[1], |sum, (&column, value)| sum + weights[column as usize] * value.get())
}

#[inline(always)]
fn squared_norm<T: Real>(values: &[T]) -> f64 {
    let (blocks, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for block in blocks {
        for lane in 0..8 {
            sums[lane] += block[lane].get() * block[lane].get();
        }
    }
    sums.iter().sum::<f64>() + rest.iter().map(|value| value.get() * value.get()).sum::<f64>()
}
