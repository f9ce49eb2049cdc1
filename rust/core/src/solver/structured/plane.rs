//! One output of one example, as the function `loss - w·δ`, where `δ` is the true output's joint features less its own.

use crate::data::{Design, Row};

/// Evaluates `$body` for strips of `$lanes` columns from `$first` on, which cover `$width` columns and may overlap.
/// A strip's sums stay in registers.
macro_rules! in_strips {
    ($width:expr, $lanes:ident, $first:ident => $body:expr) => {
        match $width {
            16.. => $crate::solver::structured::in_strips!(@of 16, $width, $lanes, $first => $body),
            4.. => $crate::solver::structured::in_strips!(@of 4, $width, $lanes, $first => $body),
            _ => $crate::solver::structured::in_strips!(@of 1, $width, $lanes, $first => $body),
        }
    };
    (@of $count:literal, $width:expr, $lanes:ident, $first:ident => $body:expr) => {{
        const $lanes: usize = $count;
        for $first in (0..$width).step_by($lanes).map(|first| first.min($width - $lanes)) {
            $body
        }
    }};
}
pub(crate) use in_strips;

/// The first weights, as a table with a row for each feature of a design and `width` columns, such as one for each
/// label. Planes name rows of the design in place of copying them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Table<'a> {
    pub design: Option<&'a Design<'a>>,
    pub width: usize,
}

impl Table<'_> {
    #[inline(always)]
    fn row(&self, row: u32) -> Row<'_> {
        match self.design {
            Some(design) => design.row(row),
            None => Row::DenseDouble(&[]),
        }
    }

    /// The product of a row of the design with each column.
    #[inline(always)]
    pub fn scores(&self, row: u32, weights: &[f64], out: &mut [f64]) {
        in_strips!(self.width, LANES, first => {
            let mut sums = [0.0; LANES];
            self.row(row).for_each(#[inline(always)] |feature, value| {
                let weights = &weights[feature * self.width + first..][..LANES];
                for lane in 0..LANES {
                    sums[lane] += value * weights[lane];
                }
            });
            out[first..][..LANES].copy_from_slice(&sums);
        });
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Plane {
    pub loss: f64,
    /// Multiples of a row of the design in a column of the table. Once tidy, they come in twos that share a row.
    placed: Vec<((u32, u32), f64)>,
    /// The rest of `δ`, by weight.
    entries: Vec<(u32, f64)>,
}

impl Plane {
    pub fn new(loss: f64) -> Self {
        Self { loss, ..Self::default() }
    }

    pub fn add_row(&mut self, row: usize, column: u32, factor: f64) {
        self.placed.push(((row as u32, column), factor));
    }

    pub fn add_entry(&mut self, weight: usize, value: f64) {
        self.entries.push((weight as u32, value));
    }

    /// Cancels what the two outputs share. It must follow the last addition.
    pub fn tidy(mut self) -> Self {
        merge(&mut self.entries);
        merge(&mut self.placed);
        let mut placed = Vec::with_capacity(self.placed.len());
        for run in self.placed.chunk_by(|a, b| a.0.0 == b.0.0) {
            placed.extend_from_slice(run);
            placed.extend((run.len() % 2 == 1).then_some((run[0].0, 0.0)));
        }
        self.entries.shrink_to_fit();
        Self { placed, ..self }
    }

    /// The multiply-adds in one product.
    pub(super) fn work(&self, table: Table) -> usize {
        self.placed.len() * table.design.map_or(0, Design::row_size) + self.entries.len() + 16
    }

    /// Calls `visit(weight, value)` for the terms of `δ`; a weight may come up several times.
    #[inline(always)]
    fn for_each(&self, table: Table, mut visit: impl FnMut([usize; 2], [f64; 2])) {
        for &[((row, first), a), ((_, second), b)] in self.placed.as_chunks().0 {
            table.row(row).for_each(|feature, value| {
                let start = feature * table.width;
                visit([start + first as usize, start + second as usize], [a * value, b * value]);
            });
        }
        self.entries.iter().for_each(|&(weight, value)| visit([weight as usize; 2], [value, 0.0]));
    }

    /// `w·δ`.
    pub(super) fn dot(&self, table: Table, weights: &[f64]) -> f64 {
        let mut sum = 0.0;
        self.for_each(table, |at, values| sum += weights[at[0]] * values[0] + weights[at[1]] * values[1]);
        sum
    }

    pub fn height(&self, table: Table, weights: &[f64]) -> f64 {
        self.loss - self.dot(table, weights)
    }

    /// `weights += factor * δ`.
    pub(super) fn add_to(&self, table: Table, factor: f64, weights: &mut [f64]) {
        self.for_each(table, |at, values| {
            weights[at[0]] += factor * values[0];
            weights[at[1]] += factor * values[1];
        });
    }

    /// Zeroes the weights that `δ` touches.
    pub(super) fn erase_from(&self, table: Table, weights: &mut [f64]) {
        self.for_each(table, |at, _| (weights[at[0]], weights[at[1]]) = (0.0, 0.0));
    }
}

/// Sorts terms, adds up those with one key, and drops zeros.
fn merge<K: Ord + Copy>(terms: &mut Vec<(K, f64)>) {
    terms.sort_by_key(|term| term.0);
    terms.dedup_by(|repeat, first| {
        let same = repeat.0 == first.0;
        first.1 += if same { repeat.1 } else { 0.0 };
        same
    });
    terms.retain(|term| term.1 != 0.0);
}
