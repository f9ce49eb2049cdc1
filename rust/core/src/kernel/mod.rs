//! Kernel values in bulk. Nothing here knows about labels.
//!
//! A [`Survey`] of the data chooses an [`Encoding`]. Rows are encoded as [`Rows`]; a few of them at a time are
//! transposed into [`Panels`]; and a [`Sweep`] streams any rows past the panels, tile by tile. Solvers see all this
//! through [`Gram`], which [`TrainingKernel`] provides for features, precomputed matrices and callbacks alike.

mod budget;
mod by_weights;
mod cache;
mod cached;
mod encoding;
mod expansions;
mod extended;
mod family;
mod features;
mod function;
mod gram;
mod grid;
mod locality;
mod lookup;
mod low_rank;
mod nystrom;
mod panels;
mod products;
mod rows;
mod samples;
mod signs;
mod stored;
mod survey;
mod sweep;
mod tail;
#[cfg(test)]
mod tests;
mod tile;
mod training;
mod transform;
mod usage;

pub(crate) use encoding::Encoding;
pub(crate) use expansions::Expansions;
pub(crate) use extended::ExtendedPolynomial;
pub(crate) use family::Geometry;
pub use family::KernelKind;
pub use function::{Gamma, Kernel, KernelSpec};
pub(crate) use gram::{Gram, KernelView};
pub(crate) use locality::order_by_neighbourhood;
pub use lookup::KernelCallback;
pub(crate) use low_rank::LowRankFactor;
pub(crate) use nystrom::{Nystrom, indefinite, kernel_triangle};
pub(crate) use panels::{CHUNK, Panels, SECTION};
pub(crate) use products::add_kernel_products;
pub(crate) use rows::Rows;
pub use samples::Samples;
pub(crate) use stored::Measures;
pub(crate) use survey::Survey;
pub(crate) use sweep::{BLOCK, STRIP, Sweep};
pub(crate) use tile::{multiply, panel_width};
pub(crate) use training::TrainingKernel;
pub(crate) use usage::{Access, KernelUse};
