//! A fitted kernel machine: weighted sums of kernel values against the support vectors, plus intercepts.

use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::dag::Dag;
use super::decision::Decision;
use super::evaluator::Evaluator;
use super::pairs::{column_for, pairs};
use crate::data::{OwnedMatrix, RowReader, check_values};
use crate::error::{Result, ensure};
use crate::exec::Runtime;
use crate::kernel::Kernel;
use crate::linalg::zeros;

/// What a model's values mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// One value for each pair of classes; a positive one favours the pair's first class.
    Classification,
    /// The prediction itself.
    Regression,
    /// At least zero inside the region.
    OneClass,
    /// The squared radius less the squared distance from the centre: twice the usual value, less `K(x, x)`.
    Sphere,
    /// Any number of functions over all the support vectors: one for each class, label, output or column of a code.
    Functions,
}

/// Where kernel values come from at prediction, which decides what the input's columns are.
#[derive(Clone, Debug)]
pub enum Basis {
    /// The input holds features.
    Vectors(Kernel, OwnedMatrix),
    /// The input holds kernel values against all of this many training samples.
    Precomputed(usize),
    /// The input holds kernel values against the support vectors.
    Supplied,
}

/// The data of a [`KernelModel`].
#[derive(Clone, Debug)]
pub struct KernelParts {
    /// See [`KernelModel::task`].
    pub task: Task,
    /// See [`KernelModel::basis`].
    pub basis: Basis,
    /// See [`KernelModel::support`].
    pub support: Vec<u32>,
    /// See [`KernelModel::class_sizes`].
    pub class_sizes: Vec<usize>,
    /// See [`KernelModel::coefficients`].
    pub coefficients: Vec<f64>,
    /// See [`KernelModel::intercepts`].
    pub intercepts: Vec<f64>,
    /// See [`KernelModel::calibration`].
    pub calibration: Option<Calibration>,
}

/// A fitted kernel machine. It may predict on many threads at once.
pub struct KernelModel {
    parts: KernelParts,
    decision: Decision,
    // Each of these is built by the first prediction that needs it.
    pub(super) quick: OnceLock<Option<Evaluator<f32>>>,
    pub(super) exact: OnceLock<Evaluator<f64>>,
    pub(super) dag: OnceLock<Option<Dag>>,
    pub(super) weights: OnceLock<Vec<f64>>,
}

impl KernelModel {
    /// Fails unless the parts agree with each other.
    pub fn new(parts: KernelParts) -> Result<Self> {
        let KernelParts { task, basis, support, class_sizes, coefficients, intercepts, calibration } = &parts;
        let (count, classes) = (support.len(), class_sizes.len());
        ensure!(
            match task {
                Task::Classification => classes >= 2,
                Task::Functions => classes >= 1,
                _ => classes == 1,
            },
            "a model of this kind cannot have {classes} classes"
        );
        let listed = class_sizes.iter().try_fold(0usize, |sum, &size| sum.checked_add(size));
        ensure!(listed == Some(count), "the classes do not add up to {count} support vectors");
        let is_pairwise = *task != Task::Functions;
        let columns = if is_pairwise { classes.max(2) - 1 } else { intercepts.len() };
        ensure!(
            count.checked_mul(columns) == Some(coefficients.len()),
            "there are {} coefficients for {count} support vectors",
            coefficients.len()
        );
        ensure!(
            if is_pairwise { columns.checked_mul(columns + 1) == Some(2 * intercepts.len()) } else { columns > 0 },
            "there are {} intercepts for {classes} classes",
            intercepts.len()
        );
        ensure!(
            coefficients.iter().chain(intercepts).all(|value| value.is_finite()),
            "The dual coefficients or intercepts are not finite: reduce the scale of X, y or C."
        );
        for numbers in calibration.iter().flat_map(|calibration| [&calibration.slopes, &calibration.offsets]) {
            ensure!(
                numbers.len() == intercepts.len() && numbers.iter().all(|value| value.is_finite()),
                "the calibration needs two finite numbers for each value"
            );
        }
        match basis {
            Basis::Vectors(kernel, vectors) => {
                kernel.check()?;
                Runtime::default().run(0.0, |exec| check_values(exec, vectors.view()))?;
                let (rows, columns) = (vectors.view().rows(), vectors.view().columns());
                ensure!(rows == count && columns > 0, "the {count} support vectors have shape ({rows}, {columns})");
            }
            Basis::Precomputed(samples) => {
                ensure!(
                    support.iter().all(|&sample| (sample as usize) < *samples),
                    "a support vector is not among the {samples} samples"
                );
            }
            Basis::Supplied => {}
        }
        Ok(Self {
            parts,
            decision: Decision::Usual,
            quick: OnceLock::new(),
            exact: OnceLock::new(),
            dag: OnceLock::new(),
            weights: OnceLock::new(),
        })
    }

    /// This model, with another rule for choosing a class.
    pub fn with_decision(self, decision: Decision) -> Result<Self> {
        decision.check(self.task(), self.class_sizes().len(), self.intercepts().len())?;
        Ok(Self { decision, dag: OnceLock::new(), ..self })
    }

    /// How a class is chosen.
    pub fn decision(&self) -> &Decision {
        &self.decision
    }

    /// What the model's values mean.
    pub fn task(&self) -> Task {
        self.parts.task
    }

    /// The kernel and the support vectors, if the model holds them.
    pub fn basis(&self) -> &Basis {
        &self.parts.basis
    }

    /// The training row of each support vector, by class and then ascending.
    pub fn support(&self) -> &[u32] {
        &self.parts.support
    }

    /// The number of support vectors in each class; one number if there are no classes.
    pub fn class_sizes(&self) -> &[usize] {
        &self.parts.class_sizes
    }

    /// One row for every class but one (or a single row), with an entry for each support vector, as in LIBSVM.
    /// With [`Task::Functions`], one row for each function.
    pub fn coefficients(&self) -> &[f64] {
        &self.parts.coefficients
    }

    /// What is added to each sum; minus LIBSVM's `rho`.
    pub fn intercepts(&self) -> &[f64] {
        &self.parts.intercepts
    }

    /// What turns values into probabilities, if the model has it.
    pub fn calibration(&self) -> Option<&Calibration> {
        self.parts.calibration.as_ref()
    }

    /// The number of columns that the input must have.
    pub fn input_width(&self) -> usize {
        match self.basis() {
            Basis::Vectors(_, vectors) => vectors.view().columns(),
            Basis::Precomputed(samples) => *samples,
            Basis::Supplied => self.support().len(),
        }
    }

    /// The number of class scores or probabilities of a row. A single value is a contest between two classes.
    pub fn classes(&self) -> usize {
        match (self.task(), self.decision()) {
            (_, Decision::Code(code)) => code.words.len(),
            (_, Decision::Separate) => self.intercepts().len(),
            (Task::Functions, _) => self.intercepts().len().max(2),
            _ => self.class_sizes().len().max(2),
        }
    }

    /// The number of coefficients that each support vector has: the rows of [`Self::coefficients`].
    pub fn columns(&self) -> usize {
        if self.task() == Task::Functions { self.intercepts().len() } else { self.class_sizes().len().max(2) - 1 }
    }

    /// The support vectors that share coefficient columns: each class if there are pairs, or else all of them.
    pub(super) fn groups(&self) -> Vec<Range<usize>> {
        let total = [self.support().len()];
        let sizes = if self.task() == Task::Functions || self.columns() == 1 { &total[..] } else { self.class_sizes() };
        sizes.iter().scan(0, |start, size| Some(std::mem::replace(start, *start + size)..*start)).collect()
    }

    pub(super) fn column(&self, column: usize) -> &[f64] {
        &self.coefficients()[column * self.support().len()..][..self.support().len()]
    }

    /// The non-zero terms of one pair's sum, or of the only sum, as (support vector, coefficient).
    pub(crate) fn terms(&self, (first, second): (usize, usize)) -> impl Iterator<Item = (usize, f64)> + '_ {
        let groups = self.groups();
        let side = move |(own, other): (usize, usize)| {
            let column = self.column(column_for(own, other));
            groups.get(own).cloned().unwrap_or_default().map(move |vector| (vector, column[vector]))
        };
        [(first, second), (second, first)].into_iter().flat_map(side).filter(|term| term.1 != 0.0)
    }

    /// The non-zero terms of one of [`Task::Functions`], as (support vector, coefficient).
    pub(crate) fn function_terms(&self, function: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        self.column(function).iter().copied().enumerate().filter(|term| term.1 != 0.0)
    }

    /// Each sum's `Σ coefficient · vector`, one after another: the weights of a linear kernel. `None` without vectors.
    pub fn weight_vectors(&self) -> Result<Option<Vec<f64>>> {
        let Basis::Vectors(_, vectors) = self.basis() else { return Ok(None) };
        let (width, mut reader) = (self.input_width(), RowReader::new(vectors.view()));
        let mut weights = zeros(self.intercepts().len(), width)?;
        let mut pairs = pairs(self.classes());
        for (function, weights) in weights.chunks_mut(width).enumerate() {
            let add = |(vector, coefficient)| reader.add_to(vector, coefficient, weights);
            match pairs.next().filter(|_| self.task() != Task::Functions) {
                Some(pair) => self.terms(pair).for_each(add),
                None => self.function_terms(function).for_each(add),
            }
        }
        Ok(Some(weights))
    }

    /// Turns a linear model of `x - shift` into one of `x`, using the very weights that prediction will use.
    pub(crate) fn unshift(&mut self, shift: &[(u32, f64)]) -> Result<()> {
        if shift.is_empty() {
            return Ok(());
        }
        let (width, weights) = (self.input_width(), self.weight_vectors()?.unwrap_or_default());
        for (intercept, weights) in self.parts.intercepts.iter_mut().zip(weights.chunks(width)) {
            *intercept -= shift.iter().map(|&(column, value)| weights[column as usize] * value).sum::<f64>();
        }
        Ok(())
    }
}
