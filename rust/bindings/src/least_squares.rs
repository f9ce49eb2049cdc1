//! Least-squares machines.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod least_squares {}
