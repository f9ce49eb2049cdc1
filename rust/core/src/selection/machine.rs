//! Any of the kernel machines, as a value.

use super::plan::Outcomes;
use crate::error::Result;
use crate::kernel::Samples;
use crate::machine::{Fit, FitOptions, Formulation, NuSvc, NuSvr, OneClass, Svc, Svdd, Svr};
use crate::model::Task;

/// A kernel machine with its parameters.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each variant is the machine of that name")]
pub enum Machine {
    Svc(Svc),
    NuSvc(NuSvc),
    Svr(Svr),
    NuSvr(NuSvr),
    OneClass(OneClass),
    Svdd(Svdd),
}

impl Machine {
    /// Fits the machine, whichever it is.
    pub fn fit(&self, samples: Samples, outcomes: Outcomes, options: &FitOptions) -> Result<Fit> {
        match self {
            Self::Svc(machine) => machine.fit(samples, outcomes.labels()?, options),
            Self::NuSvc(machine) => machine.fit(samples, outcomes.labels()?, options),
            Self::Svr(machine) => machine.fit(samples, outcomes.targets()?, options),
            Self::NuSvr(machine) => machine.fit(samples, outcomes.targets()?, options),
            Self::OneClass(machine) => machine.fit(samples, options),
            Self::Svdd(machine) => machine.fit(samples, options),
        }
    }

    /// What the values of its models mean.
    pub fn task(&self) -> Task {
        match self {
            Self::Svc(_) | Self::NuSvc(_) => Task::Classification,
            Self::Svr(_) | Self::NuSvr(_) => Task::Regression,
            Self::OneClass(_) => Task::OneClass,
            Self::Svdd(_) => Task::Sphere,
        }
    }

    /// Refuses a nu that two classes of these total weights cannot meet.
    pub(crate) fn check_balance(&self, totals: impl Iterator<Item = f64> + Clone) -> Result<()> {
        let Self::NuSvc(machine) = self else { return Ok(()) };
        machine.check_balance(totals.clone().fold(0.0, f64::max), totals.fold(f64::INFINITY, f64::min))
    }

    pub(crate) fn formulation(&self) -> &dyn Formulation {
        match self {
            Self::Svc(machine) => machine,
            Self::NuSvc(machine) => machine,
            Self::Svr(machine) => machine,
            Self::NuSvr(machine) => machine,
            Self::OneClass(machine) => machine,
            Self::Svdd(machine) => machine,
        }
    }

    /// Sorts machines from the smoothest model to the most detailed, so that each is a good start for the next.
    pub(super) fn path_order(&self) -> [f64; 2] {
        match *self {
            Self::Svc(Svc { c }) | Self::Svdd(Svdd::C(c)) => [c, 0.0],
            Self::NuSvc(NuSvc { nu }) | Self::OneClass(OneClass { nu }) | Self::Svdd(Svdd::Nu(nu)) => [-nu, 0.0],
            Self::Svr(Svr { c, epsilon }) => [c, -epsilon],
            Self::NuSvr(NuSvr { c, nu }) => [c, nu],
        }
    }
}
