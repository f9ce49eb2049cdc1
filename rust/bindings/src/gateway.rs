//! The one way into the core: it releases the GIL, watches for Ctrl-C, reports progress and translates errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use widemargin::{Error, Runtime};

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Invalid(message) | Error::Infeasible(message) | Error::Format(message) => PyValueError::new_err(message),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        Error::Io(error) => error.into(),
        Error::Callback(error) => {
            error.downcast::<PyErr>().map_or_else(|other| PyRuntimeError::new_err(other.to_string()), |error| *error)
        }
        other => PyRuntimeError::new_err(other.to_string()),
    }
}

/// Calls into Python from the core. An exception comes out of the core's call as it was raised.
pub fn call_back<R>(call: impl FnOnce(Python) -> PyResult<R>) -> widemargin::Result<R> {
    Python::attach(call).map_err(|error| Error::Callback(Box::new(error)))
}

/// Runs a call that has no time limit and reports no progress.
pub fn run<R: Send>(
    py: Python,
    n_jobs: Option<isize>,
    call: impl FnOnce(Runtime) -> widemargin::Result<R> + Send,
) -> PyResult<R> {
    Controls { n_jobs, max_time: None, progress: None }.run(py, call)
}

/// How one call may use the machine.
#[pyclass(frozen, module = "widemargin._widemargin")]

pub struct Controls {
    n_jobs: Option<isize>,
    max_time: Option<f64>,
    progress: Option<Py<PyAny>>,
}

#[pymethods]
impl Controls {
    #[new]
    #[pyo3(signature = (n_jobs=None, max_time=None, progress=None))]
    fn new(n_jobs: Option<isize>, max_time: Option<f64>, progress: Option<Py<PyAny>>) -> Self {
        Self { n_jobs, max_time, progress }
    }
}

impl Controls {
    /// Runs `call` without the GIL. An exception from a signal handler or the progress callback stops it.
    pub fn run<R: Send>(&self, py: Python, call: impl FnOnce(Runtime) -> widemargin::Result<R> + Send) -> PyResult<R> {
        let raised = OnceLock::new();
        let monitor = |fraction: f64| {
            let outcome = Python::try_attach(|py| {
                py.check_signals()?;
                self.progress.as_ref().map(|progress| progress.call1(py, (fraction,))).transpose().map(drop)
            });
            outcome.is_some_and(|outcome| outcome.map_err(|error| raised.set(error)).is_ok())
        };
        let runtime = Runtime { threads: self.n_jobs, max_time: self.max_time, monitor: Some(&monitor) };
        match py.detach(|| catch_unwind(AssertUnwindSafe(|| call(runtime)))) {
            Ok(result) => result.map_err(|error| raised.into_inner().unwrap_or_else(|| to_python(error))),
            Err(panic) => {
                let message =
                    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                Err(PyRuntimeError::new_err(format!(
                    "internal error in widemargin, please report it: {}",
                    message.unwrap_or("unknown")
                )))
            }
        }
    }
}
