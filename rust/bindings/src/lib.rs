//! The extension module `widemargin._widemargin`: arrays in, models out.

mod active;
mod arrays;
mod bayesian;
mod clustering;
mod distributed;
mod files;
mod gateway;
mod inspection;
mod kernel_fit;
mod kernel_model;
mod least_squares;
mod linear;
mod multiclass;
mod pegasos;
mod privileged;
mod reports;
mod selection;
mod settings;
mod structured;
mod text;
mod transductive;

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use widemargin::{KernelKind, Loss};

#[pymodule]
mod _widemargin {
    use super::*;

    #[pymodule_export]
    use super::{
        files::{assemble_kernel_model, decode_model, encode_model, write_atomically},
        gateway::Controls,
        kernel_fit::fit_kernel_machine,
        kernel_model::KernelModel,
        linear::{fit_linear_machine, l1_min_c, linear_classes, linear_values},
        pegasos::{fit_kernel_pegasos, fit_linear_pegasos},
    };

    #[pymodule_export]
    use super::{
        active::active, bayesian::bayesian, clustering::clustering, distributed::distributed, inspection::inspection,
        least_squares::least_squares, multiclass::multiclass, privileged::privileged, selection::selection,
        structured::structured, text::text, transductive::transductive,
    };

    #[pymodule_init]
    fn initialize(module: &Bound<PyModule>) -> PyResult<()> {
        let losses =
            |suits: fn(Loss) -> bool| Vec::from_iter(Loss::all(0.1).filter(|loss| suits(loss.1)).map(|loss| loss.0));
        module.add("CLASSIFICATION_LOSSES", losses(Loss::suits_classes))?;
        module.add("REGRESSION_LOSSES", losses(Loss::suits_regression))?;
        let kernels = KernelKind::ALL.iter().map(|kind| (kind.name(), kind.parameters()));
        module.add("KERNELS", kernels.into_py_dict(module.py())?)?;
        // This makes the submodules importable by their dotted names.
        let modules = module.py().import("sys")?.getattr("modules")?;
        let mut submodules = module.dict().into_iter().filter(|(_, value)| value.is_instance_of::<PyModule>());
        submodules.try_for_each(|(name, value)| modules.set_item(format!("widemargin._widemargin.{name}"), value))
    }

    /// The intercept of a class that has no rows.
    #[pymodule_export]
    const NEVER: f64 = widemargin::NEVER;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The threads that a call uses by default.
    #[pyfunction]
    fn default_threads() -> usize {
        widemargin::default_threads()
    }

    /// Overrides the default number of threads; None removes the override.
    #[pyfunction]
    fn set_thread_limit(limit: Option<usize>) {
        widemargin::set_thread_limit(limit);
    }

    /// Name the instruction set that the vector code uses.
    ///
    /// Returns
    /// -------
    /// str
    ///     The widest that this CPU has, unless the variable ``WIDEMARGIN_SIMD`` names another.
    #[pyfunction]
    fn instruction_set() -> &'static str {
        widemargin::instruction_set()
    }

    /// List the instruction sets that this CPU has.
    ///
    /// Returns
    /// -------
    /// list of str
    ///     The values that ``WIDEMARGIN_SIMD`` may take, with the widest last.
    #[pyfunction]
    fn instruction_sets() -> Vec<&'static str> {
        widemargin::instruction_sets()
    }
}
