//! Many binary problems on any of the rows: one for each class, column of a code, label or output.
//!
//! They share one packed copy of the data and one cache, and their model has one table of support vectors.

use super::codes::CodeDesign;
use super::labels::Labels;
use super::one_vs_one::fit_pairs;
use crate::data::Weights;
use crate::error::{Result, ensure};
use crate::exec::Exec;
use crate::kernel::{KernelUse, Samples, TrainingKernel};
use crate::linalg::zeros;
use crate::machine::{
    Examples, Fit, FitOptions, Formulation, Machine, Rows, Solved, check_outputs, held_out_values, solve_calibrated,
    solve_from,
};
use crate::model::{Code, Decision, Decoding, NEVER, Task, check_order};
use crate::solver::softmax;

/// How several classes become binary problems.
#[derive(Clone, Debug, Default)]
pub enum Reduction {
    /// A machine for each pair of classes, and a vote.
    #[default]
    OneVsOne,
    /// The same machines, of which a row meets one fewer than there are classes: see [`Decision::Dag`].
    Dag(Vec<u32>),
    /// A machine for each class against all others.
    OneVsRest,
    /// A machine for each column of an error-correcting output code.
    Code(CodeDesign, Decoding),
}

/// A set of problems, and the rows that they draw on.
struct Problems<'a> {
    formulation: &'a dyn Formulation,
    count: usize,
    rows: Rows<'a>,
    /// A row's target in a problem; `None` leaves it out.
    target: &'a (dyn Fn(usize, usize) -> Option<f64> + Sync),
    /// For each problem, further factors on the weights of its negative and positive rows.
    side_weights: Option<&'a [f64]>,
    options: &'a FitOptions<'a>,
}

impl Machine {
    /// Fits classes, numbered from zero, by this reduction. Two classes have one machine whichever it is.
    pub fn fit_reduction(
        &self,
        samples: Samples,
        labels: &[u32],
        reduction: &Reduction,
        options: &FitOptions,
    ) -> Result<Fit> {
        ensure!(self.task() == Task::Classification, "only a classifier has classes to reduce");
        let formulation = self.formulation();
        let checked = Labels::new(labels, samples.count(), options.sample_weight, options.class_weight)?;
        let classes = checked.classes.len();
        let code = match reduction {
            Reduction::Code(design, decoding) => {
                let words = options.runtime.run(0.0, |exec| design.words(exec, &checked.present(), classes))?;
                Some(Code { words, decoding: *decoding })
            }
            Reduction::Dag(order) => {
                check_order(order, classes)?;
                let fit = fit_pairs(formulation, samples, labels, options)?;
                return Ok(Fit { model: fit.model.with_decision(Decision::Dag(order.clone()))?, ..fit });
            }
            Reduction::OneVsOne => return fit_pairs(formulation, samples, labels, options),
            Reduction::OneVsRest => None,
        };
        if classes == 2 {
            return fit_pairs(formulation, samples, labels, options);
        }
        let target = |problem: usize, row: usize| match &code {
            Some(code) => Some(f64::from(code.words[labels[row] as usize][problem])).filter(|&sign| sign != 0.0),
            None => Some(if labels[row] as usize == problem { 1.0 } else { -1.0 }),
        };
        let count = code.as_ref().map_or(classes, Code::columns);
        let problems =
            Problems { formulation, count, rows: checked.rows(), target: &target, side_weights: None, options };
        problems.fit(samples, code.clone().map_or(Decision::Usual, Decision::Code), |exec, kernel| match &code {
            Some(code) if options.probability.is_some() => problems.solve_code(exec, kernel, code, &checked),
            Some(_) => problems.solve(exec, kernel),
            None => {
                let mut solved = problems.solve(exec, kernel)?;
                let absent = solved.iter_mut().zip(&checked.classes).filter(|entry| entry.1.is_empty());
                absent.for_each(|(part, _)| part.intercept = NEVER);
                Ok(solved)
            }
        })
    }

    /// Fits `count` columns, which lie one after another in `y`: a regression's outputs, or a classifier's labels of 0
    /// and 1. For labels, the option `class_weight` holds the factors for 0 and for 1 of each in turn.
    pub fn fit_columns(&self, samples: Samples, y: &[f64], count: usize, options: &FitOptions) -> Result<Fit> {
        let are_labels = self.task() == Task::Classification;
        ensure!(are_labels || self.task() == Task::Regression, "this machine takes no y");
        let weights = &Weights::new(options.sample_weight, samples.count())?;
        check_outputs(y, count, samples.count())?;
        let side_weights = options.class_weight.filter(|_| are_labels);
        if are_labels {
            check_labels(y, count, side_weights)?;
        }
        let rows = Rows { weights, scale_weights: weights, groups: &[weights.rows().to_vec()] };
        let target = &|column: usize, row: usize| {
            let entry = y[column * samples.count() + row];
            Some(if are_labels { 2.0 * entry - 1.0 } else { entry })
        };
        let options = &FitOptions { probability: options.probability.filter(|_| are_labels), ..*options };
        let problems = Problems { formulation: self.formulation(), count, rows, target, side_weights, options };
        problems.fit(samples, Decision::Separate, |exec, kernel| problems.solve(exec, kernel))
    }
}

fn check_labels(y: &[f64], count: usize, side_weights: Option<&[f64]>) -> Result<()> {
    ensure!(y.iter().all(|&entry| entry == 0.0 || entry == 1.0), "A y of several columns may hold only 0 and 1.");
    let is_usable = |factors: &[f64]| {
        factors.len() == 2 * count && factors.iter().all(|factor| (0.0..f64::INFINITY).contains(factor))
    };
    ensure!(side_weights.is_none_or(is_usable), "class_weight must be finite and not negative, for 0 and for 1");
    Ok(())
}

impl Problems<'_> {
    fn fit(
        &self,
        samples: Samples,
        decision: Decision,
        solve: impl FnOnce(Exec, &TrainingKernel) -> Result<Vec<Solved>> + Send,
    ) -> Result<Fit> {
        self.formulation.check()?;
        self.options.check()?;
        self.options.runtime.run(samples.work() * self.count as f64, |exec| {
            let usage = KernelUse { problems: self.count, sums_to_zero: true, ..self.rows.kernel_use(self.options) };
            let kernel = TrainingKernel::new(exec, samples, usage)?;
            let solved = solve(exec, &kernel)?;
            let fit = Fit::of_functions(kernel, self.rows.groups, &solved)?;
            Ok(Fit { model: fit.model.with_decision(decision)?, ..fit })
        })
    }

    /// Gives `job` each problem's number, its examples, and the terms to start from.
    fn each<R: Send>(
        &self,
        exec: Exec,
        kernel: &TrainingKernel,
        job: impl Fn(usize, &Examples, Option<&[(u32, f64)]>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let earlier =
            self.options.warm_start.filter(|model| model.task() == Task::Functions && model.columns() == self.count);
        let order = kernel.samples_of(&[0]);
        exec.queue(self.count, kernel.max_solvers(), |number| {
            let factor =
                |target: f64| self.side_weights.map_or(1.0, |factors| factors[2 * number + usize::from(target > 0.0)]);
            let listed = order.iter().filter_map(|&row| Some((row, (self.target)(number, row as usize)?)));
            let (samples, targets): (Vec<u32>, Vec<f64>) = listed.filter(|entry| factor(entry.1) > 0.0).unzip();
            let scale = |_| self.rows.weights.scaled(|row| (self.target)(number, row).map_or(0.0, factor));
            let scaled = self.side_weights.filter(|_| !samples.is_empty()).map(scale).transpose()?;
            let start: Option<Vec<(u32, f64)>> = earlier
                .map(|model| model.function_terms(number).map(|(at, value)| (model.support()[at], value)).collect());
            let weights = scaled.as_ref().unwrap_or(self.rows.weights);
            job(number, &Examples { samples, targets, weights }, start.as_deref())
        })
    }

    /// The answer to a binary problem in which a side has no rows.
    fn walkover(&self, examples: &Examples) -> Option<Solved> {
        let [positive, negative] = [1.0, -1.0].map(|sign| examples.targets.contains(&sign));
        (!positive || !negative).then(|| Solved::walkover(positive, negative, self.options.probability.is_some()))
    }

    fn solve(&self, exec: Exec, kernel: &TrainingKernel) -> Result<Vec<Solved>> {
        let (share, are_binary) = (1.0 / self.count as f64, self.formulation.task() == Task::Classification);
        self.each(exec, kernel, |_, examples, start| match self.walkover(examples).filter(|_| are_binary) {
            Some(solved) => Ok(solved),
            None => {
                Ok(solve_calibrated(exec, self.formulation, kernel, examples, self.options, start.into(), share)?.0)
            }
        })
    }

    /// Solves the columns, and fits the one slope of a softmax to the class scores of their held-out values.
    fn solve_code(&self, exec: Exec, kernel: &TrainingKernel, code: &Code, labels: &Labels) -> Result<Vec<Solved>> {
        let (share, rows, options) = (0.5 / self.count as f64, self.rows.list(), self.options);
        let parts = self.each(exec, kernel, |number, examples, start| {
            if let Some(solved) = self.walkover(examples) {
                return Ok((vec![solved.intercept; labels.of_row.len()], solved));
            }
            let outcome = solve_from(exec, self.formulation, kernel, examples, options, start.into(), share)?;
            let held_out = held_out_values(exec, self.formulation, kernel, examples, options, &outcome, share)?;
            let unseen: Vec<u32> =
                rows.iter().copied().filter(|&row| (self.target)(number, row as usize).is_none()).collect();
            let sums = kernel.with_view(|view| view.evaluate(exec, &outcome.0.terms, &unseen, options.tol))?;
            let mut values = zeros(1, labels.of_row.len())?;
            examples.samples.iter().zip(held_out).for_each(|(&row, value)| values[row as usize] = value);
            unseen.iter().zip(sums).for_each(|(&row, sum)| values[row as usize] = sum + outcome.0.intercept);
            Ok((values, outcome.0))
        })?;
        let present = labels.present();
        let code = Code { words: present.iter().map(|&class| code.words[class].clone()).collect(), ..*code };
        let mut scores = zeros(rows.len(), present.len())?;
        exec.for_each(rows.chunks(64).zip(scores.chunks_mut(64 * present.len())), |(rows, scores)| {
            for (&row, out) in rows.iter().zip(scores.chunks_mut(present.len())) {
                code.scores(&parts.iter().map(|part| part.0[row as usize]).collect::<Vec<_>>(), out);
            }
            Ok(())
        })?;
        let truth: Vec<(usize, f64)> =
            labels.among_present().zip(rows).map(|(class, &row)| (class as usize, labels.weights.of(row))).collect();
        let slope = Some(softmax::fit(exec, &scores, &truth, false)?.0);
        Ok(parts.into_iter().map(|part| Solved { slope, ..part.1 }).collect())
    }
}
