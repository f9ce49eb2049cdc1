//! Dual coordinate descent with shrinking (Hsieh and others, 2008), for the L2 penalty.
//!
//! Each step optimises one example's dual variable and updates the weights, at the cost of reading its row. A free
//! intercept is treated as a penalised one whose penalty is recentred on it after every pass.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::loss::{Example, Risk, with_risk};
use super::passes::{RECHECK, Tally, is_too_slow, squared_constant};
use super::penalty::Intercept;
use super::{Point, Problem, Run, Solution};
use crate::error::Result;
use crate::exec::Exec;
use crate::linalg::Products;
use crate::simd::{Isa, vectorized};

/// How many examples ahead a row is asked for.
const LOOKAHEAD: usize = 4;
/// Multiply-adds between two checks for interruption.
const STRETCH: usize = 1 << 20;

/// The time of one pass over all examples, in multiply-adds.
pub(super) fn pass_work(products: Products) -> f64 {
    (products.rows.len() * (3 * products.design.row_size() + 30)) as f64
}

/// Everything that a step needs but the row, so that a pass reads it in order.
#[derive(Clone, Copy)]
struct Entry {
    position: u32,
    row: u32,
    example: Example,
    /// The cost times the row's squared norm, with the intercept's feature. NaN until the row is first read.
    stiffness: f64,
    dual: f64,
    /// Twice what its last step added to the dual objective, or so.
    gain: f64,
}

struct Descent<'a> {
    problem: &'a Problem<'a>,
    /// The first `active` are in play.
    entries: Vec<Entry>,
    active: usize,
    weights: Vec<f64>,
    /// The square of the constant feature that carries the intercept.
    constant: f64,
    dual_total: f64,
    /// An example whose score is further than this from mattering is set aside.
    slack_limit: f64,
}

/// `patience` is the number of passes after which slow progress ends the run, with the limit of precision as its status.
pub(super) fn solve(run: &mut Run, problem: &Problem, start: Option<Point>, patience: Option<f64>) -> Result<Solution> {
    let (exec, tolerance) = (run.exec, run.settings.tolerance);
    let mut descent = Descent::new(exec, problem, start)?;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(run.settings.seed);
    let (mut passes, mut history, mut scores) = (0.0, Vec::new(), vec![0.0; problem.len()]);
    let (mut goal, mut checked_at, mut scale, mut rescale_at) = (tolerance, 0.0, 0.0, 0.0);
    loop {
        let (mut estimate, mut is_idle) = (0.0, false);
        if run.limit().is_none() {
            passes += (descent.active as f64 / problem.len() as f64).max(0.01);
            let tally;
            (tally, descent.active) = descent.pass(exec, descent.active, descent.slack_limit, &mut random)?;
            passes += descent.revisit(exec, &tally, &mut random)? as f64 / problem.len() as f64;
            let (shift, imbalance) = descent.recentre();
            descent.slack_limit = tally.slack_limit(shift);
            is_idle = tally.moves == 0;
            if passes >= rescale_at {
                (scale, rescale_at) = (descent.dual_objective().abs(), 1.3 * passes);
            }
            estimate = (tally.gap + imbalance) / (scale + tally.gap).max(f64::MIN_POSITIVE);
            run.count_passes(passes);
            run.progress.at_gap(exec, estimate, tolerance);
            history.push((passes, estimate));
        }
        let is_slow = is_too_slow(&history, goal, patience);
        let limit = run.limit_or_stuck(is_slow || goal < 1e-17);
        if estimate > goal && !is_idle && limit.is_none() && passes < checked_at + RECHECK {
            continue;
        }
        let (duals, combined) = descent.duals();
        problem.products(exec).scores(&descent.weights, &mut scores)?;
        let (point, truth) = problem.certify(exec, &descent.weights, &scores, &duals, &combined)?;
        if truth.relative_gap() <= tolerance || limit.is_some() {
            return Ok(Solution { point, report: run.report(&truth, limit) });
        }
        if estimate <= goal {
            goal = 0.7 * goal.min(estimate.max(0.1 * goal));
        }
        checked_at = passes;
        with_risk!(problem.loss, risk => descent.reconsider(risk, &scores));
    }
}

impl<'a> Descent<'a> {
    fn new(exec: Exec, problem: &'a Problem<'a>, start: Option<Point>) -> Result<Self> {
        let (intercept, last) = (problem.regularizer.intercept, problem.design.columns());
        let constant = squared_constant(intercept, problem.usual_norm());
        let duals = start.as_ref().map_or_else(|| vec![0.0; problem.len()], |point| point.duals.clone());
        let entry = |(at, &dual): (usize, &f64)| {
            let example = problem.example(at);
            let (low, high) = with_risk!(problem.loss, risk => risk.range(example));
            Entry {
                position: at as u32,
                row: problem.rows[at],
                example,
                stiffness: f64::NAN,
                dual: dual.clamp(low, high),
                gain: 0.0,
            }
        };
        let entries: Vec<Entry> = duals.iter().enumerate().map(entry).collect();
        let mut weights =
            problem.products(exec).combine(&entries.iter().map(|entry| entry.dual).collect::<Vec<_>>())?;
        let dual_total = weights[last];
        weights[last] = match intercept {
            Intercept::Free => start.map_or_else(|| problem.first_guess().0, |point| point.weights[last]),
            _ => constant * dual_total,
        };
        Ok(Self { problem, active: entries.len(), entries, weights, constant, dual_total, slack_limit: f64::INFINITY })
    }

    /// Steps through the first `count` entries in a random order. Returns how many of them stay in play, at the front.
    fn pass(
        &mut self,
        exec: Exec,
        count: usize,
        slack_limit: f64,
        random: &mut Xoshiro256PlusPlus,
    ) -> Result<(Tally, usize)> {
        self.entries[..count].shuffle(random);
        with_risk!(self.problem.loss, risk => self.sweep(exec, risk, count, slack_limit))
    }

    /// See [`Tally::revisit`].
    fn revisit(&mut self, exec: Exec, tally: &Tally, random: &mut Xoshiro256PlusPlus) -> Result<usize> {
        let mut hot = 0;
        for at in 0..self.active {
            if tally.is_hot(self.entries[at].gain, self.active) {
                self.entries.swap(at, hot);
                hot += 1;
            }
        }
        tally.revisit(hot, self.active, || self.pass(exec, hot, f64::INFINITY, random).map(|outcome| outcome.0))
    }

    fn sweep(&mut self, exec: Exec, risk: impl Risk, count: usize, slack_limit: f64) -> Result<(Tally, usize)> {
        let (design, constant) = (self.problem.design, self.constant);
        let (entries, (intercept, weights)) =
            (&mut self.entries[..count], self.weights.split_last_mut().expect("there is an intercept"));
        let (mut tally, mut kept, mut change_total) = (Tally::default(), 0, 0.0);
        let stretch = STRETCH.div_ceil(design.row_size());
        for first in (0..entries.len()).step_by(stretch) {
            exec.check()?;
            vectorized!(Isa::active(), _ => for at in first..entries.len().min(first + stretch) {
                if let Some(later) = entries.get(at + 3 * LOOKAHEAD) {
                    design.prefetch_place(later.row);
                    design.row(entries[at + LOOKAHEAD].row).prefetch();
                }
                let mut entry = entries[at];
                let row = design.row(entry.row);
                let score = row.dot(weights) + (*intercept + constant * change_total);
                if entry.stiffness.is_nan() {
                    entry.stiffness = (entry.example.cost * (row.squared_norm() + constant)).max(1e-300);
                }
                let is_settled = risk.slack(entry.example, score, entry.dual) > slack_limit;
                tally.gap += risk.gap(entry.example, score, entry.dual);
                let dual = risk.respond(entry.example, score, entry.dual, entry.stiffness).0;
                let change = dual - entry.dual;
                entry.gain = 0.0;
                if change != 0.0 && risk.slack(entry.example, score, entry.dual) <= 0.0 {
                    row.add_to(change, weights);
                    (entry.dual, change_total) = (dual, change_total + change);
                    let norm = entry.stiffness / entry.example.cost;
                    entry.gain = change * change * norm;
                    tally.record(entry.gain, norm);
                }
                // Settled examples collect behind the kept ones.
                entries[at] = entries[kept];
                entries[if is_settled { at } else { kept }] = entry;
                kept += usize::from(!is_settled);
            });
        }
        *intercept += constant * change_total;
        self.dual_total += change_total;
        Ok((tally, kept))
    }

    /// Moves a free intercept's centre to where the intercept is. Returns how far that moves the intercept, and about
    /// what its constraint adds to the gap.
    fn recentre(&mut self) -> (f64, f64) {
        if self.problem.regularizer.intercept != Intercept::Free {
            return (0.0, 0.0);
        }
        let excess = self.dual_total - self.problem.regularizer.dual_sum;
        self.weights[self.problem.design.columns()] += self.constant * excess;
        (self.constant * excess, self.constant * excess * excess)
    }

    fn dual_objective(&self) -> f64 {
        let conjugates = with_risk!(self.problem.loss, risk => self.entries.iter().map(|entry| risk.conjugate(entry.example, entry.dual)).sum::<f64>());
        conjugates - super::penalty::Regularizer { dual_sum: 0.0, ..self.problem.regularizer }.value(&self.weights)
    }

    /// The dual variables in the problem's order, and `Σ dual_i x_i`.
    fn duals(&self) -> (Vec<f64>, Vec<f64>) {
        let (mut duals, mut combined) = (vec![0.0; self.entries.len()], self.weights.clone());
        self.entries.iter().for_each(|entry| duals[entry.position as usize] = entry.dual);
        combined[self.problem.design.columns()] = self.dual_total;
        (duals, combined)
    }

    /// Decides afresh which examples are in play, from their true scores.
    fn reconsider(&mut self, risk: impl Risk, scores: &[f64]) {
        self.active = 0;
        for at in 0..self.entries.len() {
            let entry = self.entries[at];
            if risk.slack(entry.example, scores[entry.position as usize], entry.dual) <= self.slack_limit {
                self.entries.swap(at, self.active);
                self.active += 1;
            }
        }
    }
}
