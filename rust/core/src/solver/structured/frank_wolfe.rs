//! Block-coordinate Frank-Wolfe (Lacoste-Julien and others, 2013) with pairwise steps (Osokin and others, 2016).
//!
//! A pass decodes the examples a batch at a time, in parallel, and steps through each batch in order. Between passes,
//! the examples with wide gaps are visited again with the outputs that they remember, which needs no decoding.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::block::{Block, Scratch};
use super::cutting_plane::Cut;
use super::{Method, Problem, Run};
use crate::error::Result;
use crate::exec::{Buffer, require_memory};
use crate::simd::dot;
use crate::solver::Status;

/// A pass has at least this many batches, of at most this many examples.
const BATCHES: (usize, usize) = (16, 128);
/// Revisits end once the gap among the remembered outputs is this share of the pass's.
const REVISIT_GOAL: f64 = 0.1;
/// They may take this many times as long as a pass.
const REVISIT_WORK: f64 = 2.0;
/// They take the examples whose gap is above this share of the mean.
const WIDE: f64 = 0.2;
/// Progress is judged over this many passes.
const PATIENCE: u64 = 12;
/// Cutting planes keep hundreds of vectors of this length at most.
const FEW_WEIGHTS: usize = 1 << 16;

pub(super) enum End {
    Stopped(Status),
    /// The dual point so far, as one cut.
    Crawling(Cut),
}

struct Descent {
    blocks: Vec<Block>,
    weights: Buffer<f64>,
    zeros: Buffer<f64>,
    scratch: Scratch,
    random: Xoshiro256PlusPlus,
}

pub(super) fn solve(run: &mut Run) -> Result<End> {
    let (problem, tolerance) = (run.problem, run.settings.tolerance);
    require_memory(problem.dimensions.saturating_mul(4 * size_of::<f64>()))?;
    let mut descent = Descent {
        blocks: problem.costs.iter().map(|&cost| Block::new(cost)).collect(),
        weights: Buffer::zeroed(problem.dimensions)?,
        zeros: Buffer::zeroed(problem.dimensions)?,
        scratch: Scratch::default(),
        random: Xoshiro256PlusPlus::seed_from_u64(run.settings.seed),
    };
    let (mut caution, mut earlier) = (1.0, (f64::INFINITY, 0.0));
    loop {
        let gap = descent.pass(run)?;
        let work = descent.revisit(run, REVISIT_GOAL * gap)?;
        run.iterations += 1;
        let loss: f64 = descent.blocks.iter().map(Block::loss).sum();
        run.lower = run.lower.max(loss - dot(&descent.weights, &descent.weights) / 2.0);

        let estimate = if gap > 0.0 { gap / (run.lower + gap) } else { 0.0 };
        let (limit, is_due) = (run.limit(), run.iterations.is_multiple_of(PATIENCE));
        run.progress.at_gap(run.exec, estimate, tolerance);
        if caution * estimate > tolerance && limit.is_none() && !is_due {
            continue;
        }
        run.assess(&descent.weights, |_, _| {})?;
        if run.gap() <= tolerance || limit.is_some() {
            return Ok(End::Stopped(limit.unwrap_or(Status::Converged)));
        }
        caution = (run.gap() / estimate).clamp(0.5, 10.0);
        if is_due {
            let now = (run.upper, run.lower);
            let may_switch = run.settings.method == Method::Auto && problem.dimensions <= FEW_WEIGHTS;
            if may_switch && work * passes_left(earlier, now, tolerance) > cutting_work(problem) {
                return Ok(End::Crawling(Cut::new(loss, &descent.weights)?));
            } else if now == std::mem::replace(&mut earlier, now) {
                return Ok(End::Stopped(Status::PrecisionLimit));
            }
        }
    }
}

/// The passes to go, if the upper and lower bounds keep closing as they have over the last [`PATIENCE`].
fn passes_left(earlier: (f64, f64), now: (f64, f64), tolerance: f64) -> f64 {
    let [earlier, now] = [earlier, now].map(|(upper, lower)| upper / lower - 1.0);
    PATIENCE as f64 * (now / tolerance).ln() / (earlier / now).ln()
}

/// About what cutting planes would cost in all. They take up to a thousand passes, and keep a few hundred cuts.
fn cutting_work(problem: &Problem) -> f64 {
    let (dimensions, cuts) = (problem.dimensions as f64, problem.dimensions.min(200) as f64);
    (2.0 * dimensions).min(1000.0) * (problem.pass_work() + cuts * (dimensions + 150.0 * cuts))
}

impl Descent {
    /// Returns the sum of the examples' gaps, each as it was when its turn came.
    fn pass(&mut self, run: &Run) -> Result<f64> {
        let problem = run.problem;
        let mut order: Vec<usize> = (0..self.blocks.len()).collect();
        order.shuffle(&mut self.random);
        for batch in order.chunks((order.len() / BATCHES.0).clamp(1, BATCHES.1)) {
            let examples: Vec<u32> = batch.iter().map(|&at| problem.examples[at]).collect();
            for (&at, plane) in batch.iter().zip((problem.oracle)(run.exec, &examples, &self.weights)?) {
                self.blocks[at].admit(plane, problem.table, &mut self.zeros);
                self.blocks[at].visit(problem.table, &mut self.weights, &mut self.scratch);
            }
            if run.exec.out_of_time() {
                break;
            }
        }
        Ok(self.blocks.iter().map(|block| block.gap).sum())
    }

    /// Returns the multiply-adds of the last pass and the revisits together.
    fn revisit(&mut self, run: &Run, goal: f64) -> Result<f64> {
        let (table, count) = (run.problem.table, self.blocks.len());
        let visits: usize = self.blocks.iter().map(|block| block.work(table)).sum();
        let pass = run.problem.pass_work() + (visits + run.problem.dimensions) as f64;
        let mut allowance = REVISIT_WORK * pass;
        while allowance > 0.0 && !run.exec.out_of_time() {
            let gap: f64 = self.blocks.iter().map(|block| block.gap).sum();
            let mut wide: Vec<usize> =
                (0..count).filter(|&at| self.blocks[at].gap > WIDE * gap / count as f64).collect();
            if gap <= goal || wide.is_empty() {
                break;
            }
            wide.shuffle(&mut self.random);
            allowance -= 4.0 * count as f64;
            for part in wide.chunks(BATCHES.1) {
                run.exec.check()?;
                for &at in part {
                    self.blocks[at].visit(table, &mut self.weights, &mut self.scratch);
                    allowance -= self.blocks[at].work(table) as f64;
                }
            }
        }
        Ok((1.0 + REVISIT_WORK) * pass - allowance)
    }
}
