//! Cross-validates linear machines. In each fold, every candidate starts from the one before it.

use std::time::Instant;

use super::plan::{Answer, Cell, Cells, Fold, Plan, confined, worst};
use crate::data::{Matrix, Outcomes, OwnedMatrix, Weights};
use crate::error::{Error, Result};
use crate::exec::{Exec, Runtime};
use crate::machine::{LinearFit, LinearOptions};
use crate::multiclass::LinearMachine;

/// Fits each candidate on each fold, and answers for the held-out rows with predictions or values.
pub fn cross_validate_linear(
    x: Matrix,
    candidates: &[LinearMachine],
    plan: Plan,
    options: &LinearOptions,
) -> Result<Cells> {
    plan.check(x.rows())?;
    let weights = Weights::new(options.sample_weight, x.rows())?;
    let mut order: Vec<usize> = (0..candidates.len()).collect();
    order.sort_by(|&a, &b| candidates[a].path_order().total_cmp(&candidates[b].path_order()));
    let fits = (candidates.len() * plan.folds.len()) as f64;
    let by_fold = options.runtime.run(100.0 * fits * (x.rows() * (x.row_size() + 16)) as f64, |exec| {
        let chain = |exec: Exec, fold: &Fold| {
            let (sample_weight, held) = (fold.sample_weight(&weights, x.rows()), OwnedMatrix::select(x, &fold.test)?);
            let goes_on = |_| exec.check().is_ok();
            let options = LinearOptions {
                sample_weight: Some(&sample_weight),
                class_weight: fold.class_weight.as_deref().or(options.class_weight),
                runtime: Runtime { threads: Some(exec.threads() as isize), monitor: Some(&goes_on), ..options.runtime },
                ..*options
            };
            let (mut cells, mut previous) = (Vec::new(), None);
            for &candidate in &order {
                let (clock, warm_start) = (Instant::now(), previous.as_ref().or(options.warm_start));
                let fit = candidates[candidate].fit(x, plan.outcomes, &LinearOptions { warm_start, ..options });
                let cell = fit.and_then(|fit| answer(previous.insert(fit), held.view(), plan, &options.runtime, clock));
                cells.push((candidate, confined(cell)?));
                exec.advance(1.0 / fits);
                exec.check()?;
            }
            Ok(cells)
        };
        exec.queue(plan.folds.len(), exec.threads(), |fold| chain(exec.shared_by(plan.folds.len()), &plan.folds[fold]))
    })?;
    let mut cells: Cells = candidates.iter().map(|_| Vec::new()).collect();
    by_fold.into_iter().flatten().for_each(|(candidate, cell)| cells[candidate].push(cell));
    Ok(cells)
}

/// `clock` was started before the fit.
fn answer(fit: &LinearFit, held: Matrix, plan: Plan, runtime: &Runtime, clock: Instant) -> Result<Cell> {
    let fit_seconds = clock.elapsed().as_secs_f64();
    let read = |answer: &Answer| match (answer, plan.outcomes) {
        (Answer::Values, _) | (Answer::Predictions, Outcomes::Targets(_)) => fit.model.values(held, runtime),
        (Answer::Predictions, Outcomes::Labels(_)) => {
            Ok(fit.model.classify(held, runtime)?.into_iter().map(f64::from).collect())
        }
        (Answer::Predictions, Outcomes::None) => {
            Ok(fit.model.values(held, runtime)?.into_iter().map(|value| f64::from(value < 0.0)).collect())
        }
        _ => Err(Error::Invalid("linear machines answer with predictions and values alone".to_owned())),
    };
    Ok(Cell {
        answers: plan.answers.iter().map(read).collect::<Result<_>>()?,
        report: worst(fit.reports.iter().copied()),
        seconds: [fit_seconds, clock.elapsed().as_secs_f64() - fit_seconds],
    })
}
