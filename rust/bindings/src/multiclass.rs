//! Trains the machines of several functions: reductions, several labels or outputs, and the joint machines.

use pyo3::prelude::*;
use widemargin::selection::Machine;
use widemargin::{CodeDesign, Decoding, FitOptions, FunctionFit, Joint, Reduction};

use crate::files::export_model;
use crate::gateway::Controls;
use crate::kernel_fit::{KernelFit, MachineSetting, options, unpack};
use crate::kernel_model::KernelModel;
use crate::reports::{self, ReportRow};
use crate::settings::{KernelInput, Outcomes, unknown};

/// The attributes that every machine of functions has.
#[derive(FromPyObject)]
struct Settings {
    tol: f64,
    cache_size: Option<f64>,
    max_iter: i64,
}

/// The settings of an estimator that does not use the shared quadratic program, as the core's options.
pub fn function_options<'a>(estimator: &Bound<PyAny>, outcomes: &'a Outcomes) -> PyResult<FitOptions<'a>> {
    let (Settings { tol, cache_size, max_iter }, [sample_weight, class_weight]) =
        (estimator.extract()?, outcomes.weights()?);
    Ok(FitOptions {
        sample_weight,
        class_weight,
        tol,
        cache_size,
        max_iter: max_iter.try_into().ok(),
        ..FitOptions::default()
    })
}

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
    fn reduction(self) -> Reduction {
        let design = match self.code {
            CodeSetting::Words(words) => CodeDesign::Given(words),
            CodeSetting::Name(name) if name == "exhaustive" => CodeDesign::Exhaustive,
            CodeSetting::Name(name) if name == "sparse" => CodeDesign::Sparse(self.seed),
            CodeSetting::Name(_) => CodeDesign::Dense(self.seed),
        };
        match self.multi_class.as_str() {
            "ovr" => Reduction::OneVsRest,
            "dag" => Reduction::Dag(self.order),
            "ecoc" => {
                Reduction::Code(design, if self.decoding == "hamming" { Decoding::Hamming } else { Decoding::Hinge })
            }
            _ => Reduction::OneVsOne,
        }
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
        let options = options(estimator, &outcomes, warm_start, probability_seed)?;
        let fit = x.with_samples(estimator, |samples| {
            controls.run(estimator.py(), |runtime| {
                let options = &FitOptions { runtime, ..options };
                match (machine, problem.1) {
                    (Machine::Svc(svc), Split::Classes(how)) => {
                        svc.fit_reduction(samples, labels, &how.reduction(), options)
                    }
                    (Machine::Svc(svc), Split::Columns(count)) => svc.fit_labels(samples, y, count, options),
                    (Machine::Svr(svr), Split::Columns(count)) => svr.fit_outputs(samples, y, count, options),
                    (Machine::NuSvr(svr), Split::Columns(count)) => svr.fit_outputs(samples, y, count, options),
                    _ => Err(unknown("split", "of this machine")),
                }
            })
        });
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
        let (labels, options) = (outcomes.labels()?, function_options(estimator, &outcomes)?);
        let has_intercepts = estimator.getattr("fit_intercept")?.extract()?;
        let fit = x.with_samples(estimator, |samples| {
            controls.run(estimator.py(), |runtime| {
                let machine = match (machine.0.as_str(), &machine.1[..]) {
                    ("crammer_singer", &[c]) => Joint::CrammerSinger { c },
                    ("lee_lin_wahba", &[c]) => Joint::LeeLinWahba { c },
                    ("gen_svm", &[alpha, p, kappa]) => Joint::GenSvm { alpha, p, kappa },
                    (name, _) => return Err(unknown("machine", name)),
                };
                machine.fit(samples, labels, has_intercepts, &FitOptions { runtime, ..options })
            })
        });
        export_fit(estimator.py(), fit?)
    }
}
