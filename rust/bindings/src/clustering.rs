//! Support vector clustering.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use widemargin::{Clustering, Clusters, FitOptions, Samples};

use crate::arrays::{BorrowedMatrix, Numbers, numbers};
use crate::gateway::{Controls, run};
use crate::kernel_fit::{KernelFit, unpack};
use crate::settings::{KernelInput, Outcomes};

#[derive(FromPyObject)]
struct Settings {
    nu: f64,
    n_segment_points: usize,
}

#[pymodule(submodule)]
pub mod clustering {
    use super::*;

    /// The sphere, the rows inside it, and their clusters.
    #[pyfunction]
    fn fit<'py>(
        estimator: &Bound<'py, PyAny>,
        x: KernelInput,
        outcomes: Outcomes,
        controls: &Controls,
    ) -> PyResult<(KernelFit, Numbers<'py>, Numbers<'py>)> {
        let (py, Settings { nu, n_segment_points }) = (estimator.py(), estimator.extract()?);
        let options = outcomes.kernel_options(estimator)?;
        let Clusters { sphere, members, labels } = x.with_samples(estimator, |samples| {
            let Samples::Features(x, spec) = samples else {
                return Err(PyValueError::new_err("clustering needs features"));
            };
            let machine = Clustering { gamma: spec.gamma, nu, segment_points: n_segment_points };
            controls.run(py, |runtime| machine.fit(x, &FitOptions { runtime, ..options }))
        })?;
        Ok((unpack(sphere), numbers(py, members), numbers(py, labels)))
    }

    /// The rows inside a sphere, arranged for finding the nearest.
    #[pyclass(frozen, module = "widemargin._widemargin.clustering")]
    struct Members(widemargin::Members);

    #[pymethods]
    impl Members {
        #[new]
        fn new(py: Python, rows: BorrowedMatrix, n_jobs: Option<isize>) -> PyResult<Self> {
            let rows = rows.view()?;
            run(py, n_jobs, |runtime| widemargin::Members::new(rows, &runtime)).map(Self)
        }

        /// For each row of `x`, the number of the nearest member.
        fn nearest<'py>(&self, py: Python<'py>, x: BorrowedMatrix, n_jobs: Option<isize>) -> PyResult<Numbers<'py>> {
            let x = x.view()?;
            Ok(numbers(py, run(py, n_jobs, |runtime| self.0.nearest(x, &runtime))?))
        }
    }
}
