//! Tests of linear weights, and gradients of kernel models.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use widemargin::inspection::{self as core, Permutations, Refit};
use widemargin::selection::LinearMachine;

use crate::arrays::BorrowedMatrix;
use crate::gateway::{Controls, to_python};
use crate::kernel_fit::{self, MachineSetting};
use crate::kernel_model::KernelModel;
use crate::linear::Recipe;
use crate::reports::{self, ReportRow};
use crate::settings::{Outcomes, unknown};

type Floats<'py> = Bound<'py, PyArray1<f64>>;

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
    ) -> PyResult<([Floats<'py>; 3], Vec<ReportRow>)> {
        let refit = match &refit {
            RefitSetting::Kernel(machine, estimator) => {
                Refit::Kernel(machine.machine()?, kernel_fit::options(estimator, &outcomes, None, None)?)
            }
            RefitSetting::Linear(recipe) => match recipe.machine()? {
                LinearMachine::Linear(machine) => Refit::Linear(machine, recipe.options(&outcomes)?),
                _ => return Err(to_python(unknown("machine", "for a permutation test"))),
            },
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
        y: PyReadonlyArray1<f64>,
        controls: &Controls,
    ) -> PyResult<[Floats<'py>; 2]> {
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
    ) -> PyResult<Floats<'py>> {
        let x = x.view()?;
        Ok(PyArray1::from_vec(py, Controls::with_jobs(n_jobs).run(py, |runtime| model.0.gradients(x, &runtime))?))
    }
}
