//! Moves the prior's variance and the kernel's `gamma` to where the evidence bound is highest.
//!
//! A pattern search on their logarithms needs no derivative of the kernel, and so serves every one.

use std::collections::HashMap;

use super::gaussian::Prior;
use super::space::Space;
use super::{Bayesian, Problem, sweeps};
use crate::data::spread;
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::kernel::{Gamma, KernelSpec, Samples};
use crate::machine::{FitOptions, Rows};

/// About the most rows on which the bound is compared.
const MAX_ROWS: usize = 4096;
/// Points lie on a grid with this many to a doubling, and within this many of the start.
const GRID: (i32, i32) = (4, 4 * 12);
/// Steps in `C` and in `gamma`. A larger `C` makes up for a smaller `gamma`, which leaves a ridge along the last two.
const MOVES: [(i32, i32); 6] = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1)];
/// The search's share of the whole fit, for progress reports.
const SHARE: f64 = 0.8;

/// Sets the problem's prior, and returns the samples under the best kernel.
pub(super) fn tune<'a>(
    exec: Exec,
    machine: &Bayesian,
    samples: Samples<'a>,
    rows: &Rows,
    problem: &mut Problem,
) -> Result<Samples<'a>> {
    let kernel = match samples {
        Samples::Features(x, spec) if spec.kind.has_gamma() => {
            crate::data::check_values(exec, x)?;
            Some((x, spec, spec.resolve(exec, x, rows.scale_weights)?.gamma))
        }
        _ => None,
    };
    let factor = |steps: i32| (f64::from(steps) / f64::from(GRID.0)).exp2();
    let prior_at = |steps| Prior { variance: problem.prior.variance * factor(steps), ..problem.prior };
    let samples_at = |steps| {
        kernel.map_or(samples, |(x, spec, gamma)| {
            Samples::Features(x, KernelSpec { gamma: Gamma::Value(gamma * factor(steps)), ..spec })
        })
    };
    let share = (MAX_ROWS as f64 / problem.rows.len() as f64).min(1.0);
    let mut chosen: Vec<u32> =
        rows.groups.iter().flat_map(|rows| spread(rows, (share * rows.len() as f64).ceil() as usize)).collect();
    chosen.sort_unstable();
    let places: Vec<usize> = chosen.iter().map(|row| problem.rows.partition_point(|other| other < row)).collect();
    let pick = |values: &[f64]| {
        values.chunks(problem.rows.len()).flat_map(|values| places.iter().map(|&at| values[at])).collect()
    };
    let options = &FitOptions { tol: problem.options.tol.max(1e-4), max_iter: Some(200), ..*problem.options };
    let objective_at = |(c, gamma): (i32, i32)| -> Result<f64> {
        let trial = Problem {
            rows: &chosen,
            weights: pick(&problem.weights),
            signs: pick(&problem.signs),
            prior: prior_at(c),
            options,
            share: 0.0,
        };
        let space = Space::new(exec, machine, samples_at(gamma), rows, &chosen, options)?;
        let parts = trial
            .each_function(exec, &space, |_, batch, _| Ok(sweeps::maximise_bound(batch, &trial, 0.0)?.1.objective))?;
        Ok(parts.iter().sum())
    };
    let (mut best, mut stride) = ((0, 0), 2 * GRID.0);
    let mut seen = HashMap::from([(best, objective_at(best)?)]);
    while stride > 0 && !exec.out_of_time() {
        let start = best;
        for (c, gamma) in MOVES.into_iter().filter(|step| step.1 == 0 || kernel.is_some()) {
            let point = (best.0 + stride * c, best.1 + stride * gamma);
            if point.0.abs().max(point.1.abs()) <= GRID.1 && !seen.contains_key(&point) && !exec.out_of_time() {
                let objective = match objective_at(point) {
                    // A kernel that overflows here is no candidate.
                    Err(Error::Invalid(_) | Error::Infeasible(_)) => f64::INFINITY,
                    objective => objective?,
                };
                seen.insert(point, objective);
                best = if objective < seen[&best] { point } else { best };
            }
        }
        if best == start {
            stride /= 2;
            exec.advance(SHARE / 4.0);
        }
    }
    let (prior, samples) = (prior_at(best.0), samples_at(best.1));
    (problem.prior, problem.share) = (prior, 1.0 - SHARE);
    Ok(samples)
}
