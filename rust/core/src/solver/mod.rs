//! Optimisers: a problem in, a solution and a report out. Nothing here knows about estimators.

pub(crate) mod interior_point;
pub(crate) mod joint;
pub(crate) mod joint_loss;
pub(crate) mod linear;
pub(crate) mod pegasos;
pub(crate) mod privileged;
pub(crate) mod qp;
mod report;
pub(crate) mod softmax;
pub(crate) mod structured;

pub(crate) use report::Progress;
pub use report::{Report, Status};
