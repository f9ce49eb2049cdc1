//! Active learning.

use pyo3::prelude::*;
use widemargin::Query;

use crate::arrays::{Given, Numbers, numbers};
use crate::gateway::run;
use crate::settings::KernelInput;

#[pymodule(submodule)]
pub mod active {
    use super::*;

    /// The rows to have labelled. `kernel` has an estimator's kernel parameters; `query` is a count and a diversity.
    #[pyfunction]
    fn choose<'py>(
        kernel: &Bound<'py, PyAny>,
        pool: KernelInput,
        margins: Given,
        query: (usize, f64),
        n_jobs: Option<isize>,
    ) -> PyResult<Numbers<'py>> {
        let (py, margins, query) = (kernel.py(), margins.as_slice()?, Query { count: query.0, diversity: query.1 });

        let rows =
            pool.with_samples(kernel, |pool| run(py, n_jobs, |runtime| query.choose(pool, margins, &runtime)))?;
        Ok(numbers(py, rows))
    }
}
