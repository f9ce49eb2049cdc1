//! Shards within one process: blocks of rows whose features are made when they are needed, and kept if there is room.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::request::Request;
use super::shard::{MEMORY, Reply};
use crate::data::Design;
use crate::error::Result;
use crate::exec::Exec;
use crate::simd::add_scaled;
use crate::solver::linear::{Intercept, Loss, Penalty, Problem};

/// The values in a block, and the most groups of blocks, each of which sums its own Hessian.
const BLOCK_VALUES: usize = 1 << 23;
const MAX_GROUPS: usize = 16;

/// Makes the features of some samples.
pub(crate) type Features<'a> = &'a (dyn Fn(Exec, &[u32]) -> Result<Design<'static>> + Sync);

struct Block<'a> {
    examples: &'a [(u32, f64, f64)],
    memory: Vec<f64>,
    kept: Option<Design<'static>>,
}

pub(crate) struct Blocks<'a> {
    blocks: Vec<Block<'a>>,
    features: Features<'a>,
    loss: Loss,
    /// The bytes of features that may still be kept.
    room: AtomicUsize,
}

impl<'a> Blocks<'a> {
    /// `examples` gives each one's sample, target and cost. A row has about `row_size` values.
    pub fn new(
        examples: &'a [(u32, f64, f64)],
        loss: Loss,
        features: Features<'a>,
        row_size: usize,
        room: usize,
    ) -> Self {
        let size = (BLOCK_VALUES / row_size).min(examples.len().div_ceil(4)).max(1024);
        let block = |examples: &'a [_]| Block { examples, memory: vec![0.0; MEMORY * examples.len()], kept: None };
        Self { blocks: examples.chunks(size).map(block).collect(), features, loss, room: AtomicUsize::new(room) }
    }

    /// The sum of all blocks' replies.
    pub fn ask(&mut self, exec: Exec, request: &Request) -> Result<Vec<f64>> {
        let Self { blocks, features, loss, room } = self;
        let size = blocks.len().div_ceil(MAX_GROUPS);
        let inner = if blocks.len().div_ceil(size) >= exec.threads() { exec.sized(0) } else { exec };
        let replies = exec.map(blocks.chunks_mut(size), |blocks| {
            let mut reply = Reply::default();
            for Block { examples, memory, kept } in blocks {
                let (is_kept, samples) = (kept.is_some(), || Vec::from_iter(examples.iter().map(|example| example.0)));
                let design = kept.take().map_or_else(|| features(inner, &samples()), Ok)?;
                let rows = (0..).zip(*examples).map(|(row, example)| (row, example.1, example.2));
                reply.add(inner, &Problem::new(&design, rows, *loss, Penalty::L2, Intercept::Free), memory, request)?;
                if is_kept || room.fetch_update(Relaxed, Relaxed, |room| room.checked_sub(design.bytes())).is_ok() {
                    *kept = Some(design);
                }
            }
            Ok(reply.into_numbers())
        })?;
        let mut total = vec![0.0; replies[0].len()];
        replies.iter().for_each(|reply| add_scaled(&mut total, 1.0, reply));
        Ok(total)
    }

    /// Each example's dual variable, as of the last evaluation.
    pub fn duals(&self) -> Vec<f64> {
        self.blocks.iter().flat_map(|block| &block.memory[(MEMORY - 1) * block.examples.len()..]).copied().collect()
    }
}
