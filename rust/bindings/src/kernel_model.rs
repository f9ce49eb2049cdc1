//! A fitted kernel model, as an immutable Python object.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use widemargin::Basis;

use crate::arrays::{BorrowedMatrix, class_array, export, optional, table};
use crate::gateway::{Controls, to_python};

/// A fitted kernel machine. A positive value favours a pair's first class.
#[pyclass(frozen, module = "widemargin._widemargin")]
pub struct KernelModel(pub widemargin::KernelModel);

#[pymethods]
impl KernelModel {
    #[new]
    fn from_bytes(py: Python, data: &[u8]) -> PyResult<Self> {
        Controls::default().run(py, |_| widemargin::KernelModel::from_bytes(data)).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &self.0.to_bytes().map_err(to_python)?),)))
    }

    #[getter]
    fn gamma(&self) -> f64 {
        if let Basis::Vectors(kernel, _) = self.0.basis() { kernel.gamma } else { 0.0 }
    }

    fn support<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i32>> {
        PyArray1::from_iter(py, self.0.support().iter().map(|&row| row as i32))
    }

    fn class_sizes<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i32>> {
        PyArray1::from_iter(py, self.0.class_sizes().iter().map(|&size| size as i32))
    }

    fn coefficients<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, self.0.coefficients())
    }

    fn intercepts<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, self.0.intercepts())
    }

    fn vectors<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        if let Basis::Vectors(_, vectors) = self.0.basis() { export(py, vectors.view()).map(Some) } else { Ok(None) }
    }

    fn weight_vectors<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let weights = Controls::default().run(py, |_| self.0.weight_vectors())?;
        table(py, weights.unwrap_or_default(), self.0.input_width().max(1))
    }

    fn values<'py>(&self, py: Python<'py>, x: BorrowedMatrix, n_jobs: Option<isize>) -> PyResult<Bound<'py, PyAny>> {
        let x = x.view()?;
        table(py, Controls::with_jobs(n_jobs).run(py, |runtime| self.0.values(x, &runtime))?, self.0.intercepts().len())
    }

    fn sphere_values<'py>(
        &self,
        py: Python<'py>,
        x: BorrowedMatrix,
        n_jobs: Option<isize>,
        diagonal: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (x, diagonal) = (x.view()?, optional(&diagonal)?);
        Ok(PyArray1::from_vec(
            py,
            Controls::with_jobs(n_jobs).run(py, |runtime| self.0.sphere_values(x, diagonal, &runtime))?,
        ))
    }

    fn class_scores<'py>(
        &self,
        py: Python<'py>,
        x: BorrowedMatrix,
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let x = x.view()?;
        let scores = Controls::with_jobs(n_jobs).run(py, |runtime| self.0.class_scores(x, &runtime))?;
        table(py, scores, self.0.class_sizes().len().max(2))
    }

    fn classify<'py>(
        &self,
        py: Python<'py>,
        x: BorrowedMatrix,
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyArray1<isize>>> {
        let x = x.view()?;
        let classes = Controls::with_jobs(n_jobs).run(py, |runtime| self.0.classify(x, &runtime))?;
        Ok(class_array(py, classes))
    }
}
