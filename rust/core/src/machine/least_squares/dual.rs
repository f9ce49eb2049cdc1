//! The system over the rows: `(K + diag(1 / cost)) a + b = y`, where the `a` sum to zero if there is an intercept.
//!
//! Both methods run [`Iteration`], and differ in its preconditioner: the matrix's own factor, which ends it in a
//! step, or a low-rank approximation.

use super::iterative::{Iteration, Operator};
use super::{MAX_PRIMAL, Solution, System, SystemSolver, primal};
use crate::data::{Design, Matrix, spread};
use crate::error::{Error, Result};
use crate::exec::{Buffer, Exec, available_memory};
use crate::kernel::{KernelView, Nystrom, TrainingKernel, add_kernel_products, indefinite, kernel_triangle};
use crate::linalg::{Cholesky, Products, Triangle};
use crate::machine::Functions;
use crate::simd::dot;
use crate::solver::Status;

/// Iterating is tried first if the factorisation costs this many steps.
const WORTH_ITERATING: usize = 60;
/// Reading a stored entry takes about as long as this many multiply-adds.
const READ_COST: usize = 16;
/// The preconditioner may cost about this many steps to build.
const SETUP_STEPS: usize = 10;

pub(super) fn solve(exec: Exec, kernel: &TrainingKernel, system: &System) -> Result<Solution> {
    let (count, machine) = (system.rows.len(), system.machine);
    let outputs = system.targets.len() / count;
    let room = match system.options.cache_size {
        Some(megabytes) => (megabytes * f64::from(1 << 20)) as usize,
        None if Triangle::bytes(count) < 1 << 28 => 1 << 28,
        None => (available_memory() / 2).max(1 << 28),
    };
    kernel.with_view(|view| {
        let fits = Triangle::bytes(count) <= room;
        // Multiply-adds for each row, in one step and in the factorisation.
        let step = match kernel.design() {
            Some(design) => 2 * READ_COST * outputs * design.row_size(),
            None if fits => count * (READ_COST / 2).max(outputs),
            None => count * (view.cost * outputs).min(view.cost + 100 + outputs),
        };
        let steps_in_factorisation = count.saturating_pow(2) / 6 / step;
        let patience = match machine.solver {
            _ if machine.leave_one_out => 0,
            SystemSolver::Cholesky => 0,
            SystemSolver::Auto if fits && steps_in_factorisation < WORTH_ITERATING => 0,
            SystemSolver::Auto if fits && !exec.has_time_limit() => steps_in_factorisation,
            _ => usize::MAX,
        };
        if patience > 0 {
            let mut iteration = Iteration::new(exec, system)?;
            let is_stored = fits && kernel.design().is_none();
            let left = room - if is_stored { Triangle::bytes(count) } else { 0 };
            let rank = (SETUP_STEPS * step).isqrt().min(count / 4).min(left / size_of::<f64>() / count).max(1);
            if iterate(exec, kernel, view, &mut iteration, (is_stored, rank, patience))? != Status::PrecisionLimit
                || patience == usize::MAX
            {
                return Ok(iteration.finish(Vec::new()));
            }
        }
        let exact = solve_directly(exec, view, Iteration::new(exec, system)?);
        match &exact {
            Err(Error::Infeasible(_)) => {}
            Ok(solution)
                if solution
                    .reports
                    .iter()
                    .any(|report| report.status == Status::PrecisionLimit && report.gap > 1e-4) => {}
            _ => return exact,
        }
        solve_on_factor(exec, kernel, view, system)?.map_or(exact, Ok)
    })
}

fn solve_directly(exec: Exec, view: &KernelView, mut iteration: Iteration) -> Result<Solution> {
    let system = iteration.system;
    let factor = Cholesky::new(exec, || matrix(exec, view, system))?.ok_or_else(indefinite)?;
    iteration.run(&|vectors| multiply(exec, view, system, vectors), &|vectors| factor.solve(exec, vectors), 20)?;
    let wanted = system.machine.leave_one_out.then(|| left_out_residuals(exec, &factor, system, iteration.duals()));
    Ok(iteration.finish(wanted.transpose()?.unwrap_or_default()))
}

/// Where the kernel's values are so large that rounding hides `1 / cost`, its numerical rank is low, and the system
/// over a factor's columns can still be solved. What the factor leaves out cannot be known, and the reports say so.
fn solve_on_factor(
    exec: Exec,
    kernel: &TrainingKernel,
    view: &KernelView,
    system: &System,
) -> Result<Option<Solution>> {
    let (diagonal, count) = (kernel.diagonal(exec, system.rows)?, system.rows.len());
    let Some(factor) = Nystrom::complete(exec, view.exact_once, system.rows, &diagonal, MAX_PRIMAL / 2)? else {
        return Ok(None);
    };
    let (design, rows) = (Design::new(exec, factor.matrix()?, None)?, &(0..count as u32).collect::<Vec<_>>());
    let mut solution = primal::solve(exec, &design, &System { rows, costs: system.costs.clone(), ..*system })?;
    let (coefficients, intercepts) = factor.expand(exec, &solution.functions.values)?;
    solution.reports.iter_mut().for_each(|report| (report.status, report.gap) = (Status::PrecisionLimit, 1.0));
    Ok(Some(Solution { functions: Functions::new(&coefficients, &intercepts), ..solution }))
}

fn matrix(exec: Exec, view: &KernelView, system: &System) -> Result<Triangle> {
    kernel_triangle(exec, view.exact_once, system.rows, |at| system.costs[at].recip())
}

/// The matrix times these vectors, without storing it.
fn multiply(exec: Exec, view: &KernelView, system: &System, vectors: &[f64]) -> Result<Vec<f64>> {
    let mut out: Vec<f64> = vectors.iter().zip(system.costs.iter().cycle()).map(|(value, cost)| value / cost).collect();
    let cost = if system.is_linear { 0 } else { view.cost };
    add_kernel_products(exec, (view.exact_once, cost), system.rows, vectors, system.rows, &mut out).map(|()| out)
}

/// Iterates under the preconditioner `GG' + D`, where `G` are Nyström features and `D` is the rest of the diagonal.
fn iterate(
    exec: Exec,
    kernel: &TrainingKernel,
    kernel_view: &KernelView,
    iteration: &mut Iteration,
    (is_stored, rank, patience): (bool, usize, usize),
) -> Result<Status> {
    let (system, gram) = (iteration.system, kernel_view.exact_once);
    let (count, diagonal) = (system.rows.len(), kernel.diagonal(exec, system.rows)?);
    let size = diagonal.iter().sum::<f64>() / count as f64;
    // Only a kernel that is far from definite fails here, and then its own diagonal must do.
    let nystrom = Nystrom::new(exec, gram, spread(system.rows, rank).collect(), 1e-12 * size + 1e-280);
    let (features, rank) = match nystrom {
        Err(Error::Infeasible(_)) => (Buffer::zeroed(count)?, 1),
        nystrom => (nystrom?.features(exec, gram, system.rows)?, rank),
    };
    let rest = features
        .chunks(rank)
        .zip(&diagonal)
        .map(|(row, own)| if kernel.design().is_some() { 0.0 } else { (own - dot(row, row)).max(0.0) });
    let share: f64 = std::env::var("SHARE").map_or(1.0, |s| s.parse().unwrap());
    let inverses: Vec<f64> =
        rest.zip(&system.costs).map(|(rest, cost)| (share * rest + cost.recip()).recip()).collect();
    let (design, numbers) =
        (Design::new(exec, Matrix::dense(&*features, count, rank)?, None)?, (0..count as u32).collect::<Vec<_>>());
    let products = Products { exec, design: &design, rows: &numbers };
    let inner = Cholesky::of_ridge(exec, &products.hessian(&inverses)?, 1.0, false)?;
    // Woodbury's identity.
    let precondition = |vectors: &mut [f64]| {
        let scale = |vectors: &mut [f64]| {
            vectors.iter_mut().zip(inverses.iter().cycle()).for_each(|(value, inverse)| *value *= inverse)
        };
        let mut scaled = vectors.to_vec();
        scale(&mut scaled);
        let mut weights = products.combine_each(&scaled)?;
        inner.solve(exec, &mut weights)?;
        weights.iter_mut().skip(rank).step_by(rank + 1).for_each(|intercept| *intercept = 0.0);
        products.scores(&weights, &mut scaled)?;
        let outputs = vectors.len() / count;
        vectors.iter_mut().enumerate().for_each(|(at, value)| *value -= scaled[at % count * outputs + at / count]);
        scale(vectors);
        Ok(())
    };
    let stored = is_stored.then(|| matrix(exec, kernel_view, system)).transpose()?;
    let operator: Operator = &|vectors| match &stored {
        Some(stored) => stored.times(exec, vectors),
        None => multiply(exec, kernel_view, system, vectors),
    };
    iteration.run(operator, &precondition, patience)
}

/// Each `a_i` over its diagonal entry in the inverse of the system's matrix, bordered by the intercept's ones.
fn left_out_residuals(exec: Exec, factor: &Cholesky, system: &System, duals: &[f64]) -> Result<Vec<f64>> {
    let mut diagonal = factor.inverse_diagonal(exec)?;
    if system.machine.intercept {
        let mut border = vec![1.0; diagonal.len()];
        factor.solve(exec, &mut border)?;
        let total: f64 = border.iter().sum();
        diagonal.iter_mut().zip(border).for_each(|(entry, border)| *entry -= border * (border / total));
    }
    Ok(duals.iter().zip(diagonal.iter().cycle()).map(|(dual, entry)| dual / entry).collect())
}
