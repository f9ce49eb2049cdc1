//! The outer loop: choose a block of examples, solve it, and pass its moves on to the scores of those in play.

use super::block::Block;
use super::{Problem, Solution};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::{Gram, add_kernel_products};
use crate::linalg::zeros;
use crate::simd::{Real, add_scaled};
use crate::solver::joint_loss::is_support;
use crate::solver::qp::scramble;
use crate::solver::{Progress, Report, Status};

/// A block takes in this many violators, or as many as it has free examples if that is more.
const NEWCOMERS: usize = 768;
/// Examples nearest to moving that are never left out.
const SPARES: usize = 96;
/// The examples that are set aside catch up each time the gap of the others has shrunk by this.
const WAKING: f64 = 0.2;
/// Passes over the examples after which descent is first called slow.
const PATIENCE: f64 = 150.0;
/// Adding a cached kernel value takes about as long as this many multiply-adds.
const CACHED_COST: usize = 12;

pub(super) enum Stop {
    Reached,
    /// The work has doubled since this was last said.
    Slow,
    Limit(Status),
}

/// Where an example stood when its scores were last looked at.
#[derive(Clone, Copy, Default)]
struct Standing {
    gap: f64,
    slack: f64,
    /// Its part of the objective.
    objective: f64,
    is_support: bool,
    is_free: bool,
}

pub(super) struct Descent<'a> {
    exec: Exec<'a>,
    problem: &'a Problem<'a>,
    /// By example.
    shares: Vec<f64>,
    /// By class, as are the scores, which lack the intercepts.
    duals: Vec<f64>,
    scores: Vec<f64>,
    intercepts: Vec<f64>,
    standings: Vec<Standing>,
    /// The last block that each example was in.
    turns: Vec<u64>,
    next_class: usize,
    /// Multiply-adds so far.
    pub work: f64,
    pub iterations: u64,
    /// Visits to examples so far, and the number at which descent is slow.
    visits: (f64, f64),
    progress: Progress,
}

impl<'a> Descent<'a> {
    pub fn new(exec: Exec<'a>, problem: &'a Problem<'a>) -> Result<Self> {
        let (count, classes) = (problem.examples.len(), problem.examples.classes);
        Ok(Self {
            exec,
            problem,
            shares: problem.examples.idle_shares()?,
            duals: zeros(classes, count)?,
            scores: zeros(classes, count)?,
            intercepts: vec![0.0; classes],
            standings: vec![Standing::default(); count],
            turns: vec![0; count],
            next_class: 0,
            work: 0.0,
            iterations: 0,
            visits: (0.0, PATIENCE * count as f64),
            progress: Progress::new(1.0),
        })
    }

    fn all(&self) -> Vec<usize> {
        (0..self.standings.len()).collect()
    }

    /// Lowers the gap, as computed with `gram`, to `goal`.
    pub fn run<T: Real>(&mut self, gram: &dyn Gram<T>, goal: f64) -> Result<Stop> {
        let (mut block, all, mut reach, mut idle_rounds) = (Block::<T>::default(), self.all(), f64::INFINITY, 0);
        loop {
            let first_gap = self.assess(&all)?;
            if let Some(stop) = self.stop(first_gap, goal, idle_rounds) {
                if matches!(stop, Stop::Slow) {
                    self.visits.1 *= 2.0;
                }
                return Ok(stop);
            }
            self.progress.at_gap(self.exec, first_gap, goal);
            // Some must stay in play for the intercepts to balance.
            let mut slacks: Vec<f64> = self.standings.iter().map(|standing| standing.slack).collect();
            reach = reach.max(*slacks.select_nth_unstable_by(all.len().min(SPARES) - 1, f64::total_cmp).1);
            let (active, parked): (Vec<usize>, Vec<usize>) =
                all.iter().partition(|&&at| self.standings[at].slack <= reach);
            let (duals, scores, intercepts) = (self.duals.clone(), self.scores.clone(), self.intercepts.clone());
            let mut gap = first_gap;
            while self.stop(gap, (WAKING * first_gap).max(0.9 * goal), idle_rounds).is_none() {
                let is_idle = !self.round(gram, &mut block, &active, goal)?;
                (gap, idle_rounds) = (self.assess(&active)?, if is_idle { idle_rounds + 1 } else { 0 });
                if self.intercepts.iter().zip(&intercepts).any(|(new, old)| (new - old).abs() > reach) {
                    break;
                }
            }
            let moves: Vec<f64> = self.duals.iter().zip(duals).map(|(new, old)| new - old).collect();
            self.propagate(gram, &all, &moves, &parked)?;
            // Scores will move less in the next stage than in this one.
            let shift = |(at, old): (usize, f64)| {
                let class = at / all.len();
                (self.scores[at] + self.intercepts[class] - old - intercepts[class]).powi(2)
            };
            reach = 0.5 * (scores.into_iter().enumerate().map(shift).sum::<f64>() / self.scores.len() as f64).sqrt();
            if idle_rounds > 0 && !parked.is_empty() {
                (reach, idle_rounds) = (f64::INFINITY, idle_rounds - 1);
            }
        }
    }

    fn stop(&self, gap: f64, goal: f64, idle_rounds: u32) -> Option<Stop> {
        match () {
            () if gap <= goal => Some(Stop::Reached),
            () if self.iterations >= self.problem.max_iterations => Some(Stop::Limit(Status::IterationLimit)),
            () if self.iterations > 0 && self.exec.out_of_time() => Some(Stop::Limit(Status::TimeLimit)),
            () if self.visits.0 >= self.visits.1 => Some(Stop::Slow),
            () if idle_rounds >= 3 || gap.is_nan() => Some(Stop::Limit(Status::PrecisionLimit)),
            () => None,
        }
    }

    /// Solves one block. Returns whether it moved by more than rounding would.
    fn round<T: Real>(
        &mut self,
        gram: &dyn Gram<T>,
        block: &mut Block<T>,
        active: &[usize],
        goal: f64,
    ) -> Result<bool> {
        let (count, members) = (self.standings.len(), self.choose::<T>(active));

        let by_class = self.scores.chunks(count).zip(&self.intercepts);
        let scores =
            by_class.flat_map(|(scores, intercept)| members.iter().map(move |&at| scores[at] + intercept)).collect();
        let free = self.standings.iter().filter(|standing| standing.is_free).count();
        let floor = 0.5 * goal * self.objective() * (members.len() as f64 / free as f64).min(1.0);
        block.load(self.exec, gram, self.problem, members, scores, self.totals())?;
        let outcome = block.solve(self.exec, self.problem, &mut self.shares, floor)?;
        for (duals, moves) in self.duals.chunks_mut(count).zip(outcome.moves.chunks(block.members.len())) {
            block.members.iter().zip(moves).for_each(|(&at, change)| duals[at] += change);
        }
        add_scaled(&mut self.intercepts, 1.0, &outcome.shifts);
        self.propagate(gram, &block.members, &outcome.moves, active)?;
        self.iterations += 1;
        self.visits.0 += outcome.visits as f64;
        self.work += (outcome.visits * (4 * block.members.len() + 2000)) as f64;
        Ok(outcome.has_moved)
    }

    /// The free examples and the worst of the others.
    fn choose<T>(&mut self, active: &[usize]) -> Vec<usize> {
        let largest = (self.problem.block_bytes / size_of::<T>()).isqrt().max(64);
        let (free, mut others): (Vec<usize>, Vec<usize>) = active.iter().partition(|&&at| self.standings[at].is_free);
        let violators = others.iter().filter(|&&at| self.standings[at].slack < 0.0).count();
        let (all_free, wanted) = (free.len(), (violators + SPARES).min(free.len().max(NEWCOMERS)));
        let (mut members, newcomers) = if all_free + wanted.min(largest / 8) <= largest {
            (free, wanted.min(largest - all_free))
        } else {
            let newcomers = violators.min(largest / 4);
            (self.take_turn(free, largest / 2, largest - newcomers), newcomers)
        };
        if newcomers < others.len() {
            let slack = |at: usize| self.standings[at].slack;
            others.select_nth_unstable_by(newcomers, |&a, &b| {
                slack(a).total_cmp(&slack(b)).then(self.tie(a).cmp(&self.tie(b)))
            });
            others.truncate(newcomers);
        }
        members.append(&mut others);
        members.sort_unstable();
        members
    }

    /// Those that are free for the next classes in turn, for as many classes as keep them within `usual`. Variables of
    /// one class pull on each other the most, and blocks that part them converge slowly.
    fn take_turn(&mut self, mut free: Vec<usize>, usual: usize, most: usize) -> Vec<usize> {
        let (examples, mut members) = (self.problem.examples, Vec::new());
        for _ in 0..examples.classes {
            let shares = |at: usize| &self.shares[at * examples.classes..][..examples.classes];
            let (mut joining, rest): (Vec<usize>, _) =
                free.iter().partition(|&&at| examples.loss.is_free(shares(at), examples.at(at), self.next_class));
            if !members.is_empty() && members.len() + joining.len() > usual {
                break;
            }
            if joining.len() > most {
                // Choosing by gap would favour one direction, which the intercepts alone would then answer.
                joining.select_nth_unstable_by_key(usual, |&at| (self.turns[at], self.tie(at)));
                joining.truncate(usual);
            }
            members.append(&mut joining);
            (free, self.next_class) = (rest, (self.next_class + 1) % examples.classes);
        }
        members.iter().for_each(|&at| self.turns[at] = self.iterations);
        members
    }

    /// An order that changes from block to block.
    fn tie(&self, at: usize) -> u32 {
        scramble(scramble(at as u32).rotate_left(13) ^ scramble(self.iterations as u32))
    }

    /// Adds to the scores of `targets` what `moves` do, which come by class with one for each of `sources`.
    fn propagate<T: Real>(
        &mut self,
        gram: &dyn Gram<T>,
        sources: &[usize],
        moves: &[f64],
        targets: &[usize],
    ) -> Result<()> {
        let kernel = self.problem.kernel;
        self.add_products((gram, if kernel.is_cached { CACHED_COST } else { kernel.cost }), sources, moves, targets)
    }

    fn add_products<T: Real>(
        &mut self,
        gram: (&dyn Gram<T>, usize),
        sources: &[usize],
        moves: &[f64],
        targets: &[usize],
    ) -> Result<()> {
        let (count, samples) = (self.standings.len(), self.problem.samples);
        let moved: Vec<usize> = (0..sources.len())
            .filter(|&j| moves[j..].iter().step_by(sources.len()).any(|&change| change != 0.0))
            .collect();
        let moves: Vec<f64> = moves.chunks(sources.len()).flat_map(|moves| moved.iter().map(|&j| moves[j])).collect();
        let from: Vec<u32> = moved.iter().map(|&j| samples[sources[j]]).collect();
        let (to, mut sums) =
            (targets.iter().map(|&at| samples[at]).collect::<Vec<_>>(), zeros(self.intercepts.len(), targets.len())?);
        add_kernel_products(self.exec, gram, &from, &moves, &to, &mut sums)?;
        for (scores, sums) in self.scores.chunks_mut(count).zip(sums.chunks(targets.len().max(1))) {
            targets.iter().zip(sums).for_each(|(&at, sum)| scores[at] += sum);
        }
        self.work += (from.len() * to.len() * gram.1) as f64;
        Ok(())
    }

    /// A bound on what single precision has done to a score.
    pub fn quick_error(&self) -> f64 {
        let masses = self.duals.chunks(self.standings.len()).map(|duals| duals.iter().map(|dual| dual.abs()).sum());
        4.0 * self.problem.kernel.quick_error * masses.fold(0.0, f64::max)
    }

    /// Computes anew, with the true kernel, the scores whose errors could matter. Returns the gap.
    pub fn refresh(&mut self) -> Result<f64> {
        let (all, doubt, kernel) = (self.all(), 2.0 * self.quick_error(), self.problem.kernel);
        let matters = |standing: Standing| standing.is_support || standing.slack <= doubt;
        let targets: Vec<usize> = all.iter().copied().filter(|&at| matters(self.standings[at])).collect();
        self.scores.chunks_mut(all.len()).for_each(|scores| targets.iter().for_each(|&at| scores[at] = 0.0));
        self.duals = self.problem.examples.duals(&self.shares)?;
        self.add_products((kernel.exact_once, 2 * kernel.cost), &all, &self.duals.clone(), &targets)?;
        self.assess(&all)
    }

    /// The sum of each class's dual variables, which intercepts require to be zero.
    fn totals(&self) -> Vec<f64> {
        let total = |duals: &[f64]| if self.problem.has_intercepts { duals.iter().sum() } else { 0.0 };
        self.duals.chunks(self.standings.len()).map(total).collect()
    }

    fn objective(&self) -> f64 {
        self.standings.iter().map(|standing| standing.objective).sum()
    }

    /// Looks at these examples again, and returns the gap. It counts what moving the intercepts by up to 1 could gain.
    fn assess(&mut self, examples: &[usize]) -> Result<f64> {
        let (all, count) = (self.problem.examples, self.standings.len());
        let (classes, loss) = (all.classes, all.loss);
        let parts = self.exec.sized(256 * examples.len() * classes).map(examples.chunks(512), |examples| {
            let mut scores = vec![0.0; classes];
            let standing = |&at: &usize| {
                let (example, shares) = (all.at(at), &self.shares[at * classes..][..classes]);
                let is_support = is_support(shares, example.label);
                (0..classes).for_each(|class| scores[class] = self.scores[class * count + at]);
                let terms = (0..classes).map(|class| self.duals[class * count + at] * scores[class]);
                let penalty = if is_support { terms.sum::<f64>() / 2.0 } else { 0.0 };
                add_scaled(&mut scores, 1.0, &self.intercepts);
                let (gap, slack) = (loss.gap(shares, &scores, example), loss.slack(shares, &scores, example));
                Standing {
                    gap,
                    slack,
                    objective: penalty + example.cost * loss.value(&scores, example.label),
                    is_support,
                    is_free: is_support && (0..classes).any(|class| loss.is_free(shares, example, class)),
                }
            };
            Ok(examples.iter().map(standing).collect::<Vec<_>>())
        })?;
        examples.iter().zip(parts.into_iter().flatten()).for_each(|(&at, standing)| self.standings[at] = standing);
        let imbalance: f64 = self.totals().into_iter().map(f64::abs).sum();
        let gap = imbalance + self.standings.iter().map(|standing| standing.gap).sum::<f64>();
        Ok(gap / self.objective().abs().max(f64::MIN_POSITIVE))
    }

    pub fn finish(mut self, status: Status) -> Result<Solution> {
        let gap = self.assess(&self.all())?;
        self.progress.at(self.exec, 1.0);
        let report = Report { status, iterations: self.iterations, objective: self.objective(), gap };
        Ok(Solution { coefficients: self.problem.examples.duals(&self.shares)?, intercepts: self.intercepts, report })
    }
}
