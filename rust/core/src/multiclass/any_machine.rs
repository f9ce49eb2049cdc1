//! Fits any kernel machine or any linear machine, by the route that its task calls for.

use super::crammer_singer::CrammerSinger;
use super::one_vs_one::fit_pairs;
use crate::data::{Matrix, Outcomes};
use crate::error::Result;
use crate::kernel::Samples;
use crate::machine::{
    Fit, FitOptions, Linear, LinearFit, LinearOneClass, LinearOptions, Machine, NuSvc, Svc, fit_single,
};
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

/// Any of the linear machines, with its parameters.
#[derive(Clone, Copy, Debug)]
pub enum LinearMachine {
    /// A regression, or a classifier of each class against the rest, as the outcomes say.
    Linear(Linear),
    /// Crammer and Singer's classifier.
    CrammerSinger(CrammerSinger),
    /// The one-class machine.
    OneClass(LinearOneClass),
}

impl LinearMachine {
    /// Fits the machine, whichever it is.
    pub fn fit(&self, x: Matrix, outcomes: Outcomes, options: &LinearOptions) -> Result<LinearFit> {
        match (self, outcomes) {
            (Self::Linear(machine), Outcomes::Labels(labels)) => machine.fit_classes(x, labels, options),
            (Self::Linear(machine), _) => machine.fit_targets(x, outcomes.targets()?, options),
            (Self::CrammerSinger(machine), _) => machine.fit(x, outcomes.labels()?, options),
            (Self::OneClass(machine), _) => machine.fit(x, options),
        }
    }

    /// Sorts machines from the most regularised to the least.
    pub(crate) fn path_order(&self) -> f64 {
        match *self {
            Self::Linear(Linear { c, .. }) | Self::CrammerSinger(CrammerSinger { c }) => c,
            Self::OneClass(LinearOneClass { nu }) => -nu,
        }
    }
}
