//! Optimisers: a problem in, a solution and a report out. Nothing here knows about classes or estimators.

pub(crate) mod qp;
mod report;

pub use report::{Report, Status};
