//! What a cross-validation is asked, and what it answers.

use crate::data::{Outcomes, Weights, check_length, fold_numbers};
use crate::error::{Error, Result, ensure};
use crate::solver::{Report, Status};

/// One division of the rows.
#[derive(Clone, Debug, Default)]
pub struct Fold {
    /// The rows to fit on. One that is listed twice counts twice.
    pub train: Vec<u32>,
    /// The rows to answer for.
    pub test: Vec<u32>,
    /// Replaces the options' class weights in this fold.
    pub class_weight: Option<Vec<f64>>,
}

impl Fold {
    /// `count` random folds that hold out each row once; with `labels`, each class is spread evenly over them.
    pub fn shuffled(count: usize, rows: usize, labels: Option<&[u32]>, seed: u64) -> Result<Vec<Self>> {
        ensure!((2..=rows).contains(&count), "{rows} rows cannot be divided into {count} folds");
        let classes = labels.map_or_else(|| vec![0; rows], <[u32]>::to_vec);
        check_length(classes.len(), rows)?;
        let numbers = fold_numbers(&classes, count, seed);
        let fold = |number| {
            let (test, train) = (0..rows as u32).partition(|&row| numbers[row as usize] == number);
            Self { train, test, class_weight: None }
        };
        Ok((0..count).map(fold).collect())
    }

    /// Each row's weight in this fold's fit.
    pub(super) fn sample_weight(&self, weights: &Weights, rows: usize) -> Vec<f64> {
        let mut own = vec![0.0; rows];
        self.train.iter().for_each(|&row| own[row as usize] += weights.of(row));
        own
    }
}

/// What to work out for each held-out row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The number of its class, or its predicted target; for a region, 0 inside and 1 outside.
    Predictions,
    /// Each of the model's values.
    Values,
    /// A kernel classifier's score for each class.
    Scores,
    /// A kernel classifier's probability of each class. The options must ask for calibration.
    Probabilities,
}

/// The data side of a cross-validation.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    /// What is to be learnt.
    pub outcomes: Outcomes<'a>,
    /// The divisions of the rows.
    pub folds: &'a [Fold],
    /// What to work out for the held-out rows.
    pub answers: &'a [Answer],
}

impl Plan<'_> {
    pub(super) fn check(&self, rows: usize) -> Result<()> {
        ensure!(!self.folds.is_empty(), "there are no folds");
        let mut listed = self.folds.iter().flat_map(|fold| fold.train.iter().chain(&fold.test));
        if let Some(row) = listed.find(|&&row| row as usize >= rows) {
            ensure!(false, "a fold lists row {row}, but X has {rows} rows");
        }
        self.outcomes.check(rows)
    }
}

/// One candidate's outcome on one fold.
pub struct Cell {
    /// For each [`Answer`] of the plan, a row of numbers for each held-out row.
    pub answers: Vec<Vec<f64>>,
    /// The report of the problem that ended furthest from the optimum.
    pub report: Report,
    /// The seconds spent on this cell's own problems, and its share of those spent on answers.
    pub seconds: [f64; 2],
}

/// For each candidate and each fold: the outcome, or why there is none.
pub type Cells = Vec<Vec<Result<Cell>>>;

/// Of the reports that did not converge, or else of all, the one with the widest gap.
pub(super) fn worst(reports: impl Iterator<Item = Report>) -> Report {
    let badness = |report: &Report| (report.status != Status::Converged, report.gap.to_bits());
    reports.max_by_key(badness).expect("a model has a problem")
}

/// Keeps a failure that concerns one cell alone inside, and passes on any other.
pub(super) fn confined<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Ok(_) | Err(Error::Invalid(_) | Error::Infeasible(_)) => Ok(result),
        Err(error) => Err(error),
    }
}

/// One candidate's first answer for all of `rows` rows, in their order. Rows that no fold holds out get zeros.
pub fn in_row_order(cells: Vec<Result<Cell>>, folds: &[Fold], rows: usize) -> Result<Vec<f64>> {
    let mut all = Vec::new();
    for (cell, fold) in cells.into_iter().zip(folds).filter(|(_, fold)| !fold.test.is_empty()) {
        let answer = cell?.answers.into_iter().next().unwrap_or_default();
        let width = (answer.len() / fold.test.len()).max(1);
        all.resize(rows * width, 0.0);
        for (&row, answer) in fold.test.iter().zip(answer.chunks(width)) {
            all[row as usize * width..][..width].copy_from_slice(answer);
        }
    }
    Ok(all)
}
