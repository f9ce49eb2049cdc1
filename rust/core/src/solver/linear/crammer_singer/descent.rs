//! Block coordinate descent on the dual: each step solves for one example's shares exactly.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::super::Run;
use super::super::dual_descent::{RECHECK, SLACK_FACTOR, is_too_slow, squared_constant};
use super::super::penalty::Intercept;
use super::super::problem::usual_norm;
use super::{Gap, Iterate, Problem, example_gap, respond};
use crate::error::Result;
use crate::simd::{Isa, vectorized};
use crate::solver::Status;

/// `patience` is the number of passes after which slow progress ends the run, with [`Status::PrecisionLimit`].
pub(super) fn solve(
    run: &mut Run,
    problem: &Problem,
    iterate: &mut Iterate,
    patience: Option<f64>,
) -> Result<(Gap, Status)> {
    let (products, classes, tolerance) = (problem.products, problem.classes, run.settings.tolerance);
    let (width, is_free) = (products.width(), problem.intercept == Intercept::Free);
    let constant = squared_constant(problem.intercept, usual_norm(products.design, products.rows));
    let mut norms = vec![0.0; problem.len()];
    products.squared_norms(&mut norms)?;
    let previous = std::mem::replace(&mut iterate.weights, problem.combine(&iterate.shares)?);
    let mut totals: Vec<f64> = iterate.weights.chunks(width).map(|weights| weights[width - 1]).collect();
    for (class, total) in totals.iter().enumerate() {
        let at = (class + 1) * width - 1;
        iterate.weights[at] = if is_free { previous[at] } else { constant * total };
    }

    let mut random = Xoshiro256PlusPlus::seed_from_u64(run.settings.seed);
    let (mut active, mut history): (Vec<usize>, _) = ((0..problem.len()).collect(), Vec::new());
    let (mut passes, mut checked_at, mut slack_limit, mut goal) = (0.0, 0.0, f64::INFINITY, tolerance);
    let (mut scores, mut shares, mut objective) = (vec![0.0; classes], vec![0.0; classes], None);
    loop {
        passes += (active.len() as f64 / problem.len() as f64).max(0.01);
        active.shuffle(&mut random);
        let (mut gap, mut squares, mut moves, mut kept) = (0.0, 0.0, 0.0f64, Vec::new());
        for part in active.chunks(256).filter(|_| run.limit().is_none()) {
            run.exec.check()?;
            vectorized!(Isa::active(), _ => for &at in part {
                let (row, label, cost) = (products.design.row(products.rows[at]), problem.labels[at] as usize, problem.costs[at]);
                for (score, weights) in scores.iter_mut().zip(iterate.weights.chunks(width)) {
                    *score = row.dot(weights) + weights[width - 1];
                }
                let old = &mut iterate.shares[at * classes..][..classes];
                let slack = slack(old, &scores, label, cost);
                kept.extend((slack <= slack_limit).then_some(at));
                if slack > 0.0 {
                    continue;
                }
                gap += example_gap(old, &scores, label);
                shares.copy_from_slice(old);
                respond(&mut shares, &scores, label, cost, (cost * (norms[at] + constant)).max(1e-200));
                for (class, weights) in iterate.weights.chunks_mut(width).enumerate().filter(|(class, _)| old[*class] != shares[*class]) {
                    let change = old[class] - shares[class];
                    row.add_to(change, weights);
                    weights[width - 1] += constant * change;
                    totals[class] += change;
                    squares += (change * (norms[at] + constant)).powi(2);
                }
                moves += 1.0;
                old.copy_from_slice(&shares);
            });
        }
        (active, slack_limit) = (kept, SLACK_FACTOR * (2.0 * squares / moves.max(1.0)).sqrt());
        for (weights, total) in iterate.weights.chunks_mut(width).zip(&totals).filter(|_| is_free) {
            weights[width - 1] += constant * total;
            gap += constant * total * total;
        }
        let estimate = objective.map_or(0.0, |objective| gap / objective);
        history.push((passes, estimate));
        run.iterations = (passes as u64).min(run.settings.max_iterations);
        let limit =
            run.limit().or((is_too_slow(&history, goal, patience) || goal < 1e-17).then_some(Status::PrecisionLimit));
        if estimate > goal && limit.is_none() && passes < checked_at + RECHECK {
            continue;
        }
        let all_scores = problem.scores(&iterate.weights)?;
        let truth = problem.certify(iterate, &all_scores)?;
        if truth.relative() <= tolerance || limit.is_some() {
            return Ok((truth, limit.unwrap_or(Status::Converged)));
        }
        run.progress.at_gap(run.exec, truth.relative(), tolerance);
        goal *= if objective.is_some() && estimate <= goal { 0.5 } else { 1.0 };
        (checked_at, objective) = (passes, Some(truth.objective * (1.0 - truth.relative()).max(0.1)));
        let is_in_play = |&at: &usize| {
            let span = at * classes..(at + 1) * classes;
            slack(&iterate.shares[span.clone()], &all_scores[span], problem.labels[at] as usize, problem.costs[at])
                <= slack_limit
        };
        active = (0..problem.len()).filter(is_in_play).collect();
    }
}

/// If one class holds the whole cost, how far its score is ahead of the next; otherwise zero.
fn slack(shares: &[f64], scores: &[f64], label: usize, cost: f64) -> f64 {
    let Some(holder) = shares.iter().position(|&share| share == cost) else { return 0.0 };
    let score = |class: usize| scores[class] + f64::from(class != label);
    score(holder) - (0..scores.len()).filter(|&class| class != holder).map(score).fold(f64::MIN, f64::max)
}
