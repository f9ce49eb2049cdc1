//! Models as bytes.

mod container;
mod kernel_model;
