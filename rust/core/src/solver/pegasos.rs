//! Pegasos (Shalev-Shwartz and others, 2007): stochastic sub-gradient descent on
//!
//! ```text
//! alpha |w|²/2 + mean of weight_i max(0, 1 - y_i w·φ(x_i))
//! ```
//!
//! With steps of `1 / (alpha t)`, the iterate after `t` steps is `S / (alpha t)`, where `S` sums the margin violators
//! met so far. So only `S` is kept, and a second sum from which the average of the iterates, weighted by `t²`, follows.
//!
//! With a kernel, a *pack* of upcoming examples is scored against all support vectors in parallel, and their steps
//! are then replayed in order on the pack's own kernel block (P-packSVM; Zhu and others, 2009). Packing changes the
//! cost and not the iterates.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::{Progress, Status};
use crate::data::Design;
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::kernel::Gram;
use crate::linalg::Products;
use crate::simd::{Isa, add_scaled, vectorized};

#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    pub alpha: f64,
    pub batch_size: usize,
    pub pack_size: usize,
    pub epochs: u64,
    pub average: bool,
    /// The square of the constant feature that carries the intercept.
    pub constant: f64,
    pub seed: u64,
}

/// `S` and its companion, over the features or over the examples, each with the intercept's entry last.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sums {
    pub plain: Vec<f64>,
    /// The same terms, each times the sum of the step numbers before its own.
    pub dated: Vec<f64>,
    pub steps: u64,
}

impl Sums {
    pub fn zeroed(len: usize) -> Self {
        Self { plain: vec![0.0; len + 1], dated: vec![0.0; len + 1], steps: 0 }
    }

    /// The model's weights or coefficients, with the intercept last.
    pub fn solution(&self, schedule: &Schedule) -> Vec<f64> {
        let t = self.steps.max(1) as f64;
        let (plain, dated) = if schedule.average {
            (3.0 / (2.0 * t + 1.0), 6.0 / (t * (t + 1.0) * (2.0 * t + 1.0)))
        } else {
            (1.0 / t, 0.0)
        };
        self.plain.iter().zip(&self.dated).map(|(p, d)| (plain * p - dated * d) / schedule.alpha).collect()
    }
}

/// The space in which `S` lives. A pack lists examples, and `at` is a position in the current pack.
pub(crate) trait Space {
    fn open(&mut self, exec: Exec, sums: &Sums, pack: &[u32]) -> Result<()>;

    /// `S·φ(x)`, without the intercept.
    fn score(&self, sums: &Sums, pack: &[u32], at: usize) -> f64;

    fn add(&mut self, sums: &mut Sums, pack: &[u32], at: usize, amount: f64);

    /// Adds to `dated` each example times its amount.
    fn add_all(&self, exec: Exec, amounts: &[f64], dated: &mut [f64]) -> Result<()>;
}

/// The examples are these rows of a design.
pub(crate) struct Features<'a>(pub &'a Design<'a>, pub &'a [u32]);

impl Space for Features<'_> {
    fn open(&mut self, _: Exec, _: &Sums, _: &[u32]) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn score(&self, sums: &Sums, pack: &[u32], at: usize) -> f64 {
        if let Some(&later) = pack.get(at + 4) {
            self.0.row(self.1[later as usize]).prefetch();
        }
        self.0.row(self.1[pack[at] as usize]).dot(&sums.plain)
    }

    #[inline(always)]
    fn add(&mut self, sums: &mut Sums, pack: &[u32], at: usize, amount: f64) {
        self.0.row(self.1[pack[at] as usize]).add_to(amount, &mut sums.plain);
    }

    fn add_all(&self, exec: Exec, amounts: &[f64], dated: &mut [f64]) -> Result<()> {
        Products { exec, design: self.0, rows: self.1 }.combine(amounts).map(|sum| add_scaled(dated, 1.0, &sum))
    }
}

/// The examples are these samples of a kernel.
pub(crate) struct Packed<'a> {
    gram: &'a dyn Gram<f64>,
    samples: &'a [u32],
    scores: Vec<f64>,
    block: Buffer<f64>,
}

impl<'a> Packed<'a> {
    pub fn new(gram: &'a dyn Gram<f64>, samples: &'a [u32]) -> Self {
        Self { gram, samples, scores: Vec::new(), block: Buffer::default() }
    }
}

impl Space for Packed<'_> {
    fn open(&mut self, exec: Exec, sums: &Sums, pack: &[u32]) -> Result<()> {
        let (support, weights): (Vec<u32>, Vec<f64>) =
            self.samples.iter().copied().zip(sums.plain.iter().copied()).filter(|term| term.1 != 0.0).unzip();
        let targets: Vec<u32> = pack.iter().map(|&example| self.samples[example as usize]).collect();
        self.scores = vec![0.0; pack.len()];
        self.gram.accumulate(exec, &support, &weights, &targets, &mut self.scores)?;
        self.block.reuse(pack.len().saturating_pow(2))?;
        self.gram.fill_square(exec, &targets, &mut self.block.chunks_mut(pack.len()).collect::<Vec<_>>())
    }

    #[inline(always)]
    fn score(&self, _: &Sums, _: &[u32], at: usize) -> f64 {
        self.scores[at]
    }

    #[inline(always)]
    fn add(&mut self, sums: &mut Sums, pack: &[u32], at: usize, amount: f64) {
        sums.plain[pack[at] as usize] += amount;
        add_scaled(&mut self.scores[at..], amount, &self.block[at * pack.len() + at..]);
    }

    fn add_all(&self, _: Exec, amounts: &[f64], dated: &mut [f64]) -> Result<()> {
        add_scaled(dated, 1.0, amounts);
        Ok(())
    }
}

/// Continues from `sums`. Each example's `pull` is its label times its weight. Returns the epochs that were begun.
pub(crate) fn descend(
    exec: Exec,
    space: &mut impl Space,
    pulls: &[f64],
    schedule: &Schedule,
    sums: &mut Sums,
    share: f64,
) -> Result<(u64, Status)> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(schedule.seed.wrapping_add(sums.steps));
    let (mut order, mut progress): (Vec<u32>, _) = ((0..pulls.len() as u32).collect(), Progress::new(share));
    let (batch_size, last, mut violators) = (schedule.batch_size.min(pulls.len()), sums.plain.len() - 1, Vec::new());
    // No step reads the dated sum, so its terms are gathered by example and added in one pass at the end.
    let (mut dated, mut outcome) = (vec![0.0; pulls.len()], (schedule.epochs, Status::Converged));
    'epochs: for epoch in 0..schedule.epochs {
        order.shuffle(&mut random);
        for (number, pack) in order.chunks(schedule.pack_size.next_multiple_of(batch_size)).enumerate() {
            exec.check()?;
            space.open(exec, sums, pack)?;
            vectorized!(Isa::active(), _ => for first in (0..pack.len()).step_by(batch_size) {
                let (batch, t) = (first..pack.len().min(first + batch_size), sums.steps as f64);
                for at in batch.clone() {
                    let margin = pulls[pack[at] as usize].signum() * (space.score(sums, pack, at) + sums.plain[last]);
                    // The slack keeps an exact tie, common on whole numbers, from being decided by rounding.
                    violators.extend((margin < schedule.alpha * t * (1.0 - 1e-9) || t == 0.0).then_some(at));
                }
                for at in violators.drain(..) {
                    let amount = pulls[pack[at] as usize] / batch_size as f64;
                    space.add(sums, pack, at, amount);
                    sums.plain[last] += schedule.constant * amount;
                    dated[pack[at] as usize] += amount * t * (t + 1.0) / 2.0;
                }
                sums.steps += 1;
            });
            if exec.out_of_time() {
                outcome = (epoch + 1, Status::TimeLimit);
                break 'epochs;
            }
            progress.at(
                exec,
                (epoch as f64 + ((number + 1) * pack.len()) as f64 / pulls.len() as f64) / schedule.epochs as f64,
            );
        }
    }
    space.add_all(exec, &dated, &mut sums.dated[..last])?;
    sums.dated[last] += schedule.constant * dated.iter().sum::<f64>();
    progress.at(exec, 1.0);
    Ok(outcome)
}
