//! The data of a linear problem, and parallel passes over its examples.

use super::loss::{Example, Loss, Risk, with_risk};
use super::penalty::{Intercept, Penalty, Regularizer};
use super::rounding::widening;
use crate::data::{Design, spread};
use crate::error::Result;
use crate::exec::Exec;
use crate::linalg::Products;
use crate::simd::{Isa, sum_pairs, vectorized};

/// Examples in one task.
pub(super) const PART: usize = 8192;
/// The one-class objective is zero where the data surround the origin; it counts as this share of its natural size.
const SURROUNDED_ORIGIN: f64 = 1e-8;
/// Absolute residuals below this share of the targets' spread are mostly the rounding of the data.
pub(super) const PERFECT_FIT: f64 = 1e-5;
/// Examples are regrouped within runs whose rows fit in the second-level cache.
const GROUPING_RUN: usize = 2048;
/// Beside a row of this many values, a mispredicted branch costs little.
const LONG_ROW: usize = 64;

pub(crate) struct Problem<'a> {
    pub design: &'a Design<'a>,
    /// Each example's row of the design, its target, and its positive, finite cost.
    pub rows: Vec<u32>,
    pub targets: Vec<f64>,
    pub costs: Vec<f64>,
    pub loss: Loss,
    pub(super) regularizer: Regularizer,
    /// What a smaller objective counts as, when the gap is divided by it.
    pub(super) objective_floor: f64,
}

impl<'a> Problem<'a> {
    /// `examples` gives each one's row, target and cost.
    pub fn new(
        design: &'a Design<'a>,
        examples: impl Iterator<Item = (u32, f64, f64)>,
        loss: Loss,
        penalty: Penalty,
        intercept: Intercept,
    ) -> Self {
        let (rows, targets, costs) = examples.collect();
        let regularizer = Regularizer { penalty, intercept, dual_sum: 0.0 };
        let mut problem = Self { design, rows, targets, costs, loss, regularizer, objective_floor: 0.0 };
        if loss.suits_regression() && loss.is_kinked() {
            problem.objective_floor = PERFECT_FIT * problem.costs.iter().sum::<f64>() * problem.first_guess().1;
        }
        problem
    }

    /// Adds `sum * b` to the objective, which makes the dual variables add up to `sum`. The intercept must be free.
    pub fn with_dual_sum(mut self, sum: f64) -> Self {
        self.regularizer.dual_sum = sum;
        if sum != 0.0 {
            self.objective_floor = SURROUNDED_ORIGIN * sum * sum * self.usual_norm();
        }
        self
    }

    /// Puts rows of one length next to each other, if they are short and uneven: a pass over such rows otherwise
    /// spends most of its time on loop ends that the processor cannot predict.
    pub fn grouped_by_length(mut self, exec: Exec) -> Result<Self> {
        let design = self.design;
        let length = |row: u32| design.row(row).len().min(LONG_ROW);
        let sample = || spread(&self.rows, self.len().min(64)).map(length);
        if 2 * self.design.row_size() > LONG_ROW || sample().max() < sample().min().map(|shortest| shortest + 4) {
            return Ok(self);
        }
        let exec = exec.sized(64 * self.len());
        let [targets, costs] = [&mut self.targets, &mut self.costs].map(|array| array.chunks_mut(GROUPING_RUN));
        exec.for_each(self.rows.chunks_mut(GROUPING_RUN).zip(targets.zip(costs)), |(rows, (targets, costs))| {
            let examples: Vec<_> =
                (0..rows.len()).map(|at| (length(rows[at]), rows[at], targets[at], costs[at])).collect();
            let mut next = [0; LONG_ROW + 2];
            examples.iter().for_each(|example| next[example.0 + 1] += 1);
            (1..next.len()).for_each(|length| next[length] += next[length - 1]);
            for (length, row, target, cost) in examples {
                let at = next[length];
                (rows[at], targets[at], costs[at], next[length]) = (row, target, cost, at + 1);
            }
            Ok(())
        })?;
        Ok(self)
    }

    /// Every `step`th example or so, with its cost raised to stand for the rest.
    pub(super) fn thinned(&self, step: u32) -> Self {
        let drawn = (0..self.len()).filter(|&at| crate::solver::qp::scramble(at as u32) < u32::MAX / step);
        let (rows, targets, costs) =
            drawn.map(|at| (self.rows[at], self.targets[at], self.costs[at] * f64::from(step))).collect();
        Self { rows, targets, costs, ..*self }
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub(super) fn example(&self, at: usize) -> Example {
        Example { target: self.targets[at], cost: self.costs[at] }
    }

    pub(super) fn products<'s>(&'s self, exec: Exec<'s>) -> Products<'s> {
        Products { exec, design: self.design, rows: &self.rows }
    }

    /// The mean squared norm of a row, from a sample.
    pub(super) fn usual_norm(&self) -> f64 {
        usual_norm(self.design, &self.rows)
    }

    /// See [`widening`].
    pub(super) fn widening(&self) -> f64 {
        let cost = self.costs.iter().sum::<f64>() / self.len() as f64;
        widening(cost * self.usual_norm() / self.first_guess().1, self.design.columns(), self.len())
    }

    /// A constant score to start from, and the size of the residuals that it leaves.
    pub(super) fn first_guess(&self) -> (f64, f64) {
        let positive = |size: f64| if size > 0.0 { size } else { 1.0 };
        let mean = |value: &dyn Fn(f64) -> f64| {
            self.targets.iter().map(|&target| value(target)).sum::<f64>() / self.len() as f64
        };
        if self.regularizer.dual_sum != 0.0 {
            (0.0, positive(self.regularizer.dual_sum.abs() * self.usual_norm()))
        } else if self.loss.suits_regression() {
            let centre = if self.regularizer.intercept == Intercept::Free { mean(&|target| target) } else { 0.0 };
            (centre, positive(mean(&|target| (target - centre).abs())))
        } else {
            (0.0, 1.0)
        }
    }

    /// The rounded losses where the `scores` have moved by `length` times their `changes`; their two derivatives by
    /// `length`; and the gap that the rounding leaves there.
    pub(super) fn rounded_along(
        &self,
        exec: Exec,
        [scores, changes, centres]: [&[f64]; 3],
        width: f64,
        length: f64,
    ) -> Result<[f64; 4]> {
        with_risk!(self.loss, risk => self.sum(exec, [scores, changes, centres], #[inline(always)] move |example, [score, change, centre]| {
            let score = score + length * change;
            let (dual, curvature) = risk.respond(example, score, centre, width);
            let gap = if width > 0.0 { risk.gap(example, score, dual) } else { 0.0 };
            let pull = if width > 0.0 { 0.5 * width * (dual - centre) * ((dual - centre) / example.cost) } else { 0.0 };
            [risk.value(example, score) - gap - pull, -dual * change, curvature * change * change, gap]
        }))
    }

    /// The losses, and their part of the duality gap for the dual variables times `shrink`.
    pub(super) fn loss_and_gap(&self, exec: Exec, scores: &[f64], duals: &[f64], shrink: f64) -> Result<[f64; 2]> {
        with_risk!(self.loss, risk => self.sum(exec, [scores, duals], #[inline(always)] move |example, [score, dual]| {
            [risk.value(example, score), risk.gap(example, score, shrink * dual)]
        }))
    }

    /// The sums of `terms(example, inputs)`, where `inputs` holds the example's entry of each array.
    #[inline(always)]
    pub(super) fn sum<const M: usize, const N: usize>(
        &self,
        exec: Exec,
        arrays: [&[f64]; M],
        terms: impl Fn(Example, [f64; M]) -> [f64; N] + Sync + Copy,
    ) -> Result<[f64; N]> {
        let parts = exec.sized(32 * self.len()).map((0..self.len()).step_by(PART), |first| {
            let part = first..self.len().min(first + PART);
            let (targets, costs, arrays) =
                (&self.targets[part.clone()], &self.costs[part.clone()], arrays.map(|array| &array[part.clone()]));
            Ok(vectorized!(Isa::active(), _ => sum_part(targets, costs, arrays, terms)))
        })?;
        Ok(std::array::from_fn(|k| parts.iter().map(|sums| sums[k]).sum()))
    }
}

/// Terms are stored and then summed, since the compiler will not vectorise a loop that does both.
#[inline(always)]
fn sum_part<const M: usize, const N: usize>(
    targets: &[f64],
    costs: &[f64],
    arrays: [&[f64]; M],
    terms: impl Fn(Example, [f64; M]) -> [f64; N],
) -> [f64; N] {
    const RUN: usize = 256;
    let (mut sums, mut values) = ([0.0; N], [[0.0; RUN]; N]);
    for start in (0..targets.len()).step_by(RUN) {
        let count = RUN.min(targets.len() - start);
        let (targets, costs, mut arrays) = (&targets[start..][..count], &costs[start..][..count], arrays);
        for array in &mut arrays {
            *array = &array[start..][..count];
        }
        for at in 0..count {
            let mut inputs = [0.0; M];
            for k in 0..M {
                inputs[k] = arrays[k][at];
            }
            let terms = terms(Example { target: targets[at], cost: costs[at] }, inputs);
            for k in 0..N {
                values[k][at] = terms[k];
            }
        }
        for k in 0..N {
            sums[k] += sum_pairs(&values[k][..count], &values[k], |value, _| value);
        }
    }
    sums
}

pub(super) fn usual_norm(design: &Design, rows: &[u32]) -> f64 {
    let count = rows.len().min(64);
    spread(rows, count).map(|row| design.row(row).squared_norm()).sum::<f64>() / count as f64
}
