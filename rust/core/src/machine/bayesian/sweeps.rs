//! Coordinate ascent over all rows: the expected latent precisions, and then the Gaussian that they give.
//!
//! Variational inference takes the expectation under the whole Gaussian, and expectation maximisation at its mean.
//! Neither can worsen its objective.

use super::Problem;
use super::gaussian::{Batch, Gaussian};
use crate::error::Result;
use crate::solver::{Progress, Report};

/// Sweeps that fit a variance around the mode.
const SPREAD_SWEEPS: usize = 8;

/// The report's objective is minus the evidence bound.
pub(super) fn maximise_bound(batch: &Batch, problem: &Problem, share: f64) -> Result<(Gaussian, Report)> {
    ascend(batch, problem, share, |gaussian, _| {
        let rest = gaussian.divergence(batch.products.exec)? - gaussian.prior.penalty(&gaussian.mean);
        Ok((batch.variances(gaussian)?, rest, 0.0))
    })
}

/// The Gaussian around the mode with the highest bound. The report's objective is the support vector machine's.
pub(super) fn find_mode(batch: &Batch, problem: &Problem, share: f64) -> Result<(Gaussian, Report)> {
    // A row that lands on the margin would be held there by a huge precision, so that is capped while gains are large.
    let (mut gaussian, report) = ascend(batch, problem, share, |_, gain| {
        Ok((vec![0.0; batch.signs.len()], 0.0, gain.clamp(1e-10, 1.0).powi(2)))
    })?;
    let (shortfalls, mut variances) = (batch.shortfalls(&gaussian.mean)?, vec![1.0; batch.signs.len()]);
    for _ in 0..SPREAD_SWEEPS {
        gaussian.factor = Gaussian::given(batch, &batch.precisions(&shortfalls, &variances), problem.prior)?.factor;
        variances = batch.variances(&gaussian)?;
    }
    Ok((gaussian, Report { objective: problem.prior.variance * report.objective, ..report }))
}

/// `spread(gaussian, last gain)` gives the rows' variances, the part of the objective that the mean does not affect,
/// and a further variance for the next precisions alone, which is made to fall.
fn ascend(
    batch: &Batch,
    problem: &Problem,
    share: f64,
    spread: impl Fn(&Gaussian, f64) -> Result<(Vec<f64>, f64, f64)>,
) -> Result<(Gaussian, Report)> {
    let (exec, mut progress) = (batch.products.exec, Progress::new(share));
    let (mut precisions, mut last, mut objective, mut gain) =
        (batch.weights.to_vec(), None, f64::INFINITY, f64::INFINITY);
    let mut ceiling = f64::INFINITY;
    for iterations in 1.. {
        let mut gaussian = Gaussian::given(batch, &precisions, problem.prior)?;
        let (mut shortfalls, (mut variances, rest, cushion)) =
            (batch.shortfalls(&gaussian.mean)?, spread(&gaussian, gain)?);
        let start = last.unwrap_or_else(|| (gaussian.mean.clone(), shortfalls.clone()));
        let reached = rest + extend(batch, &mut gaussian, &mut shortfalls, &variances, start);
        gain = (std::mem::replace(&mut objective, reached) - reached).abs()
            / reached.abs().max(1e-3 * rest.abs()).max(f64::MIN_POSITIVE);
        if let Some(status) = problem.stop(exec, iterations, if gain <= 1e-15 { 0.0 } else { gain }) {
            progress.at(exec, 1.0);
            return Ok((gaussian, Report { status, iterations, objective, gap: gain }));
        }
        progress.at_gap(exec, gain.min(1.0), problem.options.tol);
        ceiling = cushion.min(0.7 * ceiling);
        variances.iter_mut().for_each(|variance| *variance += ceiling);
        (precisions, last) = (batch.precisions(&shortfalls, &variances), Some((gaussian.mean, shortfalls)));
    }
    unreachable!("the sweeps never run out")
}

/// A sweep moves the mean too little, since it overstates the curvature. This doubles the move from `start` for as long
/// as that helps, and returns the mean's part of the objective.
fn extend(
    batch: &Batch,
    gaussian: &mut Gaussian,
    shortfalls: &mut Vec<f64>,
    variances: &[f64],
    start: (Vec<f64>, Vec<f64>),
) -> f64 {
    let doubled =
        |now: &[f64], start: &[f64]| now.iter().zip(start).map(|(now, start)| now + (now - start)).collect::<Vec<_>>();
    let prior = gaussian.prior;
    let value =
        |mean: &[f64], shortfalls: &[f64]| prior.penalty(mean) + batch.loss(shortfalls.iter().copied(), variances);
    let mut best = value(&gaussian.mean, shortfalls);
    for _ in 0..10 {
        let further = (doubled(&gaussian.mean, &start.0), doubled(shortfalls, &start.1));
        let reached = value(&further.0, &further.1);
        if reached.is_nan() || reached >= best * (1.0 - 1e-13) {
            break;
        }
        (best, (gaussian.mean, *shortfalls)) = (reached, further);
    }
    best
}
