//! Models as bytes and as files.

mod container;
mod kernel_model;
mod model_file;

pub use model_file::{Annex, Model, ModelFile, write_atomically};
