//! Tests of linear weights, and gradients of kernel models.

use numpy::PyArray1;
use pyo3::prelude::*;
use widemargin::inspection::{self as core, Permutations, Refit};

use crate::arrays::{BorrowedMatrix, Given, Vector};
use crate::gateway::{Controls, run};
use crate::kernel_model::KernelModel;
use crate::linear::Recipe;
use crate::reports::{self, ReportRow};
use crate::settings::{MachineSetting, Outcomes};

#[derive(FromPyObject)]
pub enum RefitSetting<'py> {
    Linear(Recipe),
    /// The machine, and the estimator.
    Kernel(MachineSetting, Bound<'py, PyAny>),
}

#[pymodule(submodule)]
pub mod inspection {
    use super::*;

    /// The weights, their p-values and their family-wise p-values; and the report of any fit that stopped early.
    #[pyfunction]
    fn permutation_test<'py>(
        py: Python<'py>,
        refit: RefitSetting,
        x: BorrowedMatrix,
        outcomes: Outcomes,
        count: usize,
        seed: u64,
        controls: &Controls,
    ) -> PyResult<([Vector<'py>; 3], Vec<ReportRow>)> {
        let refit = match &refit {
            RefitSetting::Kernel(machine, estimator) => {
                Refit::Kernel(machine.machine()?, outcomes.program_options(estimator)?)
            }
            RefitSetting::Linear(recipe) => Refit::Linear(recipe.linear()?, recipe.options(&outcomes)?),
        };
        let (x, to_learn) = (x.view()?, outcomes.to_learn()?);
        let test = controls.run(py, |runtime| Permutations { refit, count, seed }.test(x, to_learn, &runtime))?;
        let arrays =
            [test.weights, test.p_values, test.familywise_p_values].map(|values| PyArray1::from_vec(py, values));
        Ok((arrays, reports::rows(test.early_stop.as_slice())))
    }

    /// The weights and their z-scores.
    #[pyfunction]
    fn analytic_test<'py>(
        py: Python<'py>,
        x: BorrowedMatrix,
        y: Given,
        controls: &Controls,
    ) -> PyResult<[Vector<'py>; 2]> {
        let (x, y) = (x.view()?, y.as_slice()?);
        let test = controls.run(py, |runtime| core::analytic_test(x, y, &runtime))?;
        Ok([test.weights, test.z_scores].map(|values| PyArray1::from_vec(py, values)))
    }

    /// For each row and each of the model's values, the derivative by every feature, flattened.
    #[pyfunction]
    fn gradients<'py>(
        py: Python<'py>,
        model: &KernelModel,
        x: BorrowedMatrix,
        n_jobs: Option<isize>,
    ) -> PyResult<Vector<'py>> {
        let x = x.view()?;
        Ok(PyArray1::from_vec(py, run(py, n_jobs, |runtime| model.0.gradients(x, &runtime))?))
    }
}
