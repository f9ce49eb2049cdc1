//! The permutation test: how often do shuffled outcomes give a weight as large as the true ones do?
//!
//! Family-wise p-values compare each weight with the largest of all in each shuffle, after every feature's weights
//! have been divided by their root mean square over the shuffles (Westfall and Young's max-T).

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::combinations::{BATCH, Combinations, Visit, linear_kernel, sum_over_batches, varying_columns};
use crate::data::{Matrix, Outcomes, RowReader, Weights, check_targets, check_values};
use crate::error::{Result, check_parameter, ensure};
use crate::exec::{Buffer, Exec, Runtime, require_memory};
use crate::kernel::{Access, LowRankFactor, Measures, TrainingKernel};
use crate::linalg::transposed;
use crate::machine::{Examples, FitOptions, Linear, LinearOptions, Machine, solve};
use crate::model::Task;
use crate::multiclass::{Labels, LinearMachine};
use crate::simd::dot;
use crate::solver::linear::{Intercept, Penalty};
use crate::solver::{Report, Status};

/// Weights this close are equal: the same labels in another order, or all of them swapped, differ by rounding.
const TIE: f64 = 1.0 - 1e-9;

/// The machine to refit, and how.
#[derive(Clone, Copy)]
pub enum Refit<'a> {
    /// A classifier or a regression with the linear kernel.
    Kernel(Machine, FitOptions<'a>),
    /// A linear classifier or regression.
    Linear(Linear, LinearOptions<'a>),
}

/// A permutation test. Outcomes are two classes or real targets; rows must be exchangeable, so they have no weights.
#[derive(Clone, Copy)]
pub struct Permutations<'a> {
    /// The machine.
    pub refit: Refit<'a>,
    /// The number of shuffles.
    pub count: usize,
    /// Seeds them.
    pub seed: u64,
}

/// The outcome of a permutation test, for each feature.
pub struct PermutationTest {
    /// The weights under the true outcomes. A positive one favours the second class.
    pub weights: Vec<f64>,
    /// The share of fits, the true one included, whose weight is at least as large.
    pub p_values: Vec<f64>,
    /// The share whose largest standardised weight is.
    pub familywise_p_values: Vec<f64>,
    /// The report of a fit that stopped early, if there is one.
    pub early_stop: Option<Report>,
}

/// Each fit's weights or, if those are more numbers, its coefficient for each row.
struct Fits {
    vectors: Vec<Vec<f64>>,
    are_weights: bool,
    early_stop: Option<Report>,
}

impl Permutations<'_> {
    /// Runs the test.
    pub fn test(&self, x: Matrix, outcomes: Outcomes, runtime: &Runtime) -> Result<PermutationTest> {
        check_parameter("n_permutations", self.count, (1..=1 << 24).contains(&self.count), "[1, 2^24]")?;
        let (sample_weight, class_weight) = match &self.refit {
            Refit::Kernel(_, options) => (options.sample_weight, options.class_weight),
            Refit::Linear(_, options) => (options.sample_weight, options.class_weight),
        };
        ensure!(sample_weight.is_none(), "a permutation test takes no sample weights");
        match outcomes {
            Outcomes::Labels(labels) => {
                let classes = Labels::new(labels, x.rows(), None, class_weight)?.classes.len();
                ensure!(classes == 2, "a permutation test compares two classes, but there are {classes}");
            }
            _ => check_targets(outcomes.targets()?, x.rows())?,
        }
        require_memory((self.count + 1) * x.rows().min(x.columns()) * size_of::<f64>())?;
        runtime.run(100.0 * (self.count * x.rows() * x.row_size()) as f64, |exec| {
            check_values(exec, x)?;
            let fits = match self.refit {
                Refit::Kernel(machine, options) => self.fit_on_kernel(exec, x, outcomes, machine, &options)?,
                Refit::Linear(machine, options) => self.fit_linear(exec, x, outcomes, machine, &options)?,
            };
            compare(exec, x, &fits)
        })
    }

    /// Runs `fit` on the true outcomes, and on each shuffle of them.
    fn fit_all(
        &self,
        exec: Exec,
        outcomes: Outcomes,
        width: usize,
        are_weights: bool,
        fit: impl Fn(Outcomes) -> Result<(Vec<f64>, Report)> + Sync,
    ) -> Result<Fits> {
        fn shuffled<T: Copy>(values: &[T], seed: Option<u64>) -> Vec<T> {
            let mut values = values.to_vec();
            seed.into_iter().for_each(|seed| values.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed)));
            values
        }
        let fits = exec.queue(self.count + 1, width, |number| {
            let seed = (number > 0).then_some((self.seed << 25).wrapping_add(number as u64));
            exec.advance(1.0 / (self.count + 1) as f64);
            match outcomes {
                Outcomes::Labels(labels) => fit(Outcomes::Labels(&shuffled(labels, seed))),
                _ => fit(Outcomes::Targets(&shuffled(outcomes.targets()?, seed))),
            }
        })?;
        let early_stop = fits.iter().map(|fit| fit.1).find(|report| report.status != Status::Converged);
        Ok(Fits { vectors: fits.into_iter().map(|fit| fit.0).collect(), are_weights, early_stop })
    }

    fn fit_on_kernel(
        &self,
        exec: Exec,
        x: Matrix,
        outcomes: Outcomes,
        machine: Machine,
        options: &FitOptions,
    ) -> Result<Fits> {
        machine.formulation().check()?;
        options.check()?;
        let is_wide = x.columns() > x.rows();
        let fit_all = |kernel: &TrainingKernel| {
            let samples = kernel.samples_of(&[0]);
            self.fit_all(exec, outcomes, kernel.max_solvers(), !is_wide, |outcomes| {
                let (targets, weights): (Vec<f64>, Weights) = if machine.task() == Task::Classification {
                    let labels = Labels::new(outcomes.labels()?, x.rows(), None, options.class_weight)?;

                    (labels.of_row.iter().map(|&label| 2.0 * f64::from(label) - 1.0).collect(), labels.weights)
                } else {
                    (outcomes.targets()?.to_vec(), Weights::new(None, x.rows())?)
                };
                let samples: Vec<u32> = samples.iter().copied().filter(|&row| weights.of(row) > 0.0).collect();
                let targets = samples.iter().map(|&row| targets[row as usize]).collect();
                let examples = Examples { samples, targets, weights: &weights };
                let solved = solve(exec, machine.formulation(), kernel, &examples, options, None, 0.0)?;
                Ok((vector_of(x, &solved.terms, !is_wide), solved.report))
            })
        };
        let set_up = |access| linear_kernel(exec, x, true, access, options.cache_size);
        if x.rows() > 8 * x.row_size() || !Measures::fit_within(options.cache_size, x.rows())? {
            return fit_all(&set_up(options.access())?);
        }
        let measures = set_up(Access::ExactValues)?.measures(exec, &Vec::from_iter(0..x.rows() as u32))?;
        fit_all(&set_up(Access::ExactValues)?.stored(exec, &measures, &mut Buffer::default())?)
    }

    fn fit_linear(
        &self,
        exec: Exec,
        x: Matrix,
        outcomes: Outcomes,
        machine: Linear,
        options: &LinearOptions,
    ) -> Result<Fits> {
        // Under the L2 penalty, wide rows can be swapped for a square factor of their kernel.
        let factor = if machine.penalty == Penalty::L2 && x.row_size() > 2 * x.rows() {
            let kernel = linear_kernel(exec, x, options.intercept == Intercept::Free, Access::ExactValues, None)?;
            let all: Vec<u32> = (0..x.rows() as u32).collect();
            let factor = kernel.with_view(|view| {
                let mut diagonal = vec![[0.0]; all.len()];
                all.chunks(1)
                    .zip(&mut diagonal)
                    .try_for_each(|(row, out)| view.exact_once.fill(exec, row, row, &mut [out]))?;
                LowRankFactor::new(exec, view.exact_once, &all, diagonal.into_flattened(), all.len())
            });
            Some(factor?)
        } else {
            None
        };
        let features = factor.as_ref().map_or(Ok(x), LowRankFactor::matrix)?;
        let goes_on = |_| exec.check().is_ok();
        let runtime = Runtime { threads: Some(1), monitor: Some(&goes_on), ..options.runtime };
        self.fit_all(exec, outcomes, exec.threads(), factor.is_none(), |outcomes| {
            let fit = LinearMachine::Linear(machine).fit(features, outcomes, &LinearOptions { runtime, ..*options })?;
            let vector =
                if factor.is_some() { vector_of(x, &fit.duals[0], false) } else { fit.model.weights().to_vec() };
            Ok((vector, fit.reports[0]))
        })
    }
}

/// A fit's terms as weights, or as a coefficient for each row.
fn vector_of(x: Matrix, terms: &[(u32, f64)], as_weights: bool) -> Vec<f64> {
    let (mut vector, mut reader) = (vec![0.0; if as_weights { x.columns() } else { x.rows() }], RowReader::new(x));
    for &(row, coefficient) in terms {
        if as_weights {
            reader.add_to(row as usize, coefficient, &mut vector)
        } else {
            vector[row as usize] = coefficient
        }
    }
    vector
}

fn compare(exec: Exec, x: Matrix, fits: &Fits) -> Result<PermutationTest> {
    // Rounding leaves a constant feature a tiny weight, which standardising would blow up.
    let varies = varying_columns(x);
    let (width, total, batches) = (x.columns(), fits.vectors.len() as f64, Vec::from_iter(fits.vectors.chunks(BATCH)));
    let combinations = (!fits.are_weights).then(|| Combinations::new(x)).transpose()?;
    let visit_batch = |vectors: &&[Vec<f64>], visit: Visit| match &combinations {
        Some(combinations) => combinations.visit(exec, &vectors.concat(), visit),
        None => {
            let by_feature = transposed(&vectors.concat(), vectors.len());
            by_feature.chunks(vectors.len()).enumerate().for_each(|(feature, weights)| visit(feature, weights));
            Ok(())
        }
    };
    // The true weights come from a whole batch, so that they are rounded as they are when they are counted.
    let mut weights = vec![0.0; width];
    visit_batch(&batches[0], &mut |feature, own| weights[feature] = own[0])?;
    let term = |feature: usize, shuffled: &[f64]| {
        let least = if varies[feature] { TIE * weights[feature].abs() } else { 0.0 };
        [shuffled.iter().filter(|weight| weight.abs() >= least).count() as f64, dot(shuffled, shuffled)]
    };
    let sums = sum_over_batches(exec, &batches, width, visit_batch, term)?;
    let scale =
        |(sums, &varies): (&[f64; 2], &bool)| if varies && sums[1] > 0.0 { sums[1].sqrt().recip() } else { 0.0 };
    let scales: Vec<f64> = sums.iter().zip(&varies).map(scale).collect();
    let largest_in = |batch: &&[Vec<f64>]| {
        let mut maxima = vec![0.0; batch.len()];
        let mut raise = |feature: usize, weights: &[f64]| {
            maxima
                .iter_mut()
                .zip(weights)
                .for_each(|(most, weight)| *most = f64::max(*most, weight.abs() * scales[feature]));
        };
        visit_batch(batch, &mut raise).map(|()| maxima)
    };
    let mut maxima = exec.map(&batches, largest_in)?.concat();
    maxima.sort_unstable_by(|a, b| b.total_cmp(a));
    let familywise = |(weight, scale): (&f64, &f64)| {
        maxima.partition_point(|&most| most >= TIE * weight.abs() * scale) as f64 / total
    };
    Ok(PermutationTest {
        p_values: sums.iter().map(|sums| sums[0] / total).collect(),
        familywise_p_values: weights.iter().zip(&scales).map(familywise).collect(),
        weights,
        early_stop: fits.early_stop,
    })
}
