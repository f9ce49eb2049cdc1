//! Fast, exact support vector machines.
//!
//! ```
//! use widemargin::{FitOptions, KernelSpec, Matrix, Runtime, Samples, Svc};
//!
//! let values = vec![0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 0.0];
//! let x = Matrix::dense(&values, 4, 2)?;
//! let samples = Samples::Features(x, KernelSpec::default());
//! let fit = Svc { c: 10.0 }.fit(samples, &[0, 0, 1, 1], &FitOptions::default())?;
//! assert_eq!(fit.model.classify(x, &Runtime::default())?, [0, 0, 1, 1]);
//! # Ok::<(), widemargin::Error>(())
//! ```

// Vector loops index several arrays by one counter; iterator chains there hide the arithmetic.
#![allow(clippy::needless_range_loop)]

mod data;
pub mod distributed;
mod error;
mod exec;
mod format;
pub mod inspection;
mod kernel;
mod linalg;
mod machine;
mod model;
mod multiclass;
pub mod selection;
mod simd;
mod solver;
pub mod structured;
pub mod text;

pub use data::{Floats, Indices, Layout, Matrix, Outcomes, OwnedMatrix};
pub use error::{Error, Result, choose};
pub use exec::{Monitor, Runtime, default_threads, set_thread_limit};
pub use format::{Annex, ModelFile, write_atomically};
pub use kernel::{Gamma, Kernel, KernelCallback, KernelKind, KernelSpec, Samples};
pub use machine::*;
pub use model::{
    Basis, Calibration, Code, Decision, Decoding, DensityMarks, KernelModel, KernelParts, LinearModel, Model, NEVER,
    Posterior, Spread, Task, laplace_scale, probit_probabilities,
};
pub use multiclass::{CodeDesign, CrammerSinger, Joint, Pegasos, PegasosState, Reduction, l1_min_c};
pub use simd::{instruction_set, instruction_sets};
pub use solver::linear::{Intercept, LinearSolver, Loss, Penalty};
pub use solver::{Report, Status};
