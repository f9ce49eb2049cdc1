//! Many binary problems over one packed data set and one cache.

mod any_machine;
mod codes;
mod crammer_singer;
mod joint;
mod labels;
mod one_vs_one;
mod one_vs_rest;
mod pegasos;
mod privileged;
mod reduction;
mod signs;
mod transductive;

pub use any_machine::LinearMachine;
pub use codes::CodeDesign;
pub use crammer_singer::CrammerSinger;
pub use joint::Joint;
pub(crate) use labels::{Labels, signs_of};
pub use one_vs_rest::l1_min_c;
pub(crate) use one_vs_rest::positive_classes;
pub use pegasos::{Pegasos, PegasosState};
pub use reduction::Reduction;
