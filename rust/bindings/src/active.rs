//! Active learning.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use widemargin::Query;

use crate::arrays::class_array;
use crate::gateway::Controls;
use crate::settings::KernelInput;

#[pymodule(submodule)]
pub mod active {
    use super::*;

    /// The rows to have labelled. `kernel` has an estimator's kernel parameters; `query` is a count and a diversity.
    #[pyfunction]
    fn choose<'py>(
        kernel: &Bound<'py, PyAny>,
        pool: KernelInput,
        margins: PyReadonlyArray1<f64>,
        query: (usize, f64),
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyArray1<isize>>> {
        let (py, margins, query) = (kernel.py(), margins.as_slice()?, Query { count: query.0, diversity: query.1 });
        let controls = Controls::with_jobs(n_jobs);
        let rows =
            pool.with_samples(kernel, |pool| controls.run(py, |runtime| query.choose(pool, margins, &runtime)))?;
        Ok(class_array(py, rows))
    }
}
