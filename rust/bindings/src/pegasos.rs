//! Trains by Pegasos.

use numpy::PyArray1;
use pyo3::prelude::*;
use widemargin::{FitOptions, Pegasos, PegasosState};

use crate::arrays::{BorrowedMatrix, Given, Vector};
use crate::gateway::Controls;
use crate::kernel_fit::{KernelFit, unpack};
use crate::linear::{ExportedWeights, export_weights};
use crate::reports::status_name;
use crate::settings::{KernelInput, Outcomes};

/// The estimator's attributes that the solver needs.
#[derive(FromPyObject)]
struct Settings {
    alpha: f64,
    #[pyo3(attribute("C"))]
    c: Option<f64>,
    batch_size: usize,
    pack_size: usize,
    average: bool,
    fit_intercept: bool,
    intercept_scaling: f64,
}

fn machine(estimator: &Bound<PyAny>, epochs: u64, seed: u64) -> PyResult<Pegasos> {
    let Settings { alpha, c, batch_size, pack_size, average, fit_intercept, intercept_scaling } =
        estimator.extract()?;
    Ok(Pegasos {
        alpha,
        c,
        batch_size,
        pack_size,
        epochs,
        average,
        intercept_scaling: if fit_intercept { intercept_scaling } else { 0.0 },
        seed,
    })
}

/// The running sums, each function's steps, and the first rows' total and mean weight.
type State<Sums> = (Sums, Vec<u64>, (f64, f64));
type LinearOutcome<'py> = (ExportedWeights<'py>, State<Vector<'py>>, u64, &'static str);

/// `schedule` is the epochs and the seed. Returns the weights, the new state, the epochs begun and the status.
#[pyfunction]
pub fn fit_linear_pegasos<'py>(
    estimator: &Bound<'py, PyAny>,
    schedule: (u64, u64),
    x: BorrowedMatrix,
    outcomes: Outcomes,
    state: Option<State<Given>>,
    controls: &Controls,
) -> PyResult<LinearOutcome<'py>> {
    let (py, machine) = (estimator.py(), machine(estimator, schedule.0, schedule.1)?);
    let (x, labels, options) = (x.view()?, outcomes.labels()?, outcomes.options()?);
    let resume = |(sums, steps, first_weights): State<Given>| PegasosState {
        sums: sums.as_array().to_vec(),
        steps,
        first_weights,
    };
    let mut state = state.map(resume).unwrap_or_default();
    let (model, epochs, status) =
        controls.run(py, |runtime| machine.fit_linear(x, labels, &mut state, &FitOptions { runtime, ..options }))?;
    Ok((
        export_weights(py, &model)?,
        (PyArray1::from_vec(py, state.sums), state.steps, state.first_weights),
        epochs,
        status_name(status),
    ))
}

/// `schedule` is the epochs and the seed.
#[pyfunction]
pub fn fit_kernel_pegasos(
    estimator: &Bound<PyAny>,
    schedule: (u64, u64),
    x: KernelInput,
    outcomes: Outcomes,
    controls: &Controls,
) -> PyResult<KernelFit> {
    let (machine, labels, options) =
        (machine(estimator, schedule.0, schedule.1)?, outcomes.labels()?, outcomes.options()?);
    x.fit(estimator, options, controls, |samples, options| machine.fit_kernel(samples, labels, options)).map(unpack)
}
