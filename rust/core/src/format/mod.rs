//! Models as bytes and as files.

mod container;
mod kernel_model;
mod model_file;
mod output;

pub use model_file::{Annex, ModelFile};
pub use output::{Output, check_writable, write_atomically, write_file};
