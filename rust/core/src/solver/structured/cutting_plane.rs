//! The 1-slack cutting plane method (Joachims, Finley and Yu, 2009).
//!
//! A pass sums the examples' highest planes into one *cut*, which lies under the sum of their maxima. The weights that
//! are best against all cuts so far give a lower bound, and solve the shared quadratic program on a simplex. They swing
//! widely, so the next cut is taken only part of the way from the best weights toward them.

use super::Run;
use crate::data::{Matrix, Row, Weights};
use crate::error::{Error, Result};
use crate::exec::{Buffer, try_with_capacity};
use crate::kernel::{Access, KernelUse, Samples, TrainingKernel};
use crate::simd::{Isa, dot, vectorized};
use crate::solver::{Status, qp};

/// A cut that has had no share for this many passes is dropped.
const MAX_IDLE: u32 = 30;
/// After this many passes that improve neither bound, precision is spent.
const MAX_STALL: u32 = 50;
/// The program is solved to this share of the duality gap.
const MASTER_SHARE: f64 = 0.02;
/// The least part of the way toward the program's weights.
const MIN_STRIDE: f64 = 0.02;

/// The function `loss - w·direction`.
#[derive(Default)]
pub(super) struct Cut {
    loss: f64,
    /// The weights that the direction's values stand for, if it is sparse.
    places: Option<Vec<i32>>,
    values: Vec<f64>,
    share: f64,
    idle: u32,
    /// The product of its direction with each cut's.
    products: Vec<f64>,
}

impl Cut {
    pub fn new(loss: f64, direction: &[f64]) -> Result<Self> {
        let nonzeros = crate::linalg::nonzeros(direction);
        let is_sparse = 3 * nonzeros < direction.len();
        let mut values = try_with_capacity(if is_sparse { nonzeros } else { direction.len() })?;
        values.extend(direction.iter().filter(|&&value| !is_sparse || value != 0.0));
        let places = (0..).zip(direction).filter(|entry| *entry.1 != 0.0).map(|entry| entry.0);
        Ok(Self { loss, places: is_sparse.then(|| places.collect()), values, ..Self::default() })
    }

    #[inline(always)]
    fn direction(&self) -> Row<'_> {
        self.places.as_ref().map_or(Row::DenseDouble(&self.values), |places| Row::SparseDouble(places, &self.values))
    }
}

/// `start` is a cut from an earlier solver, whose best weights are in `run`.
pub(super) fn solve(run: &mut Run, start: Option<Cut>) -> Result<Status> {
    let problem = run.problem;
    let mut cuts = vec![Cut { share: f64::from(start.is_none()), products: vec![0.0], ..Cut::default() }];
    let (mut weights, mut direction) = (Buffer::zeroed(problem.dimensions)?, Buffer::zeroed(problem.dimensions)?);
    if let Some(cut) = start {
        cut.direction().copy_to(&mut weights);
        add_cut(run, &mut cuts, Cut { share: 1.0, ..cut }, &weights)?;
    }
    let (mut stride, mut stall) = (1.0f64, 0);
    loop {
        let (upper, lower, mut loss) = (run.upper, run.lower, 0.0);
        direction.fill(0.0);
        let objective = run.assess(&weights, |at, plane| {
            loss += problem.costs[at] * plane.loss;
            plane.add_to(problem.table, problem.costs[at], &mut direction);
        })?;
        if let Some(status) = run.limit().or((run.gap() <= run.settings.tolerance).then_some(Status::Converged)) {
            return Ok(status);
        }
        run.iterations += 1;
        add_cut(run, &mut cuts, Cut::new(loss, &direction)?, &direction)?;
        solve_master(run, &mut cuts)?;
        weights.fill(0.0);
        for cut in cuts.iter().filter(|cut| cut.share > 0.0) {
            run.exec.check()?;
            vectorized!(Isa::active(), _ => cut.direction().add_to(cut.share, &mut weights));
        }
        let loss: f64 = cuts.iter().map(|cut| cut.share * cut.loss).sum();
        run.lower = lower.max(loss - dot(&weights, &weights) / 2.0);
        run.progress.at_gap(run.exec, run.gap(), run.settings.tolerance);

        stall = if run.upper < upper || run.lower > lower { 0 } else { stall + 1 };
        if stall > MAX_STALL {
            return Ok(Status::PrecisionLimit);
        }
        stride = (stride * if objective < upper { 1.3 } else { 0.7 }).clamp(MIN_STRIDE, 1.0);
        weights.iter_mut().zip(&*run.best).for_each(|(weight, best)| *weight = best + stride * (*weight - best));
    }
}

/// Drops the idle cuts but for the zero cut, and adds one whose direction is also given in full.
fn add_cut(run: &Run, cuts: &mut Vec<Cut>, mut cut: Cut, direction: &[f64]) -> Result<()> {
    for at in (1..cuts.len()).rev() {
        if cuts[at].idle > MAX_IDLE {
            cuts.swap_remove(at);
            cuts.iter_mut().for_each(|cut| _ = cut.products.swap_remove(at));
        }
    }
    let exec = run.exec.sized(2 * cuts.len() * cut.values.len());
    cut.products = exec.map(cuts.iter_mut(), |other| {
        let product = vectorized!(Isa::active(), _ => other.direction().dot(direction));
        other.products.push(product);
        Ok(product)
    })?;
    cut.products.push(cut.direction().squared_norm());
    cuts.push(cut);
    Ok(())
}

/// Finds the shares that maximise `Σ share · loss - |Σ share · direction|²/2`.
fn solve_master(run: &Run, cuts: &mut [Cut]) -> Result<()> {
    let (exec, count) = (run.exec.without_time_limit(), cuts.len());
    let overflow = || Error::Invalid("the cuts overflowed: reduce the scale of the features, the loss or C".to_owned());
    let products: Vec<f64> = cuts.iter().flat_map(|cut| &cut.products).copied().collect();
    if !products.iter().all(|product| product.abs() <= crate::data::MAX_MAGNITUDE) {
        return Err(overflow());
    }
    let weights = Weights::new(None, count)?;
    let usage = KernelUse::new(&weights, Access::ExactValues);
    let kernel = TrainingKernel::new(exec, Samples::Precomputed(Matrix::dense(&products, count, count)?), usage)?;
    let variable =
        |(sample, cut): (u32, &Cut)| qp::Variable { sample, group: 0, target: cut.loss, low: 0.0, high: 2.0 };
    let problem = qp::Problem { variables: (0..).zip(&*cuts).map(variable).collect(), sums: vec![1.0], epsilon: 0.0 };
    let settings = qp::Settings { max_iterations: 1000 * count as u64, shrinking: false, share: 0.0 };
    let guess = cuts.iter().map(|cut| cut.share).collect();
    let tolerance = MASTER_SHARE * (run.upper - run.lower);
    let solution =
        kernel.with_view(|view| qp::Solver::new(exec, view, &problem, Some(guess), settings)?.run(tolerance))?;
    let shares = solution.map_err(|_| overflow())?.values;
    // The bound holds only if the shares sum to at most 1.
    let total = shares.iter().sum::<f64>().max(1.0);
    for (cut, share) in cuts.iter_mut().zip(shares) {
        (cut.share, cut.idle) = (share / total, if share > 0.0 { 0 } else { cut.idle + 1 });
    }
    Ok(())
}
