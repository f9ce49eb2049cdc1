//! Newton's method for every loss and penalty.
//!
//! A kink is rounded off by a proximal term that holds each dual variable near a centre. Once the smooth problem is
//! solved about as well as it approximates the true one, the centre moves to the current dual variables and the
//! rounding narrows. This is the augmented Lagrangian method: it reaches the exact optimum at a finite width, and the
//! conditioning of the features does not slow it.

use super::certificate::Assessment;
use super::coordinate_step::CoordinateStep;
use super::loss::{Example, Risk, with_risk};
use super::newton_step::{self, NewtonStep};
use super::penalty::Penalty;
use super::problem::PART;
use super::rounding::Rounding;
use super::{Point, Problem, Run, Solution, line_search};
use crate::error::Result;
use crate::exec::{Buffer, Exec};
use crate::simd::{Isa, add_scaled, dot, vectorized};
use crate::solver::Status;

/// Steps that cost fewer multiply-adds than this go on past the tolerance, to the limit of precision.
const TRIVIAL_STEP: f64 = 2e5;
pub(super) const MAX_IDLE_STEPS: u32 = 3;
/// The rounding at a cold start, as a share of the residuals' size.
pub(super) const FIRST_WIDTH: f64 = 3.0;
/// The same at a start that is given.
const WARM_WIDTH: f64 = 0.01;
const THINNING: u32 = 8;
/// A subsample is solved until a step promises less than this share of the objective.
const ROUGH: f64 = 0.3;

enum Stepper {
    Smooth(NewtonStep),
    Sparse(CoordinateStep),
}

/// The iterate, and the rounded losses' response to it.
struct State<'a> {
    exec: Exec<'a>,
    problem: &'a Problem<'a>,
    weights: Vec<f64>,
    scores: Buffer<f64>,
    centres: Buffer<f64>,
    rounding: Rounding,
    duals: Buffer<f64>,
    curvatures: Buffer<f64>,
    /// `Σ dual_i x_i`.
    combined: Vec<f64>,
    scratch: Buffer<f64>,
    stepper: Stepper,
}

pub(super) fn solve(run: &mut Run, problem: &Problem, start: Option<Point>) -> Result<Solution> {
    let (exec, tolerance) = (run.exec, run.settings.tolerance);
    let mut state = match start {
        Some(point) => {
            State::new(exec, problem, Some(point.weights), Some(point.duals), WARM_WIDTH * problem.widening())?
        }
        None => State::from_subsample(exec, problem)?,
    };
    let goal = if newton_step::work(problem.products(exec)) < TRIVIAL_STEP { tolerance.min(1e-13) } else { tolerance };
    let (mut idle_steps, mut decrement) = (0, f64::INFINITY);
    loop {
        let estimate = state.estimate()?;
        let limit = run.limit_or_stuck(idle_steps >= MAX_IDLE_STEPS);
        if estimate.relative_gap() <= goal && (run.iterations > 0 || goal == tolerance) || limit.is_some() {
            let (point, mut truth) =
                problem.certify(exec, &state.weights, &state.scores, &state.duals, &state.combined)?;
            if limit == Some(Status::PrecisionLimit) && state.stepper.is_exact() {
                // On features of huge scale, the weights' residual is all rounding. Newton's decrement has no scale.
                truth = Assessment { penalty_gap: truth.penalty_gap.min(decrement), ..truth };
            }
            if truth.relative_gap() <= goal || limit.is_some() {
                let report = run.report(&truth, limit);
                return Ok(Solution { point, report });
            }
        }
        run.progress.at_gap(exec, estimate.relative_gap(), tolerance);
        let outcome = state.step(&estimate, goal)?;
        decrement = outcome.decrement;
        idle_steps = if outcome.is_idle { idle_steps + 1 } else { 0 };
        run.iterations += 1;
    }
}

impl Stepper {
    fn is_exact(&self) -> bool {
        matches!(self, Self::Smooth(step) if step.is_explicit())
    }
}

struct Outcome {
    /// Twice what the quadratic model promised.
    decrement: f64,
    /// Whether the step did nothing that rounding could not.
    is_idle: bool,
}

impl<'a> State<'a> {
    /// `width` is a share of the residuals' size.
    fn new(
        exec: Exec<'a>,
        problem: &'a Problem<'a>,
        weights: Option<Vec<f64>>,
        centres: Option<Vec<f64>>,
        width: f64,
    ) -> Result<Self> {
        let (products, count, (intercept, unit)) = (problem.products(exec), problem.len(), problem.first_guess());
        let (mut scores, given, mut centres) = (Buffer::zeroed(count)?, centres, Buffer::zeroed(count)?);
        match &weights {
            Some(weights) => products.scores(weights, &mut scores)?,
            None => scores.fill(intercept),
        }
        let is_kinked = problem.loss.is_kinked();
        match given {
            Some(given) if is_kinked => centres.copy_from_slice(&given),
            // From the middle of its range, a dual variable rounds its kink evenly on both sides.
            None if is_kinked && width <= FIRST_WIDTH => {
                with_risk!(problem.loss, risk => for (at, centre) in centres.iter_mut().enumerate() {
                    let (low, high) = risk.range(problem.example(at));
                    *centre = low.midpoint(high);
                })
            }
            _ => {}
        }
        let mut state = Self {
            exec,
            problem,
            weights: weights.unwrap_or_else(|| [vec![0.0; problem.design.columns()], vec![intercept]].concat()),
            scores,
            centres,
            rounding: Rounding::new(if is_kinked { width } else { 0.0 }, unit),
            duals: Buffer::zeroed(count)?,
            curvatures: Buffer::zeroed(count)?,
            combined: vec![0.0; products.width()],
            scratch: Buffer::zeroed(count)?,
            stepper: match problem.regularizer.penalty {
                Penalty::L2 => Stepper::Smooth(NewtonStep::new(products, unit, is_kinked)),
                Penalty::L1 => Stepper::Sparse(CoordinateStep::new(exec, problem, unit)?),
            },
        };
        state.respond(0.0)?;
        Ok(state)
    }

    /// A start from the rough solution on a subsample, if there are rows enough for that to be close.
    fn from_subsample(exec: Exec<'a>, problem: &'a Problem<'a>) -> Result<Self> {
        let cold = problem.len() < (100 * problem.design.columns()).max(16_000) || problem.regularizer.dual_sum != 0.0;
        if cold {
            return Self::new(exec, problem, None, None, FIRST_WIDTH * problem.widening());
        }
        let small = problem.thinned(THINNING);
        let mut state = State::from_subsample(exec, &small)?;
        for _ in 0..30 {
            let estimate = state.estimate()?;
            let left = state.step(&estimate, 0.0)?.decrement;
            if left.max(if small.regularizer.penalty == Penalty::L2 { estimate.loss_gap } else { 0.0 })
                <= ROUGH * estimate.scale
                || exec.out_of_time()
            {
                break;
            }
        }
        Self::new(exec, problem, Some(state.weights), None, 0.1 * FIRST_WIDTH)
    }

    fn estimate(&self) -> Result<Assessment> {
        self.problem.estimate(self.exec, &self.weights, &self.scores, &self.duals, &self.combined)
    }

    /// Takes one step, and recentres if the rounded problem is solved well enough. `goal` is the relative gap sought.
    fn step(&mut self, estimate: &Assessment, goal: f64) -> Result<Outcome> {
        let (problem, products) = (self.problem, self.problem.products(self.exec));
        let urgency = (estimate.penalty_gap + estimate.loss_gap) / estimate.scale;
        let direction = match &mut self.stepper {
            Stepper::Smooth(step) => step.direction(
                products,
                &problem.regularizer,
                &self.weights,
                &self.combined,
                &self.curvatures,
                urgency,
            )?,
            Stepper::Sparse(step) => {
                step.direction(products, &problem.regularizer, &self.weights, &self.combined, &self.curvatures)?
            }
        };
        products.scores(&direction, &mut self.scratch)?;
        let decrement = dot(&self.combined, &direction) - problem.regularizer.along(&self.weights, &direction, 0.0)[1];
        let (length, rounding_gap) =
            if decrement > 0.0 { self.search(&direction, decrement)? } else { (0.0, self.along(&direction, 0.0)?[3]) };
        add_scaled(&mut self.weights, length, &direction);
        if let Stepper::Sparse(step) = &mut self.stepper {
            step.record_length(length);
        }
        // A damped step's decrement says little, so the L1 penalty goes by its own part of the gap.
        let unsolved =
            if let Stepper::Sparse(_) = self.stepper { estimate.penalty_gap } else { decrement * length.max(1.0) };
        let recentres = self.rounding.should_recentre(unsolved / estimate.scale, rounding_gap / estimate.scale, goal);
        if recentres {
            let (width, arrays) = (self.rounding.width, self.centres.iter_mut().zip(&*self.scores).zip(&*self.scratch));
            with_risk!(problem.loss, risk => for (at, ((centre, score), change)) in arrays.enumerate() {
                *centre = risk.respond(problem.example(at), score + length * change, *centre, width).0;
            });
            self.rounding.narrow();
        }
        self.respond(length)?;
        let is_tiny = decrement * length <= 1e-15 * estimate.scale;
        Ok(Outcome { decrement: decrement.max(0.0), is_idle: is_tiny && (!recentres || self.rounding.is_narrowest()) })
    }

    /// The rounded objective along `direction`, whose scores are in `scratch`; its two derivatives; and the gap that
    /// the rounding leaves there.
    fn along(&self, direction: &[f64], length: f64) -> Result<[f64; 4]> {
        let (problem, width) = (self.problem, self.rounding.width);
        let arrays = [&self.scores[..], &self.scratch, &self.centres];
        let [loss, slope, curvature, gap] = problem.rounded_along(self.exec, arrays, width, length)?;
        let penalty = problem.regularizer.along(&self.weights, direction, length);
        Ok([loss + penalty[0], slope + penalty[1], curvature + penalty[2], gap])
    }

    /// The length of the step, and the gap that the rounding leaves near its end.
    fn search(&self, direction: &[f64], decrement: f64) -> Result<(f64, f64)> {
        // Only a whole step leaves exact zeros, so the L1 penalty takes it whenever it can.
        let (flatness, limit) = if let Stepper::Sparse(_) = self.stepper { (0.9, 1.0) } else { (0.1, f64::INFINITY) };
        let mut rounding_gap = 0.0;
        let length = line_search::search(-decrement, flatness, limit, |length| {
            let [value, slope, curvature, gap] = self.along(direction, length)?;
            rounding_gap = if length > 0.0 { gap } else { rounding_gap };
            Ok([value, slope, curvature])
        })?;
        Ok((length, rounding_gap))
    }

    /// Moves the scores by `length` times `scratch`, and brings everything that depends on them up to date.
    fn respond(&mut self, length: f64) -> Result<()> {
        let (problem, width) = (self.problem, self.rounding.width);
        let arrays = [&mut self.scores, &mut self.scratch, &mut self.duals, &mut self.curvatures]
            .map(|array| array.chunks_mut(PART));
        let [scores, changes, duals, curvatures] = arrays;
        let parts = (0..).step_by(PART).zip(scores.zip(changes).zip(duals.zip(curvatures)));
        self.exec.sized(32 * problem.len()).for_each(parts, |(first, ((scores, changes), (duals, curvatures)))| {
            let count = scores.len();
            let [targets, costs, centres] =
                [&problem.targets[..], &problem.costs, &self.centres].map(|array| &array[first..][..count]);
            let (inputs, outputs) = ([targets, costs, centres], [scores, changes, duals, curvatures]);
            with_risk!(problem.loss, risk => vectorized!(Isa::active(), _ => respond_part(risk, length, width, inputs, outputs)));
            Ok(())
        })?;
        // Under a kinked loss, most dual variables stay at their bounds, and only the changes need a pass.
        let products = problem.products(self.exec);
        if 2 * crate::linalg::nonzeros(&self.scratch) < crate::linalg::nonzeros(&self.duals) {
            add_scaled(&mut self.combined, 1.0, &products.combine(&self.scratch)?);
        } else {
            self.combined = products.combine(&self.duals)?;
        }
        Ok(())
    }
}

/// See [`State::respond`]. `changes` comes in with those of the scores, and goes out with those of the dual variables.
#[inline(always)]
fn respond_part(
    risk: impl Risk,
    length: f64,
    width: f64,
    [targets, costs, centres]: [&[f64]; 3],
    [scores, changes, duals, curvatures]: [&mut [f64]; 4],
) {
    let count = scores.len();
    assert!([targets.len(), costs.len(), centres.len(), changes.len(), duals.len(), curvatures.len()] == [count; 6]);
    for at in 0..count {
        let score = scores[at] + length * changes[at];
        let (dual, curvature) =
            risk.respond(Example { target: targets[at], cost: costs[at] }, score, centres[at], width);
        (scores[at], changes[at], duals[at], curvatures[at]) = (score, dual - duals[at], dual, curvature);
    }
}
