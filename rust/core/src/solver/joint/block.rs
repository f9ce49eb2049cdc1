//! Coordinate descent within a block: each step solves for one example's shares exactly.
//!
//! Intercepts are the multipliers of an augmented Lagrangian, whose penalty is a constant added to the kernel. Since
//! they make the dual variables sum to zero, the kernel may be centred first, which is what keeps steps long when its
//! values are all alike.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::Problem;
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::kernel::Gram;
use crate::simd::{Isa, Real, add_scaled, dot, vectorized};

/// A block is left once its gap has shrunk by this, or after this many passes.
const REDUCTION: f64 = 0.05;
const MAX_PASSES: usize = 100;
/// A step that gains less than this share of the last pass's mean is not worth a row of updates.
const WORTHWHILE: f64 = 0.4;
/// The augmented Lagrangian's penalty: this share of the usual diagonal entry, and this much over the total cost.
const PENALTY: (f64, f64) = (0.05, 2.0);

pub(super) struct Block<T> {
    pub members: Vec<usize>,
    kernel: Buffer<T>,
    room: usize,
    /// What was taken from each row and each column of the kernel, and the constant that was then added.
    means: Vec<f64>,
    constant: f64,
    /// By class: the scores at the start, and what steps have added to them.
    scores: Vec<f64>,
    changes: Vec<T>,
    /// The largest entry of the diagonal.
    unit: f64,
    totals: Vec<f64>,
    random: Xoshiro256PlusPlus,
}

impl<T> Default for Block<T> {
    fn default() -> Self {
        let (members, means, scores, changes, totals) = Default::default();
        let (kernel, random) = (Buffer::default(), Xoshiro256PlusPlus::seed_from_u64(0));
        Self { members, kernel, room: 0, means, constant: 0.0, scores, changes, unit: 1.0, totals, random }
    }
}

pub(super) struct Outcome {
    /// The changes of the members' dual variables, by class, and of the intercepts.
    pub moves: Vec<f64>,
    pub shifts: Vec<f64>,
    pub visits: usize,
    /// Whether any score moved by more than its rounding.
    pub has_moved: bool,
}

/// What one pass saw and did.
#[derive(Default)]
struct Pass {
    /// Steps that gain less are not taken.
    least_gain: f64,
    gap: f64,
    gain: f64,
    visits: usize,
    /// The most that a step moved one of its own scores.
    reach: f64,
}

impl<T: Real> Block<T> {
    /// `scores` are the members', by class, and `totals` the sums of all examples' dual variables.
    pub fn load(
        &mut self,
        exec: Exec,
        gram: &dyn Gram<T>,
        problem: &Problem,
        members: Vec<usize>,
        scores: Vec<f64>,
        totals: Vec<f64>,
    ) -> Result<()> {
        let size = members.len();
        if members != self.members {
            let samples: Vec<u32> = members.iter().map(|&at| problem.samples[at]).collect();
            // Room to grow spares the page faults of a new block in every round.
            if size * size > self.room {
                self.room = (4 * size * size)
                    .min(problem.block_bytes / size_of::<T>())
                    .min(problem.samples.len().pow(2))
                    .max(size * size);
                self.kernel.reuse(self.room)?;
            }
            self.kernel.reuse(size * size)?;
            gram.fill_square(exec, &samples, &mut self.kernel.chunks_mut(size).collect::<Vec<_>>())?;
            (self.means, self.members) = (vec![0.0; size], members);
            if problem.has_intercepts {
                self.centre(exec, problem)?;
            }
        }
        (self.changes, self.scores, self.totals) = (vec![T::default(); scores.len()], scores, totals);
        self.unit = self.kernel.iter().step_by(size + 1).fold(1e-30, |unit, own| own.get().abs().max(unit));
        let middle = self.means.iter().sum::<f64>() / size as f64;
        for (scores, total) in self.scores.chunks_mut(size).zip(&self.totals) {
            scores.iter_mut().zip(&self.means).for_each(|(score, mean)| *score -= (mean - middle) * total);
        }
        Ok(())
    }

    /// Centres the kernel on some of the members.
    fn centre(&mut self, exec: Exec, problem: &Problem) -> Result<()> {
        let (size, stride) = (self.members.len(), self.members.len().div_ceil(64));
        let share = 1.0 / size.div_ceil(stride) as f64;
        self.kernel.chunks(size).step_by(stride).for_each(|row| add_scaled(&mut self.means, share, row));
        let middle = share * self.means.iter().step_by(stride).sum::<f64>();
        self.means.iter_mut().for_each(|mean| *mean -= middle / 2.0);
        let diagonal = self.kernel.iter().step_by(size + 1).zip(&self.means).map(|(own, mean)| own.get() - 2.0 * mean);
        let cost: f64 = self.members.iter().map(|&at| problem.examples.costs[at]).sum::<f64>();
        // The second term lets intercepts move where small costs keep the dual variables from doing much.
        self.constant = PENALTY.0 * diagonal.sum::<f64>().max(0.0) / size as f64 + PENALTY.1 / cost;
        self.constant = self.constant.clamp(1e-30, 1e30);
        let (means, constant) = (&self.means, self.constant);
        exec.sized(16 * size * size).for_each(self.kernel.chunks_mut(64 * size).zip(means.chunks(64)), |(rows, own)| {
            vectorized!(Isa::active(), _ => for (row, own) in rows.chunks_mut(size).zip(own) {
                for (entry, mean) in row.iter_mut().zip(means) {
                    *entry = T::of(entry.get() - mean + (constant - own));
                }
            });
            Ok(())
        })
    }

    /// Moves the members' `shares` until the block's gap has shrunk enough, or is below `floor`.
    pub fn solve(&mut self, exec: Exec, problem: &Problem, shares: &mut [f64], floor: f64) -> Result<Outcome> {
        let (size, classes) = (self.members.len(), self.totals.len());
        let mut outcome =
            Outcome { moves: vec![0.0; classes * size], shifts: vec![0.0; classes], visits: 0, has_moved: false };
        let (mut order, mut goal, mut least_gain) = ((0..size).collect::<Vec<_>>(), None, 0.0);
        let (first_totals, noise) =
            (self.totals.clone(), 1e-14 * self.scores.iter().fold(1.0, |largest, score| score.abs().max(largest)));
        for _ in 0..MAX_PASSES {
            let mut pass = Pass { least_gain, ..Pass::default() };
            order.shuffle(&mut self.random);
            for members in order.chunks(256) {
                exec.check()?;
                vectorized!(Isa::active(), _ => self.visit(problem, members, shares, &mut pass, &mut outcome));
            }
            let imbalance: f64 = self.totals.iter().map(|total| total.abs()).sum();
            add_scaled(&mut outcome.shifts, self.constant, &self.totals);
            outcome.visits += pass.visits + size / 8;
            outcome.has_moved |= pass.reach.max(self.constant * imbalance) > noise;
            least_gain = WORTHWHILE * pass.gain / pass.visits.max(1) as f64;
            if pass.gap + imbalance <= *goal.get_or_insert((REDUCTION * (pass.gap + imbalance)).max(floor))
                || !outcome.has_moved
            {
                break;
            }
        }
        // What the block's kernel did to every score alike, the true one leaves to the intercept.
        let middle = self.means.iter().sum::<f64>() / size as f64;
        for (class, shift) in outcome.shifts.iter_mut().enumerate().filter(|_| problem.has_intercepts) {
            let added = self.totals[class] - first_totals[class];
            *shift += (self.constant - middle) * added - dot(&self.means, &outcome.moves[class * size..]);
        }
        Ok(outcome)
    }

    /// Steps through these members.
    #[inline(always)]
    fn visit(
        &mut self,
        problem: &Problem,
        members: &[usize],
        all_shares: &mut [f64],
        pass: &mut Pass,
        outcome: &mut Outcome,
    ) {
        let (size, classes, loss) = (self.members.len(), self.totals.len(), problem.examples.loss);
        let [mut scores, mut shares, mut before, mut steps] = std::array::from_fn(|_| vec![0.0; classes]);
        for &member in members {
            let (at, row) = (self.members[member], &self.kernel[member * size..][..size]);
            let (example, old) = (problem.examples.at(at), &mut all_shares[at * classes..][..classes]);
            for (class, score) in scores.iter_mut().enumerate() {
                let place = class * size + member;
                *score = self.scores[place] + self.changes[place].get() + outcome.shifts[class];
            }
            if loss.slack(old, &scores, example) > 0.0 {
                continue;
            }
            // The floor is for a kernel that is zero or indefinite here.
            let curvature = row[member].get().abs().max(1e-12 * self.unit);
            shares.copy_from_slice(old);
            loss.respond(&mut shares, &scores, example, example.cost * curvature);
            loss.duals(old, example.label, &mut before);
            loss.duals(&shares, example.label, &mut steps);
            add_scaled(&mut steps, -1.0, &before);
            let gain = curvature * dot(&steps, &steps);
            (pass.gap, pass.gain, pass.visits) =
                (pass.gap + loss.gap(old, &scores, example), pass.gain + gain, pass.visits + 1);
            if gain < pass.least_gain {
                continue;
            }
            old.copy_from_slice(&shares);
            for (class, &step) in steps.iter().enumerate().filter(|entry| *entry.1 != 0.0) {
                outcome.moves[class * size + member] += step;
                self.totals[class] += if problem.has_intercepts { step } else { 0.0 };
                pass.reach = pass.reach.max((step * curvature).abs()).max(step.abs() / example.cost);
                let step = T::of(step);
                self.changes[class * size..].iter_mut().zip(row).for_each(|(change, &value)| *change += step * value);
            }
        }
    }
}
