//! Classifiers trained by Pegasos: linear ones against the rest, which can follow a stream, and kernel ones in pairs.

use super::labels::Labels;
use super::one_vs_one::{self, PairSolver};
use super::one_vs_rest::positive_classes;
use crate::data::{Design, Matrix};
use crate::error::{Result, check_parameter, check_positive, ensure};
use crate::exec::{Exec, require_memory};
use crate::kernel::{Access, Samples, TrainingKernel};
use crate::machine::{Examples, Fit, FitOptions, Solved};
use crate::model::LinearModel;
use crate::solver::pegasos::{Features, Packed, Schedule, Sums, descend};
use crate::solver::{Report, Status};

/// A pack's kernel block must fit in memory.
const MAX_PACK: usize = 8192;

/// Stochastic sub-gradient descent on `alpha |w|²/2 + mean hinge loss`.
#[derive(Clone, Copy, Debug)]
pub struct Pegasos {
    /// The factor on the penalty.
    pub alpha: f64,
    /// If given, it replaces `alpha` by `1 / (C n)`, where `n` is the problem's total weight.
    pub c: Option<f64>,
    /// The rows in one step.
    pub batch_size: usize,
    /// With a kernel, the rows that are scored together. It does not change the model.
    pub pack_size: usize,
    /// The passes over the data.
    pub epochs: u64,
    /// Whether the model is a weighted average of the iterates, and not the last.
    pub average: bool,
    /// The constant feature that carries the intercept, which is penalised with the rest; zero for none.
    pub intercept_scaling: f64,
    /// Seeds the order of the rows.
    pub seed: u64,
}

/// What a linear fit needs to go on with more rows.
#[derive(Clone, Debug, Default)]
pub struct PegasosState {
    /// For each function, two running sums over the features and the intercept.
    pub sums: Vec<f64>,
    /// The steps that each function has taken.
    pub steps: Vec<u64>,
    /// The total and the mean weight of the first rows, which fix the meaning of `C` and of later weights.
    pub first_weights: (f64, f64),
}

impl Pegasos {
    fn check(&self) -> Result<()> {
        let (name, strength) = self.c.map_or(("alpha", self.alpha), |c| ("C", c));
        check_positive(name, strength)?;
        check_parameter("batch_size", self.batch_size, self.batch_size > 0, "[1, inf)")?;
        check_parameter(
            "pack_size",
            self.pack_size,
            (1..=MAX_PACK).contains(&self.pack_size),
            &format!("[1, {MAX_PACK}]"),
        )?;
        check_parameter("max_iter", self.epochs, self.epochs > 0, "[1, inf)")?;
        check_parameter(
            "intercept_scaling",
            self.intercept_scaling,
            (0.0..=1e100).contains(&self.intercept_scaling),
            "[0, 1e100]",
        )
    }

    fn schedule(&self, total_weight: f64) -> Schedule {
        let Self { batch_size, pack_size, epochs, average, seed, .. } = *self;
        let alpha = self.c.map_or(self.alpha, |c| 1.0 / (c * total_weight));
        Schedule { alpha, batch_size, pack_size, epochs, average, constant: self.intercept_scaling.powi(2), seed }
    }

    /// Continues a linear fit from `state`, which is empty at first. `options.class_weight` must list the classes,
    /// as these rows may lack some. Returns the model, the epochs begun and whether they were finished.
    pub fn fit_linear(
        &self,
        x: Matrix,
        labels: &[u32],
        state: &mut PegasosState,
        options: &FitOptions,
    ) -> Result<(LinearModel<'static>, u64, Status)> {
        self.check()?;
        let labels = Labels::in_stream(labels, x.rows(), options.sample_weight, options.class_weight)?;
        let (outputs, rows, width) = (positive_classes(labels.classes.len()), labels.weights.rows(), x.columns() + 1);
        let is_new = state.steps.is_empty();
        ensure!(
            is_new || state.steps.len() == outputs.len() && state.sums.len() == 2 * width * outputs.len(),
            "the number of features or classes has changed"
        );
        let (total, mean) = if is_new {
            (labels.weights.total(), labels.weights.total() / rows.len() as f64)
        } else {
            state.first_weights
        };
        let schedule = Schedule { pack_size: MAX_PACK, ..self.schedule(total) };
        let work = 8.0 * (x.rows() * x.row_size()) as f64 * outputs.len() as f64 * self.epochs as f64;
        require_memory(8 * size_of::<f64>() * width * outputs.len())?;
        let results = options.runtime.run(work, |exec| {
            let design = Design::new(exec, x, None)?;
            exec.queue(outputs.len(), exec.threads(), |output| {
                let mut sums = Sums::zeroed(x.columns());
                if !is_new {
                    let (plain, dated) = state.sums[2 * width * output..][..2 * width].split_at(width);
                    sums = Sums { plain: plain.to_vec(), dated: dated.to_vec(), steps: state.steps[output] };
                }
                let pulls: Vec<f64> = labels
                    .against_rest(outputs.start + output)
                    .map(|(_, target, weight)| target * weight / mean)
                    .collect();
                let outcome = descend(
                    exec,
                    &mut Features(&design, rows),
                    &pulls,
                    &schedule,
                    &mut sums,
                    1.0 / outputs.len() as f64,
                )?;
                Ok((sums, outcome))
            })
        })?;
        let (mut weights, mut intercepts) = (Vec::new(), Vec::new());
        for (sums, _) in &results {
            weights.extend(sums.solution(&schedule));
            intercepts.extend(weights.pop());
        }
        ensure!(
            weights.iter().chain(&intercepts).all(|value| value.is_finite()),
            "the weights overflowed: reduce the scale of X, or raise alpha"
        );
        let sums = results.iter().flat_map(|(sums, _)| sums.plain.iter().chain(&sums.dated)).copied().collect();
        *state = PegasosState {
            sums,
            steps: results.iter().map(|(sums, _)| sums.steps).collect(),
            first_weights: (total, mean),
        };
        let (epochs, status) = results
            .iter()
            .map(|result| result.1)
            .find(|outcome| outcome.1 != Status::Converged)
            .unwrap_or(results[0].1);
        Ok((LinearModel::new(weights, intercepts)?, epochs, status))
    }

    /// Fits a kernel machine for each pair of classes. Its reports hold the epochs begun, and no objective or gap.
    pub fn fit_kernel(&self, samples: Samples, labels: &[u32], options: &FitOptions) -> Result<Fit> {
        self.check()?;
        ensure!(self.batch_size <= MAX_PACK, "with a kernel, batch_size can be at most {MAX_PACK}");
        let labels = Labels::new(labels, samples.count(), options.sample_weight, options.class_weight)?;
        let solver: PairSolver = &|exec, kernel, examples, _, share| self.solve_pair(exec, kernel, examples, share);
        one_vs_one::fit(samples, &labels, &labels.sample_weights, options, (false, Access::ExactValues), solver)
    }

    fn solve_pair(&self, exec: Exec, kernel: &TrainingKernel, examples: &Examples, share: f64) -> Result<Solved> {
        let (total, count) = (examples.total_weight(), examples.samples.len());
        let pulls: Vec<f64> =
            examples.iter().map(|(_, target, weight)| target * weight * count as f64 / total).collect();
        let (schedule, mut sums) = (self.schedule(total), Sums::zeroed(count));
        let (iterations, status) = kernel.with_view(|view| {
            descend(exec, &mut Packed::new(view.exact_once, &examples.samples), &pulls, &schedule, &mut sums, share)
        })?;
        let coefficients = sums.solution(&schedule);
        let terms = examples.samples.iter().copied().zip(coefficients.iter().copied());
        let report = Report { status, iterations, objective: f64::NAN, gap: f64::NAN };
        Ok(Solved { report, ..Solved::function(terms, coefficients[count]) })
    }
}
