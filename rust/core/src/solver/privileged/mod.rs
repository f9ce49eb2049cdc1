//! The dual of SVM+, whose slacks are a function of other features, with kernel `K*` and penalty `g`:
//!
//! ```text
//! minimise    a'YKYa/2 + (a + d)'K*(a + d)/(2g) - Σ a
//! subject to  a >= 0,  d >= -cost,  y'a = 0,  Σ (a + d) = 0
//! ```
//!
//! The two equalities overlap, so no step of two variables can change `s`, the sum of `a` in either class. But for a
//! fixed `s` they are three separate sums, which the shared quadratic program can hold. Its optimum is convex in `s`,
//! with a slope that the three multipliers give, and a secant search finds where that is zero.

mod bracket;
mod joint;

use self::bracket::{Bracket, Probe};
use self::joint::Joint;
use super::qp::{Problem, Settings, Solver, Variable};
use super::{Progress, Report, Status};
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::kernel::KernelView;

/// The share of the tolerance that the program at a fixed sum gets.
const INNER_SHARE: f64 = 0.25;
/// A slope that is this many times the program's gap is good enough to steer by.
const CLEAR: f64 = 8.0;
const FIRST_TOLERANCE: f64 = 1.0;
/// How much more finely programs are solved once the search has doubts of their slopes.
const TIGHTENING: f64 = 0.1;
/// The search usually takes about ten.
const MAX_PROBES: usize = 200;

/// One example of the problem.
pub(crate) struct Example {
    pub sample: u32,
    /// Its `y`.
    pub sign: f64,
    pub cost: f64,
    /// Its entry of `a` in an ordinary machine, which is where the search starts.
    pub start: f64,
}

pub(crate) struct Solution {
    /// Each example's entry of `a`.
    pub values: Vec<f64>,
    pub intercept: f64,
    /// Its objective is the dual's, and its gap counts steps of three variables too.
    pub report: Report,
}

/// `penalty` is `g`.
pub(crate) fn solve(
    exec: Exec,
    [plain, privileged]: [&KernelView; 2],
    examples: &[Example],
    penalty: f64,
    tolerance: f64,
    settings: Settings,
) -> Result<Solution> {
    let mut signs = vec![0.0; examples.iter().map(|example| example.sample as usize + 1).max().unwrap_or(0)];
    examples.iter().for_each(|example| signs[example.sample as usize] = example.sign);
    let (signs, scale) = (&signs[..], penalty.recip());
    let quick = plain.quick.zip(privileged.quick).filter(|_| (1e-10..1e10).contains(&scale));
    let quick = quick.map(|(plain, privileged)| Joint { plain, privileged, signs, scale });
    let view = KernelView {
        quick: quick.as_ref().map(|quick| quick as _),
        // Either kernel's error bound is above the rounding of its values, and so covers that of their sum.
        quick_error: 2.0 * (plain.quick_error + scale * privileged.quick_error),
        exact: &Joint { plain: plain.exact, privileged: privileged.exact, signs, scale },
        exact_once: &Joint { plain: plain.exact_once, privileged: privileged.exact_once, signs, scale },
        extended: None,
        cost: plain.cost + privileged.cost,
        is_local: plain.is_local && privileged.is_local,
        ..*plain
    };
    search(exec, &view, examples, tolerance, settings)
}

fn search(exec: Exec, view: &KernelView, examples: &[Example], tolerance: f64, settings: Settings) -> Result<Solution> {
    let total: f64 = examples.iter().map(|example| example.cost).sum();
    let variables = examples.iter().flat_map(|&Example { sample, sign, cost, .. }| {
        [
            Variable { sample: 2 * sample, group: u32::from(sign < 0.0), target: 1.0, low: 0.0, high: total },
            Variable { sample: 2 * sample + 1, group: 2, target: 0.0, low: -cost, high: total },
        ]
    });
    let mut problem = Problem { variables: variables.collect(), sums: Vec::new(), epsilon: 0.0 };
    let mut guess: Vec<f64> = examples.iter().flat_map(|example| [example.start, -example.start]).collect();
    let mut sum = examples.iter().map(|example| example.start).sum::<f64>().min(total) / 2.0;
    let (mut bracket, mut progress) = (Bracket::new(guess.len(), total / 2.0), Progress::new(settings.share));
    let (mut accuracy, mut iterations, mut probes) = (FIRST_TOLERANCE, 0, 0);
    loop {
        problem.sums = vec![sum, sum, -2.0 * sum];
        let settings = Settings { max_iterations: settings.max_iterations - iterations, share: 0.0, ..settings };
        let mut solver = Solver::new(exec, view, &problem, Some(guess), settings)?;
        let (solution, slope) = loop {
            let solution = solver.run(accuracy)?.map_err(|_| Error::Infeasible("SVM+ has no solution".to_owned()))?;
            let [positive, negative, slack] = [0, 1, 2].map(|group| solution.multipliers[group].value);
            // At the largest sum, only a move down is possible.
            let slope = (positive + negative - 2.0 * slack).max(if 2.0 * sum < total { f64::MIN } else { 0.0 });
            let (needed, finest) = (slope.abs() / CLEAR, INNER_SHARE * tolerance);
            if accuracy <= needed.max(finest) || solution.report.status != Status::Converged {
                break (solution, slope);
            }
            accuracy = needed.clamp(0.2 * accuracy, 0.5 * accuracy).max(finest);
        };
        (iterations, probes) = (iterations + solution.report.iterations, probes + 1);
        let gap = solution.report.gap + slope.abs() / 2.0;
        progress.at_gap(exec, gap, tolerance);
        let is_blurred = slope.abs() <= 2.0 * solution.report.gap;
        let status = match solution.report.status {
            _ if gap <= tolerance => Some(Status::Converged),
            limit @ (Status::IterationLimit | Status::TimeLimit) => Some(limit),
            _ if exec.out_of_time() => Some(Status::TimeLimit),
            _ => (is_blurred || probes >= MAX_PROBES || !slope.is_finite()).then_some(Status::PrecisionLimit),
        };
        if let Some(status) = status {
            progress.at(exec, 1.0);
            return Ok(Solution {
                values: solution.values.into_iter().step_by(2).collect(),
                intercept: (solution.multipliers[1].value - solution.multipliers[0].value) / 2.0,
                report: Report { status, iterations, gap, ..solution.report },
            });
        }
        let next = bracket.narrow(Probe { sum, slope, values: solution.values });
        (sum, guess) = (next.sum, next.guess);
        accuracy *= if next.is_repeat { TIGHTENING } else { 1.0 };
    }
}
