//! A kernel model in the model file.

use serde::{Deserialize, Serialize};

use super::container::{Arrays, damaged};
use crate::data::{Floats, Indices, Layout, OwnedFloats, OwnedMatrix};
use crate::error::Result;
use crate::kernel::Kernel;
use crate::model::{Basis, Calibration, Decision, KernelModel, KernelParts, Task};

#[derive(Serialize, Deserialize)]
pub(super) struct KernelDescription {
    task: Task,
    basis: BasisDescription,
    class_sizes: Vec<usize>,
    /// Present if the model is calibrated.
    probabilities_decide: Option<bool>,
    /// Since version 2.
    #[serde(default)]
    decision: Decision,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum BasisDescription {
    Vectors { kernel: Kernel, features: usize },
    Precomputed { samples: usize },
    Supplied,
}

/// Adds the model's arrays, and returns the rest.
pub(super) fn describe<'a>(model: &'a KernelModel, arrays: &mut Arrays<'a>) -> KernelDescription {
    arrays.add("support", model.support());
    arrays.add("coefficients", model.coefficients());
    arrays.add("intercepts", model.intercepts());
    if let Some(calibration) = model.calibration() {
        arrays.add("calibration.slopes", &calibration.slopes);
        arrays.add("calibration.offsets", &calibration.offsets);
    }
    let basis = match model.basis() {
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
    let probabilities_decide = model.calibration().map(|calibration| calibration.decides);
    KernelDescription {
        task: model.task(),
        basis,
        class_sizes: model.class_sizes().to_vec(),
        probabilities_decide,
        decision: model.decision().clone(),
    }
}

pub(super) fn read(description: KernelDescription, arrays: &Arrays) -> Result<KernelModel> {
    let KernelDescription { task, basis, class_sizes, probabilities_decide, decision } = description;
    let support: Vec<u32> = arrays.get("support")?;
    let basis = match basis {
        BasisDescription::Vectors { kernel, features } => {
            Basis::Vectors(kernel, read_vectors(arrays, support.len(), features)?)
        }
        BasisDescription::Precomputed { samples } => Basis::Precomputed(samples),
        BasisDescription::Supplied => Basis::Supplied,
    };
    let calibration = match probabilities_decide {
        Some(decides) => Some(Calibration {
            slopes: arrays.get("calibration.slopes")?,
            offsets: arrays.get("calibration.offsets")?,
            decides,
        }),
        None => None,
    };
    let (coefficients, intercepts) = (arrays.get("coefficients")?, arrays.get("intercepts")?);
    KernelModel::new(KernelParts { task, basis, support, class_sizes, coefficients, intercepts, calibration })
        .and_then(|model| model.with_decision(decision))
        .map_err(damaged)
}

fn read_vectors(arrays: &Arrays, rows: usize, columns: usize) -> Result<OwnedMatrix> {
    let values = if arrays.has::<f32>("vectors") {
        OwnedFloats::F32(arrays.get("vectors")?)
    } else {
        OwnedFloats::F64(arrays.get("vectors")?)
    };
    let is_sparse = arrays.has::<i64>("vectors.indptr");
    let structure =
        if is_sparse { Some((arrays.get("vectors.indices")?, arrays.get("vectors.indptr")?)) } else { None };
    OwnedMatrix::new(values, rows, columns, structure).map_err(damaged)
}
