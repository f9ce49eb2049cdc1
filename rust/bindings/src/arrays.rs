//! NumPy and SciPy arrays, borrowed in place as the core's matrices, and copied back out.

use numpy::{
    Element, PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::intern;
use pyo3::prelude::*;
use widemargin::{Floats, Indices, Layout, Matrix};

use crate::gateway::to_python;

/// A new array of numbers, and a borrowed one.
pub type Vector<'py> = Bound<'py, PyArray1<f64>>;
pub type Given<'py, E = f64> = PyReadonlyArray1<'py, E>;
/// Class numbers or row numbers, in the type that NumPy indexes by.
pub type Numbers<'py> = Bound<'py, PyArray1<isize>>;

/// An array of one of two element types.
enum Either<A, B> {
    Wide(A),
    Narrow(B),
}

impl<A, B> Either<A, B> {
    fn borrow<'py>(object: &Bound<'py, PyAny>) -> PyResult<Self>
    where
        A: FromPyObjectOwned<'py>,
        B: FromPyObjectOwned<'py>,
    {
        object.extract().map(Self::Wide).or_else(|_| object.extract().map(Self::Narrow).map_err(Into::into))
    }
}

type IndexArray<'py> = Either<PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i32>>;

impl IndexArray<'_> {
    fn indices(&self) -> PyResult<Indices<'_>> {
        Ok(match self {
            Self::Wide(array) => array.as_slice()?.into(),
            Self::Narrow(array) => array.as_slice()?.into(),
        })
    }
}

enum Storage<'py> {
    Dense(Either<PyReadonlyArray2<'py, f64>, PyReadonlyArray2<'py, f32>>),
    Csr {
        data: Either<PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, f32>>,
        indices: IndexArray<'py>,
        indptr: IndexArray<'py>,
    },
}

/// A contiguous array or a CSR matrix of floats, held for the length of a call.
pub struct BorrowedMatrix<'py> {
    storage: Storage<'py>,
    shape: (usize, usize),
    column_major: bool,
}

impl<'py> FromPyObject<'_, 'py> for BorrowedMatrix<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(array) = object.cast::<PyUntypedArray>() {
            let storage = Storage::Dense(Either::borrow(&object)?);
            return Ok(Self {
                storage,
                shape: (array.shape()[0], array.shape()[1]),
                column_major: !array.is_c_contiguous(),
            });
        }
        let py = object.py();
        let storage = Storage::Csr {
            data: Either::borrow(&object.getattr(intern!(py, "data"))?)?,
            indices: Either::borrow(&object.getattr(intern!(py, "indices"))?)?,
            indptr: Either::borrow(&object.getattr(intern!(py, "indptr"))?)?,
        };
        Ok(Self { storage, shape: object.getattr(intern!(py, "shape"))?.extract()?, column_major: false })
    }
}

impl BorrowedMatrix<'_> {
    pub fn view(&self) -> PyResult<Matrix<'_>> {
        let dense = if self.column_major { Layout::ColumnMajor } else { Layout::RowMajor };
        let (values, layout) = match &self.storage {
            Storage::Dense(Either::Wide(array)) => (array.as_slice()?.into(), dense),
            Storage::Dense(Either::Narrow(array)) => (array.as_slice()?.into(), dense),
            Storage::Csr { data, indices, indptr } => {
                let values = match data {
                    Either::Wide(array) => array.as_slice()?.into(),
                    Either::Narrow(array) => array.as_slice()?.into(),
                };
                (values, Layout::Csr { indices: indices.indices()?, indptr: indptr.indices()? })
            }
        };
        Matrix::new(values, self.shape.0, self.shape.1, layout).map_err(to_python)
    }
}

/// An optional array as an optional slice.
pub fn optional<'a, E: Element>(array: &'a Option<PyReadonlyArray1<'_, E>>) -> PyResult<Option<&'a [E]>> {
    Ok(array.as_ref().map(PyReadonlyArray1::as_slice).transpose()?)
}

/// Values laid out row after row, as a two-dimensional array.
pub fn table(py: Python<'_>, values: Vec<f64>, columns: usize) -> PyResult<Bound<'_, PyAny>> {
    let rows = values.len() / columns;
    Ok(PyArray1::from_vec(py, values).reshape([rows, columns])?.into_any())
}

pub fn numbers(py: Python<'_>, classes: Vec<u32>) -> Numbers<'_> {
    PyArray1::from_iter(py, classes.into_iter().map(|class| class as isize))
}

/// A copy of a row-major matrix as an array, or of a sparse one as `(data, indices, indptr)`.
pub fn export<'py>(py: Python<'py>, matrix: Matrix) -> PyResult<Bound<'py, PyAny>> {
    let values = match matrix.values() {
        Floats::F32(values) => PyArray1::from_slice(py, values).into_any(),
        Floats::F64(values) => PyArray1::from_slice(py, values).into_any(),
    };
    let copy = |indices| match indices {
        Indices::I32(indices) => PyArray1::from_slice(py, indices).into_any(),
        Indices::I64(indices) => PyArray1::from_slice(py, indices).into_any(),
    };
    match matrix.layout() {
        Layout::Csr { indices, indptr } => Ok((values, copy(indices), copy(indptr)).into_pyobject(py)?.into_any()),
        _ => values.call_method1("reshape", (matrix.rows(), matrix.columns())),
    }
}
