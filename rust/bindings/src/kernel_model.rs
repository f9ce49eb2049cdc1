//! A fitted kernel model, as an immutable Python object.

use std::sync::Arc;

use numpy::PyArray1;
use pyo3::prelude::*;
use widemargin::{Basis, Decision, Task};

use crate::arrays::{BorrowedMatrix, Given, Numbers, Vector, export, numbers, optional, table};
use crate::gateway::run;

/// A fitted kernel machine. A positive value favours a pair's first class.
#[pyclass(frozen, module = "widemargin._widemargin")]
pub struct KernelModel(pub Arc<widemargin::KernelModel>);

#[pymethods]
impl KernelModel {
    #[getter]
    fn gamma(&self) -> f64 {
        if let Basis::Vectors(kernel, _) = self.0.basis() { kernel.gamma } else { 0.0 }
    }

    /// Whether each value is a function over all support vectors, and not that of a pair of classes.
    #[getter]
    fn has_functions(&self) -> bool {
        self.0.task() == Task::Functions
    }

    /// The number of coefficients that each support vector has.
    #[getter]
    fn columns(&self) -> usize {
        self.0.columns()
    }

    /// An output code's words, and whether they are decoded by Hamming distance.
    fn code(&self) -> Option<(Vec<Vec<i8>>, bool)> {
        let Decision::Code(code) = self.0.decision() else { return None };
        Some((code.words.clone(), code.decoding == widemargin::Decoding::Hamming))
    }

    /// The order of the classes, if they meet in a directed acyclic graph.
    fn dag_order(&self) -> Option<Vec<u32>> {
        if let Decision::Dag(order) = self.0.decision() { Some(order.clone()) } else { None }
    }

    fn support<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i32>> {
        PyArray1::from_iter(py, self.0.support().iter().map(|&row| row as i32))
    }

    fn class_sizes<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i32>> {
        PyArray1::from_iter(py, self.0.class_sizes().iter().map(|&size| size as i32))
    }

    fn coefficients<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_slice(py, self.0.coefficients())
    }

    fn intercepts<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_slice(py, self.0.intercepts())
    }

    fn vectors<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        if let Basis::Vectors(_, vectors) = self.0.basis() { export(py, vectors.view()).map(Some) } else { Ok(None) }
    }

    fn weight_vectors<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let weights = run(py, None, |_| self.0.weight_vectors())?;
        table(py, weights.unwrap_or_default(), self.0.input_width().max(1))
    }

    fn values<'py>(&self, py: Python<'py>, x: BorrowedMatrix, n_jobs: Option<isize>) -> PyResult<Bound<'py, PyAny>> {
        let x = x.view()?;
        table(py, run(py, n_jobs, |runtime| self.0.values(x, &runtime))?, self.0.intercepts().len())
    }

    fn sphere_values<'py>(
        &self,
        py: Python<'py>,
        x: BorrowedMatrix,
        n_jobs: Option<isize>,
        diagonal: Option<Given>,
    ) -> PyResult<Vector<'py>> {
        let (x, diagonal) = (x.view()?, optional(&diagonal)?);
        Ok(PyArray1::from_vec(py, run(py, n_jobs, |runtime| self.0.sphere_values(x, diagonal, &runtime))?))
    }

    /// Each pair's slope and offset, and whether the probabilities decide the class.
    fn calibration(&self) -> Option<(Vec<f64>, Vec<f64>, bool)> {
        self.0.calibration().cloned().map(|calibration| (calibration.slopes, calibration.offsets, calibration.decides))
    }

    /// `order` lists the classes as the LIBSVM file did that the model came from.
    #[pyo3(signature = (x, n_jobs, order=None))]
    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        x: BorrowedMatrix,
        n_jobs: Option<isize>,
        order: Option<Vec<u32>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let x = x.view()?;
        let shares = run(py, n_jobs, |runtime| match &order {
            Some(order) => self.0.probabilities_in_order(x, order, &runtime),
            None => self.0.probabilities(x, &runtime),
        })?;
        table(py, shares, self.0.classes())
    }

    fn class_scores<'py>(
        &self,
        py: Python<'py>,
        x: BorrowedMatrix,
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let x = x.view()?;
        let scores = run(py, n_jobs, |runtime| self.0.class_scores(x, &runtime))?;
        table(py, scores, self.0.classes())
    }

    fn classify<'py>(&self, py: Python<'py>, x: BorrowedMatrix, n_jobs: Option<isize>) -> PyResult<Numbers<'py>> {
        let x = x.view()?;
        let classes = run(py, n_jobs, |runtime| self.0.classify(x, &runtime))?;
        Ok(numbers(py, classes))
    }
}
