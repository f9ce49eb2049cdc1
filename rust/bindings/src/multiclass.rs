//! Trains the machines of several functions: reductions, several labels or outputs, and the joint machines.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use widemargin::{CodeDesign, Decoding, FitOptions, FunctionFit, Joint, Reduction};

use crate::files::export_model;
use crate::gateway::Controls;
use crate::kernel_fit::{KernelFit, unpack};
use crate::kernel_model::KernelModel;
use crate::reports::{self, ReportRow};
use crate::settings::{KernelInput, MachineSetting, Outcomes, choose};

/// A kernel model or weights, and a report for each problem.
pub type ExportedFit = (Py<PyAny>, Vec<ReportRow>);

pub fn export_fit(py: Python, fit: FunctionFit) -> PyResult<ExportedFit> {
    Ok((export_model(py, fit.model)?, reports::rows(&fit.reports)))
}

#[derive(FromPyObject)]
enum CodeSetting {
    Name(String),
    Words(Vec<Vec<i8>>),
}

/// How classes become binary problems, as the attributes of a Python object.
#[derive(FromPyObject)]
pub struct ReductionSetting {
    multi_class: String,
    order: Vec<u32>,
    code: CodeSetting,
    decoding: String,
    seed: u64,
}

impl ReductionSetting {
    fn reduction(&self) -> PyResult<Reduction> {
        let designs = [
            ("exhaustive", CodeDesign::Exhaustive),
            ("dense", CodeDesign::Dense(self.seed)),
            ("sparse", CodeDesign::Sparse(self.seed)),
        ];
        let design = match &self.code {
            CodeSetting::Words(words) => CodeDesign::Given(words.clone()),
            CodeSetting::Name(name) => choose("code", name, designs)?,
        };
        let decoding = if self.decoding == "hamming" { Decoding::Hamming } else { Decoding::Hinge };
        let reductions = [
            ("ovo", Reduction::OneVsOne),
            ("ovr", Reduction::OneVsRest),
            ("dag", Reduction::Dag(self.order.clone())),
            ("ecoc", Reduction::Code(design, decoding)),
        ];
        choose("multi_class", &self.multi_class, reductions)
    }
}

/// A reduction of the labels, or the number of columns that lie one after another in the targets.
#[derive(FromPyObject)]
pub enum Split {
    Columns(usize),
    Classes(ReductionSetting),
}

#[pymodule(submodule)]
pub mod multiclass {
    use super::*;

    /// `fit_kernel_machine`, for labels or targets that are split into several problems.
    #[pyfunction]
    fn fit_split(
        problem: (MachineSetting, Split),
        estimator: &Bound<PyAny>,
        x: KernelInput,
        outcomes: Outcomes,
        warm_start: Option<&KernelModel>,
        probability_seed: Option<u64>,
        controls: &Controls,
    ) -> PyResult<KernelFit> {
        let (machine, labels, y) = (problem.0.machine()?, outcomes.labels()?, outcomes.targets()?);
        let warm_start = warm_start.map(|model| &*model.0);
        let options = FitOptions { warm_start, probability: probability_seed, ..outcomes.program_options(estimator)? };
        let fit = match problem.1 {
            Split::Classes(setting) => {
                let reduction = &setting.reduction()?;
                x.fit(estimator, options, controls, |samples, options| {
                    machine.fit_reduction(samples, labels, reduction, options)
                })
            }
            Split::Columns(count) => {
                x.fit(estimator, options, controls, |samples, options| machine.fit_columns(samples, y, count, options))
            }
        };
        fit.map(unpack)
    }

    /// `machine` is a joint machine's name and its parameters.
    #[pyfunction]
    fn fit_joint(
        machine: (String, Vec<f64>),
        estimator: &Bound<PyAny>,
        x: KernelInput,
        outcomes: Outcomes,
        controls: &Controls,
    ) -> PyResult<ExportedFit> {
        let (labels, options) = (outcomes.labels()?, outcomes.kernel_options(estimator)?);
        let has_intercepts = estimator.getattr("fit_intercept")?.extract()?;
        let machine = match (machine.0.as_str(), &machine.1[..]) {
            ("crammer_singer", &[c]) => Joint::CrammerSinger { c },
            ("lee_lin_wahba", &[c]) => Joint::LeeLinWahba { c },
            ("gen_svm", &[alpha, p, kappa]) => Joint::GenSvm { alpha, p, kappa },
            (name, _) => return Err(PyValueError::new_err(format!("no joint machine is named {name:?}"))),
        };
        let fit = x.fit(estimator, options, controls, |samples, options| {
            machine.fit(samples, labels, has_intercepts, options)
        });
        export_fit(estimator.py(), fit?)
    }
}
