//! `wm-linear-train`.

use widemargin::selection::{Plan, cross_validate_linear};
use widemargin::text::{Columns, Dialect, LiblinearModel, Solver};
use widemargin::{
    CrammerSinger, Intercept, Linear, LinearFit, LinearMachine, LinearModel, LinearOneClass, LinearOptions, Loss,
    Penalty, Result, Runtime, Task,
};

use crate::arguments::{Arguments, QUIET, WEIGHT};
use crate::console::Console;
use crate::linear_search::Search;
use crate::training::{FOLDS, Goal, Lesson, fold_count, read_rows, warn_if_stopped_early};
use crate::{Command, invalid};

/// The model file has a line for every index up to the largest.
const MAX_FEATURES: usize = 1 << 29;

/// Stands in for LIBLINEAR's `train`.
pub const LINEAR_TRAIN: Command = Command {
    name: "wm-linear-train",
    summary: "Trains a linear machine, and writes it in LIBLINEAR's format. Stands in for LIBLINEAR's train.",
    files: ("training_file [model_file]", 1..=2),
    flags: &[
        (
            "-s type",
            "one of\n0, 7    logistic regression\n1, 2    squared hinge loss (default 1)\n3       hinge loss\n\
             4       Crammer and Singer's multi-class machine\n5       squared hinge loss, L1 penalty\n\
             6       logistic regression, L1 penalty\n11, 12  regression, squared epsilon-insensitive loss\n\
             13      regression, epsilon-insensitive loss\n21      one-class machine",
        ),
        ("-c cost", "C (default 1); with -C, the first to try"),
        ("-p epsilon", "half the width of a regression's tube (default 0.1); with -C, the widest to try"),
        ("-n nu", "nu, for type 21 (default 0.5)"),
        ("-e tolerance", "smaller is more exact (default 0.01 for types 0, 2, 5, 6 and 21; 0.0001 for 11; else 0.1)"),
        ("-B bias", "add a constant feature of this value, unless it is negative (default -1)"),
        ("-R", "do not penalise the intercept; needs -B 1"),
        WEIGHT,
        FOLDS,
        ("-C", "search for the best C, and p, for types 0, 2 (default) and 11; write no model"),
        QUIET,
    ],
    action: train,
};

fn machine(solver: Solver, arguments: &Arguments) -> Result<LinearMachine> {
    let (c, nu, epsilon) = (arguments.number("-c", 1.0)?, arguments.number("-n", 0.5)?, arguments.number("-p", 0.1)?);
    let (loss, penalty) = match solver.number() {
        0 | 7 => (Loss::Logistic, Penalty::L2),
        1 | 2 => (Loss::SquaredHinge, Penalty::L2),
        3 => (Loss::Hinge, Penalty::L2),
        4 => return Ok(LinearMachine::CrammerSinger(CrammerSinger { c })),
        5 => (Loss::SquaredHinge, Penalty::L1),
        6 => (Loss::Logistic, Penalty::L1),
        11 | 12 => (Loss::SquaredEpsilonInsensitive(epsilon), Penalty::L2),
        13 => (Loss::EpsilonInsensitive(epsilon), Penalty::L2),
        _ => return Ok(LinearMachine::OneClass(LinearOneClass { nu })),
    };
    Ok(LinearMachine::Linear(Linear { loss, penalty, c }))
}

/// LIBLINEAR's `-e` bounds a gradient, by another rule for each solver. Its default stands for our default gap, which
/// goes as a gradient's square.
fn gap(solver: Solver, arguments: &Arguments) -> Result<f64> {
    let default = match solver.number() {
        0 | 2 | 5 | 6 | 21 => 0.01,
        11 => 0.0001,
        _ => 0.1,
    };
    match arguments.number("-e", default)? {
        given if given > 0.0 => Ok((LinearOptions::default().tol * (given / default).powi(2)).clamp(1e-10, 1e-2)),
        given => Err(invalid(format!("-e must be positive, but got {given}"))),
    }
}

fn intercept(solver: Solver, bias: f64, arguments: &Arguments) -> Result<Intercept> {
    match (arguments.has("-R"), bias) {
        (_, 0.0..) if solver.task() == Task::OneClass => Err(invalid("-B does not apply to the one-class machine")),
        (true, 1.0) => Ok(Intercept::Free),
        (true, _) => Err(invalid("to not regularize the bias, give -B 1 along with -R")),
        _ if !bias.is_finite() => Err(invalid("-B must be finite")),
        _ => Ok(if bias > 0.0 { Intercept::Penalised(bias) } else { Intercept::None }),
    }
}

fn train(arguments: &Arguments, console: &Console) -> Result<()> {
    let searches = arguments.has("-C");
    if searches && !arguments.has("-s") {
        console.warn("Solver not specified. Using -s 2");
    }
    let solver = Solver::new(arguments.count("-s", if searches { 2 } else { 1 })?)?;
    let (machine, bias) = (machine(solver, arguments)?, arguments.number("-B", -1.0)?);
    let (tol, intercept) = (gap(solver, arguments)?, intercept(solver, bias, arguments)?);
    let search = searches.then(|| Search::new(solver, machine, arguments)).transpose()?;
    let goal = if searches { Goal::Score(fold_count(arguments)?) } else { Goal::new(arguments)? };

    let mut table = read_rows(&arguments.files[0], Dialect::ONE_BASED, console)?;
    let (mut lesson, features) = (Lesson::new(solver.task(), &mut table, arguments, console)?, table.width);
    if features > MAX_FEATURES {
        return Err(invalid(format!("the index {features} is above the limit of {MAX_FEATURES} for a linear model")));
    }
    // Hashed features leave most columns empty, and the solvers need not carry those.
    let columns = (features > table.values.len()).then(|| Columns::used_by(&table));
    columns.iter().for_each(|columns| columns.project(&mut table));
    let (machine, factor) = if lesson.weights.len() == 2 { as_binary(machine, &mut lesson) } else { (machine, 1.0) };
    let options = LinearOptions { tol, intercept, class_weight: lesson.class_weight(), ..LinearOptions::default() };
    let x = table.matrix()?;
    let path = match (goal, search) {
        (Goal::Model(path), _) => path,
        (Goal::Score(folds), Some(search)) => return search.run(&table, &lesson, folds, &options, console),
        (Goal::Score(folds), None) => {
            let run = |plan: Plan, runtime: Runtime| {
                cross_validate_linear(x, &[machine], plan, &LinearOptions { runtime, ..options })
            };
            return lesson.folds(folds, console)?.print(&run);
        }
    };

    let fit = if lesson.only_label(console).is_some() {
        LinearFit { model: LinearModel::new(vec![0.0; table.width], vec![0.0])?, duals: vec![], reports: vec![] }
    } else {
        console.stage("training", |runtime| machine.fit(x, lesson.outcomes(), &LinearOptions { runtime, ..options }))?
    };
    warn_if_stopped_early(fit.reports.iter().copied(), console);
    let scaled = |values: &[f64]| values.iter().map(|value| factor * value).collect::<Vec<_>>();
    let weights = scaled(fit.model.weights());
    let weights = if let Some(columns) = columns { columns.spread(&weights)? } else { weights };
    let functions = LinearModel::new(weights, scaled(fit.model.intercepts()))?;
    let model = LiblinearModel { solver, labels: lesson.classes.labels, bias, functions };
    console.save(&path, |out, runtime| model.write(out, runtime))?;
    summary(&model, &fit, factor).iter().try_for_each(|line| console.report(line))
}

/// Makes a positive value mean the first of two labels. Returns the machine to fit, and a factor for its result.
fn as_binary(machine: LinearMachine, lesson: &mut Lesson) -> (LinearMachine, f64) {
    lesson.classes.reverse();
    lesson.weights.reverse();
    match machine {
        // The two functions are opposite, and their difference solves this quicker problem.
        LinearMachine::CrammerSinger(CrammerSinger { c }) => {
            (LinearMachine::Linear(Linear { loss: Loss::Hinge, penalty: Penalty::L2, c: 2.0 * c }), 0.5)
        }
        _ => (machine, 1.0),
    }
}

/// The lines that `train` prints about each problem.
fn summary(model: &LiblinearModel, fit: &LinearFit, factor: f64) -> Vec<String> {
    let (solver, mut lines) = (model.solver.number(), Vec::new());
    let sign = if matches!(solver, 0 | 2 | 5 | 6 | 11) { 1.0 } else { -1.0 };
    for (number, (report, weights)) in
        fit.reports.iter().zip(fit.model.weights().chunks(fit.model.input_width())).enumerate()
    {
        let intercept = fit.model.intercepts()[number];
        lines.push(format!("optimization finished, #iter = {}", report.iterations));
        lines.push(format!("Objective value = {:.6}", sign * factor * report.objective));
        match solver {
            0 | 2 | 7 | 11 => {}
            4 => lines.push(format!("nSV = {}", fit.duals.iter().map(Vec::len).sum::<usize>() as f64 / factor)),
            5 | 6 => {
                let nonzeros = weights.iter().chain([&intercept]).filter(|&&weight| weight != 0.0).count();
                let features = model.functions.input_width() + usize::from(model.bias >= 0.0);
                lines.push(format!("#nonzeros/#features = {nonzeros}/{features}"));
            }
            _ => lines.push(format!("nSV = {}", fit.duals[number].len())),
        }
        if model.solver.task() == Task::OneClass {
            lines.push(format!("rho = {:.6}", -intercept));
        }
    }
    lines
}
