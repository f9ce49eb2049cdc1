//! The usual way to fit a kernel machine: a problem for each pair of classes, or the only one.

use super::one_vs_one::fit_pairs;
use crate::data::Outcomes;
use crate::error::Result;
use crate::kernel::Samples;
use crate::machine::{Fit, FitOptions, Machine, NuSvc, Svc, fit_single};
use crate::model::Task;

impl Machine {
    /// Fits the machine, whichever it is.
    pub fn fit(&self, samples: Samples, outcomes: Outcomes, options: &FitOptions) -> Result<Fit> {
        match self.task() {
            Task::Classification => fit_pairs(self.formulation(), samples, outcomes.labels()?, options),
            _ => fit_single(self.formulation(), samples, outcomes, options),
        }
    }
}

impl Svc {
    /// Fits one machine for each pair of classes. `labels` number the classes from zero.
    pub fn fit(&self, samples: Samples, labels: &[u32], options: &FitOptions) -> Result<Fit> {
        fit_pairs(self, samples, labels, options)
    }
}

impl NuSvc {
    /// Fits one machine for each pair of classes. `labels` number the classes from zero.
    ///
    /// Class weights act as sample weights throughout.
    pub fn fit(&self, samples: Samples, labels: &[u32], options: &FitOptions) -> Result<Fit> {
        fit_pairs(self, samples, labels, options)
    }
}
