//! One short file for each formulation: state the problem, and read the model back from the solution.

mod active;
mod bayesian;
mod clustering;
mod formulation;
mod functions;
mod head_start;
mod least_squares;
mod linear;
mod low_rank;
mod nu_svc;
mod nu_svr;
mod one_class;
mod options;
mod platt;
mod privileged;
mod single;
mod solving;
mod svc;
mod svdd;
mod svr;
mod transductive;

pub(crate) use formulation::{Examples, Formulation, Reading, Solved};
pub use linear::{Linear, LinearFit, LinearOneClass, LinearOptions};
pub(crate) use linear::{Part, check_costs, finish, solve_part};
pub use nu_svc::NuSvc;
pub use nu_svr::NuSvr;
pub use one_class::OneClass;
pub use options::{Fit, FitOptions, Method};
pub(crate) use platt::{FOLDS, fit_sigmoid, held_out_values, solve_calibrated};
pub(crate) use single::assemble;
pub(crate) use solving::{Outcome, Start, solve, solve_from};
pub use svc::Svc;
pub use svdd::Svdd;
pub use svr::Svr;
pub use {active::*, bayesian::*, clustering::*, functions::*, least_squares::*, privileged::*, transductive::*};
