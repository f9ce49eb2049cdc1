//! Trains the kernel machines.

use pyo3::prelude::*;
use widemargin::{Fit, FitOptions, Method, NuSvc, NuSvr, OneClass, Svc, Svdd, Svr};

use crate::gateway::Controls;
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

/// `machine` is a formulation's name and its parameters.
#[pyfunction]
pub fn fit_kernel_machine(
    machine: (String, Vec<f64>),
    estimator: &Bound<PyAny>,
    x: KernelInput,
    outcomes: Outcomes,
    warm_start: Option<&KernelModel>,
    probability_seed: Option<u64>,
    controls: &Controls,
) -> PyResult<KernelFit> {
    let settings: Settings = estimator.extract()?;
    let (labels, y, [sample_weight, class_weight]) = (outcomes.labels()?, outcomes.targets()?, outcomes.weights()?);
    let options = FitOptions {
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
    };
    let fit = x.with_samples(estimator, |samples| {
        controls.run(estimator.py(), |runtime| {
            let options = &FitOptions { runtime, ..options };
            match (machine.0.as_str(), &machine.1[..]) {
                ("svc", &[c]) => Svc { c }.fit(samples, labels, options),
                ("nu_svc", &[nu]) => NuSvc { nu }.fit(samples, labels, options),
                ("svr", &[c, epsilon]) => Svr { c, epsilon }.fit(samples, y, options),
                ("nu_svr", &[c, nu]) => NuSvr { c, nu }.fit(samples, y, options),
                ("one_class", &[nu]) => OneClass { nu }.fit(samples, options),
                ("svdd", &[c]) => Svdd::C(c).fit(samples, options),
                ("nu_svdd", &[nu]) => Svdd::Nu(nu).fit(samples, options),
                (name, _) => Err(unknown("machine", name)),
            }
        })
    });
    fit.map(unpack)
}
