//! SVM+.

use pyo3::prelude::*;
use widemargin::{FitOptions, Privileged};

use crate::gateway::Controls;
use crate::kernel_fit::{KernelFit, unpack};
use crate::settings::{KernelInput, Outcomes};

/// The attributes of an estimator that has the shared quadratic program, and no choice of solver.
#[derive(Clone, Copy, FromPyObject)]
pub struct QpSettings {
    tol: f64,
    cache_size: Option<f64>,
    max_iter: i64,
}

impl QpSettings {
    pub fn options<'a>(&self, outcomes: &'a Outcomes) -> PyResult<FitOptions<'a>> {
        let ([sample_weight, class_weight], Self { tol, cache_size, max_iter }) = (outcomes.weights()?, *self);
        let max_iter = max_iter.try_into().ok();
        Ok(FitOptions { sample_weight, class_weight, tol, cache_size, max_iter, ..FitOptions::default() })
    }
}

#[pymodule(submodule)]
pub mod privileged {
    use super::*;

    /// `teacher` is the privileged samples, and an object that has the parameters of their kernel.
    #[pyfunction]
    fn fit(
        estimator: &Bound<PyAny>,
        x: KernelInput,
        teacher: (KernelInput, Bound<PyAny>),
        outcomes: Outcomes,
        controls: &Controls,
    ) -> PyResult<KernelFit> {
        let number = |name: &str| estimator.getattr(name)?.extract::<f64>();
        let machine = Privileged { c: number("C")?, penalty: number("privileged_penalty")? };
        let (labels, options) = (outcomes.labels()?, estimator.extract::<QpSettings>()?.options(&outcomes)?);
        let fit = x.with_samples(estimator, |samples| {
            teacher.0.with_samples(&teacher.1, |privileged| {
                controls.run(estimator.py(), |runtime| {
                    machine.fit(samples, privileged, labels, &FitOptions { runtime, ..options })
                })
            })
        });
        fit.map(unpack)
    }
}
