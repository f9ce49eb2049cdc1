//! Text files and commands.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod text {}
