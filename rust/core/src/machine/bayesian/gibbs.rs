//! Gibbs's sampler: the latent precisions from inverse Gaussians, and then the weights from the Gaussian that they give.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{InverseGaussian, StandardNormal};

use super::gaussian::{Batch, Gaussian};
use super::{Inferred, Problem, sweeps};
use crate::error::{Error, Result};
use crate::linalg::{Cholesky, Triangle, multiply_add, view, view_mut, zeros};
use crate::simd::add_scaled;
use crate::solver::{Report, Status};

/// Beyond this mean, the sampler of the inverse Gaussian loses its digits, and the distribution hardly changes.
const MAX_MEAN: f64 = 1e5;

/// The chain starts at the variational mean, and a fifth as many draws again are discarded first.
pub(super) fn sample(batch: &Batch, problem: &Problem, draws: u64, seed: u64, share: f64) -> Result<Inferred> {
    let (exec, prior, width, discarded) = (batch.products.exec, problem.prior, batch.products.width(), draws / 5);
    let start = sweeps::maximise_bound(batch, problem, 0.0)?.0.mean;
    let (mut random, mut shortfalls) = (Xoshiro256PlusPlus::seed_from_u64(seed), batch.shortfalls(&start)?);
    // Sums over the kept draws, measured from the start.
    let (mut mean, mut first, mut second, mut objective, mut kept) =
        (vec![0.0; width], vec![0.0; width], zeros(width, width)?, 0.0, 0);
    let no_variances = vec![0.0; shortfalls.len()];
    for number in 0..discarded + draws {
        let mut precision = |(u, weight): (&f64, &f64)| {
            let distribution = InverseGaussian::new((weight * u.abs()).recip().min(MAX_MEAN), 1.0);
            distribution.map(|distribution| weight * weight * random.sample(distribution).max(0.0))
        };
        let precisions =
            shortfalls.iter().zip(batch.weights).map(&mut precision).collect::<std::result::Result<Vec<_>, _>>();
        let gaussian = Gaussian::given(batch, &precisions.map_err(|_| overflow())?, prior)?;
        let mut draw: Vec<f64> = (0..width).map(|_| random.sample(StandardNormal)).collect();
        gaussian.factor.backward(exec, &mut draw)?;
        add_scaled(&mut draw, 1.0, &gaussian.mean);
        shortfalls = batch.shortfalls(&draw)?;
        exec.advance(share / (discarded + draws) as f64);
        let is_late = exec.out_of_time();
        if number >= discarded || is_late {
            objective +=
                prior.variance * (prior.penalty(&draw) + batch.loss(shortfalls.iter().copied(), &no_variances));
            // The conditional means have the draws' expectation, and less noise.
            add_scaled(&mut mean, 1.0, &gaussian.mean);
            add_scaled(&mut draw, -1.0, &start);
            add_scaled(&mut first, 1.0, &draw);
            multiply_add(view_mut(&mut second, width), 1.0, view(&draw, 1), view(&draw, width));
            kept += 1;
        }
        if is_late {
            break;
        }
    }
    let count = kept as f64;
    mean.iter_mut().for_each(|entry| *entry /= count);
    let entry = |i: usize, j: usize| {
        let (square, floor) = (second[i * width + j] / count, if i == j { 1e-280 } else { 0.0 });
        square * if i == j { 1.0 + 1e-10 } else { 1.0 } - first[i] * first[j] / (count * count) + floor
    };
    let factor = Cholesky::new(exec, || Triangle::<f64>::of_entries(exec, width, entry))?.ok_or_else(overflow)?;
    let status = if kept < draws { Status::TimeLimit } else { Status::Converged };
    Ok(Inferred {
        mean,
        loadings: factor.columns()?,
        report: Report { status, iterations: kept, objective: objective / count, gap: 0.0 },
    })
}

fn overflow() -> Error {
    Error::Invalid("the sampler's numbers overflowed: reduce the scale of X, C or the weights".to_owned())
}
