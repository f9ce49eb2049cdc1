//! The rows of a text file, in memory.

use crate::data::{Floats, Indices, Layout, Matrix};
use crate::error::{Error, Result};
use crate::exec::{require_memory, try_with_capacity};

/// Sparse rows, each with its labels. A row's columns ascend.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The numbers that stand before each row's features.
    pub labels: Vec<f64>,
    /// How many of those each row has, if that varies.
    pub label_counts: Vec<u32>,
    /// The `qid` of each row that has one.
    pub queries: Vec<i64>,
    /// The column of each value.
    pub indices: Vec<i32>,
    /// The values, with any zeros that the file spells out.
    pub values: Vec<f64>,
    /// Where each row starts, and last where the final row ends.
    pub starts: Vec<i64>,
    /// The number of columns.
    pub width: usize,
}

impl Default for Table {
    fn default() -> Self {
        let (labels, label_counts, queries, indices, values) = Default::default();
        Self { labels, label_counts, queries, indices, values, starts: vec![0], width: 0 }
    }
}

impl Table {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// A row's columns and values.
    pub fn row(&self, row: usize) -> (&[i32], &[f64]) {
        let span = self.starts[row] as usize..self.starts[row + 1] as usize;
        (&self.indices[span.clone()], &self.values[span])
    }

    /// The features, borrowed.
    pub fn matrix(&self) -> Result<Matrix<'_>> {
        let layout = Layout::Csr { indices: Indices::I32(&self.indices), indptr: Indices::I64(&self.starts) };
        Matrix::new(Floats::F64(&self.values), self.rows(), self.width, layout)
    }

    /// Each row's values in the listed columns, row after row. The list may be in any order, and may repeat itself.
    pub fn gather(&self, columns: &[i32]) -> Result<Vec<f64>> {
        let mut dense = try_with_capacity(self.rows().saturating_mul(columns.len()))?;
        for (indices, values) in (0..self.rows()).map(|row| self.row(row)) {
            dense.extend(columns.iter().map(|column| match indices.get(*column as usize) {
                Some(found) if found == column => values[*column as usize],
                _ => indices.binary_search(column).map_or(0.0, |at| values[at]),
            }));
        }
        Ok(dense)
    }

    /// Drops the values in columns from `width` on, or adds empty columns.
    pub fn set_width(&mut self, width: usize) {
        if width < self.width {
            self.renumber(|column| (column < width as i32).then_some(column), None);
        }
        self.width = width;
    }

    /// Moves each value to a new column, in the same order. Those that get none are dropped, and their norm goes into
    /// the column `spare`.
    pub(super) fn renumber(&mut self, column_for: impl Fn(i32) -> Option<i32>, spare: Option<i32>) {
        let (mut kept, mut start) = (0, 0);
        for end in &mut self.starts[1..] {
            let mut dropped = 0.0;
            for at in start..*end as usize {
                let value = self.values[at];
                match column_for(self.indices[at]) {
                    Some(column) => (self.indices[kept], self.values[kept], kept) = (column, value, kept + 1),
                    None => dropped += value * value,
                }
            }
            if let Some(column) = spare.filter(|_| dropped > 0.0) {
                (self.indices[kept], self.values[kept], kept) = (column, dropped.sqrt(), kept + 1);
            }
            (start, *end) = (*end as usize, kept as i64);
        }
        self.indices.truncate(kept);
        self.values.truncate(kept);
    }

    /// Removes the rows and keeps the memory.
    pub(super) fn clear(&mut self) {
        self.labels.clear();
        self.label_counts.clear();
        self.queries.clear();
        self.indices.clear();
        self.values.clear();
        self.starts.truncate(1);
        self.width = 0;
    }

    /// Makes room for `times` as much as `sample` holds, if the system has it. Growing step by step would copy.
    pub(super) fn expect(&mut self, sample: &Self, times: usize) {
        let scaled = |len: usize| len.saturating_mul(times);
        let _ = make_room(&mut self.labels, scaled(sample.labels.len()))
            .and(make_room(&mut self.starts, scaled(sample.rows())))
            .and(make_room(&mut self.indices, scaled(sample.indices.len())))
            .and(make_room(&mut self.values, scaled(sample.values.len())));
    }

    pub(super) fn append(&mut self, rows: &Self) -> Result<()> {
        fn extend<T: Copy>(items: &mut Vec<T>, more: &[T]) -> Result<()> {
            make_room(items, more.len()).map(|()| items.extend_from_slice(more))
        }
        let offset = self.values.len() as i64;
        make_room(&mut self.starts, rows.rows())?;
        self.starts.extend(rows.starts[1..].iter().map(|start| start + offset));
        self.width = self.width.max(rows.width);
        extend(&mut self.labels, &rows.labels)?;
        extend(&mut self.label_counts, &rows.label_counts)?;
        extend(&mut self.queries, &rows.queries)?;
        extend(&mut self.indices, &rows.indices)?;
        extend(&mut self.values, &rows.values)
    }
}

/// Makes room for `more` items. Repeated calls take linear time in all.
pub(super) fn make_room<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if items.capacity() - items.len() >= more {
        return Ok(());
    }
    let more = more.max(items.len() / 2);
    let bytes = more.saturating_mul(size_of::<T>());
    require_memory(bytes)?;
    items.try_reserve_exact(more).map_err(|_| Error::OutOfMemory { bytes })
}
