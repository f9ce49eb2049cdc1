//! One shard's part in each reply.

use super::request::{Evaluation, LENGTHS, Request};
use crate::error::Result;
use crate::exec::Exec;
use crate::linalg::{Symmetric, nonzeros};
use crate::simd::add_scaled;
use crate::solver::linear::Problem;
use crate::solver::linear::loss::{Example, Risk, with_risk};

/// The arrays in a shard's memory: each example's score, its change along the last direction, its centre, its
/// curvature and its dual variable. They start as zeros.
pub(crate) const MEMORY: usize = 5;

/// The sum of some shards' replies.
#[derive(Default)]
pub(crate) struct Reply {
    numbers: Vec<f64>,
    hessian: Option<Symmetric>,
}

impl Reply {
    pub fn into_numbers(mut self) -> Vec<f64> {
        if let Some(hessian) = self.hessian {
            (0..hessian.size()).for_each(|i| self.numbers.extend((0..=i).map(|j| hessian.at(i, j))));
        }
        self.numbers
    }

    /// Adds the reply of these examples, and updates their `memory`.
    pub fn add(&mut self, exec: Exec, problem: &Problem, memory: &mut [f64], request: &Request) -> Result<()> {
        let (count, products) = (problem.len(), problem.products(exec));
        let mut arrays = memory.chunks_mut(count);
        let memory: [&mut [f64]; MEMORY] = std::array::from_fn(|_| arrays.next().unwrap_or_default());
        let numbers = match request {
            Request::Survey { centre } => {
                let mut norms = vec![0.0; count];
                products.squared_norms(&mut norms)?;
                let terms = |example: Example, [norm]: [f64; 1]| {
                    [1.0, example.cost, example.target, (example.target - centre).abs(), norm]
                };
                [&problem.sum(exec, [&norms], terms)?[..], &[(count * problem.design.row_size()) as f64]].concat()
            }
            Request::Evaluate(evaluation) => self.evaluate(exec, problem, memory, evaluation)?,
            Request::Along { width, direction } => {
                let [scores, changes, centres, ..] = memory;
                products.scores(direction, changes)?;
                let along = |length| problem.rounded_along(exec, [scores, changes, centres], *width, length);
                LENGTHS
                    .into_iter()
                    .map(|length| along(length).map(|sums| [sums[1], sums[3]]))
                    .collect::<Result<Vec<_>>>()?
                    .concat()
            }
            Request::Times(vector) => products.hessian_times(memory[3], vector)?,
        };
        self.numbers.resize(numbers.len(), 0.0);
        add_scaled(&mut self.numbers, 1.0, &numbers);
        Ok(())
    }

    fn evaluate(
        &mut self,
        exec: Exec,
        problem: &Problem,
        [scores, changes, centres, curvatures, duals]: [&mut [f64]; MEMORY],
        evaluation: &Evaluation,
    ) -> Result<Vec<f64>> {
        let Evaluation { ref weights, length, width, recentring, stride, scales } = *evaluation;
        let (count, products) = (problem.len(), problem.products(exec));
        if weights.is_empty() {
            add_scaled(scores, length, changes);
        } else {
            products.scores(weights, scores)?;
        }
        with_risk!(problem.loss, risk => for at in 0..count {
            let (example, score) = (problem.example(at), scores[at]);
            if recentring != 0.0 {
                let (low, high) = risk.range(example);
                centres[at] = if recentring > 0.0 { risk.respond(example, score, centres[at], recentring).0 } else { low.midpoint(high) };
            }
            let (dual, curvature) = risk.respond(example, score, centres[at], width);
            (duals[at], curvatures[at]) = (dual * scales[usize::from(dual < 0.0)], curvature);
        });
        let [loss, gap] = problem.loss_and_gap(exec, scores, duals, 1.0)?;
        let (up, down) = duals.iter().fold((0.0, 0.0), |sums, dual| (sums.0 + dual.max(0.0), sums.1 + dual.min(0.0)));
        let mut numbers = [vec![loss, gap, nonzeros(curvatures) as f64, up, down], products.combine(duals)?].concat();
        if stride == 0 {
            numbers.extend(products.hessian_diagonal(curvatures)?);
            return Ok(numbers);
        }
        let mut thinned = curvatures.to_vec();
        for (rank, curvature) in thinned.iter_mut().filter(|curvature| **curvature != 0.0).enumerate() {
            *curvature *= if rank % stride == 0 { stride as f64 } else { 0.0 };
        }
        let hessian = self.hessian.take().map_or_else(|| Symmetric::zeroed(products.width()), Ok)?;
        products.add_hessian(&thinned, self.hessian.insert(hessian))?;
        Ok(numbers)
    }
}
