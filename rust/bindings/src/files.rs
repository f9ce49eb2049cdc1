//! Models to and from bytes, and from other libraries' arrays.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use widemargin::{Annex, Basis, Calibration, KernelParts, Model, ModelFile, OwnedMatrix, Task};

use crate::arrays::{BorrowedMatrix, Given};
use crate::gateway::run;
use crate::kernel_model::KernelModel;
use crate::linear::{Weights, export_weights};
use crate::settings::{FittedKernel, choose};

#[derive(FromPyObject)]
pub enum AnyModel<'py> {
    Kernel(Bound<'py, KernelModel>),
    Linear(Weights<'py>),
}

impl AnyModel<'_> {
    pub fn model(&self) -> PyResult<Model> {
        Ok(match self {
            Self::Kernel(model) => Model::Kernel(Arc::clone(&model.get().0)),
            Self::Linear(weights) => Model::Linear(weights.owned_model()?),
        })
    }
}

/// A kernel model, or a linear model's weights and intercepts.
pub fn export_model(py: Python, model: Model) -> PyResult<Py<PyAny>> {
    match model {
        Model::Kernel(model) => KernelModel(model).into_py_any(py),
        Model::Linear(model) => export_weights(py, &model)?.into_py_any(py),
    }
}

/// The bytes of a model file with this annex.
#[pyfunction]
pub fn encode_model(
    py: Python,
    model: AnyModel,
    text: String,
    blocks: BTreeMap<String, PyBackedBytes>,
) -> PyResult<Vec<u8>> {
    let model = model.model()?;
    let blocks = blocks.into_iter().map(|(name, bytes)| (name, bytes.to_vec())).collect();
    run(py, None, |_| ModelFile { model, annex: Annex { text, blocks } }.to_bytes())
}

/// A model, and its annex's text and blocks.
type Decoded = (Py<PyAny>, String, BTreeMap<String, Vec<u8>>);

/// The inverse of `encode_model`.
#[pyfunction]
pub fn decode_model(py: Python, data: &[u8]) -> PyResult<Decoded> {
    let ModelFile { model, annex } = run(py, None, |_| ModelFile::from_bytes(data))?;
    Ok((export_model(py, model)?, annex.text, annex.blocks))
}

/// Replaces a file, wholly or not at all.
#[pyfunction]
pub fn write_atomically(py: Python, path: PathBuf, data: &[u8]) -> PyResult<()> {
    run(py, None, |_| widemargin::write_atomically(&path, data))
}

/// A kernel model's data in LIBSVM's layout and signs, as the attributes of a Python object.
#[derive(FromPyObject)]
pub struct Parts<'py> {
    task: String,
    kernel: FittedKernel,
    /// None for a precomputed kernel.
    vectors: Option<BorrowedMatrix<'py>>,
    samples: usize,
    support: Given<'py, u32>,
    class_sizes: Vec<usize>,
    coefficients: Given<'py>,
    intercepts: Vec<f64>,
    /// The slopes and offsets.
    calibration: Option<(Vec<f64>, Vec<f64>)>,
}

/// A model that another library fitted.
#[pyfunction]
pub fn assemble_kernel_model(py: Python, parts: Parts) -> PyResult<KernelModel> {
    let Parts { samples, class_sizes, intercepts, calibration, .. } = parts;
    let tasks =
        [("classification", Task::Classification), ("regression", Task::Regression), ("one_class", Task::OneClass)];
    let task = choose("task", &parts.task, tasks)?;
    let vectors = match &parts.vectors {
        Some(vectors) => Some((parts.kernel.kernel()?, vectors.view()?)),
        None => None,
    };
    let (support, coefficients) = (parts.support.as_array().to_vec(), parts.coefficients.as_array().to_vec());
    run(py, None, |_| {
        let basis = match vectors {
            Some((kernel, vectors)) => Basis::Vectors(kernel, OwnedMatrix::copy_of(vectors)?),
            None => Basis::Precomputed(samples),
        };
        let calibration = calibration.map(|(slopes, offsets)| Calibration { slopes, offsets, decides: false });
        let parts = KernelParts { task, basis, support, class_sizes, coefficients, intercepts, calibration };
        Ok(KernelModel(Arc::new(widemargin::KernelModel::new(parts)?)))
    })
}
