//! Cross-validates kernel machines.
//!
//! Candidates that have the same kernel in a fold form a *round*. A round sets its kernel up once, over all rows, for
//! every C, fold and pair of classes. Where the matrix fits and its entries are costly, it is stored whole, and the
//! distances behind it serve every round.

use super::answers::answer;
use super::chains::{Study, Weighing};
use super::plan::{Cell, Cells, Plan};
use crate::data::{Matrix, Outcomes, Weights, check_values};
use crate::error::{Result, ensure};
use crate::exec::{Buffer, Exec};
use crate::kernel::{Access, Gamma, Kernel, KernelSpec, KernelUse, Measures, Samples, TrainingKernel};
use crate::machine::{FitOptions, Machine};
use crate::model::Task;
use crate::multiclass::Labels;

/// Rows with fewer values than this give kernel values about as fast as memory does. A sparse value counts twice.
const STORING_BREAK_EVEN: usize = 64;

/// One setting to try.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// The machine. All candidates must be of one kind.
    pub machine: Machine,
    /// Replaces the kernel that the samples came with, if they are features.
    pub kernel: Option<KernelSpec>,
}

/// Candidates and folds that share a kernel.
pub(super) struct Round {
    kernel: Option<Kernel>,
    /// In the order in which they are solved.
    pub candidates: Vec<usize>,
    pub folds: Vec<usize>,
}

/// Fits each candidate on each fold, as [`Machine::fit`] would on those rows alone, and answers for the held-out rows.
///
/// Every cell is solved to `options.tol`, and `options.cache_size` bounds the memory of the whole call. Under
/// `options.rank`, landmarks are drawn once from all rows, and each fold uses those among its training rows.
pub fn cross_validate(samples: Samples, candidates: &[Candidate], plan: Plan, options: &FitOptions) -> Result<Cells> {
    let Some(first) = candidates.first().map(|candidate| candidate.machine) else { return Ok(Vec::new()) };
    for Candidate { machine, .. } in candidates {
        ensure!(std::mem::discriminant(machine) == std::mem::discriminant(&first), "candidates must be of one kind");
        machine.formulation().check()?;
    }
    options.check()?;
    plan.check(samples.count())?;
    let weights = Weights::new(options.sample_weight, samples.count())?;
    let classes = rows_by_class(first.task(), samples.count(), plan, options)?;
    let study = Study { candidates, plan, options, weights, classes };
    let work = samples.work() * (candidates.len() * plan.folds.len()) as f64;
    let solved = options.runtime.run(work, |exec| {
        let rounds = rounds(exec, samples, &study)?;
        if is_worth_storing(samples, &study)? {
            run_stored(exec, samples, &study, &rounds)
        } else {
            run_computed(exec, samples, &study, &rounds)
        }
    })?;
    let mut solved: Vec<_> = solved.into_iter().flatten().collect();
    solved.sort_unstable_by_key(|entry| entry.0);
    let mut cells = solved.into_iter().map(|entry| entry.1);
    Ok(candidates.iter().map(|_| cells.by_ref().take(plan.folds.len()).collect()).collect())
}

/// A round's cells, each with its candidate and its fold.
type Solved = Vec<((usize, usize), Result<Cell>)>;

/// The rows that any fold uses, by class. Rows that the first folds hold out come first, which keeps folds together.
fn rows_by_class(task: Task, rows: usize, plan: Plan, options: &FitOptions) -> Result<Vec<Vec<u32>>> {
    let (labels, count) = match task {
        Task::Classification => {
            let labels = Labels::new(plan.outcomes.labels()?, rows, options.sample_weight, options.class_weight)?;
            (Some(labels.of_row), labels.classes.len())
        }
        Task::Regression => plan.outcomes.targets().map(|_| (None, 1))?,
        _ => (None, 1),
    };
    let (mut classes, mut is_listed) = (vec![Vec::new(); count], vec![false; rows]);
    for &row in plan.folds.iter().flat_map(|fold| &fold.test).chain(plan.folds.iter().flat_map(|fold| &fold.train)) {
        if !std::mem::replace(&mut is_listed[row as usize], true) {
            classes[labels.map_or(0, |labels| labels[row as usize] as usize)].push(row);
        }
    }
    Ok(classes)
}

fn rounds(exec: Exec, samples: Samples, study: &Study) -> Result<Vec<Round>> {
    let (candidates, folds) = (study.candidates, 0..study.plan.folds.len());
    let mut order: Vec<usize> = (0..candidates.len()).collect();
    let key = |&candidate: &usize| candidates[candidate].machine.formulation().path_order();
    order.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal));
    let Samples::Features(x, default) = samples else {
        return Ok(vec![Round { kernel: None, candidates: order, folds: folds.collect() }]);
    };
    check_values(exec, x)?;
    let spec_of = |candidate: usize| candidates[candidate].kernel.unwrap_or(default);
    let mut rounds = Vec::new();
    while let Some(spec) = order.first().map(|&candidate| spec_of(candidate)) {
        // This also refuses a NaN, which would be unequal to itself below.
        let kernel = Some(spec.resolve(exec, x, &study.weights)?);
        let sharing: Vec<usize> = order.extract_if(.., |&mut candidate| spec_of(candidate) == spec).collect();
        if spec.gamma != Gamma::Scale || !spec.kind.has_gamma() {
            rounds.push(Round { kernel, candidates: sharing, folds: folds.clone().collect() });
            continue;
        }
        // This coefficient depends on the rows, and must not see the held-out ones.
        for fold in folds.clone() {
            let own = study.weigh(fold).map(|Weighing { for_scale, .. }| spec.resolve(exec, x, &for_scale));
            let kernel = own.ok().transpose()?.or(kernel);
            rounds.push(Round { kernel, candidates: sharing.clone(), folds: vec![fold] });
        }
    }
    // Narrow kernels take the longest, so they go first.
    let key = |round: &Round| round.kernel.map_or((0, 0), |kernel| (kernel.kind as u8, !kernel.gamma.to_bits()));
    rounds.sort_by_key(key);
    Ok(rounds)
}

fn is_worth_storing(samples: Samples, study: &Study) -> Result<bool> {
    /// With more rows than this for each use of a kernel row, computing only the rows in use is quicker.
    const ROWS_PER_USE: usize = 400;
    let rows: usize = study.classes.iter().map(Vec::len).sum();
    let uses = study.candidates.len() * study.plan.folds.len() * (study.classes.len().max(2) - 1);
    let size = |x: Matrix| x.row_size() * if x.is_sparse() { 2 } else { 1 };
    let is_costly = !matches!(samples, Samples::Features(x, _) if size(x) < STORING_BREAK_EVEN);
    let options = study.options;
    Ok(is_costly
        && options.access() != Access::Weights
        && rows <= ROWS_PER_USE * uses
        && Measures::fit_within(options.cache_size, rows)?)
}

fn set_up<'a>(
    exec: Exec,
    samples: Samples<'a>,
    study: &Study,
    kernel: Option<Kernel>,
    access: Access,
) -> Result<TrainingKernel<'a>> {
    let samples = match (samples, kernel) {
        (Samples::Features(x, _), Some(kernel)) => Samples::Features(x, kernel.into()),
        _ => samples,
    };
    let usage = KernelUse {
        weights: &study.weights,
        classes: study.classes.clone(),
        problems: usize::MAX,
        sums_to_zero: !matches!(study.plan.outcomes, Outcomes::None),
        access,
        cache_size: study.options.cache_size,
    };
    TrainingKernel::new(exec, samples, usage)
}

fn run_round(exec: Exec, study: &Study, round: &Round, kernel: &TrainingKernel, solvers: usize) -> Result<Solved> {
    let models = study.solve(exec, round, kernel, solvers)?;
    let cells =
        exec.queue(round.folds.len(), solvers, |at| answer(exec, study, kernel, round.folds[at], &models[at]))?;
    let numbered = round.folds.iter().zip(cells).flat_map(|(&fold, cells)| {
        round.candidates.iter().zip(cells).map(move |(&candidate, cell)| ((candidate, fold), cell))
    });
    Ok(numbered.collect())
}

fn run_stored(exec: Exec, samples: Samples, study: &Study, rounds: &[Round]) -> Result<Vec<Solved>> {
    let (order, mut space, mut solved) = (study.classes.concat(), Buffer::default(), Vec::new());
    let kind = |round: &Round| round.kernel.map(|kernel| kernel.kind);
    for family in rounds.chunk_by(|a, b| kind(a) == kind(b)) {
        let measures = set_up(exec, samples, study, family[0].kernel, Access::ExactValues)?.measures(exec, &order)?;
        for round in family {
            let kernel = set_up(exec, samples, study, round.kernel, Access::ExactValues)?;
            let kernel = kernel.stored(exec, &measures, &mut space)?;
            solved.push(run_round(exec, study, round, &kernel, kernel.max_solvers())?);
        }
    }
    Ok(solved)
}

fn run_computed(exec: Exec, samples: Samples, study: &Study, rounds: &[Round]) -> Result<Vec<Solved>> {
    let set_up = |round: &Round| set_up(exec, samples, study, round.kernel, study.options.access());
    // Rounds overlap unless each needs the whole budget, for its cache or for its solvers.
    let first = set_up(&rounds[0])?;
    let width = if first.is_cached() || first.max_solvers() < exec.threads() { 1 } else { exec.threads() };
    let first = std::sync::Mutex::new(Some(first));
    exec.queue(rounds.len(), width, |at| {
        let ready = first.lock().expect("nothing panics under this lock").take_if(|_| at == 0);
        let kernel = ready.map_or_else(|| set_up(&rounds[at]), Ok)?;
        run_round(exec, study, &rounds[at], &kernel, kernel.max_solvers())
    })
}
