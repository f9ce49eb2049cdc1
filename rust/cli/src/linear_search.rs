//! `wm-linear-train -C`: cross-validation over LIBLINEAR's grid of C and p.
//!
//! C doubles, from where the weights are still too small to matter.

use widemargin::selection::cross_validate_linear;
use widemargin::text::{General, Solver, Table};
use widemargin::{Intercept, Linear, LinearMachine, LinearOptions, Loss, Result};

use crate::arguments::Arguments;
use crate::console::Console;
use crate::invalid;
use crate::scores::Scores;
use crate::training::Lesson;

const MAX_C: f64 = 1024.0;
const MAX_REGRESSION_C: f64 = 1048576.0;
/// The smallest C that the solvers take.
const MIN_C: f64 = 1e-100;
/// p falls to zero in this many equal steps from the largest target.
const P_STEPS: u32 = 20;

pub struct Search {
    machine: Linear,
    first_c: Option<f64>,
    widest_p: Option<f64>,
}

impl Search {
    pub fn new(solver: Solver, machine: LinearMachine, arguments: &Arguments) -> Result<Self> {
        let (0 | 2 | 11, LinearMachine::Linear(machine)) = (solver.number(), machine) else {
            return Err(invalid("the parameter search is only available for -s 0, -s 2 and -s 11"));
        };
        let given = |flag| arguments.numbers(flag).map(|values| values.into_iter().find(|&value| value > 0.0));
        Ok(Self { machine, first_c: given("-c")?, widest_p: given("-p")? })
    }

    pub fn run(
        &self,
        table: &Table,
        lesson: &Lesson,
        folds: usize,
        options: &LinearOptions,
        console: &Console,
    ) -> Result<()> {
        console.result(format_args!("Doing parameter search with {folds}-fold cross validation."))?;
        let (x, validation) = (table.matrix()?, lesson.folds(folds, console)?);
        // Each C from a power of two below `least` up to `most`, with its scores.
        let path = |loss: Loss, least: f64, most: f64| -> Result<Vec<(f64, Scores)>> {
            let first = self.first_c.unwrap_or(least.log2().floor().exp2()).clamp(MIN_C, most);
            let costs: Vec<f64> =
                std::iter::successors(Some(first), |c| Some(2.0 * c).filter(|&c| c <= most)).collect();
            let machines: Vec<_> =
                costs.iter().map(|&c| LinearMachine::Linear(Linear { c, loss, ..self.machine })).collect();
            let scores = validation.scores(machines.len(), &|plan, runtime| {
                cross_validate_linear(x, &machines, plan, &LinearOptions { runtime, ..*options })
            })?;
            Ok(costs.into_iter().zip(scores).collect())
        };
        let largest_norm = largest_squared_norm(table, options.intercept);
        if let loss @ (Loss::Logistic | Loss::SquaredHinge) = self.machine.loss {
            let least = if loss == Loss::Logistic { 1.0 } else { 0.5 } / (table.rows() as f64 * largest_norm);
            let mut best = (0.0, -1.0);
            for (c, scores) in path(loss, least, MAX_C)? {
                let rate = scores.percent_correct();
                console.report(format_args!("log2c={:7.2}\trate={rate}", c.log2()))?;
                best = if rate.0 > best.1 { (c, rate.0) } else { best };
            }
            return console.result(format_args!("Best C = {}  CV accuracy = {}%", General(best.0), General(best.1)));
        }
        let sizes = || lesson.targets.iter().map(|target| target.abs());
        let step = sizes().fold(0.0, f64::max) / f64::from(P_STEPS);
        let steps = self.widest_p.map_or(P_STEPS, |p| (p / step) as u32).min(P_STEPS - 1);
        let mut best = [0.0, 0.0, f64::INFINITY];
        for p in (0..=steps).rev().map(|steps| f64::from(steps) * step) {
            let loss: f64 = sizes().map(|size| (size - p).max(0.0).powi(2)).sum();
            let least =
                if loss > 0.0 { loss / (800.0 * sizes().sum::<f64>().powi(2) * largest_norm) } else { f64::MAX };
            for (c, scores) in path(Loss::SquaredEpsilonInsensitive(p), least, MAX_REGRESSION_C)? {
                let error = scores.mean_squared_error();
                console.report(format_args!("log2c={:7.2}\tp={p:7.2}\tMean squared error={error}", c.log2()))?;
                best = if error.0 < best[2] { [c, p, error.0] } else { best };
            }
        }
        let [c, p, error] = best.map(General);
        console.result(format_args!("Best C = {c} Best p = {p}  CV MSE = {error}"))
    }
}

/// With the constant feature.
fn largest_squared_norm(table: &Table, intercept: Intercept) -> f64 {
    let bias = match intercept {
        Intercept::None => 0.0,
        Intercept::Free => 1.0,
        Intercept::Penalised(bias) => bias,
    };
    let norms = (0..table.rows()).map(|row| table.row(row).1.iter().map(|value| value * value).sum::<f64>());
    bias * bias + norms.fold(0.0, f64::max)
}
