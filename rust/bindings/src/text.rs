//! Text files and commands.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict};
use widemargin::Result;
use widemargin::text::{
    Dialect, Labels, LiblinearModel, LibsvmModel, Output, Reader, Solver, Source, SvmType, Targets, write_file,
};

use crate::arrays::{BorrowedMatrix, Given, optional};
use crate::gateway::{run, to_python};
use crate::kernel_model::KernelModel;
use crate::linear::{ExportedWeights, Weights, export_weights};
use crate::settings::choose;

/// A file, or a name and the contents.
#[derive(FromPyObject)]
enum Origin {
    Contents(String, PyBackedBytes),
    File(PathBuf),
}

impl Origin {
    fn open(&self) -> Result<Source<'_>> {
        match self {
            Self::Contents(name, bytes) => Source::new(name, &bytes[..]),
            Self::File(path) => Source::open(path),
        }
    }
}

/// A file to replace, or a function that writes all of the bytes that it is given.
#[derive(FromPyObject)]
enum Destination {
    File(PathBuf),
    Function(Py<PyAny>),
}

struct Callback<'a>(&'a Py<PyAny>);

impl Write for Callback<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Python::attach(|py| self.0.call1(py, (PyBytes::new(py, bytes),))).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Destination {
    fn write(&self, write: impl FnOnce(Output) -> Result<()>) -> Result<()> {
        match self {
            Self::File(path) => write_file(path, write),
            Self::Function(function) => write(&mut Callback(function)),
        }
    }
}

/// Runs a command on the process's standard streams, and returns its exit status.
#[pyfunction]
fn run_command(py: Python, name: &str, arguments: Vec<OsString>) -> PyResult<u8> {
    let command = choose("command", name, widemargin_cli::COMMANDS.map(|command| (command.name, command)))?;
    run(py, None, |_| Ok(command.run(arguments)))
}

/// The arrays of a data file, by name.
#[pyfunction]
fn read_samples(
    py: Python<'_>,
    origin: Origin,
    multilabel: bool,
    first_index: u32,
    n_jobs: Option<isize>,
) -> PyResult<Bound<'_, PyDict>> {
    let dialect = Dialect { labels: if multilabel { Labels::List } else { Labels::One }, first_index };
    let table = run(py, n_jobs, |runtime| Reader::new(origin.open()?, dialect).read_all(&runtime))?;
    let arrays = PyDict::new(py);
    arrays.set_item("labels", PyArray1::from_vec(py, table.labels))?;
    arrays.set_item("label_counts", PyArray1::from_vec(py, table.label_counts))?;
    arrays.set_item("queries", PyArray1::from_vec(py, table.queries))?;
    arrays.set_item("indices", PyArray1::from_vec(py, table.indices))?;
    arrays.set_item("values", PyArray1::from_vec(py, table.values))?;
    arrays.set_item("starts", PyArray1::from_vec(py, table.starts))?;
    arrays.set_item("width", table.width)?;
    Ok(arrays)
}

/// `targets` are the labels, whether a row may have several, and the queries.
#[pyfunction]
fn write_samples(
    py: Python,
    destination: Destination,
    comment: &[u8],
    x: BorrowedMatrix,
    targets: (BorrowedMatrix, bool, Option<Given<i64>>),
    first_index: u32,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let (x, targets) =
        (x.view()?, Targets { labels: targets.0.view()?, multilabel: targets.1, queries: optional(&targets.2)? });
    run(py, n_jobs, |runtime| {
        destination.write(|out| {
            out.write_all(comment)?;
            widemargin::text::write_samples(out, x, targets, first_index, &runtime)
        })
    })
}

/// A model in LIBSVM's format, with its classes sorted, and what its file says besides, by name.
#[pyfunction]
fn read_libsvm_model(
    py: Python<'_>,
    origin: Origin,
    first_index: u32,
    width: Option<usize>,
) -> PyResult<(KernelModel, Bound<'_, PyDict>)> {
    let model = run(py, None, |runtime| LibsvmModel::read(origin.open()?, &runtime))?;
    let facts = PyDict::new(py);
    facts.set_item("svm_type", model.svm_type() as u32)?;
    facts.set_item("labels", model.labels())?;
    facts.set_item(
        "kernel",
        model.kernel().map(|kernel| (kernel.kind as u32, kernel.gamma, kernel.coef0, kernel.degree)),
    )?;
    facts.set_item("noise_scale", model.noise_scale)?;
    facts.set_item("density_marks", model.density_marks)?;
    let machine = run(py, None, |_| model.with_sorted_labels()?.into_plain_machine(first_index, width))?;
    facts.set_item("width", machine.input_width())?;
    Ok((KernelModel(Arc::new(machine)), facts))
}

/// What LIBSVM's file says besides the model, as the attributes of a Python object.
#[derive(FromPyObject)]
struct LibsvmFacts {
    svm_type: u32,
    labels: Vec<i32>,
    /// The classes in the order in which they win ties.
    order: Vec<usize>,
    noise_scale: Option<f64>,
    density_marks: Option<[f64; 10]>,
}

#[pyfunction]
fn write_libsvm_model(
    py: Python,
    destination: Destination,
    model: &KernelModel,
    facts: LibsvmFacts,
    first_index: i32,
) -> PyResult<()> {
    run(py, None, |runtime| {
        let svm_type = SvmType::new(facts.svm_type)?;
        let model = LibsvmModel::new(svm_type, &model.0, &facts.labels, &|column| column as i32 + first_index)?;
        let mut model = model.with_class_order(&facts.order)?;
        (model.noise_scale, model.density_marks) = (facts.noise_scale, facts.density_marks);
        destination.write(|out| model.write(out, &runtime))
    })
}

/// The solver type, the labels in ascending order, the bias and the weights.
#[pyfunction]
fn read_liblinear_model(py: Python<'_>, origin: Origin) -> PyResult<(u32, Vec<i32>, f64, ExportedWeights<'_>)> {
    let model = run(py, None, |runtime| LiblinearModel::read(origin.open()?, &runtime)?.with_sorted_labels())?;
    Ok((model.solver.number(), model.labels, model.bias, export_weights(py, &model.functions)?))
}

/// The inverse of `read_liblinear_model`.
#[pyfunction]
fn write_liblinear_model(py: Python, destination: Destination, model: (u32, Vec<i32>, f64, Weights)) -> PyResult<()> {
    let (solver, labels, bias, weights) = model;
    let (solver, functions) = (Solver::new(solver).map_err(to_python)?, weights.owned_model()?);
    let model = LiblinearModel { solver, labels, bias, functions };
    run(py, None, |runtime| destination.write(|out| model.write(out, &runtime)))
}

#[pymodule(submodule)]
pub mod text {
    #[pymodule_export]
    use super::{
        read_liblinear_model, read_libsvm_model, read_samples, run_command, write_liblinear_model, write_libsvm_model,
        write_samples,
    };
}
