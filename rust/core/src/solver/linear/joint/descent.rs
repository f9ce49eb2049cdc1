//! Block coordinate descent on the dual: each step solves for one example's shares exactly.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::super::Run;
use super::super::certificate::Assessment;
use super::super::passes::{RECHECK, Tally, is_too_slow, squared_constant};
use super::super::penalty::Intercept;
use super::super::problem::usual_norm;
use super::{Iterate, Problem};
use crate::data::Row;
use crate::error::Result;
use crate::exec::Exec;
use crate::linalg::transposed;
use crate::simd::{Isa, add_scaled, vectorized};
use crate::solver::Status;

/// The time of one pass over all examples, in multiply-adds.
pub(super) fn pass_work(problem: &Problem) -> f64 {
    (problem.examples.len() * problem.examples.classes * (3 * problem.products.design.row_size() / 2 + 60)) as f64
}

struct Descent<'a> {
    problem: &'a Problem<'a>,
    weights: Weights,
    shares: &'a mut [f64],
    /// Each row's squared norm, with the square of the `constant` feature that carries the intercepts.
    norms: Vec<f64>,
    constant: f64,
    /// The sum of each class's dual variables.
    totals: Vec<f64>,
    /// Twice what each example's last step added to the dual objective, or so.
    gains: Vec<f64>,
    random: Xoshiro256PlusPlus,
}

/// `patience` is the number of passes after which slow progress ends the run, with [`Status::PrecisionLimit`].
pub(super) fn solve(
    run: &mut Run,
    problem: &Problem,
    iterate: &mut Iterate,
    patience: Option<f64>,
) -> Result<(Assessment, Option<Status>)> {
    let (exec, classes, tolerance) = (run.exec, problem.examples.classes, run.settings.tolerance);
    let mut descent = Descent::new(problem, &iterate.weights, &mut iterate.shares, run.settings.seed)?;
    let (mut active, mut history): (Vec<usize>, _) = ((0..problem.examples.len()).collect(), Vec::new());
    let (mut passes, mut checked_at, mut slack_limit, mut goal, mut objective) =
        (0.0, 0.0, f64::INFINITY, tolerance, None);
    loop {
        let mut estimate = 0.0;
        if run.limit().is_none() {
            let (visited, tally) = (active.len(), descent.sweep(exec, &mut active, slack_limit)?);
            let mut hot: Vec<usize> =
                active.iter().copied().filter(|&at| tally.is_hot(descent.gains[at], active.len())).collect();
            let revisits = tally.revisit(hot.len(), active.len(), || descent.sweep(exec, &mut hot, f64::INFINITY))?;
            passes += ((visited + revisits) as f64 / problem.examples.len() as f64).max(0.01);
            let (shift, imbalance) = descent.recentre();
            slack_limit = tally.slack_limit(shift);
            estimate =
                objective.filter(|_| tally.moves > 0).map_or(0.0, |objective| (tally.gap + imbalance) / objective);
            history.push((passes, estimate));
            run.count_passes(passes);
        }
        let limit = run.limit_or_stuck(is_too_slow(&history, goal, patience) || goal < 1e-17);
        if estimate > goal && limit.is_none() && passes < checked_at + RECHECK {
            continue;
        }
        iterate.weights = descent.weights.by_class();
        let scores = problem.scores(&iterate.weights)?;
        let truth = problem.certify(&iterate.weights, descent.shares, &scores)?;
        if truth.relative_gap() <= tolerance || limit.is_some() {
            return Ok((truth, limit));
        }
        run.progress.at_gap(exec, truth.relative_gap(), tolerance);
        goal *= if objective.is_some() && estimate <= goal { 0.5 } else { 1.0 };
        (checked_at, objective) = (passes, Some(truth.objective * (1.0 - truth.relative_gap()).max(0.1)));
        let is_in_play = |&at: &usize| {
            let span = at * classes..(at + 1) * classes;
            problem.examples.loss.slack(&descent.shares[span.clone()], &scores[span], problem.examples.at(at))
                <= slack_limit
        };
        active = (0..problem.examples.len()).filter(is_in_play).collect();
    }
}

impl<'a> Descent<'a> {
    /// Of the `previous` weights, only free intercepts are kept; the rest follows from the shares.
    fn new(problem: &'a Problem<'a>, previous: &[f64], shares: &'a mut [f64], seed: u64) -> Result<Self> {
        let products = problem.products;
        let constant = squared_constant(problem.intercept, usual_norm(products.design, products.rows));
        let mut norms = vec![0.0; problem.examples.len()];
        products.squared_norms(&mut norms)?;
        norms.iter_mut().for_each(|norm| *norm += constant);
        let mut weights =
            Weights::new(&problem.combine(shares)?, problem.examples.classes, products.design.is_sparse());
        let totals: Vec<f64> = (0..problem.examples.classes).map(|class| *weights.intercept(class)).collect();
        for (class, previous) in previous.chunks(products.width()).enumerate() {
            *weights.intercept(class) = if problem.intercept == Intercept::Free {
                previous[previous.len() - 1]
            } else {
                constant * totals[class]
            };
        }
        Ok(Self {
            problem,
            weights,
            shares,
            norms,
            constant,
            totals,
            gains: vec![0.0; problem.examples.len()],
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
        })
    }

    /// Steps through the `examples` in a random order, and keeps those that stay in play.
    fn sweep(&mut self, exec: Exec, examples: &mut Vec<usize>, slack_limit: f64) -> Result<Tally> {
        let (products, loss, classes) =
            (self.problem.products, self.problem.examples.loss, self.problem.examples.classes);
        examples.shuffle(&mut self.random);
        let [mut scores, mut shares, mut before, mut after] = std::array::from_fn(|_| vec![0.0; classes]);
        let (mut tally, mut kept) = (Tally::default(), Vec::new());
        for part in examples.chunks(256) {
            exec.check()?;
            vectorized!(Isa::active(), _ => for &at in part {
                let (row, example) = (products.design.row(products.rows[at]), self.problem.examples.at(at));
                self.weights.score(row, &mut scores);
                let old = &mut self.shares[at * classes..][..classes];
                let slack = loss.slack(old, &scores, example);
                kept.extend((slack <= slack_limit).then_some(at));
                self.gains[at] = 0.0;
                if slack > 0.0 {
                    continue;
                }
                tally.gap += loss.gap(old, &scores, example);
                shares.copy_from_slice(old);
                loss.respond(&mut shares, &scores, example, (example.cost * self.norms[at]).max(1e-200));
                loss.duals(old, example.label, &mut before);
                loss.duals(&shares, example.label, &mut after);
                for class in (0..classes).filter(|&class| before[class] != after[class]) {
                    let change = after[class] - before[class];
                    self.weights.add(row, class, change);
                    *self.weights.intercept(class) += self.constant * change;
                    self.totals[class] += change;
                    self.gains[at] += change * change * self.norms[at];
                }
                // A margin is the difference of two scores, and so moves twice as far.
                tally.record(self.gains[at], 2.0 * self.norms[at]);
                old.copy_from_slice(&shares);
            });
        }
        *examples = kept;
        Ok(tally)
    }

    /// As for the scalar losses: returns the largest shift of an intercept, and what the constraints add to the gap.
    fn recentre(&mut self) -> (f64, f64) {
        let (mut largest, mut imbalance) = (0.0, 0.0);
        for (class, total) in self.totals.iter().enumerate().filter(|_| self.problem.intercept == Intercept::Free) {
            *self.weights.intercept(class) += self.constant * total;
            (largest, imbalance) =
                ((self.constant * total).abs().max(largest), imbalance + self.constant * total * total);
        }
        (largest, imbalance)
    }
}

/// All classes' weights. For sparse rows they are stored by feature, so that one cache line serves several classes.
struct Weights {
    values: Vec<f64>,
    classes: usize,
    width: usize,
    is_by_feature: bool,
}

impl Weights {
    fn new(by_class: &[f64], classes: usize, is_by_feature: bool) -> Self {
        let values = if is_by_feature { transposed(by_class, classes) } else { by_class.to_vec() };
        Self { values, classes, width: by_class.len() / classes, is_by_feature }
    }

    fn by_class(&self) -> Vec<f64> {
        if self.is_by_feature { transposed(&self.values, self.width) } else { self.values.clone() }
    }

    #[inline(always)]
    fn intercept(&mut self, class: usize) -> &mut f64 {
        &mut self.values
            [if self.is_by_feature { (self.width - 1) * self.classes + class } else { (class + 1) * self.width - 1 }]
    }

    #[inline(always)]
    fn score(&self, row: Row, scores: &mut [f64]) {
        if self.is_by_feature {
            scores.copy_from_slice(&self.values[(self.width - 1) * self.classes..]);
            row.for_each(
                #[inline(always)]
                |column, value| add_scaled(scores, value, &self.values[column * self.classes..]),
            );
        } else {
            for (score, weights) in scores.iter_mut().zip(self.values.chunks(self.width)) {
                *score = row.dot(weights) + weights[self.width - 1];
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, row: Row, class: usize, factor: f64) {
        if self.is_by_feature {
            row.for_each(|column, value| self.values[column * self.classes + class] += factor * value);
        } else {
            row.add_to(factor, &mut self.values[class * self.width..]);
        }
    }
}
