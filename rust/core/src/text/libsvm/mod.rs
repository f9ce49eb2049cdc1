//! LIBSVM's model file.

mod file;
mod machine;

use super::table::Table;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::model::Task;

/// One of LIBSVM's formulations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SvmType {
    /// C-support vector classification.
    Svc,
    /// nu-support vector classification.
    NuSvc,
    /// The one-class machine.
    OneClass,
    /// epsilon-support vector regression.
    Svr,
    /// nu-support vector regression.
    NuSvr,
}

impl SvmType {
    /// The type that `-s number` selects.
    pub fn new(number: u32) -> Result<Self> {
        let named = file::TYPES.get(number as usize);
        named.map(|named| named.1).ok_or_else(|| Error::Invalid(format!("unknown svm type {number}")))
    }

    /// What its models' values mean.
    pub fn task(self) -> Task {
        match self {
            Self::Svc | Self::NuSvc => Task::Classification,
            Self::OneClass => Task::OneClass,
            Self::Svr | Self::NuSvr => Task::Regression,
        }
    }
}

/// A kernel model, in the layout and with the signs of LIBSVM's file.
#[derive(Clone, Debug)]
pub struct LibsvmModel {
    svm_type: SvmType,
    /// `None` if it is precomputed.
    kernel: Option<Kernel>,
    labels: Vec<i32>,
    class_sizes: Vec<usize>,
    rho: Vec<f64>,
    /// Each pair's `probA` and `probB`.
    sigmoids: Option<(Vec<f64>, Vec<f64>)>,
    /// A row for each support vector, with its coefficients as its labels. Under a precomputed kernel it has one
    /// feature, of index 0, which is its serial number.
    vectors: Table,
    /// The scale of a regression's Laplace noise.
    pub noise_scale: Option<f64>,
    /// The values at which a one-class model's probability steps up.
    pub density_marks: Option<[f64; 10]>,
}

impl LibsvmModel {
    /// The model of data with a single label, which it always predicts.
    pub fn of_one_label(svm_type: SvmType, kernel: Option<Kernel>, label: i32, has_probabilities: bool) -> Self {
        Self {
            svm_type,
            kernel,
            labels: vec![label],
            class_sizes: vec![0],
            rho: Vec::new(),
            sigmoids: has_probabilities.then(Default::default),
            vectors: Table::default(),
            noise_scale: None,
            density_marks: None,
        }
    }

    /// The formulation.
    pub fn svm_type(&self) -> SvmType {
        self.svm_type
    }

    /// The kernel, unless it is precomputed.
    pub fn kernel(&self) -> Option<Kernel> {
        self.kernel
    }

    /// The label of each class; none unless this is a classifier.
    pub fn labels(&self) -> &[i32] {
        &self.labels
    }

    /// What is subtracted from each pair's sum.
    pub fn rho(&self) -> &[f64] {
        &self.rho
    }

    /// Whether it was trained with `-b 1`.
    pub fn has_probabilities(&self) -> bool {
        self.sigmoids.is_some() || self.noise_scale.is_some() || self.density_marks.is_some()
    }

    /// The number of coefficients that each support vector has.
    fn coefficient_columns(&self) -> usize {
        self.labels.len().max(2) - 1
    }
}
