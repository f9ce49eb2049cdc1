//! `wm-train`.

use widemargin::selection::{Candidate, cross_validate, noise_scale};
use widemargin::text::{Columns, Dialect, General, LibsvmModel, SvmType, Table};
use widemargin::{
    DensityMarks, Fit, FitOptions, Kernel, KernelKind, Machine, Matrix, NuSvc, NuSvr, OneClass, Result, Samples, Svc,
    Svr, Task,
};

use crate::arguments::{Arguments, QUIET, WEIGHT};
use crate::console::Console;
use crate::predict::NOISE_MODEL;
use crate::training::{FOLDS, Goal, Lesson, SEED, read_rows, warn_if_stopped_early};
use crate::{Command, invalid};

/// Stands in for LIBSVM's `svm-train`.
pub const TRAIN: Command = Command {
    name: "wm-train",
    summary: "Trains a kernel machine, and writes it in LIBSVM's format. Stands in for svm-train.",
    files: ("training_file [model_file]", 1..=2),
    flags: &[
        ("-s type", "0 C-SVC (default), 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR"),
        (
            "-t kernel",
            "one of\n0 linear: u'v\n1 polynomial: (gamma u'v + coef0)^degree\n2 RBF: exp(-gamma |u - v|^2) (default)\n\
             3 sigmoid: tanh(gamma u'v + coef0)\n4 precomputed: each line reads \"label 0:serial 1:K 2:K ...\"",
        ),
        ("-d degree", "the polynomial's degree (default 3)"),
        ("-g gamma", "the kernel's coefficient (default, or 0: one over the largest index)"),
        ("-r coef0", "the kernel's constant (default 0)"),
        ("-c cost", "C, for types 0, 3 and 4 (default 1)"),
        ("-n nu", "nu, for types 1, 2 and 4 (default 0.5)"),
        ("-p epsilon", "half the width of the tube, for type 3 (default 0.1)"),
        ("-m megabytes", "the memory for kernel values (default 100)"),
        ("-e tolerance", "the largest violation of optimality that is left (default 0.001)"),
        ("-h 0|1", "set aside variables that look settled (default 1)"),
        ("-b 0|1", "prepare the model to give probabilities (default 0)"),
        WEIGHT,
        FOLDS,
        QUIET,
    ],
    action: train,
};

fn machine(svm_type: SvmType, arguments: &Arguments) -> Result<Machine> {
    let (c, nu, epsilon) = (arguments.number("-c", 1.0)?, arguments.number("-n", 0.5)?, arguments.number("-p", 0.1)?);
    Ok(match svm_type {
        SvmType::Svc => Machine::Svc(Svc { c }),
        SvmType::NuSvc => Machine::NuSvc(NuSvc { nu }),
        SvmType::OneClass => Machine::OneClass(OneClass { nu }),
        SvmType::Svr => Machine::Svr(Svr { c, epsilon }),
        SvmType::NuSvr => Machine::NuSvr(NuSvr { c, nu }),
    })
}

/// `None` if it is precomputed. A gamma of zero is still to be settled.
fn kernel(arguments: &Arguments) -> Result<Option<Kernel>> {
    let (gamma, coef0, degree) =
        (arguments.number("-g", 0.0)?, arguments.number("-r", 0.0)?, arguments.count("-d", 3)?);
    let kind = match arguments.count("-t", 2)? {
        0 => KernelKind::Linear,
        1 => KernelKind::Poly,
        2 => KernelKind::Rbf,
        3 => KernelKind::Sigmoid,
        4 => return Ok(None),
        number => return Err(invalid(format!("unknown kernel type {number}"))),
    };
    Ok(Some(Kernel { kind, gamma, coef0, degree }))
}

/// The training rows as the solvers take them.
struct Data {
    kernel: Option<Kernel>,
    /// The features; or nothing, with a precomputed kernel.
    table: Table,
    /// The precomputed kernel matrix.
    gram: Vec<f64>,
    /// The file's index for each column.
    indices: Vec<i32>,
}

impl Data {
    fn new(mut table: Table, kernel: Option<Kernel>) -> Result<Self> {
        let largest_index = table.width - 1;
        if let Some(kernel) = kernel {
            let gamma = if kernel.gamma == 0.0 { 1.0 / largest_index.max(1) as f64 } else { kernel.gamma };
            let columns = Columns::used_by(&table);
            columns.project(&mut table);
            let (kernel, indices) = (Some(Kernel { gamma, ..kernel }), columns.indices().to_vec());
            return Ok(Self { kernel, table, gram: Vec::new(), indices });
        }
        let serial = |row| match table.row(row) {
            ([0, ..], &[serial, ..]) if serial.fract() == 0.0 && (1.0..=largest_index as f64).contains(&serial) => {
                Ok(serial as i32)
            }
            _ => Err(invalid(format!(
                "row {} of a precomputed kernel must start with 0:serial_number, from 1 to {largest_index}",
                row + 1
            ))),
        };
        let indices: Vec<i32> = (0..table.rows()).map(serial).collect::<Result<_>>()?;
        Ok(Self { kernel, table: Table::default(), gram: table.gather(&indices)?, indices })
    }

    fn matrix(&self) -> Result<Matrix<'_>> {
        let size = self.indices.len();
        if self.kernel.is_some() { self.table.matrix() } else { Matrix::dense(&self.gram, size, size) }
    }

    fn samples(&self) -> Result<Samples<'_>> {
        Ok(match self.kernel {
            Some(kernel) => Samples::Features(self.matrix()?, kernel.into()),
            None => Samples::Precomputed(self.matrix()?),
        })
    }
}

fn train(arguments: &Arguments, console: &Console) -> Result<()> {
    let svm_type = SvmType::new(arguments.count("-s", 0)?)?;
    let (machine, kernel) = (machine(svm_type, arguments)?, kernel(arguments)?);
    let has_probabilities = arguments.switch("-b", false)?;
    let options = FitOptions {
        tol: arguments.number("-e", 1e-3)?,
        cache_size: Some(arguments.number("-m", 100.0)?),
        shrinking: arguments.switch("-h", true)?,
        probability: (has_probabilities && svm_type.task() == Task::Classification).then_some(SEED),
        ..FitOptions::default()
    };
    let goal = Goal::new(arguments)?;
    let mut table = read_rows(&arguments.files[0], Dialect::ZERO_BASED, console)?;
    let lesson = Lesson::new(svm_type.task(), &mut table, arguments, console)?;
    let (data, options) = (Data::new(table, kernel)?, FitOptions { class_weight: lesson.class_weight(), ..options });
    let samples = data.samples()?;
    let path = match goal {
        Goal::Model(path) => path,
        Goal::Score(folds) => {
            let candidates = [Candidate { machine, kernel: None }];
            let validation = lesson.folds(folds, console)?;
            return validation.print(&|plan, runtime| {
                cross_validate(samples, &candidates, plan, &FitOptions { runtime, ..options })
            });
        }
    };
    if let Some(label) = lesson.only_label(console) {
        let model = LibsvmModel::of_one_label(svm_type, data.kernel, label, has_probabilities);
        console.save(&path, |out, runtime| model.write(out, runtime))?;
        return console.report("Total nSV = 0");
    }

    let fit = console
        .stage("training", |runtime| machine.fit(samples, lesson.outcomes(), &FitOptions { runtime, ..options }))?;
    warn_if_stopped_early(fit.reports.iter().copied(), console);
    let mut model =
        LibsvmModel::new(svm_type, &fit.model, &lesson.classes.labels, &|column| data.indices[column as usize])?;
    if has_probabilities && svm_type.task() == Task::Regression {
        model.noise_scale = Some(console.stage("calibrating", |runtime| {
            let options = FitOptions { runtime, warm_start: Some(&fit.model), ..options };
            noise_scale(machine, samples, &lesson.targets, SEED, &options)
        })?);
    } else if has_probabilities && svm_type == SvmType::OneClass {
        model.density_marks = Some(DensityMarks::fit(&fit.model.values(data.matrix()?, &console.runtime())?, None)?.0);
    }
    console.save(&path, |out, runtime| model.write(out, runtime))?;
    if arguments.has("-q") { Ok(()) } else { console.report(summary(machine, &lesson, &fit, &model).trim_end()) }
}

/// The lines that `svm-train` prints about each problem.
fn summary(machine: Machine, lesson: &Lesson, fit: &Fit, model: &LibsvmModel) -> String {
    let mut class_rows = vec![0.0; lesson.weights.len()];
    lesson.classes.of_row.iter().for_each(|&class| class_rows[class as usize] += 1.0);
    let weight = |class: usize| lesson.weights.get(class).copied().unwrap_or(1.0);
    let mut text = String::new();
    for (number, ((first, second), coefficients)) in model.pair_coefficients().enumerate() {
        let (report, total) = (fit.reports[number], coefficients.iter().map(|value| value.abs()).sum::<f64>());
        let pair_weight = || class_rows[first] * weight(first) + class_rows[second] * weight(second);
        let (c, line) = match machine {
            Machine::Svc(Svc { c }) if weight(first) != weight(second) => (c, String::new()),
            Machine::Svc(Svc { c }) => (c, format!("nu = {:.6}\n", total / (c * pair_weight()))),
            Machine::NuSvc(NuSvc { nu }) => {
                let c = total / (nu * pair_weight());
                (c, format!("C = {c:.6}\n"))
            }
            Machine::Svr(Svr { c, .. }) => (c, format!("nu = {:.6}\n", total / (c * lesson.targets.len() as f64))),
            Machine::NuSvr(NuSvr { c, .. }) => (c, format!("epsilon = {:.6}\n", fit.widths[number])),
            _ => (1.0, String::new()),
        };
        // A nu-SVC is reported as the C-SVC that it equals.
        let objective = -report.objective * if let Machine::NuSvc(_) = machine { c * c } else { 1.0 };
        let is_bounded =
            |&&value: &&f64| value.abs() >= (1.0 - 1e-9) * c * weight(if value > 0.0 { first } else { second });
        text += &format!("optimization finished, #iter = {}\n{line}", report.iterations);
        text += &format!("obj = {objective:.6}, rho = {:.6}\n", model.rho()[number]);
        text += &format!("nSV = {}, nBSV = {}\n", coefficients.len(), coefficients.iter().filter(is_bounded).count());
    }
    match model.noise_scale {
        Some(scale) => text + &format!("{NOISE_MODEL} {}", General(scale)),
        None if class_rows.is_empty() => text,
        None => text + &format!("Total nSV = {}", fit.model.support().len()),
    }
}
