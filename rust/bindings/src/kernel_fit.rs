//! Trains the kernel machines.

use pyo3::prelude::*;
use widemargin::selection::Machine;
use widemargin::{Fit, FitOptions, Method, NuSvc, NuSvr, OneClass, Svc, Svdd, Svr};

use crate::gateway::{Controls, to_python};
use crate::kernel_model::KernelModel;
use crate::reports::{self, ReportRow};
use crate::settings::{KernelInput, Outcomes, unknown};

/// The estimator's attributes that the solver needs.
#[derive(FromPyObject)]
struct Settings {
    tol: f64,
    cache_size: Option<f64>,
    shrinking: bool,
    max_iter: i64,
    solver: String,
    rank: Option<usize>,
}

/// The model, a report for each of its problems, and their widths.
pub type KernelFit = (KernelModel, Vec<ReportRow>, Vec<f64>);

pub fn unpack(fit: Fit) -> KernelFit {
    (KernelModel(fit.model.into()), reports::rows(&fit.reports), fit.widths)
}

/// A formulation's name and its parameters.
#[derive(FromPyObject)]
pub struct MachineSetting(String, Vec<f64>);

impl MachineSetting {
    pub fn machine(&self) -> PyResult<Machine> {
        Ok(match (self.0.as_str(), &self.1[..]) {
            ("svc", &[c]) => Machine::Svc(Svc { c }),
            ("nu_svc", &[nu]) => Machine::NuSvc(NuSvc { nu }),
            ("svr", &[c, epsilon]) => Machine::Svr(Svr { c, epsilon }),
            ("nu_svr", &[c, nu]) => Machine::NuSvr(NuSvr { c, nu }),
            ("one_class", &[nu]) => Machine::OneClass(OneClass { nu }),
            ("svdd", &[c]) => Machine::Svdd(Svdd::C(c)),
            ("nu_svdd", &[nu]) => Machine::Svdd(Svdd::Nu(nu)),
            (name, _) => return Err(to_python(unknown("machine", name))),
        })
    }
}

/// The estimator's settings, as the core's options.
pub fn options<'a>(
    estimator: &Bound<PyAny>,
    outcomes: &'a Outcomes,
    warm_start: Option<&'a KernelModel>,
    probability_seed: Option<u64>,
) -> PyResult<FitOptions<'a>> {
    let settings: Settings = estimator.extract()?;
    let [sample_weight, class_weight] = outcomes.weights()?;
    Ok(FitOptions {
        sample_weight,
        class_weight,
        tol: settings.tol,
        cache_size: settings.cache_size,
        shrinking: settings.shrinking,
        max_iter: settings.max_iter.try_into().ok(),
        method: match settings.solver.as_str() {
            "smo" => Method::Smo,
            "interior_point" => Method::InteriorPoint,
            _ => Method::Auto,
        },
        rank: settings.rank,
        probability: probability_seed,
        warm_start: warm_start.map(|model| &*model.0),
        ..FitOptions::default()
    })
}

#[pyfunction]
pub fn fit_kernel_machine(
    machine: MachineSetting,
    estimator: &Bound<PyAny>,
    x: KernelInput,
    outcomes: Outcomes,
    warm_start: Option<&KernelModel>,
    probability_seed: Option<u64>,
    controls: &Controls,
) -> PyResult<KernelFit> {
    let (machine, to_learn) = (machine.machine()?, outcomes.to_learn()?);
    let options = options(estimator, &outcomes, warm_start, probability_seed)?;
    let fit = x.with_samples(estimator, |samples| {
        controls.run(estimator.py(), |runtime| machine.fit(samples, to_learn, &FitOptions { runtime, ..options }))
    });
    fit.map(unpack)
}
