//! Products of sparse rows whose values are all 1 or -1, as centred indicators are.
//!
//! A byte holds such a value, so one vector covers four times as many rows as in single precision. The sums are whole
//! numbers, and so the same as any other route gives.

use super::panels::CHUNK;
use super::rows::Rows;
use crate::simd::{Isa, Real, vectorized};

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([i8; CHUNK]);

/// For each column, its value in each row of a chunk, and then the negatives of those.
pub(super) struct SignPanel(Vec<Lanes>);

/// Whether a row can take this route. No product of two such rows overflows a byte.
pub(super) fn are_signs<T: Real>(entries: &[(u32, T)]) -> bool {
    entries.len() <= i8::MAX as usize && entries.iter().all(|entry| entry.1.get().abs() == 1.0)
}

impl SignPanel {
    pub fn new<T: Real>(rows: &Rows<T>, list: &[u32], width: usize) -> Self {
        let mut columns = vec![Lanes([0; CHUNK]); 2 * width];
        for (lane, &row) in list.iter().enumerate() {
            for &(place, value) in rows.common(row) {
                let sign = value.get() as i8;
                (columns[2 * place as usize].0[lane], columns[2 * place as usize + 1].0[lane]) = (sign, -sign);
            }
        }
        Self(columns)
    }

    /// `out[r][lane]` becomes the product of `rows[r]` with that lane's row.
    pub fn multiply<T: Real>(&self, isa: Isa, rows: &[&[(u32, T)]], out: &mut [[T; CHUNK]]) {
        let columns = self.0.as_chunks::<2>().0;
        vectorized!(isa, _ => for (row, out) in rows.iter().zip(out) {
            let mut sums = [0i8; CHUNK];
            for &(place, value) in *row {
                let column = &columns[place as usize][usize::from(value < T::default())].0;
                sums.iter_mut().zip(column).for_each(|(sum, value)| *sum = sum.wrapping_add(*value));
            }
            out.iter_mut().zip(sums).for_each(|(out, sum)| *out = T::of(f64::from(sum)));
        });
    }
}
