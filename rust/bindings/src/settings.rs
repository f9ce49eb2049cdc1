//! An estimator's parameters and training data, read from Python.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use widemargin::{Error, Gamma, KernelSpec, Samples, selection};

use crate::arrays::{BorrowedMatrix, optional};
use crate::gateway::to_python;

#[derive(FromPyObject)]
enum GammaSetting {
    Value(f64),
    Rule(String),
}

/// The attributes that describe an estimator's kernel.
#[derive(FromPyObject)]
pub struct KernelSettings {
    kernel: String,
    gamma: GammaSetting,
    coef0: f64,
    degree: u32,
}

impl KernelSettings {
    pub fn spec(self) -> PyResult<KernelSpec> {
        let Self { kernel, gamma, coef0, degree } = self;
        let gamma = match gamma {
            GammaSetting::Value(value) => Gamma::Value(value),
            GammaSetting::Rule(rule) if rule == "auto" => Gamma::Auto,
            GammaSetting::Rule(_) => Gamma::Scale,
        };
        Ok(KernelSpec { kind: kernel.parse().map_err(to_python)?, gamma, coef0, degree })
    }
}

/// A matrix, or a sample count with a function from two index arrays to their flattened kernel block.
#[derive(FromPyObject)]
pub enum KernelInput<'py> {
    Callback(usize, Py<PyAny>),
    Matrix(BorrowedMatrix<'py>),
}

impl KernelInput<'_> {
    /// Gives `fit` these samples under the estimator's kernel.
    pub fn with_samples<R>(&self, estimator: &Bound<PyAny>, fit: impl FnOnce(Samples) -> PyResult<R>) -> PyResult<R> {
        let x = match self {
            Self::Callback(count, function) => {
                return fit(Samples::Callback(*count, &|rows, columns| evaluate(function, rows, columns)));
            }
            Self::Matrix(x) => x.view()?,
        };
        let settings: KernelSettings = estimator.extract()?;
        fit(if settings.kernel == "precomputed" {
            Samples::Precomputed(x)
        } else {
            Samples::Features(x, settings.spec()?)
        })
    }
}

fn evaluate(function: &Py<PyAny>, rows: &[u32], columns: &[u32]) -> widemargin::Result<Vec<f64>> {
    let call = |py: Python| -> PyResult<Vec<f64>> {
        let block = function.call1(py, (PyArray1::from_slice(py, rows), PyArray1::from_slice(py, columns)))?;
        Ok(block.extract::<PyReadonlyArray1<f64>>(py)?.as_slice()?.to_vec())
    };
    Python::attach(call).map_err(|error| Error::Callback(Box::new(error)))
}

/// What is known of each row, as the attributes of a Python object. Any may be None.
#[derive(Default, FromPyObject)]
pub struct Outcomes<'py> {
    labels: Option<PyReadonlyArray1<'py, u32>>,
    targets: Option<PyReadonlyArray1<'py, f64>>,
    sample_weight: Option<PyReadonlyArray1<'py, f64>>,
    class_weight: Option<PyReadonlyArray1<'py, f64>>,
}

impl Outcomes<'_> {
    pub fn labels(&self) -> PyResult<&[u32]> {
        optional(&self.labels).map(Option::unwrap_or_default)
    }

    pub fn targets(&self) -> PyResult<&[f64]> {
        optional(&self.targets).map(Option::unwrap_or_default)
    }

    /// The labels or the targets, whichever are given.
    pub fn to_learn(&self) -> PyResult<selection::Outcomes<'_>> {
        Ok(match (optional(&self.labels)?, optional(&self.targets)?) {
            (Some(labels), _) => selection::Outcomes::Labels(labels),
            (_, Some(targets)) => selection::Outcomes::Targets(targets),
            _ => selection::Outcomes::None,
        })
    }

    /// The sample weights and the class weights.
    pub fn weights(&self) -> PyResult<[Option<&[f64]>; 2]> {
        Ok([optional(&self.sample_weight)?, optional(&self.class_weight)?])
    }
}

pub fn unknown(what: &str, name: &str) -> Error {
    Error::Invalid(format!("unknown {what} {name:?}"))
}
