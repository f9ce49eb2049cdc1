//! The machines that are instances of the shared quadratic program, one to a file.
//!
//! To add one, implement [`Formulation`] in a new file and list it below.

mod nu_svc;
mod nu_svr;
mod one_class;
mod svc;
mod svdd;
mod svr;

use super::program::Formulation;
use crate::error::{Error, Result};
use crate::model::Task;

macro_rules! machines {
    ($($module:ident::$machine:ident,)+) => {
        $(pub use $module::$machine;)+

        /// Any of the kernel machines, with its parameters.
        #[derive(Clone, Copy, Debug)]
        pub enum Machine {
            $(#[doc = concat!("See [`", stringify!($machine), "`].")] $machine($machine),)+
        }

        impl Machine {
            /// The machine of this name, such as `"svr"`, with the parameters in the order of its fields.
            pub fn named(name: &str, parameters: &[f64]) -> Result<Self> {
                let found = None$(.or($machine::named(name, parameters).map(Self::$machine)))+;
                found.ok_or_else(|| Error::Invalid(format!("no machine {name:?} has {} parameters", parameters.len())))
            }

            pub(crate) fn formulation(&self) -> &dyn Formulation {
                match self { $(Self::$machine(machine) => machine,)+ }
            }
        }
    };
}

machines! {
    svc::Svc,
    nu_svc::NuSvc,
    svr::Svr,
    nu_svr::NuSvr,
    one_class::OneClass,
    svdd::Svdd,
}

impl Machine {
    /// What the values of its models mean.
    pub fn task(&self) -> Task {
        self.formulation().task()
    }
}
