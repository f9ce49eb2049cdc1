//! The Newton direction under the L1 penalty: coordinate descent on the quadratic model, within a growing working set.
//!
//! Where correlated features make that crawl, the signs found so far are held and the rest is solved for together:
//! directly if the weights are few, and by conjugate gradients if not.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::Problem;
use super::columns::{Columns, Entry};
use super::newton_step::{TrackedHessian, is_hessian_affordable};
use super::penalty::Regularizer;
use crate::error::Result;
use crate::exec::Exec;
use crate::linalg::{Factor, Products, Symmetric, conjugate_gradient};
use crate::simd::dot;

const MIN_WORKING_SET: usize = 256;
const MAX_PASSES: usize = 120;
/// Passes between attempts at a direct solve, and the most weights that one takes on.
const DIRECT: (usize, usize) = (30, 1200);
/// Passes between runs of conjugate gradients, while each pass moves by more than this share of the one before.
const CRAWLING: (usize, f64) = (2, 0.5);
const MAX_GRADIENT_STEPS: usize = 40;
/// The model is solved until its steps have shrunk by this factor.
const REDUCTION: f64 = 0.05;

pub(super) struct CoordinateStep {
    source: Source,
    /// Each weight's curvature if every example were on the margin, for a kinked loss. The model gets a share of it,
    /// `damping`, since it may otherwise have none at all.
    full_curvatures: Option<Vec<f64>>,
    damping: f64,
}

enum Source {
    Hessian(TrackedHessian),
    /// All columns of `X`; and those of `sqrt(curvature) X` in the working set.
    Columns(Columns, Columns),
}

/// The Hessian on the working set, and `state`: enough of its product with the step to read any entry of that quickly.
enum Curvature<'a> {
    /// The state is that product.
    Explicit(&'a Symmetric, &'a [usize]),
    /// The state is the columns' product with the step.
    Implicit(&'a Columns),
}

impl Curvature<'_> {
    /// One entry of the Hessian's product with the step.
    fn read(&self, place: usize, state: &[f64]) -> f64 {
        let Self::Implicit(columns) = self else { return state[place] };
        let term = |entry: &Entry| f64::from(entry.value) * state[entry.example as usize];
        let (groups, rest) = columns.column(place).as_chunks::<4>();
        let sums = groups.iter().fold([0.0; 4], |sums, group| std::array::from_fn(|k| sums[k] + term(&group[k])));
        sums.iter().sum::<f64>() + rest.iter().map(term).sum::<f64>()
    }

    fn add_step(&self, place: usize, amount: f64, state: &mut [f64]) {
        match self {
            Self::Explicit(hessian, set) => {
                state.iter_mut().zip(*set).for_each(|(entry, &j)| *entry += amount * hessian.at(set[place], j))
            }
            Self::Implicit(columns) => columns
                .column(place)
                .iter()
                .for_each(|entry| state[entry.example as usize] += amount * f64::from(entry.value)),
        }
    }

    fn diagonal(&self, place: usize) -> f64 {
        match self {
            Self::Explicit(hessian, set) => hessian.at(set[place], set[place]).max(0.0),
            Self::Implicit(columns) => columns.column(place).iter().map(|entry| f64::from(entry.value).powi(2)).sum(),
        }
    }
}

/// One weight of the model `slope'd + d'(H + damping)d/2 + Σ threshold |start + d|`.
struct Coordinate {
    start: f64,
    value: f64,
    slope: f64,
    threshold: f64,
    damping: f64,
    /// Its entry of `H + damping`.
    curvature: f64,
}

struct Model<'a> {
    coordinates: Vec<Coordinate>,
    curvature: Curvature<'a>,
    state: Vec<f64>,
}

impl CoordinateStep {
    pub fn new(exec: Exec, problem: &Problem, unit: f64) -> Result<Self> {
        let products = problem.products(exec);
        let full = |sums: Vec<f64>| sums.into_iter().map(|sum| sum / unit).collect();
        let full_curvatures =
            problem.loss.is_kinked().then(|| products.hessian_diagonal(&problem.costs).map(full)).transpose()?;
        let is_tall = is_hessian_affordable(products) && super::suits_newton(products);
        let source = match is_tall {
            true => Source::Hessian(TrackedHessian::default()),
            false => Source::Columns(Columns::new(products)?, Columns::default()),
        };
        Ok(Self { source, full_curvatures, damping: 1e-3 })
    }

    /// Trusts the model more after a whole step, and less after a short one.
    pub fn record_length(&mut self, length: f64) {
        let factor = match length {
            1.0.. => 0.1,
            ..0.3 => 4.0,
            _ => 1.0,
        };
        self.damping = (self.damping * factor).clamp(1e-12, 1e3);
    }

    pub fn direction(
        &mut self,
        products: Products,
        regularizer: &Regularizer,
        weights: &[f64],
        combined: &[f64],
        curvatures: &[f64],
    ) -> Result<Vec<f64>> {
        let threshold = |j: usize| if j + 1 < weights.len() { 1.0 } else { regularizer.intercept_factor() };
        let (mut set, mut violators): (Vec<usize>, Vec<usize>) = (0..weights.len())
            .filter(|&j| weights[j] != 0.0 || combined[j].abs() >= threshold(j))
            .partition(|&j| weights[j] != 0.0 || threshold(j) == 0.0);
        let room = set.len().max(MIN_WORKING_SET);
        if room < violators.len() {
            let excess = |j: usize| combined[j].abs() / threshold(j);
            violators.select_nth_unstable_by(room, |&a, &b| excess(b).total_cmp(&excess(a)).then(a.cmp(&b)));
        }
        set.extend(violators.into_iter().take(room));
        set.sort_unstable();

        let (curvature, state_size) = match &mut self.source {
            Source::Hessian(hessian) => (Curvature::Explicit(hessian.at(products, curvatures)?, &set), set.len()),
            Source::Columns(all, scaled) => {
                let roots: Vec<f32> = curvatures.iter().map(|curvature| curvature.sqrt() as f32).collect();
                scaled.select(products.exec, all, &set, &roots)?;
                (Curvature::Implicit(scaled), curvatures.len())
            }
        };
        let coordinate = |(place, &j): (usize, &usize)| {
            let diagonal = curvature.diagonal(place);
            let damping = self.full_curvatures.as_ref().map_or(0.0, |full| self.damping * full[j])
                + 1e-12 * diagonal
                + f64::MIN_POSITIVE;
            Coordinate {
                start: weights[j],
                value: weights[j],
                slope: -combined[j],
                threshold: threshold(j),
                damping,
                curvature: diagonal + damping,
            }
        };
        let mut model = Model {
            coordinates: set.iter().enumerate().map(coordinate).collect(),
            curvature,
            state: vec![0.0; state_size],
        };
        model.solve(products.exec)?;
        let mut direction = vec![0.0; weights.len()];
        set.iter()
            .zip(&model.coordinates)
            .for_each(|(&j, coordinate)| direction[j] = coordinate.value - coordinate.start);
        Ok(direction)
    }
}

impl Model<'_> {
    /// The smooth part's slope along one weight.
    fn slope(&self, place: usize) -> f64 {
        let coordinate = &self.coordinates[place];
        coordinate.slope
            + self.curvature.read(place, &self.state)
            + coordinate.damping * (coordinate.value - coordinate.start)
    }

    fn set(&mut self, place: usize, value: f64) {
        let change = value - std::mem::replace(&mut self.coordinates[place].value, value);
        if change != 0.0 {
            self.curvature.add_step(place, change, &mut self.state);
        }
    }

    fn solve(&mut self, exec: Exec) -> Result<()> {
        let (mut order, mut first): (Vec<usize>, _) = ((0..self.coordinates.len()).collect(), None);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let (mut previous, mut patience) = (f64::INFINITY, CRAWLING.0);
        for pass in 1..=MAX_PASSES {
            exec.check()?;
            order.shuffle(&mut random);
            let mut moved = 0.0;
            for &place in &order {
                let Coordinate { value, threshold, curvature, .. } = self.coordinates[place];
                let pull = value * curvature - self.slope(place);
                let new = (pull.abs() - threshold).max(0.0).copysign(pull) / curvature;
                moved += curvature * (new - value) * (new - value);
                self.set(place, new);
            }
            let is_solved = moved <= REDUCTION.powi(2) * *first.get_or_insert(moved);
            // With an explicit Hessian the direct solve is cheap, and small steps prove little if features correlate.
            if pass % DIRECT.0 == 0 || is_solved && matches!(self.curvature, Curvature::Explicit(..)) {
                self.solve_directly(exec)?;
            } else if pass > patience
                && moved > CRAWLING.1 * previous
                && matches!(self.curvature, Curvature::Implicit(_))
            {
                self.solve_roughly(exec)?;
                patience = pass + CRAWLING.0;
            }
            previous = moved;
            if is_solved || exec.out_of_time() {
                break;
            }
        }
        Ok(())
    }

    /// The weights that are not held at zero.
    fn support(&self) -> Vec<usize> {
        let is_held = |coordinate: &Coordinate| coordinate.value != 0.0 || coordinate.threshold == 0.0;
        (0..self.coordinates.len()).filter(|&place| is_held(&self.coordinates[place])).collect()
    }

    /// Minus the model's slope along a weight of the support.
    fn downhill(&self, place: usize) -> f64 {
        -self.slope(place) - self.coordinates[place].threshold * self.coordinates[place].value.signum()
    }

    /// The model's Hessian on the `support`, times a step.
    fn times(&self, exec: Exec, support: &[usize], step: &[f64]) -> Result<Vec<f64>> {
        exec.check()?;
        let mut state = vec![0.0; self.state.len()];
        support.iter().zip(step).for_each(|(&place, &amount)| self.curvature.add_step(place, amount, &mut state));
        let entry = |(&place, amount): (&usize, &f64)| {
            self.curvature.read(place, &state) + self.coordinates[place].damping * amount
        };
        Ok(support.iter().zip(step).map(entry).collect())
    }

    /// Moves the non-zero weights toward their joint optimum for the present signs. None goes past zero.
    fn solve_roughly(&mut self, exec: Exec) -> Result<()> {
        let (support, coordinates) = (self.support(), &self.coordinates);
        let downhill: Vec<f64> = support.iter().map(|&place| self.downhill(place)).collect();
        let multiply = |step: &[f64]| Ok(Some(self.times(exec, &support, step)?).filter(|_| !exec.out_of_time()));
        let precondition = |residual: &mut [f64]| {
            residual.iter_mut().zip(&support).for_each(|(residual, &place)| *residual /= coordinates[place].curvature);
        };
        let whole = conjugate_gradient(downhill.clone(), multiply, precondition, 2.0 * REDUCTION, MAX_GRADIENT_STEPS)?;
        for length in [1.0, 0.3, 0.1] {
            let clipped = |(&place, whole): (&usize, &f64)| {
                let Coordinate { value, threshold, .. } = coordinates[place];
                if threshold > 0.0 && (value + length * whole) * value < 0.0 { -value } else { length * whole }
            };
            let step: Vec<f64> = support.iter().zip(&whole).map(clipped).collect();
            if dot(&step, &self.times(exec, &support, &step)?) < 2.0 * dot(&step, &downhill) {
                support
                    .into_iter()
                    .zip(step)
                    .for_each(|(place, step)| self.set(place, self.coordinates[place].value + step));
                break;
            }
        }
        Ok(())
    }

    /// Moves the non-zero weights to their joint optimum for the present signs, dropping those that reach zero.
    fn solve_directly(&mut self, exec: Exec) -> Result<()> {
        let support = self.support();
        if support.len() > DIRECT.1 {
            return Ok(());
        }
        let mut block: Vec<Vec<f64>> = Vec::new();
        for (at, &place) in support.iter().enumerate() {
            let mut unit = vec![0.0; self.state.len()];
            self.curvature.add_step(place, 1.0, &mut unit);
            block.push(
                support[..at]
                    .iter()
                    .map(|&other| self.curvature.read(other, &unit))
                    .chain([self.coordinates[place].curvature])
                    .collect(),
            );
        }
        let mut left: Vec<usize> = (0..support.len()).collect();
        for _ in 0..(200_000_000 / support.len().pow(3).max(1)).clamp(2, 50) {
            exec.check()?;
            let mut step: Vec<f64> = left.iter().map(|&at| self.downhill(support[at])).collect();
            Factor::new(left.len(), |i, j| block[left[i]][left[j]])?.solve(&mut step);
            let reach = |k: usize| {
                let Coordinate { value, threshold, .. } = self.coordinates[support[left[k]]];
                if threshold > 0.0 && value * step[k] < 0.0 { -value / step[k] } else { f64::INFINITY }
            };
            let blocker =
                (0..left.len()).map(|k| (reach(k), k)).filter(|found| found.0 < 1.0).min_by(|a, b| a.0.total_cmp(&b.0));
            for (k, &at) in left.iter().enumerate() {
                let moved = self.coordinates[support[at]].value + blocker.map_or(1.0, |blocker| blocker.0) * step[k];
                self.set(support[at], if blocker.is_some_and(|blocker| blocker.1 == k) { 0.0 } else { moved });
            }
            let Some((_, k)) = blocker else { break };
            left.remove(k);
        }
        Ok(())
    }
}
