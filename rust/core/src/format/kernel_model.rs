//! A kernel model in the model file.

use serde::{Deserialize, Serialize};

use super::container::{self, Arrays, damaged};
use crate::data::{Floats, Indices, Layout, OwnedFloats, OwnedMatrix, check_values};
use crate::error::Result;
use crate::exec::Runtime;
use crate::kernel::Kernel;
use crate::model::{Basis, KernelModel, KernelParts, Task};

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Description {
    Kernel { task: Task, basis: BasisDescription, class_sizes: Vec<usize> },
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum BasisDescription {
    Vectors { kernel: Kernel, features: usize },
    Precomputed { samples: usize },
    Supplied,
}

impl KernelModel {
    /// The model in widemargin's file format. It reloads to the same predictions, bit for bit.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut arrays = Arrays::default();
        arrays.add("support", self.support());
        arrays.add("coefficients", self.coefficients());
        arrays.add("intercepts", self.intercepts());
        let basis = match self.basis() {
            Basis::Vectors(kernel, vectors) => {
                let vectors = vectors.view();
                match vectors.values() {
                    Floats::F32(values) => arrays.add("vectors", values),
                    Floats::F64(values) => arrays.add("vectors", values),
                }
                if let Layout::Csr { indices: Indices::I32(indices), indptr: Indices::I64(indptr) } = vectors.layout() {
                    arrays.add("vectors.indices", indices);
                    arrays.add("vectors.indptr", indptr);
                }
                BasisDescription::Vectors { kernel: *kernel, features: vectors.columns() }
            }
            Basis::Precomputed(samples) => BasisDescription::Precomputed { samples: *samples },
            Basis::Supplied => BasisDescription::Supplied,
        };
        container::write(
            &Description::Kernel { task: self.task(), basis, class_sizes: self.class_sizes().to_vec() },
            arrays,
        )
    }

    /// Reads what [`Self::to_bytes`] wrote, in this release or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (Description::Kernel { task, basis, class_sizes }, arrays) = container::read(bytes)?;
        let support: Vec<u32> = arrays.get("support")?;
        let basis = match basis {
            BasisDescription::Vectors { kernel, features } => {
                Basis::Vectors(kernel, read_vectors(&arrays, support.len(), features)?)
            }
            BasisDescription::Precomputed { samples } => Basis::Precomputed(samples),
            BasisDescription::Supplied => Basis::Supplied,
        };
        let (coefficients, intercepts) = (arrays.get("coefficients")?, arrays.get("intercepts")?);
        Self::new(KernelParts { task, basis, support, class_sizes, coefficients, intercepts }).map_err(damaged)
    }
}

fn read_vectors(arrays: &Arrays, rows: usize, columns: usize) -> Result<OwnedMatrix> {
    let values = if arrays.has::<f32>("vectors") {
        OwnedFloats::F32(arrays.get("vectors")?)
    } else {
        OwnedFloats::F64(arrays.get("vectors")?)
    };
    let structure = if arrays.has::<i64>("vectors.indptr") {
        Some((arrays.get("vectors.indices")?, arrays.get("vectors.indptr")?))
    } else {
        None
    };
    let vectors = OwnedMatrix::new(values, rows, columns, structure).map_err(damaged)?;
    Runtime::default().run(0.0, |exec| check_values(exec, vectors.view())).map_err(damaged)?;
    Ok(vectors)
}
