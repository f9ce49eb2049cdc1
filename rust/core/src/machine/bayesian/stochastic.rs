//! Stochastic variational inference: each batch, scaled up to stand for all rows, is blended into the Gaussian's natural
//! parameters at a falling rate. A pass takes time linear in the rows, and memory for one batch.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::gaussian::{Batch, Gaussian, Sums};
use super::space::Space;
use super::{Inferred, Problem};
use crate::error::Result;
use crate::exec::Exec;
use crate::solver::{Progress, Report, Status};

/// The rate is the step's number to the power of minus this, which lies between a half and 1 (Robbins and Monro).
const DECAY: f64 = 0.65;
/// Rows whose features are held at once while the bound is summed.
const PART: usize = 8192;

struct State {
    sums: Sums,
    gaussian: Option<Gaussian>,
    /// Of the rows of this pass, each under the Gaussian that it met.
    loss: f64,
}

pub(super) fn infer(
    exec: Exec,
    space: &Space,
    problem: &Problem,
    batch_size: usize,
    seed: u64,
) -> Result<Vec<Inferred>> {
    let (count, mut random) = (problem.rows.len(), Xoshiro256PlusPlus::seed_from_u64(seed));
    let (batches, mut order) = (count.div_ceil(batch_size), (0..count).collect::<Vec<_>>());
    let start = |_| Ok(State { sums: Sums::new(space.width())?, gaussian: None, loss: 0.0 });
    let mut states: Vec<State> = (0..problem.signs.len() / count).map(start).collect::<Result<_>>()?;
    let (mut progress, mut objective, mut passes, mut steps) = (Progress::new(problem.share), f64::INFINITY, 0, 0.0f64);
    let (status, gain) = loop {
        order.shuffle(&mut random);
        let mut is_cut_short = false;
        for number in 0..batches {
            let members = &mut order[number * count / batches..(number + 1) * count / batches];
            members.sort_unstable();
            steps += 1.0;
            let rate = if batches == 1 { 1.0 } else { steps.powf(-DECAY) };
            let factor = rate * count as f64 / members.len() as f64;
            visit(exec, space, problem, members, &mut states, |state, batch| {
                let precisions = state.meet(batch)?;
                state.sums.blend(1.0 - rate, factor, batch, &precisions)?;
                state.sums.gaussian(exec, problem.prior).map(|gaussian| state.gaussian = Some(gaussian))
            })?;
            progress.at(exec, 1.0 - 0.7f64.powf(steps / batches as f64));
            is_cut_short = exec.out_of_time();
            if is_cut_short {
                break;
            }
        }
        passes += 1;
        let reached: f64 = states.iter_mut().map(|state| state.take_objective(exec)).sum::<Result<_>>()?;
        // Once the batches' noise outweighs what is left to gain, a pass soon loses.
        let gain = (std::mem::replace(&mut objective, reached) - reached) / reached.abs().max(f64::MIN_POSITIVE);
        let gain = if passes <= 2 && batches == 1 || is_cut_short {
            f64::INFINITY
        } else if batches == 1 {
            gain.abs()
        } else {
            gain.max(0.0)
        };
        if let Some(status) = problem.stop(exec, passes, if gain <= 1e-15 { 0.0 } else { gain }) {
            break (status, gain);
        }
    };
    // The exact bound takes another pass, for which a time limit leaves no room.
    order.sort_unstable();
    for members in order.chunks(PART).take_while(|_| status != Status::TimeLimit) {
        visit(exec, space, problem, members, &mut states, |state, batch| state.meet(batch).map(drop))?;
    }
    progress.at(exec, 1.0);
    let finish = |mut state: State| {
        let objective = if status == Status::TimeLimit { f64::NAN } else { state.take_objective(exec)? };
        let report = Report { status, iterations: passes, objective, gap: gain };
        state.gaussian.expect("there was a step").into_inferred(exec, report)
    };
    states.into_iter().map(finish).collect()
}

/// Gives `job` each function's state, and these positions among the rows as a batch.
fn visit(
    exec: Exec,
    space: &Space,
    problem: &Problem,
    members: &[usize],
    states: &mut [State],
    job: impl Fn(&mut State, &Batch) -> Result<()> + Sync,
) -> Result<()> {
    let (rows, weights): (Vec<u32>, Vec<f64>) =
        members.iter().map(|&at| (problem.rows[at], problem.weights[at])).unzip();
    space.with_features(exec, &rows, |products, unexplained| {
        exec.for_each(states.iter_mut().zip(problem.signs.chunks(problem.rows.len())), |(state, signs)| {
            let signs: Vec<f64> = members.iter().map(|&at| signs[at]).collect();
            job(state, &Batch { products, unexplained, signs: &signs, weights: &weights })
        })
    })
}

impl State {
    /// Adds a batch's loss, and returns its expected latent precisions.
    fn meet(&mut self, batch: &Batch) -> Result<Vec<f64>> {
        let (shortfalls, variances) = match &self.gaussian {
            Some(gaussian) => (batch.shortfalls(&gaussian.mean)?, batch.variances(gaussian)?),
            None => (vec![1.0; batch.signs.len()], vec![0.0; batch.signs.len()]),
        };
        self.loss += batch.loss(shortfalls.iter().copied(), &variances);
        Ok(batch.precisions(&shortfalls, &variances))
    }

    /// Minus the bound, from the loss since this was last asked.
    fn take_objective(&mut self, exec: Exec) -> Result<f64> {
        let divergence = self.gaussian.as_ref().map_or(Ok(0.0), |gaussian| gaussian.divergence(exec))?;
        Ok(std::mem::take(&mut self.loss) + divergence)
    }
}
