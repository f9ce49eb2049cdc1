//! Models as bytes and as files.

mod container;
mod kernel_model;
mod model_file;

pub use crate::model::Model;
pub use model_file::{Annex, ModelFile, write_atomically};
