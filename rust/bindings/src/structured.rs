//! Structured outputs.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod structured {}
