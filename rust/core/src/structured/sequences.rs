//! Lists of numbers with different lengths.

use std::ops::Range;

use crate::error::{Result, ensure};

/// Where each of some consecutive runs lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Runs {
    starts: Vec<usize>,
}

impl Runs {
    /// Runs of these lengths, which must make up `total` items.
    pub fn new(lengths: &[u32], total: usize) -> Result<Self> {
        let mut starts = vec![0];
        lengths.iter().for_each(|&length| starts.push(starts[starts.len() - 1] + length as usize));
        let sum = starts[lengths.len()];
        ensure!(sum == total, "the lengths add up to {sum}, but there are {total} items");
        Ok(Self { starts })
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get(&self, run: usize) -> Range<usize> {
        self.starts[run]..self.starts[run + 1]
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.len()).map(|run| self.get(run))
    }
}

/// Lists of numbers, such as the words of sentences or the outputs of examples.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequences {
    values: Vec<u32>,
    runs: Runs,
}

impl Sequences {
    /// Cuts `values` into lists of these lengths.
    pub fn new(values: Vec<u32>, lengths: &[u32]) -> Result<Self> {
        Ok(Self { runs: Runs::new(lengths, values.len())?, values })
    }

    /// The number of lists.
    pub fn count(&self) -> usize {
        self.runs.len()
    }

    /// One list.
    pub fn get(&self, list: usize) -> &[u32] {
        &self.values[self.runs.get(list)]
    }

    /// Each list in turn.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.runs.iter().map(|run| &self.values[run])
    }

    /// All lists, one after another.
    pub fn values(&self) -> &[u32] {
        &self.values
    }
}
