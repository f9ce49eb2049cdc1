//! Trains the kernel machines.

use pyo3::prelude::*;
use widemargin::{Fit, FitOptions};

use crate::gateway::Controls;
use crate::kernel_model::KernelModel;
use crate::reports::{self, ReportRow};
use crate::settings::{KernelInput, MachineSetting, Outcomes};

/// The model, a report for each of its problems, and their widths.
pub type KernelFit = (KernelModel, Vec<ReportRow>, Vec<f64>);

pub fn unpack(fit: Fit) -> KernelFit {
    (KernelModel(fit.model.into()), reports::rows(&fit.reports), fit.widths)
}

/// Fits one of the formulations of the shared quadratic program.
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
    let warm_start = warm_start.map(|model| &*model.0);
    let options = FitOptions { warm_start, probability: probability_seed, ..outcomes.program_options(estimator)? };
    x.fit(estimator, options, controls, |samples, options| machine.fit(samples, to_learn, options)).map(unpack)
}
