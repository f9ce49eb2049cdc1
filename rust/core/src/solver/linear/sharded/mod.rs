//! The L2-penalised problem of the parent module, for examples that are never all at hand: they lie on disk or on
//! other machines, or their features are too many to keep.
//!
//! It is the method of [`super::newton`], arranged so that a step takes two passes over the shards: one sums the
//! gradient and the Hessian, and one tries several step lengths. Wide features take further passes, for conjugate
//! gradients. The duality gap is computed from the dual variables themselves, so it certifies the result.

mod blocks;
mod request;
mod shard;

pub(crate) use blocks::{Blocks, Features};
pub(crate) use request::{Evaluation, Request};
pub(crate) use shard::{MEMORY, Reply};

use self::request::{LENGTHS, SUMS};
use super::certificate::Assessment;
use super::newton::{FIRST_WIDTH, MAX_IDLE_STEPS};
use super::newton_step::{Slope, by_conjugate_gradients};
use super::penalty::Regularizer;
use super::problem::PERFECT_FIT;
use super::rounding::{Rounding, widening};
use super::{Intercept, Loss, Penalty, Run, Settings};
use crate::error::{Result, ensure};
use crate::exec::Exec;
use crate::linalg::Factor;
use crate::simd::{add_scaled, dot};
use crate::solver::Report;

/// With more features than this, a Hessian is too large to send and to factor.
const MAX_EXPLICIT: usize = 4096;
/// A dense Hessian of many features is at first summed over about this many examples for each of them.
const HESSIAN_SAMPLE: f64 = 60.0;

/// Gives a request to every shard, and returns the sum of their replies.
pub(crate) type Ask<'a> = &'a mut dyn FnMut(&Request) -> Result<Vec<f64>>;

/// A problem, but for its examples.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub loss: Loss,
    pub intercept: Intercept,
    pub columns: usize,
}

/// The parts of an evaluation's reply.
pub(crate) fn parts_of(reply: &mut [f64], size: usize) -> [&mut [f64]; 3] {
    let (sums, vectors) = reply.split_at_mut(SUMS);
    let (combined, hessian) = vectors.split_at_mut(size);
    [sums, combined, hessian]
}

/// Returns the weights, with the intercept last, and a report. The shards are left with the dual variables.
pub(crate) fn solve(
    exec: Exec,
    ask: Ask,
    shape: Shape,
    start: Option<Vec<f64>>,
    settings: Settings,
) -> Result<(Vec<f64>, Report)> {
    let mut run = Run::new(exec, settings);
    let mut driver = Driver::new(exec, ask, shape, start)?;
    let mut idle_steps = 0;
    loop {
        exec.check()?;
        let mut reply = driver.evaluate([1.0; 2])?;
        let estimate = driver.assess(&mut reply);
        ensure!(estimate.objective.is_finite(), "the solver's numbers overflowed: reduce the scale of X, y or C");
        let limit = run.limit_or_stuck(idle_steps >= MAX_IDLE_STEPS);
        if estimate.relative_gap() <= settings.tolerance || limit.is_some() {
            let truth = driver.certify(&reply, estimate)?;
            if truth.relative_gap() <= settings.tolerance || limit.is_some() {
                run.progress.at(exec, 1.0);
                let report = run.report(&truth, limit);
                return Ok((driver.weights, report));
            }
        }
        run.progress.at_gap(exec, estimate.relative_gap(), settings.tolerance);
        idle_steps = if driver.step(&mut reply, &estimate, settings.tolerance)? { 0 } else { idle_steps + 1 };
        run.iterations += 1;
    }
}

struct Driver<'a> {
    exec: Exec<'a>,
    ask: Ask<'a>,
    regularizer: Regularizer,
    weights: Vec<f64>,
    rounding: Rounding,
    /// The step that the shards have yet to take, along the direction that they saw last.
    length: Option<f64>,
    /// What the next evaluation is told; see [`Evaluation::recentring`].
    recentring: f64,
    /// The size of the residuals at the start.
    unit: f64,
    objective_floor: f64,
    /// The most examples that go into a Hessian; `None` for conjugate gradients.
    hessian_rows: Option<f64>,
    /// The examples that had curvature when last counted.
    curved: f64,
}

impl<'a> Driver<'a> {
    fn new(exec: Exec<'a>, ask: Ask<'a>, shape: Shape, start: Option<Vec<f64>>) -> Result<Self> {
        let Shape { loss, intercept, columns } = shape;
        let mut survey = ask(&Request::Survey { centre: 0.0 })?;
        ensure!(survey.len() == 6 && survey[0] > 0.0, "X has 0 samples, but at least one is needed");
        let is_regression = loss.suits_regression();
        let centre = if is_regression && intercept == Intercept::Free { survey[2] / survey[0] } else { 0.0 };
        if centre != 0.0 {
            survey = ask(&Request::Survey { centre })?;
        }
        let (count, [cost, spread, norm, stored]) = (survey[0], [1, 3, 4, 5].map(|at| survey[at] / survey[0]));
        let unit = if spread > 0.0 { spread } else { 1.0 };
        let first_width = FIRST_WIDTH * widening(cost * norm / unit, columns, count as usize);
        let width = if !loss.is_kinked() {
            0.0
        } else if start.is_some() {
            0.1 * first_width
        } else {
            first_width
        };
        let size = (columns + 1) as f64;
        let is_explicit = columns < MAX_EXPLICIT && size.powi(3) <= (1e4 * count * stored).max(2e9);
        let is_costly = stored > (size / 2.0).max(200.0);
        Ok(Self {
            exec,
            ask,
            regularizer: Regularizer { penalty: Penalty::L2, intercept, dual_sum: 0.0 },
            weights: start.unwrap_or_else(|| [vec![0.0; columns], vec![centre]].concat()),
            length: None,
            rounding: Rounding::new(width, unit),
            recentring: if loss.is_kinked() && width <= FIRST_WIDTH { -1.0 } else { 0.0 },
            unit,
            objective_floor: if is_regression && loss.is_kinked() { PERFECT_FIT * count * cost * unit } else { 0.0 },
            hessian_rows: is_explicit.then_some(if is_costly { HESSIAN_SAMPLE * size } else { f64::INFINITY }),
            curved: count,
        })
    }

    /// With scales other than 1 the reply only serves the certificate, and has no Hessian.
    fn evaluate(&mut self, scales: [f64; 2]) -> Result<Vec<f64>> {
        let stride =
            self.hessian_rows.filter(|_| scales == [1.0; 2]).map_or(0, |rows| (self.curved / rows) as usize + 1);
        let (length, width, recentring) =
            (self.length.take(), self.rounding.width, std::mem::take(&mut self.recentring));
        let weights = if length.is_some() { Vec::new() } else { self.weights.clone() };
        let reply = (self.ask)(&Request::Evaluate(Evaluation {
            weights,
            length: length.unwrap_or(0.0),
            width,
            recentring,
            stride,
            scales,
        }))?;
        let size = self.weights.len();
        let expected = SUMS + size + if stride == 0 { size } else { size * (size + 1) / 2 };
        ensure!(reply.len() == expected, "the shards sent {} numbers where {expected} were due", reply.len());
        self.curved = reply[2];
        Ok(reply)
    }

    fn assess(&self, reply: &mut [f64]) -> Assessment {
        let [sums, combined, _] = parts_of(reply, self.weights.len());
        Assessment::new(&self.regularizer, &self.weights, combined, [sums[0], sums[1]], self.objective_floor)
    }

    /// The true gap: a free intercept needs dual variables that sum to zero, so the heavier sign is scaled down.
    fn certify(&mut self, reply: &[f64], estimate: Assessment) -> Result<Assessment> {
        let (up, down) = (reply[3], -reply[4]);
        if self.regularizer.intercept != Intercept::Free || up == down {
            return Ok(estimate);
        }
        let mut balanced = self.evaluate(if up > down { [down / up, 1.0] } else { [1.0, up / down] })?;
        Ok(self.assess(&mut balanced))
    }

    /// Takes one step, and returns whether it did more than rounding could.
    fn step(&mut self, reply: &mut [f64], estimate: &Assessment, goal: f64) -> Result<bool> {
        let [sums, combined, hessian] = parts_of(reply, self.weights.len());
        let slope = Slope::new(&self.regularizer, &self.weights, combined, sums[2] == 0.0, self.unit);
        let mut direction = slope.downhill.clone();
        if self.hessian_rows.is_some() {
            let entry = |i: usize, j: usize| hessian[i * (i + 1) / 2 + j];
            Factor::new(slope.size, |i, j| slope.with_ridge(i, j, entry(i, j)))?.solve(&mut direction[..slope.size]);
        } else {
            let (exec, ask) = (self.exec, &mut self.ask);
            let times = |vector: &[f64]| ask(&Request::Times(vector.to_vec()));
            direction = by_conjugate_gradients(exec, &slope, hessian, times, estimate.relative_gap())?;
        }
        let decrement = dot(&slope.downhill, &direction);
        let (length, rounding_gap) = self.search(&direction, decrement)?;
        add_scaled(&mut self.weights, length, &direction);
        // A short step may mean that the sample missed some directions.
        self.hessian_rows =
            self.hessian_rows.map(|rows| if length < 0.5 && rows < self.curved { 2.0 * rows } else { rows });
        let unsolved = decrement * length.max(1.0) / estimate.scale;
        let recentres = self.rounding.should_recentre(unsolved, rounding_gap / estimate.scale, goal);
        if recentres {
            self.recentring = self.rounding.width;
            self.rounding.narrow();
        }
        Ok(decrement * length > 1e-15 * estimate.scale || recentres && !self.rounding.is_narrowest())
    }

    /// The length at which the objective's slope is about zero, and the gap that the rounding leaves near there.
    fn search(&mut self, direction: &[f64], decrement: f64) -> Result<(f64, f64)> {
        let (mut base, mut sent, mut below, mut gap) = (1.0, 1.0, (0.0, -decrement), 0.0);
        'rounds: for _ in 0..12 {
            let scaled: Vec<f64> = direction.iter().map(|entry| base * entry).collect();
            let reply = (self.ask)(&Request::Along { width: self.rounding.width, direction: scaled })?;
            sent = base;
            for (length, sums) in LENGTHS.iter().map(|length| base * length).zip(reply.chunks(2)) {
                let slope = sums[0] / base + self.regularizer.along(&self.weights, direction, length)[1];
                gap = sums[1];
                match slope < 0.0 {
                    true => below = (length, slope),
                    false if below.0 > 0.0 => {
                        below.0 -= below.1 * (length - below.0) / (slope - below.1);
                        break 'rounds;
                    }
                    false => break,
                }
            }
            if decrement <= 0.0 {
                break;
            }
            // The next round's lengths adjoin these, above or below.
            let span = LENGTHS[LENGTHS.len() - 1] / LENGTHS[0];
            base *= if below.0 > 0.0 { span } else { span.recip() };
        }
        self.length = Some(below.0 / sent);
        Ok((below.0, gap))
    }
}
