//! Builds a model from solved problems.

use super::options::Fit;
use super::program::Solved;
use crate::data::OwnedMatrix;
use crate::error::Result;
use crate::kernel::{Samples, TrainingKernel};
use crate::linalg::zeros;
use crate::model::{Basis, Calibration, KernelModel, KernelParts, Task, column_for, pairs};

/// The samples that some problem gives a coefficient, in the order of a model's support vectors.
struct SupportTable {
    by_class: Vec<Vec<u32>>,
    count: usize,
    positions: Vec<u32>,
}

impl SupportTable {
    /// `classes` must hold every sample that has a term.
    fn new(samples: usize, classes: &[Vec<u32>], solved: &[Solved]) -> Self {
        let mut positions = vec![0; samples];
        solved.iter().flat_map(|part| &part.terms).for_each(|term| positions[term.0 as usize] = 1);
        let in_support = |rows: &Vec<u32>| rows.iter().copied().filter(|&row| positions[row as usize] == 1).collect();
        let by_class: Vec<Vec<u32>> = classes.iter().map(in_support).collect();
        (0..).zip(by_class.iter().flatten()).for_each(|(at, &row)| positions[row as usize] = at);
        Self { count: by_class.iter().map(Vec::len).sum(), by_class, positions }
    }

    fn position(&self, sample: u32) -> usize {
        self.positions[sample as usize] as usize
    }
}

impl Fit {
    /// A model of [`Task::Functions`], with one for each of `solved`. Its support vectors are grouped by `classes`.
    pub(crate) fn of_functions(kernel: TrainingKernel, classes: &[Vec<u32>], solved: &[Solved]) -> Result<Self> {
        let table = SupportTable::new(kernel.samples().count(), classes, solved);
        let mut coefficients = zeros(solved.len(), table.count)?;
        for (function, part) in solved.iter().enumerate() {
            part.terms
                .iter()
                .for_each(|&(row, value)| coefficients[function * table.count + table.position(row)] = value);
        }
        assemble(kernel, Task::Functions, table.by_class, coefficients, solved)
    }

    /// A one-vs-one model, with one of `solved` for each pair of `classes`.
    pub(crate) fn of_pairs(
        kernel: TrainingKernel,
        labels: &[u32],
        classes: &[Vec<u32>],
        solved: &[Solved],
    ) -> Result<Self> {
        let table = SupportTable::new(labels.len(), classes, solved);
        let mut coefficients = zeros(classes.len() - 1, table.count)?;
        for ((first, second), part) in pairs(classes.len()).zip(solved) {
            for &(row, value) in &part.terms {
                let own = labels[row as usize] as usize;
                coefficients[column_for(own, first + second - own) * table.count + table.position(row)] = value;
            }
        }
        assemble(kernel, Task::Classification, table.by_class, coefficients, solved)
    }
}

/// Builds the result of a fit from each class's support vectors and their coefficients, in the model's layout.
pub(crate) fn assemble(
    kernel: TrainingKernel,
    task: Task,
    by_class: Vec<Vec<u32>>,
    coefficients: Vec<f64>,
    solved: &[Solved],
) -> Result<Fit> {
    let (samples, function, shift) = (kernel.samples(), kernel.kernel(), kernel.linear_shift().to_vec());
    drop(kernel); // its cache and packed rows make room for the model
    let support = by_class.concat();
    let basis = match (samples, function) {
        (Samples::Features(x, _), Some(function)) => Basis::Vectors(function, OwnedMatrix::select(x, &support)?),
        (Samples::Callback(..), _) => Basis::Supplied,
        _ => Basis::Precomputed(samples.count()),
    };
    let (class_sizes, intercepts) =
        (by_class.iter().map(Vec::len).collect(), solved.iter().map(|part| part.intercept).collect());
    let slopes: Option<Vec<f64>> = solved.iter().map(|part| part.slope).collect();
    let calibration = slopes.map(Calibration::deciding);
    let mut model =
        KernelModel::new(KernelParts { task, basis, support, class_sizes, coefficients, intercepts, calibration })?;
    model.unshift(&shift)?;
    Ok(Fit {
        model,
        reports: solved.iter().map(|part| part.report).collect(),
        widths: solved.iter().map(|part| part.width).collect(),
    })
}
