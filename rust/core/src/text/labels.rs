//! Class labels in the order that LIBSVM and LIBLINEAR give them.

use std::collections::HashMap;

use crate::error::{Result, ensure};

/// The classes of some rows, in order of first appearance; but 1 comes before -1 if those are the only two.
#[derive(Clone, Debug)]
pub struct Classes {
    /// The label of each class.
    pub labels: Vec<i32>,
    /// The class of each row.
    pub of_row: Vec<u32>,
}

impl Classes {
    /// Fails unless every label is an integer that a model file can hold.
    pub fn new(row_labels: &[f64]) -> Result<Self> {
        let (mut labels, mut numbers, mut of_row) = (Vec::new(), HashMap::new(), Vec::with_capacity(row_labels.len()));
        for (row, &value) in (1..).zip(row_labels) {
            let label = value as i32;
            ensure!(
                f64::from(label) == value,
                "row {row} has the class label {value}, which is not an integer of 32 bits. Is this a regression?"
            );
            // Hashing costs more than the rest of this loop, and most data have few classes.
            let class = labels.iter().take(8).position(|&known| known == label).unwrap_or_else(|| {
                *numbers.entry(label).or_insert_with(|| {
                    labels.push(label);
                    labels.len() - 1
                })
            });
            of_row.push(class as u32);
        }
        let mut classes = Self { labels, of_row };
        if classes.labels == [-1, 1] {
            classes.reverse();
        }
        Ok(classes)
    }

    /// Numbers the classes from the other end.
    pub fn reverse(&mut self) {
        self.labels.reverse();
        self.of_row.iter_mut().for_each(|class| *class = self.labels.len() as u32 - 1 - *class);
    }
}

/// The positions of the labels, from that of the lowest to that of the highest.
pub(super) fn ascending(labels: &[i32]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.sort_by_key(|&class| labels[class]);
    order
}
