//! Fits a machine that is one problem.

use super::assembly::assemble;
use super::options::{Fit, FitOptions};
use super::program::{Examples, Formulation};
use super::solving::solve;
use crate::data::{Outcomes, Weights};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::{KernelUse, Samples, TrainingKernel};
use crate::model::Task;

/// The targets of these rows for a task that has no classes.
pub(crate) fn targets_of(
    exec: Exec,
    task: Task,
    kernel: &TrainingKernel,
    outcomes: Outcomes,
    rows: &[u32],
) -> Result<Vec<f64>> {
    match task {
        Task::Regression => outcomes.targets().map(|y| rows.iter().map(|&row| y[row as usize]).collect()),
        Task::Sphere => kernel.diagonal(exec, rows),
        _ => Ok(vec![0.0; rows.len()]),
    }
}

/// Fits a machine that has no classes.
pub(crate) fn fit_single(
    formulation: &dyn Formulation,
    samples: Samples,
    outcomes: Outcomes,
    options: &FitOptions,
) -> Result<Fit> {
    let task = formulation.task();
    formulation.check()?;
    options.check()?;
    let weights = Weights::new(options.sample_weight, samples.count())?;
    outcomes.check(samples.count())?;
    let options = &FitOptions { warm_start: options.warm_start.filter(|model| model.task() == task), ..*options };
    options.runtime.run(samples.work(), |exec| {
        let usage = KernelUse { sums_to_zero: task == Task::Regression, ..options.kernel_use(&weights) };
        let kernel = TrainingKernel::new(exec, samples, usage)?;
        let rows = kernel.samples_of(&[0]);
        let targets = targets_of(exec, task, &kernel, outcomes, &rows)?;
        let examples = Examples { samples: rows, targets, weights: &weights };
        let mut solved =
            solve(exec, formulation, &kernel, &examples, options, options.start_for((0, 1)).as_deref(), 1.0)?;
        solved.terms.sort_unstable_by_key(|term| term.0);
        let (support, coefficients): (Vec<u32>, Vec<f64>) = solved.terms.iter().copied().unzip();
        assemble(kernel, task, vec![support], coefficients, &[solved])
    })
}
