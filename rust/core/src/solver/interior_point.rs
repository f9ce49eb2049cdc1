//! Mehrotra's predictor-corrector method for the dual of a linear machine:
//!
//! ```text
//! minimise    |Σ sign_i a_i x_i|²/2 + Σ price_i a_i + Σ softness_i a_i²/2
//! subject to  0 <= a_i <= upper_i,  and a fixed Σ sign_i a_i over each group
//! ```
//!
//! The weights `w = Σ sign_i a_i x_i` stay a separate unknown, so each step eliminates the `a_i` and factors a matrix
//! of the size of `w`. A step takes time linear in the rows, and a few dozen steps suffice at any conditioning.

use crate::error::{Result, ensure};
use crate::exec::try_with_capacity;
use crate::linalg::{Factor, Products};
use crate::simd::{add_scaled, dot};

/// The matrix that each step factors has this many rows at most.
pub(crate) const MAX_WIDTH: usize = 8192;
const MAX_STEPS: usize = 300;
const PART: usize = 8192;

/// One variable of the program.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    /// Its position among the examples.
    example: u32,
    group: u16,
    is_negative: bool,
    price: f64,
    softness: f64,
    upper: f64,
}

impl Term {
    /// One term for each side of zero that a dual variable's interval reaches.
    pub fn for_interval(
        example: usize,
        (low, high): (f64, f64),
        target: f64,
        epsilon: f64,
        softness: f64,
        group: u32,
    ) -> impl Iterator<Item = Self> + Clone {
        let side = move |(sign, upper): (f64, f64)| Self {
            example: example as u32,
            group: group as u16,
            is_negative: sign < 0.0,
            price: epsilon - sign * target,
            softness,
            upper,
        };
        [(1.0, high), (-1.0, -low)].into_iter().filter(|side| side.1 > 0.0).map(side)
    }

    #[inline(always)]
    fn sign(&self) -> f64 {
        if self.is_negative { -1.0 } else { 1.0 }
    }
}

/// A variable's distances to its two bounds, and their multipliers. An infinite distance has the multiplier zero.
#[derive(Clone, Copy)]
struct Position {
    term: Term,
    distances: [f64; 2],
    multipliers: [f64; 2],
    score: f64,
    /// What the next direction should add to each product of a distance and its multiplier.
    aims: [f64; 2],
}

impl Position {
    #[inline(always)]
    fn products(&self) -> [f64; 2] {
        [
            self.distances[0] * self.multipliers[0],
            if self.term.upper.is_finite() { self.distances[1] * self.multipliers[1] } else { 0.0 },
        ]
    }

    /// How far the variable moves for a unit of force.
    #[inline(always)]
    fn give(&self) -> f64 {
        1.0 / (self.term.softness + self.multipliers[0] / self.distances[0] + self.multipliers[1] / self.distances[1])
    }

    /// The force on the variable, before its score changes.
    #[inline(always)]
    fn force(&self) -> f64 {
        let Self { term, distances, multipliers, score, aims } = self;
        let residual =
            term.sign() * score + term.price + term.softness * distances[0] - multipliers[0] + multipliers[1];
        aims[0] / distances[0] - aims[1] / distances[1] - residual
    }

    /// The changes in the distances and in the multipliers, given that in the score.
    #[inline(always)]
    fn direction(&self, score_change: f64) -> ([f64; 2], [f64; 2]) {
        let change = (self.force() - self.term.sign() * score_change) * self.give();
        let changes = [change, -change];
        (changes, [0, 1].map(|k| (self.aims[k] - self.multipliers[k] * changes[k]) / self.distances[k]))
    }
}

pub(crate) struct InteriorPoint<'a> {
    products: Products<'a>,
    /// Each variable's row of the design.
    rows: Vec<u32>,
    positions: Vec<Position>,
    sums: Vec<f64>,
    /// The penalty on the intercept: zero makes the sums exact, and infinity drops them.
    intercept_factor: f64,
    /// The weights, the first group's intercept, and what each further group adds to that.
    weights: Vec<f64>,
    scratch: Vec<f64>,
    /// The share of the starting point's infeasibility that is left.
    infeasibility: f64,
    complementarity: f64,
    objective: f64,
    steps: usize,
}

impl<'a> InteriorPoint<'a> {
    /// `products` lists the examples, and `unit` is the size of a score.
    pub fn new(
        products: Products<'a>,
        terms: impl Iterator<Item = Term> + Clone,
        sums: Vec<f64>,
        intercept_factor: f64,
        unit: f64,
    ) -> Result<Self> {
        let features = products.design.columns();
        ensure!(
            features <= MAX_WIDTH,
            "the interior point method takes at most {MAX_WIDTH} features or rank, but there are {features}"
        );
        let start = |term: Term| {
            let value = if term.upper.is_finite() {
                term.upper / 2.0
            } else if term.softness > 0.0 {
                unit / term.softness / 2.0
            } else {
                1.0
            };
            let above = if term.upper.is_finite() { unit + (-term.price).max(0.0) } else { 0.0 };
            Position {
                term,
                distances: [value, term.upper - value],
                multipliers: [unit + term.price.max(0.0), above],
                score: 0.0,
                aims: [0.0; 2],
            }
        };
        let mut positions = try_with_capacity(terms.clone().count())?;
        positions.extend(terms.map(start));
        Ok(Self {
            products,
            rows: positions.iter().map(|position: &Position| products.rows[position.term.example as usize]).collect(),
            scratch: vec![0.0; positions.len()],
            complementarity: positions.iter().flat_map(Position::products).sum(),
            positions,
            weights: vec![0.0; features + sums.len()],
            sums,
            intercept_factor,
            infeasibility: 1.0,
            objective: 0.0,
            steps: 0,
        })
    }

    /// An estimate of the duality gap, as a share of the objective.
    pub fn relative_gap(&self) -> f64 {
        (self.complementarity / self.objective.abs()).max(self.infeasibility)
    }

    /// The weights, and last the first group's intercept.
    pub fn weights(&self) -> &[f64] {
        &self.weights[..self.products.width()]
    }

    /// Each example's signed dual variable.
    pub fn duals(&self) -> Vec<f64> {
        self.collect(|position| position.distances[0])
    }

    /// [`Self::duals`], with each variable put on the bound that it is heading for.
    pub fn rounded_duals(&self) -> Vec<f64> {
        let largest = self.positions.iter().fold(0.0, |largest, position| position.distances[0].max(largest));
        self.collect(|Position { term, distances, .. }| {
            match distances.map(|distance| distance < 1e-5 * term.upper.min(largest)) {
                [true, _] => 0.0,
                [_, true] => term.upper,
                _ => distances[0],
            }
        })
    }

    fn collect(&self, value: impl Fn(&Position) -> f64) -> Vec<f64> {
        let mut duals = vec![0.0; self.products.rows.len()];
        self.positions
            .iter()
            .for_each(|position| duals[position.term.example as usize] += position.term.sign() * value(position));
        duals
    }

    /// Visits every variable with its entry of `scratch`, and returns each part's result.
    fn visit<R: Send + Default>(&mut self, visit: impl Fn(&mut Position, &mut f64, &mut R) + Sync) -> Result<Vec<R>> {
        let exec = self.products.exec.sized(64 * self.positions.len());
        exec.map(self.positions.chunks_mut(PART).zip(self.scratch.chunks_mut(PART)), |(positions, scratch)| {
            let mut result = R::default();
            positions.iter_mut().zip(scratch).for_each(|(position, scratch)| visit(position, scratch, &mut result));
            Ok(result)
        })
    }

    fn by_variable(&self) -> Products<'_> {
        Products { rows: &self.rows, ..self.products }
    }

    /// The entries of `scratch` that belong to each group but the first, with the others zero.
    fn later_groups(&self) -> impl Iterator<Item = Vec<f64>> {
        let masked = |group| {
            self.positions
                .iter()
                .zip(&self.scratch)
                .map(|(position, &value)| if usize::from(position.term.group) == group { value } else { 0.0 })
                .collect()
        };
        (1..self.sums.len()).map(masked)
    }

    fn factor(&mut self) -> Result<Factor> {
        self.visit(|position, give, _: &mut ()| *give = position.give())?;
        let (hessian, width) = (self.by_variable().hessian(&self.scratch)?, self.products.width());
        let borders =
            self.later_groups().map(|gives| self.by_variable().combine(&gives)).collect::<Result<Vec<_>>>()?;
        let ridge = |j: usize| if j + 1 < width { 1.0 } else { self.intercept_factor };
        Factor::new(self.weights.len() - usize::from(self.intercept_factor.is_infinite()), |i, j| {
            match i.checked_sub(width) {
                None => hessian.at(i, j) + if i == j { ridge(i) } else { 0.0 },
                Some(later) if j < width || i == j => borders[later][j.min(width - 1)],
                Some(_) => 0.0,
            }
        })
    }

    /// The change in the weights that meets the current aims. It leaves each variable's change of score in `scratch`.
    fn solve(&mut self, factor: &Factor) -> Result<Vec<f64>> {
        self.visit(|position, pull, _: &mut ()| {
            *pull = position.term.sign() * (position.distances[0] + position.force() * position.give())
        })?;
        let (last, mut change) = (self.products.width() - 1, self.by_variable().combine(&self.scratch)?);
        add_scaled(&mut change[..last], -1.0, &self.weights);
        change.extend(self.later_groups().zip(&self.sums[1..]).map(|(pulls, sum)| pulls.iter().sum::<f64>() - sum));
        if self.intercept_factor.is_finite() {
            change[last] -= self.intercept_factor * self.weights[last] + self.sums.iter().sum::<f64>();
            factor.solve(&mut change);
        } else {
            change[last] = 0.0;
            factor.solve(&mut change[..last]);
        }
        Products { rows: &self.rows, ..self.products }.scores(&change[..=last], &mut self.scratch)?;
        if self.sums.len() > 1 {
            let extra = |group: u16| if group == 0 { 0.0 } else { change[last + usize::from(group)] };
            self.visit(|position, score, _: &mut ()| *score += extra(position.term.group))?;
        }
        Ok(change)
    }

    /// The longest step that stays in the box, and the coefficient of its square in the complementarity.
    fn reach(&mut self) -> Result<(f64, f64)> {
        let parts = self.visit(|position, &mut score_change, (speed, second_order): &mut (f64, f64)| {
            let (distances, multipliers) = position.direction(score_change);
            for k in 0..1 + usize::from(position.term.upper.is_finite()) {
                *speed =
                    speed.max(-distances[k] / position.distances[k]).max(-multipliers[k] / position.multipliers[k]);
                *second_order += distances[k] * multipliers[k];
            }
        })?;
        Ok((parts.iter().fold(0.0, |speed, part| part.0.max(speed)).recip(), parts.iter().map(|part| part.1).sum()))
    }

    /// Returns whether the step made progress.
    pub fn step(&mut self) -> Result<bool> {
        let pairs = self.visit(|position, _, count: &mut f64| {
            position.aims = position.products().map(|product| -product);
            *count += 1.0 + f64::from(position.term.upper.is_finite());
        })?;
        let factor = self.factor()?;
        self.solve(&factor)?;
        let (reach, second_order) = self.reach()?;
        let length = reach.min(1.0);
        let predicted = (1.0 - length + length * length * second_order / self.complementarity).clamp(0.0, 1.0);
        let centre = predicted.powi(3).min(0.3) * self.complementarity / pairs.iter().sum::<f64>();
        // A short predictor step says little about the second-order term at a whole one.
        let trust = (4.0 * length).min(1.0);
        self.visit(|position, &mut score_change, _: &mut ()| {
            let (distances, multipliers) = position.direction(score_change);
            for k in 0..1 + usize::from(position.term.upper.is_finite()) {
                position.aims[k] += centre - trust * distances[k] * multipliers[k];
            }
        })?;
        let change = self.solve(&factor)?;
        let length = (0.99 * self.reach()?.0).min(1.0);
        self.steps += 1;
        if !(length > 1e-12 && dot(&change, &change).is_finite()) {
            return Ok(false);
        }
        add_scaled(&mut self.weights, length, &change);
        let parts = self.visit(|position, &mut score_change, (complementarity, objective): &mut (f64, f64)| {
            let (distances, multipliers) = position.direction(score_change);
            for k in 0..2 {
                position.distances[k] += length * distances[k];
                position.multipliers[k] += length * multipliers[k];
            }
            position.score += length * score_change;
            *complementarity += position.products().iter().sum::<f64>();
            *objective +=
                (position.term.price + position.term.softness * position.distances[0] / 2.0) * position.distances[0];
        })?;
        let features = &self.weights[..self.products.width() - 1];
        self.complementarity = parts.iter().map(|part| part.0).sum();
        self.objective = dot(features, features) / 2.0 + parts.iter().map(|part| part.1).sum::<f64>();
        self.infeasibility *= 1.0 - length;
        Ok(self.steps < MAX_STEPS && self.relative_gap() > 1e-15)
    }
}
