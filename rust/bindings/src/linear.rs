//! Trains and applies the linear machines. Their models are plain arrays, which Python owns.

use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use widemargin::{
    CrammerSinger, Intercept, Linear, LinearFit, LinearMachine, LinearModel, LinearOneClass, LinearOptions,
    LinearSolver, Loss, Penalty,
};

use crate::arrays::{BorrowedMatrix, Given, Numbers, Vector, numbers, table};
use crate::gateway::{Controls, run, to_python};
use crate::reports::{self, ReportRow};
use crate::settings::{Outcomes, choose};

/// A linear problem and how to solve it, as the attributes of a Python object.
#[derive(FromPyObject)]
pub struct Recipe {
    machine: String,
    /// C, or nu for the one-class machine.
    strength: f64,
    loss: String,
    epsilon: f64,
    penalty: String,
    fit_intercept: bool,
    intercept_scaling: Option<f64>,
    solver: String,
    tol: f64,
    max_iter: u64,
    seed: u64,
}

impl Recipe {
    fn loss(&self) -> PyResult<Loss> {
        Loss::named(&self.loss, self.epsilon).map_err(to_python)
    }

    pub fn machine(&self) -> PyResult<LinearMachine> {
        match self.machine.as_str() {
            "crammer_singer" => Ok(LinearMachine::CrammerSinger(CrammerSinger { c: self.strength })),
            "one_class" => Ok(LinearMachine::OneClass(LinearOneClass { nu: self.strength })),
            _ => self.linear().map(LinearMachine::Linear),
        }
    }

    /// The machine, which must be one that has a loss and a penalty.
    pub fn linear(&self) -> PyResult<Linear> {
        if !["ovr", "regression"].contains(&self.machine.as_str()) {
            return Err(PyValueError::new_err(format!("the machine {:?} is not supported here", self.machine)));
        }
        let penalty = choose("penalty", &self.penalty, [("l2", Penalty::L2), ("l1", Penalty::L1)])?;
        Ok(Linear { loss: self.loss()?, penalty, c: self.strength })
    }

    pub fn options<'a>(&self, outcomes: &'a Outcomes) -> PyResult<LinearOptions<'a>> {
        let solvers = [
            ("auto", LinearSolver::Auto),
            ("dual_cd", LinearSolver::DualDescent),
            ("newton", LinearSolver::Newton),
            ("primal_cd", LinearSolver::Newton),
            ("interior_point", LinearSolver::InteriorPoint),
            ("out_of_core", LinearSolver::OutOfCore),
        ];
        let intercept = self.intercept_scaling.map_or(Intercept::Free, Intercept::Penalised);
        Ok(LinearOptions {
            intercept: if self.fit_intercept { intercept } else { Intercept::None },
            tol: self.tol,
            max_iter: self.max_iter,
            solver: choose("solver", &self.solver, solvers)?,
            seed: self.seed,
            ..outcomes.linear_options()?
        })
    }
}

/// The weights, flattened, and the intercepts.
#[derive(FromPyObject)]
pub struct Weights<'py>(Given<'py>, Given<'py>);

impl Weights<'_> {
    pub fn owned_model(&self) -> PyResult<LinearModel<'static>> {
        LinearModel::new(self.0.as_slice()?.to_vec(), self.1.as_slice()?.to_vec()).map_err(to_python)
    }

    pub fn model(&self) -> PyResult<LinearModel<'_>> {
        LinearModel::new(self.0.as_slice()?, self.1.as_slice()?).map_err(to_python)
    }
}

/// The weights, with a row for each function, and the intercepts.
pub type ExportedWeights<'py> = (Bound<'py, PyAny>, Vector<'py>);

pub fn export_weights<'py>(py: Python<'py>, model: &LinearModel) -> PyResult<ExportedWeights<'py>> {
    Ok((table(py, model.weights().to_vec(), model.input_width())?, PyArray1::from_slice(py, model.intercepts())))
}

/// For each function, the rows of its support vectors and their dual variables.
type Duals<'py> = Vec<(Bound<'py, PyArray1<u32>>, Vector<'py>)>;

/// An earlier fit's weights and duals.
#[derive(FromPyObject)]
pub struct WarmStart<'py>(Weights<'py>, Vec<(Given<'py, u32>, Given<'py>)>);

impl WarmStart<'_> {
    pub fn fit(&self) -> PyResult<LinearFit> {
        let duals = self.1.iter().map(|(rows, values)| {
            rows.as_array().into_iter().copied().zip(values.as_array().into_iter().copied()).collect()
        });
        Ok(LinearFit { model: self.0.owned_model()?, duals: duals.collect(), reports: Vec::new() })
    }
}

/// Returns the weights, the dual variables, and a report for each problem.
#[pyfunction]
pub fn fit_linear_machine<'py>(
    py: Python<'py>,
    recipe: Recipe,
    x: BorrowedMatrix,
    outcomes: Outcomes,
    warm_start: Option<WarmStart>,
    controls: &Controls,
) -> PyResult<(ExportedWeights<'py>, Duals<'py>, Vec<ReportRow>)> {
    let (machine, earlier) = (recipe.machine()?, warm_start.as_ref().map(WarmStart::fit).transpose()?);
    let (x, to_learn, options) = (x.view()?, outcomes.to_learn()?, recipe.options(&outcomes)?);
    let fit = controls.run(py, |runtime| {
        machine.fit(x, to_learn, &LinearOptions { runtime, warm_start: earlier.as_ref(), ..options })
    })?;
    let export = |duals: &Vec<(u32, f64)>| {
        (
            PyArray1::from_iter(py, duals.iter().map(|dual| dual.0)),
            PyArray1::from_iter(py, duals.iter().map(|dual| dual.1)),
        )
    };
    Ok((export_weights(py, &fit.model)?, fit.duals.iter().map(export).collect(), reports::rows(&fit.reports)))
}

/// The largest C at which the L1 penalty leaves the recipe's classifier empty.
#[pyfunction]
pub fn l1_min_c(py: Python, recipe: Recipe, x: BorrowedMatrix, outcomes: Outcomes) -> PyResult<f64> {
    let (loss, x, labels, options) = (recipe.loss()?, x.view()?, outcomes.labels()?, recipe.options(&outcomes)?);
    run(py, None, |runtime| widemargin::l1_min_c(loss, x, labels, &LinearOptions { runtime, ..options }))
}

/// Each row's value of each function.
#[pyfunction]
pub fn linear_values<'py>(
    py: Python<'py>,
    weights: Weights,
    x: BorrowedMatrix,
    n_jobs: Option<isize>,
) -> PyResult<Bound<'py, PyAny>> {
    let (model, x) = (weights.model()?, x.view()?);
    table(py, run(py, n_jobs, |runtime| model.values(x, &runtime))?, model.intercepts().len())
}

/// Each row's class.
#[pyfunction]
pub fn linear_classes<'py>(
    py: Python<'py>,
    weights: Weights,
    x: BorrowedMatrix,
    n_jobs: Option<isize>,
) -> PyResult<Numbers<'py>> {
    let (model, x) = (weights.model()?, x.view()?);
    run(py, n_jobs, |runtime| model.classify(x, &runtime)).map(|classes| numbers(py, classes))
}
