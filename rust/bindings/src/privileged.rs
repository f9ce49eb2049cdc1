//! SVM+.

use pyo3::prelude::*;
use widemargin::Privileged;

use crate::gateway::Controls;
use crate::kernel_fit::{KernelFit, unpack};
use crate::settings::{KernelInput, Outcomes};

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
        let (labels, options) = (outcomes.labels()?, outcomes.kernel_options(estimator)?);
        let fit = teacher.0.with_samples(&teacher.1, |privileged| {
            x.fit(estimator, options, controls, |samples, options| machine.fit(samples, privileged, labels, options))
        });
        fit.map(unpack)
    }
}
