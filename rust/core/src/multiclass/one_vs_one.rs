//! One machine for each pair of classes, with one table of support vectors.

use super::labels::{Labels, signs_of};
use crate::data::Weights;
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::{Access, KernelUse, Samples, TrainingKernel};
use crate::machine::{Examples, Fit, FitOptions, Formulation, Solved, solve_calibrated};
use crate::model::{Task, pairs};

/// Solves one pair's problem, given a start and its share of the whole fit.
pub(super) type PairSolver<'a> =
    &'a (dyn Fn(Exec, &TrainingKernel, &Examples, Option<&[(u32, f64)]>, f64) -> Result<Solved> + Sync);

pub(super) fn fit_pairs(
    formulation: &dyn Formulation,
    samples: Samples,
    labels: &[u32],
    options: &FitOptions,
) -> Result<Fit> {
    formulation.check()?;
    let labels = &Labels::new(labels, samples.count(), options.sample_weight, options.class_weight)?;
    // The most uneven pair is refused before any work is done.
    formulation.check_balance([labels.totals().fold(0.0, f64::max), labels.totals().fold(f64::INFINITY, f64::min)])?;
    let solver: PairSolver = &|exec, kernel, examples, start, share| {
        Ok(solve_calibrated(exec, formulation, kernel, examples, options, start.into(), share)?.0)
    };
    fit(samples, labels, labels.scale_weights(formulation), options, (true, options.access()), solver)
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
        let (groups, problems) = (classes.clone(), queue.len());
        let usage = KernelUse { classes: groups, problems, sums_to_zero, access, ..options.kernel_use(scale_weights) };
        let kernel = TrainingKernel::new(exec, samples, usage)?;
        let mut solved = exec.queue(queue.len(), kernel.max_solvers(), |turn| {
            let (number, (first, second)) = queue[turn];
            let [has_first, has_second] = [first, second].map(|class| !classes[class].is_empty());
            if !has_first || !has_second {
                return Ok((number, Solved::walkover(has_first, has_second, options.probability.is_some())));
            }
            let rows = kernel.samples_of(&[first, second]);
            let targets = signs_of(labels.of_row, first, &rows);
            let examples = Examples { samples: rows, targets, weights: &labels.weights };
            let (start, share) = (options.start_for((first, second)), size((first, second)) / total_size);
            Ok((number, solver(exec, &kernel, &examples, start.as_deref(), share)?))
        })?;
        solved.sort_unstable_by_key(|entry| entry.0);
        let solved: Vec<Solved> = solved.into_iter().map(|entry| entry.1).collect();
        Fit::of_pairs(kernel, labels.of_row, classes, &solved)
    })
}
