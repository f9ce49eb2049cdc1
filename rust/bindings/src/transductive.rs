//! The transductive machine.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use widemargin::{Balance, LinearOptions, Transduction, Transductive};

use crate::arrays::{BorrowedMatrix, Numbers, numbers};
use crate::gateway::Controls;
use crate::kernel_model::KernelModel;
use crate::linear::export_weights;
use crate::reports::{self, ReportRow};
use crate::settings::{KernelInput, Outcomes};

/// The model, each row's class, and one report.
type Fitted<'py> = (Py<PyAny>, Numbers<'py>, Vec<ReportRow>);

#[derive(FromPyObject)]
struct Settings {
    #[pyo3(attribute("C"))]
    c: f64,
    #[pyo3(attribute("C_unlabeled"))]
    c_unlabeled: Option<f64>,
    plateau: f64,
    tol: f64,
    max_iter: i64,
}

/// The classes' shares, the name for those of the labelled rows, or None.
#[derive(FromPyObject)]
enum Prior {
    Labeled(#[allow(dead_code)] String),
    Shares(Vec<f64>),
}

impl Settings {
    fn machine<'a>(&self, prior: &'a Option<Prior>) -> Transductive<'a> {
        let balance = match prior {
            Some(Prior::Labeled(_)) => Balance::AsLabeled,
            Some(Prior::Shares(shares)) => Balance::Shares(shares),
            None => Balance::Free,
        };
        let Self { c, c_unlabeled, plateau, .. } = *self;
        Transductive { c, c_unlabeled, balance, plateau, max_rounds: self.max_iter.try_into().ok() }
    }
}

#[pymodule(submodule)]
pub mod transductive {
    use super::*;

    /// The label of a row that has none.
    #[pymodule_export]
    const UNLABELED: u32 = widemargin::UNLABELED;

    /// Weight vectors, by label switching.
    #[pyfunction]
    fn fit_linear<'py>(
        estimator: &Bound<'py, PyAny>,
        x: BorrowedMatrix,
        outcomes: Outcomes,
        prior: Option<Prior>,
        controls: &Controls,
    ) -> PyResult<Fitted<'py>> {
        let (py, settings, x) = (estimator.py(), estimator.extract::<Settings>()?, x.view()?);
        let (machine, given) = (settings.machine(&prior), outcomes.labels()?);
        let options = LinearOptions { tol: settings.tol, ..outcomes.linear_options()? };
        let Transduction { model, labels, report } =
            controls.run(py, |runtime| machine.fit_linear(x, given, &LinearOptions { runtime, ..options }))?;
        Ok((export_weights(py, &model)?.into_py_any(py)?, numbers(py, labels), reports::rows(&[report])))
    }

    /// A kernel model, by the concave-convex procedure.
    #[pyfunction]
    fn fit_kernel<'py>(
        estimator: &Bound<'py, PyAny>,
        x: KernelInput,
        outcomes: Outcomes,
        prior: Option<Prior>,
        controls: &Controls,
    ) -> PyResult<Fitted<'py>> {
        let (py, machine, given) =
            (estimator.py(), estimator.extract::<Settings>()?.machine(&prior), outcomes.labels()?);
        let options = outcomes.kernel_options(estimator)?;
        let Transduction { model, labels, report } =
            x.fit(estimator, options, controls, |samples, options| machine.fit(samples, given, options))?;
        Ok((KernelModel(model.into()).into_py_any(py)?, numbers(py, labels), reports::rows(&[report])))
    }
}
