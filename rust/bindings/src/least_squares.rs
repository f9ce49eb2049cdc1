//! Trains the least-squares machines.

use numpy::PyArray1;
use pyo3::prelude::*;
use widemargin::{LeastSquares, LeastSquaresFit, SystemSolver};

use crate::arrays::Vector;
use crate::gateway::Controls;
use crate::multiclass::{ExportedFit, export_fit};
use crate::settings::{KernelInput, Outcomes, choose};

#[derive(FromPyObject)]
struct Settings {
    fit_intercept: bool,
    solver: String,
}

/// The fit, the position of the chosen cost, each cost's leave-one-out error, and the left-out values by function.
type Outcome<'py> = (ExportedFit, usize, Vec<f64>, Vector<'py>);

#[pymodule(submodule)]
pub mod least_squares {
    use super::*;

    /// `costs` are the values of C, and whether to leave one out. `outputs` is the number of columns that lie one after
    /// another in the targets, or None for labels.
    #[pyfunction]
    fn fit<'py>(
        estimator: &Bound<'py, PyAny>,
        costs: (Vec<f64>, bool),
        x: KernelInput,
        outcomes: Outcomes,
        outputs: Option<usize>,
        controls: &Controls,
    ) -> PyResult<Outcome<'py>> {
        let (py, Settings { fit_intercept, solver }) = (estimator.py(), estimator.extract()?);
        let solvers = [
            ("auto", SystemSolver::Auto),
            ("cholesky", SystemSolver::Cholesky),
            ("cg", SystemSolver::ConjugateGradient),
        ];
        let solver = choose("solver", &solver, solvers)?;
        let machine = LeastSquares { c: &costs.0, leave_one_out: costs.1, intercept: fit_intercept, solver };
        let (labels, y, options) = (outcomes.labels()?, outcomes.targets()?, outcomes.kernel_options(estimator)?);
        let LeastSquaresFit { fit, chosen, errors, left_out } =
            x.fit(estimator, options, controls, |samples, options| match outputs {
                Some(outputs) => machine.fit_targets(samples, y, outputs, options),
                None => machine.fit_classes(samples, labels, options),
            })?;
        Ok((export_fit(py, fit)?, chosen, errors, PyArray1::from_vec(py, left_out)))
    }
}
