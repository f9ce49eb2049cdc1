//! Cross-validation of many candidates over one data set, at a fraction of the cost of fitting each alone.
//!
//! ```
//! use widemargin::selection::{Answer, Candidate, Fold, Plan, cross_validate};
//! use widemargin::{FitOptions, KernelSpec, Machine, Matrix, Outcomes, Samples, Svc};
//!
//! let values: Vec<f64> = (0..20).map(|row| f64::from(row % 2 * 10 + row / 4)).collect();
//! let labels: Vec<u32> = (0..20).map(|row| row % 2).collect();
//! let samples = Samples::Features(Matrix::dense(&values, 20, 1)?, KernelSpec::default());
//! let candidates = [1.0, 10.0].map(|c| Candidate { machine: Machine::Svc(Svc { c }), kernel: None });
//! let (outcomes, folds) = (Outcomes::Labels(&labels), Fold::shuffled(5, 20, Some(&labels), 0)?);
//! let plan = Plan { outcomes, folds: &folds, answers: &[Answer::Predictions] };
//! let cells = cross_validate(samples, &candidates, plan, &FitOptions::default())?;
//! for (cell, fold) in cells[1].iter().zip(&folds) {
//!     let truth: Vec<f64> = fold.test.iter().map(|&row| f64::from(labels[row as usize])).collect();
//!     assert_eq!(cell.as_ref().unwrap().answers[0], truth);
//! }
//! # Ok::<(), widemargin::Error>(())
//! ```

mod answers;
mod chains;
mod kernel;
mod linear;
mod plan;
mod probabilities;

pub use kernel::{Candidate, cross_validate};
pub use linear::cross_validate_linear;
pub use plan::{Answer, Cell, Cells, Fold, Plan, in_row_order};
pub use probabilities::{calibrate_linear, linear_noise_scale, noise_scale};
