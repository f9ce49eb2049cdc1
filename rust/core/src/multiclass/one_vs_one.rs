//! One machine for each pair of classes, with one table of support vectors.

use super::labels::Labels;
use crate::data::Weights;
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::{Access, KernelUse, Samples, TrainingKernel};
use crate::machine::{Examples, Fit, FitOptions, Formulation, Solved, solve_calibrated};
use crate::model::{Task, pairs};

/// Solves one pair's problem, given a start and its share of the whole fit.
type PairSolver<'a> =
    &'a (dyn Fn(Exec, &TrainingKernel, &Examples, Option<&[(u32, f64)]>, f64) -> Result<Solved> + Sync);

/// `scale_weights` are the weights that `gamma="scale"` takes into account.
pub(super) fn fit_formulation(
    formulation: &dyn Formulation,
    samples: Samples,
    labels: &Labels,
    scale_weights: &Weights,
    options: &FitOptions,
) -> Result<Fit> {
    let solver: PairSolver = &|exec, kernel, examples, start, share| {
        Ok(solve_calibrated(exec, formulation, kernel, examples, options, start.into(), share)?.0)
    };
    fit(samples, labels, scale_weights, options, (true, options.access()), solver)
}

/// `sums_to_zero` and `access` describe the solver; see [`KernelUse`].
pub(super) fn fit(
    samples: Samples,
    labels: &Labels,
    scale_weights: &Weights,
    options: &FitOptions,
    (sums_to_zero, access): (bool, Access),
    solver: PairSolver,
) -> Result<Fit> {
    options.check()?;
    let classes = &labels.classes;
    let warm_start = options
        .warm_start
        .filter(|model| model.task() == Task::Classification && model.class_sizes().len() == classes.len());
    let options = &FitOptions { warm_start, ..*options };
    let size = |(first, second): (usize, usize)| ((classes[first].len() + classes[second].len()) as f64).powi(2);
    let total_size: f64 = pairs(classes.len()).map(size).sum();
    // The largest problems go first, so that no thread is left with one at the end.
    let mut queue: Vec<(usize, (usize, usize))> = pairs(classes.len()).enumerate().collect();
    queue.sort_by(|a, b| size(b.1).total_cmp(&size(a.1)));

    options.runtime.run(samples.work(), |exec| {
        let usage = KernelUse {
            weights: scale_weights,
            classes: classes.clone(),
            problems: queue.len(),
            sums_to_zero,
            access,
            cache_size: options.cache_size,
        };
        let kernel = TrainingKernel::new(exec, samples, usage)?;
        let mut solved = exec.queue(queue.len(), kernel.max_solvers(), |turn| {
            let (number, (first, second)) = queue[turn];
            if classes[first].is_empty() || classes[second].is_empty() {
                return Ok((
                    number,
                    Solved::walkover(
                        !classes[first].is_empty(),
                        !classes[second].is_empty(),
                        options.probability.is_some(),
                    ),
                ));
            }
            let rows = kernel.samples_of(&[first, second]);
            let targets = rows
                .iter()
                .map(|&row| if labels.of_row[row as usize] as usize == first { 1.0 } else { -1.0 })
                .collect();
            let examples = Examples { samples: rows, targets, weights: &labels.weights };
            let (start, share) = (options.start_for((first, second)), size((first, second)) / total_size);
            Ok((number, solver(exec, &kernel, &examples, start.as_deref(), share)?))
        })?;
        solved.sort_unstable_by_key(|entry| entry.0);
        let solved: Vec<Solved> = solved.into_iter().map(|entry| entry.1).collect();
        Fit::of_pairs(kernel, labels.of_row, classes, &solved)
    })
}
