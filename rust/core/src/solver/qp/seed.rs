//! A start from the solution on a subsample, for large problems in which most support vectors end at a bound.
//!
//! From zero, such variables reach their bounds about a hundred a round, and many are moved twice. The subsample's
//! gradient instead places all of them at once, and tells which few lie close enough to the margin to be in doubt.

use super::problem::{Problem, Variable, scramble};
use super::state::State;
use super::{Settings, Solver, Start, Stop};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::{Gram, KernelView};

/// Smaller problems are not thinned.
const MIN_VARIABLES: usize = 3000;
const THINNING: f64 = 5.0;
/// The gap to which subsamples are solved, as a share of the gradient's range.
const ROUGH: f64 = 0.05;
/// Support vectors for each free one, below which a subsample is no guide, and below which no larger one will be.
const USEFUL_RATIO: f64 = 2.0;
const HOPELESS_RATIO: f64 = 1.15;

pub(super) struct Seed {
    pub values: Vec<f64>,
    /// The variables whose placing is in doubt, ascending.
    pub doubtful: Vec<u32>,
    /// The gap to which it is worth solving for those alone.
    pub tolerance: f64,
}

struct Subsample {
    problem: Problem,
    /// Each variable's number in the problem that was thinned.
    origins: Vec<u32>,
}

/// Solves ever larger subsamples, each seeded by the one before. `None` where a start from zero is as good.
pub(super) fn from_subsamples(exec: Exec, kernel: &KernelView, problem: &Problem) -> Result<Option<Seed>> {
    // With cached rows, moving a variable twice costs little.
    let Some(quick) = kernel.quick.filter(|_| !kernel.is_cached && !problem.has_infinite_bounds()) else {
        return Ok(None);
    };
    let levels: Vec<Subsample> = std::iter::successors(thin(problem), |level| thin(&level.problem)).collect();
    let mut seed = None;
    for (depth, level) in levels.iter().enumerate().rev() {
        let settings = Settings { max_iterations: 50 * level.origins.len() as u64, shrinking: true, share: 0.0 };
        let mut solver =
            Solver::start(exec, kernel, &level.problem, seed.take().map_or(Start::Guess(None), Start::Seed), settings)?;
        let Some(tolerance) = solver.solve_roughly(quick)? else { return Ok(None) };
        let (support, free) = (solver.state.support(), solver.state.free_count() as f64);
        let ratio = support.len() as f64 / free;
        if support.is_empty() || ratio < HOPELESS_RATIO {
            return Ok(None);
        }
        if ratio >= USEFUL_RATIO {
            let larger = depth.checked_sub(1).map_or(problem, |depth| &levels[depth].problem);
            let mut estimate = State::new(larger, vec![0.0; larger.variables.len()]);
            let sources: Vec<(u32, f64)> =
                support.iter().map(|&(v, value)| (level.origins[v as usize], value)).collect();
            estimate.propagate(exec, quick, &sources, &estimate.all().collect::<Vec<_>>())?;
            let (values, distances) = place(larger, &estimate);
            let in_doubt = THINNING * (0.4 * support.len() as f64 + 1.2 * free);
            seed = Some(Seed { values, doubtful: closest(distances, in_doubt as usize), tolerance });
        }
    }
    Ok(seed)
}

/// The `count` variables with the smallest distances, ascending.
pub(super) fn closest(mut distances: Vec<(f64, u32)>, count: usize) -> Vec<u32> {
    if count < distances.len() {
        distances.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        distances.truncate(count + 1);
    }
    let mut variables: Vec<u32> = distances.into_iter().map(|entry| entry.1).collect();
    variables.sort_unstable();
    variables
}

/// One sample in [`THINNING`], with bounds widened to stand for the rest. `None` if that cannot meet the sums.
fn thin(problem: &Problem) -> Option<Subsample> {
    if problem.variables.len() < MIN_VARIABLES {
        return None;
    }
    // Where the sums allow it, narrower bounds give a smoother guide that is quicker to solve.
    let widening = if problem.sums.iter().all(|&sum| sum == 0.0) { THINNING.sqrt() } else { THINNING };
    let (mut origins, mut variables, mut first) = (Vec::new(), Vec::new(), 0);
    for (rank, run) in (0..).zip(problem.variables.chunk_by(|a, b| a.sample == b.sample)) {
        if f64::from(scramble(rank)) * THINNING < f64::from(u32::MAX) {
            origins.extend(first..first + run.len() as u32);
            variables.extend(run.iter().map(|variable| Variable {
                low: widening * variable.low,
                high: widening * variable.high,
                ..*variable
            }));
        }
        first += run.len() as u32;
    }
    let attainable = (0..).zip(&problem.sums).all(|(group, &sum)| {
        let members = variables.iter().filter(|variable| variable.group == group);
        let (low, high) = members.fold((0.0, 0.0), |(low, high), variable| (low + variable.low, high + variable.high));
        low < sum && sum < high
    });
    attainable.then(|| Subsample {
        problem: Problem { variables, sums: problem.sums.clone(), epsilon: problem.epsilon },
        origins,
    })
}

/// The feasible point that is best if the gradient stays as estimated, and how far each slope is from changing it.
fn place(problem: &Problem, estimate: &State) -> (Vec<f64>, Vec<(f64, u32)>) {
    let mut values: Vec<f64> = problem.variables.iter().map(|variable| variable.low).collect();
    let mut distances: Vec<(f64, u32)> = estimate.all().map(|v| (f64::INFINITY, v)).collect();
    for (group, &sum) in (0..).zip(&problem.sums) {
        // As the multiplier rises past a slope, that variable goes from its low bound to zero, or on to its high one.
        let mut steps: Vec<(f64, u32, f64)> = Vec::new();
        let mut shortfall = sum;
        for (v, variable) in (0..).zip(&problem.variables).filter(|entry| entry.1.group == group) {
            let gradient = estimate.slot(v).gradient;
            steps.extend((variable.low < 0.0).then_some((gradient - problem.epsilon, v, 0.0)));
            steps.extend((variable.high > 0.0).then_some((gradient + problem.epsilon, v, variable.high)));
            shortfall -= variable.low;
        }
        steps.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.2.total_cmp(&b.2)).then(a.1.cmp(&b.1)));
        let mut multiplier = 0.0;
        for &(slope, v, end) in &steps {
            let value = &mut values[v as usize];
            let room = end - *value;
            multiplier = slope;
            if room >= shortfall {
                *value += shortfall;
                break;
            }
            (*value, shortfall) = (end, shortfall - room);
        }
        for &(slope, v, _) in &steps {
            distances[v as usize].0 = distances[v as usize].0.min((slope - multiplier).abs());
        }
    }
    (values, distances)
}

impl Solver<'_> {
    /// Descends until the gap is small beside the gradient's range, and returns that gap. `None` if it cannot.
    fn solve_roughly(&mut self, quick: &dyn Gram<f32>) -> Result<Option<f64>> {
        let mut tolerance = ROUGH * self.gradient_range();
        for _ in 0..4 {
            if self.descend(quick, tolerance)? != Stop::Reached {
                break;
            }
            let wanted = ROUGH * self.gradient_range();
            if tolerance <= 2.0 * wanted {
                return Ok(Some(tolerance));
            }
            tolerance = wanted;
        }
        Ok(None)
    }
}
