//! LIBLINEAR's model file.

use super::Output;
use super::header::{Header, Vocabulary, name_of, put_field};
use super::labels::ascending;
use super::number::put_exact;
use super::source::Source;
use super::writer::write_lines;
use crate::error::{Error, Result, ensure};
use crate::exec::{Runtime, try_with_capacity};
use crate::model::{LinearModel, Task};

const VOCABULARY: Vocabulary = Vocabulary {
    library: "LIBLINEAR",
    keys: &["solver_type", "nr_class", "label", "nr_feature", "bias", "rho"],
    end: "w",
};

const SOLVERS: [(&str, Solver); 12] = [
    ("L2R_LR", Solver(0)),
    ("L2R_L2LOSS_SVC_DUAL", Solver(1)),
    ("L2R_L2LOSS_SVC", Solver(2)),
    ("L2R_L1LOSS_SVC_DUAL", Solver(3)),
    ("MCSVM_CS", Solver::CRAMMER_SINGER),
    ("L1R_L2LOSS_SVC", Solver(5)),
    ("L1R_LR", Solver(6)),
    ("L2R_LR_DUAL", Solver(7)),
    ("L2R_L2LOSS_SVR", Solver(11)),
    ("L2R_L2LOSS_SVR_DUAL", Solver(12)),
    ("L2R_L1LOSS_SVR_DUAL", Solver(13)),
    ("ONECLASS_SVM", Solver(21)),
];

/// One of LIBLINEAR's solver types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Solver(u32);

impl Solver {
    /// The solver that fits all classes as one problem.
    pub const CRAMMER_SINGER: Self = Self(4);

    /// The solver that `-s number` selects.
    pub fn new(number: u32) -> Result<Self> {
        ensure!(name_of(&SOLVERS, Self(number)).is_some(), "unknown solver type {number}");
        Ok(Self(number))
    }

    /// Its number under `-s`.
    pub fn number(self) -> u32 {
        self.0
    }

    /// What its models' values mean.
    pub fn task(self) -> Task {
        match self.0 {
            0..=7 => Task::Classification,
            11..=13 => Task::Regression,
            _ => Task::OneClass,
        }
    }

    /// Whether its models' values are log-odds.
    pub fn is_logistic(self) -> bool {
        matches!(self.0, 0 | 6 | 7)
    }
}

/// A linear model, with what LIBLINEAR's file says about it.
#[derive(Clone, Debug)]
pub struct LiblinearModel {
    /// The problem that was solved.
    pub solver: Solver,
    /// The label of each class, as [`LinearModel::classify`] numbers them; none unless this is a classifier.
    ///
    /// Of two, the file lists the second first, since there a positive value means the first label.
    pub labels: Vec<i32>,
    /// The value of the constant feature whose weight is the intercept; negative if there is none.
    pub bias: f64,
    /// The functions. That of a one-class model is at least zero inside.
    pub functions: LinearModel<'static>,
}

impl LiblinearModel {
    /// Reads a model file.
    pub fn read(source: Source, runtime: &Runtime) -> Result<Self> {
        let name = source.name().to_owned();
        let header = Header::read(source, &VOCABULARY)?;
        let solver = header.choice("solver_type", &SOLVERS)?;
        let mut labels = if solver.task() == Task::Classification { header.labels()? } else { Vec::new() };
        let (features, bias) = (header.count("nr_feature")?, header.number("bias")?);
        let rho = if solver.task() == Task::OneClass { Some(header.number("rho")?) } else { None };
        let (count, columns) = shape(solver, labels.len());
        let rows = header.body(features + usize::from(bias >= 0.0), columns, runtime)?;
        if !rows.values.is_empty() {
            return Err(Error::Format(format!("{name}: the model is damaged: its weights include index:value pairs")));
        }
        let weight = |feature: usize, function: usize| rows.labels[feature * columns + function];
        // A model without features still needs one column.
        let mut weights = try_with_capacity(count * features.max(1))?;
        (0..count).for_each(|function| weights.extend((0..features).map(|feature| weight(feature, function))));
        weights.resize(count * features.max(1), 0.0);
        let intercept = |function| {
            let constant = if bias >= 0.0 { bias * weight(features, function) } else { 0.0 };
            // In the file, a value of exactly zero is outside.
            rho.map_or(constant, |rho| (constant - rho).next_down())
        };
        let functions = LinearModel::new(weights, (0..count).map(intercept).collect::<Vec<_>>())?;
        if labels.len() == 2 {
            labels.reverse();
        }
        Ok(Self { solver, labels, bias, functions })
    }

    /// The labels in the order of the file, which is also that of LIBLINEAR's probabilities.
    pub fn listed_labels(&self) -> Vec<i32> {
        if let [negative, positive] = self.labels[..] { vec![positive, negative] } else { self.labels.clone() }
    }

    /// Writes the model file.
    pub fn write(&self, out: Output, runtime: &Runtime) -> Result<()> {
        let (weights, intercepts) = (self.functions.weights(), self.functions.intercepts());
        let (features, task) = (self.functions.input_width(), self.solver.task());
        let (count, columns) = shape(self.solver, self.labels.len());
        ensure!(intercepts.len() == count, "there are {} functions, but the file needs {count}", intercepts.len());
        ensure!(weights.iter().chain(intercepts).all(|value| value.is_finite()), "the weights are not finite");
        ensure!(
            self.bias > 0.0 || task == Task::OneClass || intercepts.iter().all(|&intercept| intercept == 0.0),
            "an intercept needs a positive bias"
        );
        let mut text = format!("solver_type {}\n", name_of(&SOLVERS, self.solver).unwrap_or_default()).into_bytes();
        if task == Task::Classification {
            put_field(&mut text, "nr_class", [self.labels.len() as f64]);
            put_field(&mut text, "label", self.listed_labels());
        } else {
            put_field(&mut text, "nr_class", [2]);
        }
        put_field(&mut text, "nr_feature", [features as f64]);
        put_field(&mut text, "bias", [self.bias]);
        if task == Task::OneClass {
            put_field(&mut text, "rho", [-intercepts[0].next_up()]);
        }
        text.extend_from_slice(b"w\n");
        out.write_all(&text)?;
        let weight = |feature: usize, function: usize| match feature < features {
            true => weights[function * features + feature],
            false if self.bias > 0.0 && task != Task::OneClass => intercepts[function] / self.bias,
            false => 0.0,
        };
        write_lines(out, (features + usize::from(self.bias >= 0.0), columns), runtime, &|features, text| {
            for feature in features {
                for column in 0..columns {
                    put_exact(text, if column < count { weight(feature, column) } else { -weight(feature, 0) });
                    text.push(b' ');
                }
                text.push(b'\n');
            }
            Ok(())
        })
    }

    /// The same predictions from classes in ascending order of label.
    ///
    /// Functions without an intercept tie on an empty row. Intercepts of a few units in the last place settle that as
    /// the old order did.
    pub fn with_sorted_labels(self) -> Result<Self> {
        if self.labels.is_sorted() {
            return Ok(self);
        }
        let (weights, intercepts, order) =
            (self.functions.weights(), self.functions.intercepts(), ascending(&self.labels));
        let (weights, intercepts): (Vec<f64>, Vec<f64>) = if let [intercept] = intercepts {
            (weights.iter().map(|weight| -weight).collect(), vec![(-intercept).next_up()])
        } else {
            let width = self.functions.input_width();
            (
                order.iter().flat_map(|class| &weights[class * width..][..width]).copied().collect(),
                order.iter().map(|&class| intercepts[class] - f64::from_bits(class as u64)).collect(),
            )
        };
        let labels = order.iter().map(|&class| self.labels[class]).collect();
        Ok(Self { labels, functions: LinearModel::new(weights, intercepts)?, ..self })
    }
}

/// The number of functions, and of columns in the file. Crammer and Singer's second of two is minus the first.
fn shape(solver: Solver, classes: usize) -> (usize, usize) {
    let functions = if classes > 2 { classes } else { 1 };
    (functions, if solver == Solver::CRAMMER_SINGER { classes } else { functions })
}
