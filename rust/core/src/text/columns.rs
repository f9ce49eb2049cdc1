//! Consecutive columns for the feature indices that are in use, so that a huge index costs no more than a small one.

use super::table::Table;
use crate::error::Result;
use crate::linalg::zeros;

const UNUSED: i32 = -1;

/// A set of feature indices, numbered in ascending order.
#[derive(Clone, Debug)]
pub struct Columns {
    indices: Vec<i32>,
    /// The column of every index up to the last, unless that would take too much room.
    lookup: Option<Vec<i32>>,
}

/// Whether an array with a place for each of `width` indices is in proportion to `entries` of data.
fn is_affordable(width: usize, entries: usize) -> bool {
    width <= 16 * entries + 1024
}

impl Columns {
    /// `indices` ascend. `entries` is the size of the data that they come from.
    pub(super) fn new(indices: Vec<i32>, entries: usize) -> Self {
        let width = indices.last().map_or(0, |&last| last as usize + 1);
        let lookup = is_affordable(width, entries).then(|| {
            let mut lookup = vec![UNUSED; width];
            (0..).zip(&indices).for_each(|(column, &index)| lookup[index as usize] = column);
            lookup
        });
        Self { indices, lookup }
    }

    /// The indices that occur in a table.
    pub fn used_by(table: &Table) -> Self {
        let indices = if is_affordable(table.width, table.indices.len()) {
            let mut is_used = vec![false; table.width];
            table.indices.iter().for_each(|&index| is_used[index as usize] = true);
            (0..table.width as i32).filter(|&index| is_used[index as usize]).collect()
        } else {
            let mut indices = table.indices.clone();
            indices.sort_unstable();
            indices.dedup();
            indices
        };
        Self::new(indices, table.indices.len())
    }

    /// The index of each column.
    pub fn indices(&self) -> &[i32] {
        &self.indices
    }

    #[inline(always)]
    pub(super) fn column_of(&self, index: i32) -> Option<i32> {
        match &self.lookup {
            Some(lookup) => lookup.get(index as usize).copied().filter(|&column| column != UNUSED),
            None => self.indices.binary_search(&index).ok().map(|column| column as i32),
        }
    }

    /// Rows with a value for each of these columns, widened to one for every index up to the last.
    pub fn spread(&self, values: &[f64]) -> Result<Vec<f64>> {
        let Some(&last) = self.indices.last() else { return Ok(Vec::new()) };
        let (rows, width) = (values.chunks(self.indices.len()), last as usize + 1);
        let mut wide = zeros(rows.len(), width)?;
        for (row, wide) in rows.zip(wide.chunks_mut(width)) {
            self.indices.iter().zip(row).for_each(|(&index, &value)| wide[index as usize] = value);
        }
        Ok(wide)
    }

    /// Turns a table's indices into these columns, and drops its other features.
    pub fn project(&self, table: &mut Table) {
        table.renumber(|index| self.column_of(index), None);
        table.width = self.indices.len();
    }

    /// The same, with one more column for the norm of what is dropped. That keeps every product and every distance
    /// between a row and a vector that has only these features.
    pub fn project_keeping_norms(&self, table: &mut Table) {
        table.renumber(|index| self.column_of(index), Some(self.indices.len() as i32));
        table.width = self.indices.len() + 1;
    }
}
