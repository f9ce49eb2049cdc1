//! The machines. Each states a problem, calls a solver, and reads a model back from the solution.

mod active;
mod assembly;
mod bayesian;
mod clustering;
mod formulations;
mod functions;
mod head_start;
mod least_squares;
mod linear;
mod low_rank;
mod options;
mod platt;
mod privileged;
mod program;
mod single;
mod solving;
mod transductive;

pub use active::Query;
pub(crate) use assembly::assemble;
pub use bayesian::{Bayesian, BayesianFit, Inference};
pub use clustering::{Clustering, Clusters, Members};
pub use formulations::*;
pub use functions::FunctionFit;
pub(crate) use functions::{Functions, Rows, check_outputs, linear_features};
pub use least_squares::{LeastSquares, LeastSquaresFit, SystemSolver};
pub use linear::{Linear, LinearFit, LinearOneClass, LinearOptions};
pub(crate) use linear::{Part, finish, solve_part};
pub use options::{Fit, FitOptions, Method};
pub(crate) use platt::{FOLDS, held_out_values, solve_calibrated};
pub use privileged::Privileged;
pub(crate) use program::{Examples, Formulation, Program, Reading, Solved};
pub(crate) use single::{fit_single, targets_of};
pub(crate) use solving::{Outcome, Start, solve, solve_from};
pub use transductive::{Balance, Transduction, Transductive, UNLABELED};
pub(crate) use transductive::{PartlyLabeled, cccp, joint_report, switching};
