//! Class labels together with their weights, checked.

use crate::data::{Weights, check_length};
use crate::error::{Result, ensure};
use crate::linalg::zeros;
use crate::machine::{Formulation, Rows};
use crate::solver::joint_loss::{Examples, JointLoss};

/// Classes beyond this are refused: their pairs alone would number over eight million.
const MAX_CLASSES: usize = 4096;

pub(crate) struct Labels<'a> {
    pub of_row: &'a [u32],
    /// The rows of positive weight in each class, ascending. A class may have none.
    pub classes: Vec<Vec<u32>>,
    pub sample_weights: Weights,
    /// Sample weights times class weights.
    pub weights: Weights,
}

impl<'a> Labels<'a> {
    /// Labels with at least two classes present.
    pub fn new(
        of_row: &'a [u32],
        rows: usize,
        sample_weight: Option<&[f64]>,
        class_weight: Option<&[f64]>,
    ) -> Result<Self> {
        let labels = Self::in_stream(of_row, rows, sample_weight, class_weight)?;
        let present = labels.classes.iter().filter(|rows| !rows.is_empty()).count();
        ensure!(
            present >= 2,
            "The number of classes has to be greater than one; got {present} class with positive weight"
        );
        Ok(labels)
    }

    /// Labels of one batch, in which any number of the classes may be present.
    pub fn in_stream(
        of_row: &'a [u32],
        rows: usize,
        sample_weight: Option<&[f64]>,
        class_weight: Option<&[f64]>,
    ) -> Result<Self> {
        check_length(of_row.len(), rows)?;
        let sample_weights = Weights::new(sample_weight, rows)?;
        let seen = of_row.iter().max().map_or(0, |&label| label as usize + 1);
        let count = class_weight.map_or(seen, <[f64]>::len);
        ensure!(seen <= count, "class_weight has {count} entries, but the labels reach {}", seen - 1);
        ensure!(
            count <= MAX_CLASSES,
            "y has {count} classes, but at most {MAX_CLASSES} are supported. Is this a regression?"
        );
        ensure!(count >= 2, "The number of classes has to be greater than one; got {count} class");
        for (class, weight) in class_weight.unwrap_or_default().iter().enumerate() {
            ensure!(
                weight.is_finite() && *weight >= 0.0,
                "class_weight must be finite and not negative, but class number {class} has {weight}"
            );
        }
        let weights = match class_weight.filter(|factors| factors.iter().any(|&factor| factor != 1.0)) {
            Some(factors) => sample_weights.scaled(|row| factors[of_row[row] as usize])?,
            None => sample_weights.clone(),
        };
        let mut classes = vec![Vec::new(); count];
        weights.rows().iter().for_each(|&row| classes[of_row[row as usize] as usize].push(row));
        Ok(Self { of_row, classes, sample_weights, weights })
    }

    /// The classes that have rows.
    pub fn present(&self) -> Vec<usize> {
        (0..self.classes.len()).filter(|&class| !self.classes[class].is_empty()).collect()
    }

    /// The total weight of each class that has rows.
    pub fn totals(&self) -> impl Iterator<Item = f64> + Clone {
        let present = self.classes.iter().filter(|rows| !rows.is_empty());
        present.map(|rows| rows.iter().map(|&row| self.weights.of(row)).sum())
    }

    /// The weights that `gamma="scale"` takes into account for this machine.
    pub fn scale_weights(&self, formulation: &dyn Formulation) -> &Weights {
        if formulation.weighs_rows_by_class() { &self.weights } else { &self.sample_weights }
    }

    /// For each row of positive weight, its class's position among the present ones.
    pub fn among_present(&self) -> impl Iterator<Item = u32> {
        let present = self.present();
        let position = move |&row: &u32| present.partition_point(|&class| class < self.of_row[row as usize] as usize);
        self.weights.rows().iter().map(position).map(|position| position as u32)
    }

    pub fn rows(&self) -> Rows<'_> {
        Rows { weights: &self.weights, scale_weights: &self.sample_weights, groups: &self.classes }
    }

    /// For each present class, or for the second of two classes: +1 for its rows and -1 for the others.
    pub fn signs(&self) -> Result<Vec<f64>> {
        let (rows, classes) = (self.weights.rows(), if self.classes.len() == 2 { vec![1] } else { self.present() });
        let mut signs = zeros(classes.len(), rows.len())?;
        for (signs, class) in signs.chunks_mut(rows.len()).zip(classes) {
            signs.copy_from_slice(&signs_of(self.of_row, class, rows));
        }
        Ok(signs)
    }

    /// The rows of positive weight, for a joint machine.
    pub fn examples(&self, loss: JointLoss, costs: Vec<f64>) -> Examples {
        Examples { loss, labels: self.among_present().collect(), costs, classes: self.present().len() }
    }
}

/// +1 for those of these rows whose label is `class`, and -1 for the others.
pub(crate) fn signs_of(labels: &[u32], class: usize, rows: &[u32]) -> Vec<f64> {
    rows.iter().map(|&row| if labels[row as usize] as usize == class { 1.0 } else { -1.0 }).collect()
}
