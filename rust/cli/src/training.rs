//! What the two training commands share: labels, weights, folds and the model's file name.

use std::path::{Path, PathBuf};

use widemargin::selection::{Answer, Cells, Fold, Plan, in_row_order};
use widemargin::text::{Classes, Dialect, Reader, Table, check_writable};
use widemargin::{Outcomes, Report, Result, Runtime, Status, Task};

use crate::arguments::{Arguments, Flag, open};
use crate::console::Console;
use crate::invalid;
use crate::scores::Scores;

pub const FOLDS: Flag = ("-v n", "print the score of n-fold cross-validation, and write no model");
/// Every run makes the same folds.
pub const SEED: u64 = 0;

/// Reads a whole file, which must have rows.
pub fn read_rows(path: &Path, dialect: Dialect, console: &Console) -> Result<Table> {
    let mut reader = Reader::new(open(path)?, dialect);
    let table = console.stage("reading", |runtime| reader.read_all(&runtime))?;
    if table.rows() == 0 {
        return Err(invalid(format!("{} holds no rows", reader.source().name())));
    }
    Ok(table)
}

/// What a run is to produce.
pub enum Goal {
    Model(PathBuf),
    /// The score over this many folds.
    Score(usize),
}

impl Goal {
    pub fn new(arguments: &Arguments) -> Result<Self> {
        if arguments.has("-v") {
            return fold_count(arguments).map(Self::Score);
        }
        let mut default = arguments.files[0].file_name().unwrap_or_default().to_owned();
        default.push(".model");
        let path = arguments.files.get(1).cloned().unwrap_or(default.into());
        check_writable(&path).map(|()| Self::Model(path))
    }
}

pub fn fold_count(arguments: &Arguments) -> Result<usize> {
    match arguments.count("-v", 5)? {
        0 | 1 => Err(invalid("n-fold cross validation: n must be at least 2")),
        count => Ok(count as usize),
    }
}

/// What is to be learnt about the rows of the training file.
pub struct Lesson {
    task: Task,
    /// Each row's label as the file gives it.
    pub targets: Vec<f64>,
    /// Empty unless this is a classification.
    pub classes: Classes,
    /// A factor on C for each class.
    pub weights: Vec<f64>,
}

impl Lesson {
    /// Takes the labels out of the table.
    pub fn new(task: Task, table: &mut Table, arguments: &Arguments, console: &Console) -> Result<Self> {
        let (name, targets) = (arguments.files[0].display(), std::mem::take(&mut table.labels));
        if table.width == 0 {
            return Err(invalid(format!("{name} has no features: each line must read \"label index:value ...\"")));
        }
        let is_classification = task == Task::Classification;
        let classes = Classes::new(if is_classification { &targets } else { &[] });
        let classes = classes.map_err(|error| invalid(format!("{name}: {error}")))?;
        let mut weights = vec![1.0; classes.labels.len()];
        for (label, weight) in arguments.weights()? {
            match classes.labels.iter().position(|&known| f64::from(known) == label) {
                _ if !(0.0..f64::INFINITY).contains(&weight) => {
                    return Err(invalid(format!("-w{label} must be finite and not negative, but got {weight}")));
                }
                Some(class) => weights[class] *= weight,
                None => console.warn(format_args!("WARNING: class label {label} specified in weight is not found")),
            }
        }
        Ok(Self { task, targets, classes, weights })
    }

    pub fn outcomes(&self) -> Outcomes<'_> {
        match self.task {
            Task::Classification => Outcomes::Labels(&self.classes.of_row),
            Task::Regression => Outcomes::Targets(&self.targets),
            _ => Outcomes::None,
        }
    }

    pub fn class_weight(&self) -> Option<&[f64]> {
        Some(&self.weights[..]).filter(|weights| !weights.is_empty())
    }

    /// The label, if the file has only one. There is then nothing to fit.
    pub fn only_label(&self, console: &Console) -> Option<i32> {
        let [label] = self.classes.labels[..] else { return None };
        console.warn(format_args!("WARNING: training data in only one class. The model always predicts {label}."));
        Some(label)
    }

    /// Random folds, with each class spread evenly over them.
    pub fn folds<'a>(&'a self, count: usize, console: &'a Console) -> Result<Validation<'a>> {
        let (rows, classes) = (self.targets.len(), &self.classes.of_row);
        if count > rows {
            console.warn("WARNING: # folds > # data. Will use # folds = # data instead (i.e., leave-one-out)");
        }
        let mut folds = Fold::shuffled(count.min(rows), rows, (!classes.is_empty()).then_some(classes), SEED)?;
        let has_one_class = |fold: &mut Fold| {
            !classes.is_empty()
                && fold.train.iter().all(|&row| classes[row as usize] == classes[fold.train[0] as usize])
        };
        let trivial = folds.extract_if(.., has_one_class).collect();
        Ok(Validation { lesson: self, console, folds, trivial })
    }
}

/// Cross-validates some candidates.
type Run<'a> = &'a dyn Fn(Plan, Runtime) -> Result<Cells>;

/// A lesson, divided into folds.
pub struct Validation<'a> {
    lesson: &'a Lesson,
    console: &'a Console,
    folds: Vec<Fold>,
    /// Those whose training rows have a single class, which they predict.
    trivial: Vec<Fold>,
}

impl Validation<'_> {
    /// The held-out scores of each of the candidates that `run` cross-validates.
    pub fn scores(&self, candidates: usize, run: Run) -> Result<Vec<Scores>> {
        let Lesson { task, targets, classes, .. } = self.lesson;
        let plan = Plan { outcomes: self.lesson.outcomes(), folds: &self.folds, answers: &[Answer::Predictions] };
        let cells = match self.folds.is_empty() {
            true => (0..candidates).map(|_| Vec::new()).collect(),
            false => self.console.stage("validating", |runtime| run(plan, runtime))?,
        };
        warn_if_stopped_early(cells.iter().flatten().flatten().map(|cell| cell.report), self.console);
        let score = |cells| {
            let mut predictions = in_row_order(cells, &self.folds, targets.len())?;
            predictions.resize(targets.len(), 0.0);
            for Fold { train, test, .. } in &self.trivial {
                test.iter().for_each(|&row| predictions[row as usize] = classes.of_row[train[0] as usize].into());
            }
            let labels = if *task == Task::OneClass { &[1, -1] } else { &classes.labels[..] };
            if *task != Task::Regression {
                predictions.iter_mut().for_each(|class| *class = labels[*class as usize].into());
            }
            Ok(Scores::of(&predictions, targets))
        };
        cells.into_iter().map(score).collect()
    }

    /// Prints the score of the one candidate that `run` cross-validates.
    pub fn print(&self, run: Run) -> Result<()> {
        let (scores, console) = (&self.scores(1, run)?[0], self.console);
        if self.lesson.task != Task::Regression {
            return console.result(format_args!("Cross Validation Accuracy = {}%", scores.percent_correct()));
        }
        console.result(format_args!("Cross Validation Mean squared error = {}", scores.mean_squared_error()))?;
        console
            .result(format_args!("Cross Validation Squared correlation coefficient = {}", scores.squared_correlation()))
    }
}

pub fn warn_if_stopped_early(reports: impl IntoIterator<Item = Report>, console: &Console) {
    let stopped = reports.into_iter().filter(|report| report.status != Status::Converged);
    if let Some(Report { status, gap, .. }) = stopped.max_by(|a, b| a.gap.total_cmp(&b.gap)) {
        let cause = match status {
            Status::PrecisionLimit => "double precision cannot resolve this problem any further",
            _ => "reaching max number of iterations",
        };
        console.warn(format_args!("WARNING: {cause}, at a gap of {gap:.2e}. Scale the data, lower -c or raise -e."));
    }
}
