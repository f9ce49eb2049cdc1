//! The extension module `widemargin._widemargin`: arrays in, models out.

mod arrays;
mod files;
mod gateway;
mod kernel_fit;
mod kernel_model;
mod linear;
mod pegasos;
mod reports;
mod settings;

use pyo3::prelude::*;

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

    /// The name of the instruction set in use.
    #[pyfunction]
    fn instruction_set() -> &'static str {
        widemargin::instruction_set()
    }

    /// The instruction sets that this CPU has; the variable WIDEMARGIN_SIMD selects among them.
    #[pyfunction]
    fn instruction_sets() -> Vec<&'static str> {
        widemargin::instruction_sets()
    }
}
