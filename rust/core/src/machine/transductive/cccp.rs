//! The concave-convex procedure (Collobert, Sinz, Weston and Bottou, 2006), with the hinge loss.
//!
//! An unlabelled row costs `min(1 - plateau, max(0, 1 - |f|))`. Up to a constant, that is a hinge for each of its two
//! labels, less a hinge at `-plateau` for each. A round replaces the second pair by their tangents at the last
//! solution, which leaves the shared quadratic program with two variables for the row, in shifted boxes.
//!
//! The balance constraint fixes the mean of `f` over the unlabelled rows. It adds one variable, whose sample is their
//! mean in feature space.

use super::mean_row::WithMean;
use super::{PartlyLabeled, sign};
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::kernel::{KernelView, TrainingKernel};
use crate::machine::program::{Program, Solved, one_sided};
use crate::machine::{FitOptions, Svc};
use crate::simd::dot;
use crate::solver::qp::{Problem, Settings, Solution, Solver, Variable};
use crate::solver::{Progress, Report, Status};

/// What the functions of one fit share.
pub(crate) struct Cccp<'a> {
    kernel: &'a TrainingKernel<'a>,
    data: &'a PartlyLabeled,
    /// All rows in the kernel's order, each with its position among the labelled or the unlabelled ones.
    rows: Vec<(u32, std::result::Result<usize, usize>)>,
    /// Each unlabelled row's part in their mean, and the mean's kernel values as [`WithMean`] takes them.
    parts: Vec<f64>,
    mean: Vec<f64>,
    plateau: f64,
    max_rounds: u64,
}

impl<'a> Cccp<'a> {
    /// `kernel` has all rows as one class.
    pub fn new(
        exec: Exec,
        kernel: &'a TrainingKernel,
        data: &'a PartlyLabeled,
        plateau: f64,
        max_rounds: u64,
    ) -> Result<Self> {
        let (samples, count, total) =
            (kernel.samples_of(&[0]), kernel.samples().count(), data.weights.iter().sum::<f64>());
        let (parts, mut mean): (Vec<f64>, _) =
            (data.weights.iter().map(|weight| weight / total).collect(), vec![0.0; count + 1]);
        let mut rows: Vec<_> =
            samples.iter().map(|&row| (row, data.labeled.binary_search_by_key(&row, |entry| entry.0))).collect();
        for (row, place) in &mut rows {
            *place = place.map_err(|_| data.unlabeled.partition_point(|other| other < row));
        }
        if data.shares.is_some() && !parts.is_empty() {
            let mut sums = vec![0.0; samples.len()];
            kernel.with_view(|view| view.exact_once.accumulate(exec, &data.unlabeled, &parts, &samples, &mut sums))?;
            samples.iter().zip(sums).for_each(|(&sample, sum)| mean[sample as usize] = sum);
            mean[count] = data.unlabeled.iter().zip(&parts).map(|(&row, part)| part * mean[row as usize]).sum();
        }
        Ok(Self { kernel, data, rows, parts, mean, plateau, max_rounds })
    }

    /// One class's function, and its values on the unlabelled rows.
    pub fn solve(&self, exec: Exec, positive: usize, options: &FitOptions) -> Result<(Solved, Vec<f64>)> {
        self.kernel.with_view(|view| {
            let (values, stand_in) = (&self.mean[..], self.rows[0].0);
            let quick = view.quick.map(|inner| WithMean { inner, values, stand_in });
            let view = KernelView {
                quick: quick.as_ref().map(|quick| quick as _),
                exact: &WithMean { inner: view.exact, values, stand_in },
                exact_once: &WithMean { inner: view.exact_once, values, stand_in },
                extended: None,
                ..*view
            };
            self.descend(exec, &view, positive, options)
        })
    }

    fn descend(
        &self,
        exec: Exec,
        view: &KernelView,
        positive: usize,
        options: &FitOptions,
    ) -> Result<(Solved, Vec<f64>)> {
        let data = self.data;
        let goal = data.shares.as_ref().filter(|_| !self.parts.is_empty()).map(|shares| 2.0 * shares[positive] - 1.0);
        let settings = Settings { max_iterations: u64::MAX, shrinking: options.shrinking, share: 0.0 };
        let solve = |problem: &Problem, guess| {
            let mut solver = Solver::new(exec, view, problem, guess, settings)?;
            let unit = solver.natural_unit()?;
            solver.run(options.tol * unit)?.map_err(|_| Error::Infeasible(Svc { c: f64::INFINITY }.why_unbounded()))
        };
        // The start is the supervised machine, moved to meet the balance constraint.
        let mut problem = self.problem(positive, None, None);
        let mut solution = solve(&problem, None)?;
        let (mut coefficients, mut sums) = (vec![0.0; self.mean.len()], vec![0.0; data.unlabeled.len()]);
        self.follow(exec, view, (&problem, &solution), &mut coefficients, &mut sums)?;
        let mut intercept = goal.map_or(-solution.multipliers[0].value, |goal| goal - dot(&sums, &self.parts));
        let (mut report, mut sides) = (Report { iterations: 0, ..solution.report }, Vec::new());
        report.objective = -report.objective;
        let (mut progress, mut previous) = (Progress::new(1.0 / data.positives.len() as f64), f64::INFINITY);
        loop {
            let side = |sum: &f64| i8::from(sum + intercept > self.plateau) - i8::from(sum + intercept < -self.plateau);
            let next: Vec<i8> = sums.iter().map(side).collect();
            if next == sides || report.iterations > 1 && report.objective >= previous {
                break;
            } else if report.iterations >= self.max_rounds || exec.out_of_time() {
                report.status = if exec.out_of_time() { Status::TimeLimit } else { Status::IterationLimit };
                intercept = if report.iterations == 0 { -solution.multipliers[0].value } else { intercept };
                break;
            }
            problem = self.problem(positive, Some(&next), goal);
            let guess = if sides.is_empty() { self.first_guess(&problem, &coefficients) } else { solution.values };
            (solution, sides, previous) = (solve(&problem, Some(guess))?, next, report.objective);
            self.follow(exec, view, (&problem, &solution), &mut coefficients, &mut sums)?;
            intercept = -solution.multipliers[0].value;
            let undecided: f64 =
                sides.iter().zip(&data.weights).map(|(&side, weight)| f64::from(side == 0) * weight).sum();
            let objective = -solution.report.objective - (1.0 + self.plateau) * data.cost * undecided;
            report = Report { iterations: report.iterations + 1, objective, ..solution.report };
            progress.at(exec, 1.0 - 0.8f64.powi(report.iterations as i32));
        }
        progress.at(exec, 1.0);
        let on_mean = coefficients.pop().unwrap_or_default();
        data.unlabeled.iter().zip(&self.parts).for_each(|(&row, part)| coefficients[row as usize] += on_mean * part);

        let report = Report { iterations: report.iterations.max(1), ..report };
        let solved =
            Solved { report, width: 1.0 / solution.norm(), ..Solved::function((0..).zip(coefficients), intercept) };
        Ok((solved, sums.into_iter().map(|sum| sum + intercept).collect()))
    }

    /// `sides` says on which side of the plateau each unlabelled row lies, if they take part; `goal` is their mean.
    fn problem(&self, positive: usize, sides: Option<&[i8]>, goal: Option<f64>) -> Problem {
        let mut variables = Vec::new();
        for &(sample, place) in &self.rows {
            match (place, sides) {
                (Ok(at), _) => {
                    let (_, class, cost) = self.data.labeled[at];
                    variables.push(one_sided(sample, 0, sign(class, positive), sign(class, positive) * cost));
                }
                (Err(at), Some(sides)) if self.data.cost > 0.0 => {
                    let cost = self.data.cost * self.data.weights[at];
                    for label in [1, -1] {
                        let direction = if sides[at] == 0 { label } else { sides[at] };
                        variables.push(one_sided(sample, 0, f64::from(label), f64::from(direction) * cost));
                    }
                }
                _ => {}
            }
        }
        // The others' sum can never pass this bound, so it changes nothing.
        let bound = 2.0 * variables.iter().map(|variable| variable.high - variable.low).sum::<f64>();
        let sample = self.mean.len() as u32 - 1;
        variables.extend(goal.map(|target| Variable { sample, group: 0, target, low: -bound, high: bound }));
        Problem { variables, sums: vec![0.0], epsilon: 0.0 }
    }

    /// The supervised coefficients, and the two variables of a row on the plateau cancelling at their bounds.
    fn first_guess(&self, problem: &Problem, coefficients: &[f64]) -> Vec<f64> {
        let guess = |run: &[Variable]| match *run {
            [positive, negative] if positive.high == -negative.low => vec![positive.high, negative.low],
            _ => vec![coefficients[run[0].sample as usize]; run.len()],
        };
        problem.variables.chunk_by(|a, b| a.sample == b.sample).flat_map(guess).collect()
    }

    /// Brings each sample's coefficient, and the kernel sums on the unlabelled rows, up to date with a solution.
    fn follow(
        &self,
        exec: Exec,
        view: &KernelView,
        (problem, solution): (&Problem, &Solution),
        coefficients: &mut [f64],
        sums: &mut [f64],
    ) -> Result<()> {
        let (mut values, mut moved, mut moves) = (solution.values.iter(), Vec::new(), Vec::new());
        for run in problem.variables.chunk_by(|a, b| a.sample == b.sample) {
            let new: f64 = values.by_ref().take(run.len()).sum();
            let old = std::mem::replace(&mut coefficients[run[0].sample as usize], new);
            if new != old {
                moved.push(run[0].sample);
                moves.push(new - old);
            }
        }
        view.exact_once.accumulate(exec, &moved, &moves, &self.data.unlabeled, sums)
    }
}
