//! Trains the kernel machines.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use widemargin::{
    Error, FitOptions, Gamma, KernelSpec, NuSvc, NuSvr, OneClass, Report, Samples, Status, Svc, Svdd, Svr,
};

use crate::arrays::{BorrowedMatrix, optional};
use crate::gateway::{Controls, to_python};
use crate::kernel_model::KernelModel;

/// A formulation's name and its parameters.
#[derive(FromPyObject)]
pub struct Machine(String, Vec<f64>);

#[derive(FromPyObject)]
enum GammaSetting {
    Value(f64),
    Rule(String),
}

/// The estimator's attributes that the core needs.
#[derive(FromPyObject)]
pub struct Parameters<'py> {
    kernel: Bound<'py, PyAny>,
    gamma: GammaSetting,
    coef0: f64,
    degree: u32,
    tol: f64,
    cache_size: Option<f64>,
    shrinking: bool,
    max_iter: i64,
}

impl Parameters<'_> {
    fn samples<'a>(&self, x: &'a BorrowedMatrix) -> PyResult<Samples<'a>> {
        let name: String = self.kernel.extract()?;
        if name == "precomputed" {
            return Ok(Samples::Precomputed(x.view()?));
        }
        let gamma = match &self.gamma {
            GammaSetting::Value(value) => Gamma::Value(*value),
            GammaSetting::Rule(rule) if rule == "auto" => Gamma::Auto,
            GammaSetting::Rule(_) => Gamma::Scale,
        };
        Ok(Samples::Features(
            x.view()?,
            KernelSpec { kind: name.parse().map_err(to_python)?, gamma, coef0: self.coef0, degree: self.degree },
        ))
    }
}

/// A matrix, or a sample count with a function from two index arrays to their flattened kernel block.
#[derive(FromPyObject)]
pub enum Input<'py> {
    Callback(usize, Py<PyAny>),
    Matrix(BorrowedMatrix<'py>),
}

/// Status, iterations, objective and gap.
pub type ReportRow = (&'static str, u64, f64, f64);

pub fn report_row(report: &Report) -> ReportRow {
    let status = match report.status {
        Status::Converged => "converged",
        Status::IterationLimit => "max_iter",
        Status::TimeLimit => "max_time",
        Status::PrecisionLimit => "precision",
    };
    (status, report.iterations, report.objective, report.gap)
}

fn evaluate(function: &Py<PyAny>, rows: &[u32], columns: &[u32]) -> widemargin::Result<Vec<f64>> {
    let call = |py: Python| -> PyResult<Vec<f64>> {
        let block = function.call1(py, (PyArray1::from_slice(py, rows), PyArray1::from_slice(py, columns)))?;
        Ok(block.extract::<PyReadonlyArray1<f64>>(py)?.as_slice()?.to_vec())
    };
    Python::attach(call).map_err(|error| Error::Callback(Box::new(error)))
}

/// Returns the model, a report for each of its problems, and their widths.
#[pyfunction]
#[pyo3(signature = (machine, parameters, x, controls, *, labels=None, targets=None, sample_weight=None, class_weight=None, warm_start=None))]
#[allow(clippy::too_many_arguments)]
pub fn fit_kernel_machine(
    py: Python,
    machine: Machine,
    parameters: Parameters,
    x: Input,
    controls: &Controls,
    labels: Option<PyReadonlyArray1<u32>>,
    targets: Option<PyReadonlyArray1<f64>>,
    sample_weight: Option<PyReadonlyArray1<f64>>,
    class_weight: Option<PyReadonlyArray1<f64>>,
    warm_start: Option<&KernelModel>,
) -> PyResult<(KernelModel, Vec<ReportRow>, Vec<f64>)> {
    let callback;
    let samples = match &x {
        Input::Matrix(matrix) => parameters.samples(matrix)?,
        Input::Callback(count, function) => {
            callback = move |rows: &[u32], columns: &[u32]| evaluate(function, rows, columns);
            Samples::Callback(*count, &callback)
        }
    };
    let (labels, y) = (optional(&labels)?.unwrap_or_default(), optional(&targets)?.unwrap_or_default());
    let options = FitOptions {
        sample_weight: optional(&sample_weight)?,
        class_weight: optional(&class_weight)?,
        tol: parameters.tol,
        cache_size: parameters.cache_size,
        shrinking: parameters.shrinking,
        max_iter: parameters.max_iter.try_into().ok(),
        warm_start: warm_start.map(|model| &model.0),
        ..FitOptions::default()
    };
    let fit = controls.run(py, |runtime| {
        let options = &FitOptions { runtime, ..options };
        match (machine.0.as_str(), &machine.1[..]) {
            ("svc", &[c]) => Svc { c }.fit(samples, labels, options),
            ("nu_svc", &[nu]) => NuSvc { nu }.fit(samples, labels, options),
            ("svr", &[c, epsilon]) => Svr { c, epsilon }.fit(samples, y, options),
            ("nu_svr", &[c, nu]) => NuSvr { c, nu }.fit(samples, y, options),
            ("one_class", &[nu]) => OneClass { nu }.fit(samples, options),
            ("svdd", &[c]) => Svdd::C(c).fit(samples, options),
            ("nu_svdd", &[nu]) => Svdd::Nu(nu).fit(samples, options),
            (name, _) => Err(Error::Invalid(format!("unknown machine {name}"))),
        }
    })?;
    Ok((KernelModel(fit.model), fit.reports.iter().map(report_row).collect(), fit.widths))
}
