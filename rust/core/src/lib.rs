//! Fast, exact support vector machines, multithreaded and vectorised.
//!
//! A machine is a small struct of its parameters. Its `fit` reads a [`Matrix`] in place, dense or sparse and of `f32`
//! or `f64`, and returns a model with a [`Report`] on each problem that it solved. Classes are numbered from zero.
//!
//! ```
//! use widemargin::{FitOptions, KernelSpec, Matrix, Model, ModelFile, Runtime, Samples, Svc};
//!
//! let values = vec![0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 0.0];
//! let x = Matrix::dense(&values, 4, 2)?;
//! let samples = Samples::Features(x, KernelSpec::default());
//! let fit = Svc { c: 10.0 }.fit(samples, &[0, 0, 1, 1], &FitOptions::default())?;
//! assert_eq!(fit.model.classify(x, &Runtime::default())?, [0, 0, 1, 1]);
//!
//! let bytes = ModelFile::from(fit.model).to_bytes()?;
//! assert!(matches!(ModelFile::from_bytes(&bytes)?.model, Model::Kernel(_)));
//! # Ok::<(), widemargin::Error>(())
//! ```
//!
//! # Machines
//!
//! Those with a kernel take [`Samples`] and [`FitOptions`], and the linear ones a [`Matrix`] and [`LinearOptions`].
//!
//! | Task | With a kernel | Linear |
//! |---|---|---|
//! | Classification | [`Svc`], [`NuSvc`] | [`Linear`] |
//! | Regression | [`Svr`], [`NuSvr`] | [`Linear`] |
//! | Outlier detection | [`OneClass`], [`Svdd`] | [`LinearOneClass`] |
//! | Any of those, chosen at run time | [`Machine`] | [`LinearMachine`] |
//! | All classes as one problem | [`Joint`] | [`CrammerSinger`] |
//! | Stochastic descent | [`Pegasos`] | [`Pegasos`] |
//! | Partly labelled data | [`Transductive`] | [`Transductive`] |
//!
//! [`LeastSquares`], [`Bayesian`], [`Privileged`] and [`Clustering`] are further kernel methods, [`Query`] chooses rows
//! to have labelled, and [`structured`] predicts sequences, trees and alignments.
//!
//! # Around a fit
//!
//! | To | Use |
//! |---|---|
//! | predict | [`KernelModel`], [`LinearModel`] |
//! | save and load | [`ModelFile`], or [`text`] for the files of LIBSVM and LIBLINEAR |
//! | cross-validate many candidates | [`selection`] |
//! | set threads and a time limit, watch progress or cancel | [`Runtime`] |
//! | test a model's weights | [`inspection`] |
//! | train on several machines | [`distributed`] |
//!
//! Bad input gives an [`Error`] that names the cause. A fit that stops early is no error: its [`Status`] says why. The
//! number of threads never changes a model.

// Vector loops index several arrays by one counter; iterator chains there hide the arithmetic.
#![allow(clippy::needless_range_loop)]

mod data;
pub mod distributed;
mod error;
mod exec;
mod format;
pub mod inspection;
mod kernel;
#[cfg(test)]
mod layers;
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
    Posterior, Spread, Task, probit_probabilities,
};
pub use multiclass::{CodeDesign, CrammerSinger, Joint, LinearMachine, Pegasos, PegasosState, Reduction, l1_min_c};
pub use simd::{instruction_set, instruction_sets};
pub use solver::linear::{Intercept, LinearSolver, Loss, Penalty};
pub use solver::{Report, Status};
