//! One short file for each formulation: state the problem, and read the model back from the solution.

mod formulation;
mod nu_svc;
mod nu_svr;
mod one_class;
mod options;
mod single;
mod svc;
mod svdd;
mod svr;

pub(crate) use formulation::{Examples, Formulation, Solved, solve};
pub use nu_svc::NuSvc;
pub use nu_svr::NuSvr;
pub use one_class::OneClass;
pub use options::{Fit, FitOptions};
pub(crate) use single::assemble;
pub use svc::Svc;
pub use svdd::Svdd;
pub use svr::Svr;
