//! An estimator's parameters and training data, read from Python.

use numpy::PyArray1;
use pyo3::prelude::*;
use widemargin::{FitOptions, Gamma, Kernel, KernelSpec, LinearOptions, Machine, Method, Samples};

use crate::arrays::{BorrowedMatrix, Given, optional};
use crate::gateway::{Controls, call_back, to_python};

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
            GammaSetting::Rule(rule) => choose("gamma", &rule, [("scale", Gamma::Scale), ("auto", Gamma::Auto)])?,
        };
        Ok(KernelSpec { kind: kernel.parse().map_err(to_python)?, gamma, coef0, degree })
    }
}

/// A kernel's name, gamma, coef0 and degree.
#[derive(FromPyObject)]
pub struct FittedKernel(String, f64, f64, u32);

impl FittedKernel {
    pub fn kernel(&self) -> PyResult<Kernel> {
        Ok(Kernel { kind: self.0.parse().map_err(to_python)?, gamma: self.1, coef0: self.2, degree: self.3 })
    }
}

/// A formulation's name and its parameters.
#[derive(FromPyObject)]
pub struct MachineSetting(String, Vec<f64>);

impl MachineSetting {
    pub fn machine(&self) -> PyResult<Machine> {
        Machine::named(&self.0, &self.1).map_err(to_python)
    }
}

/// The attributes that every estimator with a kernel has.
#[derive(FromPyObject)]
struct Limits {
    tol: f64,
    cache_size: Option<f64>,
    max_iter: i64,
}

/// The further attributes of those that solve the shared quadratic program.
#[derive(FromPyObject)]
struct ProgramSettings {
    shrinking: bool,
    solver: String,
    rank: Option<usize>,
}

/// A matrix, or a sample count with a function from two index arrays to their flattened kernel block.
#[derive(FromPyObject)]
pub enum KernelInput<'py> {
    Callback(usize, Py<PyAny>),
    Matrix(BorrowedMatrix<'py>),
}

impl KernelInput<'_> {
    /// Runs `fit` in the core, on these samples under the estimator's kernel.
    pub fn fit<R: Send>(
        &self,
        estimator: &Bound<PyAny>,
        options: FitOptions,
        controls: &Controls,
        fit: impl FnOnce(Samples, &FitOptions) -> widemargin::Result<R> + Send,
    ) -> PyResult<R> {
        self.with_samples(estimator, |samples| {
            controls.run(estimator.py(), |runtime| fit(samples, &FitOptions { runtime, ..options }))
        })
    }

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
    call_back(|py| {
        let block = function.call1(py, (PyArray1::from_slice(py, rows), PyArray1::from_slice(py, columns)))?;
        Ok(block.extract::<Given>(py)?.as_slice()?.to_vec())
    })
}

/// What is known of each row, as the attributes of a Python object. Any may be None.
#[derive(Default, FromPyObject)]
pub struct Outcomes<'py> {
    labels: Option<Given<'py, u32>>,
    targets: Option<Given<'py>>,
    sample_weight: Option<Given<'py>>,
    class_weight: Option<Given<'py>>,
}

impl Outcomes<'_> {
    pub fn labels(&self) -> PyResult<&[u32]> {
        optional(&self.labels).map(Option::unwrap_or_default)
    }

    pub fn targets(&self) -> PyResult<&[f64]> {
        optional(&self.targets).map(Option::unwrap_or_default)
    }

    /// The labels or the targets, whichever are given.
    pub fn to_learn(&self) -> PyResult<widemargin::Outcomes<'_>> {
        Ok(match (optional(&self.labels)?, optional(&self.targets)?) {
            (Some(labels), _) => widemargin::Outcomes::Labels(labels),
            (_, Some(targets)) => widemargin::Outcomes::Targets(targets),
            _ => widemargin::Outcomes::None,
        })
    }

    /// The default options of a kernel fit, with these weights.
    pub fn options(&self) -> PyResult<FitOptions<'_>> {
        let (sample_weight, class_weight) = (optional(&self.sample_weight)?, optional(&self.class_weight)?);
        Ok(FitOptions { sample_weight, class_weight, ..FitOptions::default() })
    }

    /// Those, under the estimator's tolerance and limits.
    pub fn kernel_options(&self, estimator: &Bound<PyAny>) -> PyResult<FitOptions<'_>> {
        let Limits { tol, cache_size, max_iter } = estimator.extract()?;
        Ok(FitOptions { tol, cache_size, max_iter: max_iter.try_into().ok(), ..self.options()? })
    }

    /// Those, with the estimator's way to solve the shared quadratic program.
    pub fn program_options(&self, estimator: &Bound<PyAny>) -> PyResult<FitOptions<'_>> {
        let ProgramSettings { shrinking, solver, rank } = estimator.extract()?;
        let methods = [("auto", Method::Auto), ("smo", Method::Smo), ("interior_point", Method::InteriorPoint)];
        Ok(FitOptions {
            shrinking,
            method: choose("solver", &solver, methods)?,
            rank,
            ..self.kernel_options(estimator)?
        })
    }

    /// The default options of a linear fit, with these weights.
    pub fn linear_options(&self) -> PyResult<LinearOptions<'_>> {
        let FitOptions { sample_weight, class_weight, .. } = self.options()?;
        Ok(LinearOptions { sample_weight, class_weight, ..LinearOptions::default() })
    }
}

/// The option that has this name.
pub fn choose<T>(what: &str, name: &str, options: impl IntoIterator<Item = (&'static str, T)>) -> PyResult<T> {
    widemargin::choose(what, name, options).map_err(to_python)
}
