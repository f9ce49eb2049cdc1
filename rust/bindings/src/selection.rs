//! Model selection.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod selection {}
