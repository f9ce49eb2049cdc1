//! The two sides of a fit whose rows lie on several machines: what a shard computes, and what the coordinator does.
//!
//! Nothing here communicates. A shard's state is plain numbers that each call takes and returns, so the host can move
//! it, or rebuild it by replaying the calls.

mod kernel;
mod linear;
mod outcomes;

pub use kernel::{KernelShard, Standing, add_expansion};
pub use linear::{LinearShard, common_shift, coordinate_linear};
pub use outcomes::{against_rest, check_outcomes};
