//! Any formulation under Nyström's approximation of its kernel, so that the model is a sum over a few landmarks.
//!
//! That is a linear problem in the features `L⁻¹ K(landmarks, x)`, where `LL'` is the landmarks' kernel matrix.

use super::head_start::as_linear;
use super::options::{FitOptions, Method};
use super::program::{Examples, Program, Solved};
use super::solving::solve;
use crate::data::{Design, Matrix, Weights, spread};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::{KernelSpec, Nystrom, Samples, TrainingKernel};
use crate::linalg::Cholesky;
use crate::simd::{add_scaled, dot};
use crate::solver::Report;
use crate::solver::linear::sharded::{self, Blocks, Evaluation, Features, Request, Shape, parts_of};
use crate::solver::linear::{Intercept, LinearSolver, Loss, Settings};
use crate::solver::qp::Problem;

/// With up to this many multiply-adds in a step, the interior point method on stored features is as quick, and exact.
const SMALL: usize = 1 << 30;
/// Added to the landmarks' diagonal, as a share of it, so that whitening a Hessian does not magnify its rounding.
const JITTER: f64 = 1e-6;
/// With no larger entry on the inverse's diagonal, kernel values in single precision do.
const WELL_CONDITIONED: f64 = 1e4;
/// A fit starts from the rough solution on one in this many examples, while that leaves this many for each landmark.
const THINNING: (usize, usize) = (8, 20);

pub(super) fn solve_at_rank(
    exec: Exec,
    program: &dyn Program,
    kernel: &TrainingKernel,
    examples: &Examples,
    options: &FitOptions,
    share: f64,
    rank: usize,
) -> Result<Solved> {
    let landmarks = kernel.landmarks_among(exec, &examples.samples, rank)?;
    let is_large = options.method != Method::InteriorPoint && examples.samples.len() * landmarks.len().pow(2) > SMALL;
    let linear = |problem: Problem| {
        as_linear(&problem).filter(|_| problem.sums == [0.0]).map(|(loss, examples)| (loss, Vec::from_iter(examples)))
    };
    match is_large.then(|| program.problem(examples)).transpose()?.and_then(linear) {
        Some((loss, examples)) => in_blocks(exec, kernel, landmarks, loss, &examples, options, share),
        None => on_stored_features(exec, program, kernel, landmarks, examples, options, share),
    }
}

fn on_stored_features(
    exec: Exec,
    program: &dyn Program,
    kernel: &TrainingKernel,
    landmarks: Vec<u32>,
    examples: &Examples,
    options: &FitOptions,
    share: f64,
) -> Result<Solved> {
    let (count, rank) = (examples.samples.len(), landmarks.len());
    let nystrom = kernel.with_view(|view| Nystrom::new(exec, view.exact_once, landmarks, 0.0))?;
    let features = kernel.with_view(|view| nystrom.features(exec, view.exact_once, &examples.samples))?;
    let weights = Weights::new(Some(&examples.iter().map(|example| example.2).collect::<Vec<_>>()), count)?;
    let options = FitOptions { method: Method::InteriorPoint, rank: None, ..*options };
    let samples = Samples::Features(Matrix::dense(&*features, count, rank)?, KernelSpec::LINEAR);
    let linear = TrainingKernel::new(exec, samples, options.kernel_use(&weights))?;
    let rows = Examples { samples: weights.rows().to_vec(), targets: examples.targets.clone(), weights: &weights };
    let (solved, mut direction) = (solve(exec, program, &linear, &rows, &options, None, share)?, vec![0.0; rank]);
    solved.terms.iter().for_each(|&(row, dual)| add_scaled(&mut direction, dual, &features[row as usize * rank..]));
    Ok(Solved { terms: terms_of(exec, &nystrom, direction)?, ..solved })
}

/// The sum over the landmarks that equals these weights on the features.
fn terms_of(exec: Exec, nystrom: &Nystrom, mut weights: Vec<f64>) -> Result<Vec<(u32, f64)>> {
    nystrom.factor.backward(exec, &mut weights)?;
    Ok(nystrom.landmarks.iter().copied().zip(weights).filter(|term| term.1 != 0.0).collect())
}

/// The blocks hold plain kernel values, which are cheap to make again and, for a narrow kernel, mostly zero. Only the
/// driver's vectors and Hessians pass through `L`.
fn in_blocks(
    exec: Exec,
    kernel: &TrainingKernel,
    mut landmarks: Vec<u32>,
    loss: Loss,
    examples: &[(u32, f64, f64)],
    options: &FitOptions,
    share: f64,
) -> Result<Solved> {
    landmarks.sort_unstable_by_key(|&sample| kernel.rank(sample));
    let (rank, scale) = (landmarks.len(), kernel.diagonal(exec, &landmarks)?.into_iter().fold(0.0, f64::max));
    let (gram, room) = (kernel.exact(), kernel.room_for_rows());
    let nystrom = Nystrom::new(exec, gram, landmarks, JITTER * scale)?;
    let is_single = (1e-15..1e15).contains(&scale)
        && nystrom.factor.inverse_diagonal(exec)?.iter().all(|entry| entry * scale <= WELL_CONDITIONED);
    let negligible = scale * if is_single { f64::from(f32::EPSILON) / 4.0 } else { 1e-13 };
    let values = |exec: Exec, samples: &[u32], out: &mut [f64]| {
        gram.fill(exec, samples, &nystrom.landmarks, &mut out.chunks_mut(rank).collect::<Vec<_>>())?;
        out.iter_mut().for_each(|value| *value = if value.abs() > negligible { *value } else { 0.0 });
        Ok(())
    };
    let sample: Vec<u32> = spread(&Vec::from_iter(examples.iter().map(|example| example.0)), 128).collect();
    let mut sampled = vec![0.0; sample.len() * rank];
    values(exec, &sample, &mut sampled)?;
    let is_sparse = 4 * crate::linalg::nonzeros(&sampled) < sampled.len();
    let features = |exec: Exec, samples: &[u32]| {
        Design::made(samples.len(), rank, is_single, is_sparse, &|rows, out| values(exec, &samples[rows], out))
    };
    let max_iterations = options.max_iter.unwrap_or(u64::MAX);
    let settings = Settings { solver: LinearSolver::OutOfCore, tolerance: options.tol, max_iterations, seed: 0, share };
    let (mut weights, report) =
        Whitened { exec, factor: &nystrom.factor, features: &features, loss, room }.solve(examples, settings)?;
    let intercept = weights.pop().unwrap_or_default();
    let width =
        if let Loss::EpsilonInsensitive(epsilon) = loss { epsilon } else { dot(&weights, &weights).sqrt().recip() };
    Ok(Solved { terms: terms_of(exec, &nystrom, weights)?, intercept, report, width, slope: None })
}

/// Blocks of kernel values, seen as Nyström's features.
struct Whitened<'a> {
    exec: Exec<'a>,
    factor: &'a Cholesky,
    features: Features<'a>,
    loss: Loss,
    room: usize,
}

impl Whitened<'_> {
    fn solve(&self, examples: &[(u32, f64, f64)], settings: Settings) -> Result<(Vec<f64>, Report)> {
        let (rank, (step, least)) = (self.factor.size(), THINNING);
        let thinned =
            || examples.iter().step_by(step).map(|&(sample, target, cost)| (sample, target, cost * step as f64));
        let rough = Settings { tolerance: 0.2, share: 0.0, ..settings };
        let start = (examples.len() >= step * least * rank).then(|| self.solve(&Vec::from_iter(thinned()), rough));
        let mut blocks = Blocks::new(examples, self.loss, self.features, rank, self.room);
        let shape = Shape { loss: self.loss, intercept: Intercept::Free, columns: rank };
        let start = start.transpose()?.map(|rough| rough.0);
        sharded::solve(self.exec, &mut |request| self.ask(&mut blocks, request), shape, start, settings)
    }

    fn ask(&self, blocks: &mut Blocks, request: &Request) -> Result<Vec<f64>> {
        let (exec, factor, rank) = (self.exec, self.factor, self.factor.size());
        let mut request = request.clone();
        if let Request::Evaluate(Evaluation { weights: vector, .. })
        | Request::Along { direction: vector, .. }
        | Request::Times(vector) = &mut request
            && let Some(features) = vector.get_mut(..rank)
        {
            factor.backward(exec, features)?;
        }
        let mut reply = blocks.ask(exec, &request)?;
        match request {
            Request::Times(_) => factor.forward(exec, &mut reply[..rank])?,
            Request::Evaluate(Evaluation { stride, .. }) => {
                let [_, combined, hessian] = parts_of(&mut reply, rank + 1);
                factor.forward(exec, &mut combined[..rank])?;
                // A diagonal only scales conjugate gradients, and the plain one does as well.
                if stride > 0 {
                    self.whiten(hessian)?;
                }
            }
            _ => {}
        }
        Ok(reply)
    }

    /// `L⁻¹ H L'⁻¹`, for the lower triangle of an `H` whose last row is the intercept's.
    fn whiten(&self, triangle: &mut [f64]) -> Result<()> {
        let (exec, rank) = (self.exec, self.factor.size());
        let (features, last) = triangle.split_at_mut(rank * (rank + 1) / 2);
        self.factor.forward(exec, &mut last[..rank])?;
        let square = |entry: &dyn Fn(usize, usize) -> f64| {
            Vec::from_iter((0..rank * rank).map(|at| entry(at / rank, at % rank)))
        };
        let mut half = square(&|i, j| features[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)]);
        self.factor.forward(exec, &mut half)?;
        let mut whole = square(&|i, j| half[j * rank + i]);
        self.factor.forward(exec, &mut whole)?;
        (0..rank).for_each(|i| features[i * (i + 1) / 2..][..=i].copy_from_slice(&whole[i * rank..][..=i]));
        Ok(())
    }
}
