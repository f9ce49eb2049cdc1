//! A problem's rows, turned over for a solver that visits one feature at a time.

use crate::error::Result;
use crate::exec::{Exec, try_with_capacity};
use crate::linalg::Products;

/// Entries that one task reads.
const TASK_SIZE: usize = 1 << 15;

/// An example's position, and its value in one column.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub example: u32,
    pub value: f32,
}

/// Sparse columns. Single precision serves, as they only shape a step.
#[derive(Default)]
pub(super) struct Columns {
    spans: Vec<std::ops::Range<usize>>,
    entries: Vec<Entry>,
}

impl Columns {
    /// All of them, with the intercept's ones last.
    pub fn new(products: Products) -> Result<Self> {
        let rows = || products.rows.iter().map(|&row| products.design.row(row));
        let mut counts = vec![0; products.width()];
        rows().for_each(|row| row.for_each(|column, _| counts[column] += 1));
        counts[products.width() - 1] = products.rows.len();
        let mut columns = Self::default();
        columns.make_room(counts.into_iter())?;
        let (spans, entries) = (&mut columns.spans, &mut *columns.entries);
        for (example, row) in (0..).zip(rows()) {
            products.exec.check()?;
            let mut add = |column: usize, value: f64| {
                entries[spans[column].end] = Entry { example, value: value as f32 };
                spans[column].end += 1;
            };
            row.for_each(&mut add);
            add(products.width() - 1, 1.0);
        }
        Ok(columns)
    }

    /// Starts afresh with empty columns of these capacities.
    fn make_room(&mut self, capacities: impl Iterator<Item = usize>) -> Result<()> {
        let mut total = 0;
        self.spans.clear();
        for capacity in capacities {
            self.spans.push(total..total);
            total += capacity;
        }
        if total > self.entries.capacity() {
            self.entries = try_with_capacity(total + total / 4)?;
        }
        self.entries.resize(total, Entry::default());
        Ok(())
    }

    /// Becomes the listed columns of `all`, with each example's values multiplied by its factor, and without zeros.
    pub fn select(&mut self, exec: Exec, all: &Self, listed: &[usize], factors: &[f32]) -> Result<()> {
        self.make_room(listed.iter().map(|&column| all.spans[column].len()))?;
        let (total, mut rest) = (self.entries.len(), &mut *self.entries);
        let size = (TASK_SIZE * listed.len()).div_ceil(total.max(1)).max(1);
        let parts = listed.chunks(size).zip(self.spans.chunks_mut(size)).filter_map(|(listed, spans)| {
            Some((rest.split_off_mut(..listed.iter().map(|&column| all.spans[column].len()).sum())?, listed, spans))
        });
        exec.sized(16 * total).for_each(parts, |(out, listed, spans)| {
            let (first, mut kept) = (spans[0].start, 0);
            for (&column, span) in listed.iter().zip(spans) {
                span.start = first + kept;
                for &Entry { example, value } in all.column(column) {
                    let value = value * factors[example as usize];
                    out[kept] = Entry { example, value };
                    kept += usize::from(value != 0.0);
                }
                span.end = first + kept;
            }
            Ok(())
        })
    }

    pub fn column(&self, place: usize) -> &[Entry] {
        &self.entries[self.spans[place].clone()]
    }
}
