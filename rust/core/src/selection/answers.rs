//! Applies all models of one fold and kernel to the fold's held-out rows, in one pass over the kernel values.

use std::time::Instant;

use super::chains::{Model, Study, again};
use super::plan::{Answer, Cell, worst};
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::kernel::{Expansions, TrainingKernel};
use crate::machine::Solved;
use crate::model::{Calibration, Task, class_scores, first_highest, pair_number, vote};

/// Values that one task holds at most, and the bounds on its rows.
const TASK_VALUES: usize = 1 << 20;
const TASK_ROWS: (usize, usize) = (16, 384);

/// A cell for each of the models.
pub(super) fn answer(
    exec: Exec,
    study: &Study,
    kernel: &TrainingKernel,
    fold: usize,
    models: &[Model],
) -> Result<Vec<Result<Cell>>> {
    let (clock, test) = (Instant::now(), &study.plan.folds[fold].test);
    let readers: Vec<Reader> =
        models.iter().filter_map(|model| Some(Reader::new(study, model.parts.as_deref().ok()?))).collect();
    let functions: Vec<&[(u32, f64)]> =
        readers.iter().flat_map(|reader| reader.parts).map(|part| &part.terms[..]).collect();
    let every_class: Vec<usize> = (0..study.classes.len()).collect();
    let expansions = kernel.with_view(|view| {
        Expansions::new(exec, view, &kernel.samples_of(&every_class), &functions, test, study.options.tol)
    })?;
    let mut order: Vec<usize> = (0..test.len()).collect();
    order.sort_unstable_by_key(|&at| kernel.rank(test[at]));
    let size = (TASK_VALUES / functions.len().max(1)).clamp(TASK_ROWS.0, TASK_ROWS.1);
    let blocks = order.chunks(test.len().div_ceil(test.len().div_ceil(size).max(1)).max(1));

    // For each block, model and answer, the numbers of the block's rows.
    let answered = exec.map(blocks.clone(), |block| {
        let rows: Vec<u32> = block.iter().map(|&at| test[at]).collect();
        let sums = kernel.with_view(|view| expansions.values(exec.sized(0), view, &rows))?;
        let diagonal = if study.task() == Task::Sphere { kernel.diagonal(exec, &rows)? } else { Vec::new() };
        let own_sums = sums.chunks((sums.len() / readers.len().max(1)).max(1));
        let read = |(reader, sums): (&Reader, &[f64])| {
            study.plan.answers.iter().map(|&answer| reader.read(answer, sums, &diagonal)).collect::<Result<Vec<_>>>()
        };
        readers.iter().zip(own_sums).map(read).collect::<Result<Vec<_>>>()
    })?;
    let gather = |model: usize, answer: usize| {
        let mut all = Vec::new();
        for (block, answered) in blocks.clone().zip(&answered) {
            let numbers = &answered[model][answer];
            let width = numbers.len() / block.len();
            all.resize(test.len() * width, 0.0);
            block
                .iter()
                .zip(numbers.chunks(width))
                .for_each(|(at, row)| all[at * width..][..width].copy_from_slice(row));
        }
        all
    };
    let (seconds, mut number) = (clock.elapsed().as_secs_f64() / models.len() as f64, 0..);
    let cell = |model: &Model| {
        let (parts, number) = (model.parts.as_ref().map_err(again)?, number.next().unwrap_or_default());
        Ok(Cell {
            answers: (0..study.plan.answers.len()).map(|answer| gather(number, answer)).collect(),
            report: worst(parts.iter().map(|part| part.report)),
            seconds: [model.seconds, seconds],
        })
    };
    Ok(models.iter().map(cell).collect())
}

/// Turns one model's sums into answers.
struct Reader<'a> {
    task: Task,
    sides: usize,
    parts: &'a [Solved],
    calibration: Option<Calibration>,
}

impl<'a> Reader<'a> {
    fn new(study: &Study, parts: &'a [Solved]) -> Self {
        let slopes: Option<Vec<f64>> = parts.iter().map(|part| part.slope).collect();
        Self {
            task: study.task(),
            sides: study.classes.len().max(2),
            parts,
            calibration: slopes.map(Calibration::deciding),
        }
    }

    /// `sums` holds each part's sums for some rows, and `diagonal` their `K(x, x)` for a sphere.
    fn read(&self, answer: Answer, sums: &[f64], diagonal: &[f64]) -> Result<Vec<f64>> {
        let (rows, sides) = (sums.len() / self.parts.len(), self.sides);
        let ranking = self.calibration.as_ref().filter(|_| sides > 2);
        let (mut out, mut scores) = (Vec::new(), vec![0.0; sides]);
        for row in 0..rows {
            let value = |part: usize| {
                let value = sums[part * rows + row] + self.parts[part].intercept;
                diagonal.get(row).map_or(value, |own| 2.0 * value - own)
            };
            let of_pair = |first, second| value(pair_number(sides, first, second));
            match (answer, self.task, ranking) {
                (Answer::Values, ..) | (Answer::Predictions, Task::Regression, _) => {
                    out.extend((0..self.parts.len()).map(value));
                }
                (Answer::Predictions, Task::OneClass | Task::Sphere, _) => out.push(f64::from(value(0) < 0.0)),
                (Answer::Predictions, _, None) => {
                    out.push(vote(sides, |first, second| (of_pair(first, second), 0.0)).unwrap_or_default() as f64);
                }
                (Answer::Scores, _, None) => {
                    class_scores(of_pair, &mut scores);
                    out.extend(&scores);
                }
                _ => {
                    let missing = || Error::Invalid("probabilities need calibrated classifiers".to_owned());
                    self.calibration.as_ref().ok_or_else(missing)?.couple(of_pair, &mut scores)?;
                    match answer {
                        Answer::Predictions => out.push(f64::from(first_highest(&scores))),
                        Answer::Scores => out.extend(scores.iter().map(|share| share.ln())),
                        _ => out.extend(&scores),
                    }
                }
            }
        }
        Ok(out)
    }
}
