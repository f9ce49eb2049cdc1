//! The system over the rows: `(K + diag(1 / cost)) a + b = y`, where the `a` sum to zero if there is an intercept.
//!
//! Every method runs [`Iteration`], and they differ in its preconditioner: a low-rank approximation, a factor in single
//! precision, or the matrix's own factor, which ends it in a step.

use super::iterative::{Iteration, Operator};
use super::{MAX_PRIMAL, Solution, System, SystemSolver, primal};
use crate::data::{Design, Matrix, spread};
use crate::error::{Error, Result};
use crate::exec::{Buffer, Exec, available_memory};
use crate::kernel::{KernelView, Nystrom, TrainingKernel, add_kernel_products, indefinite, kernel_triangle};
use crate::linalg::{Cholesky, Products, Triangle};
use crate::machine::Functions;
use crate::simd::dot;
use crate::solver::{Report, Status};

/// Iterating is tried first if the factorisation costs this many steps.
const WORTH_ITERATING: usize = 25;
/// With more rows than this, a factor in single precision saves more than its further steps cost.
const WORTH_ROUNDING: usize = 2500;
/// Reading a stored entry takes about as long as this many multiply-adds.
const READ_COST: usize = 16;
/// The preconditioner may cost about this many steps to build.
const SETUP_STEPS: usize = 10;

pub(super) fn solve(exec: Exec, kernel: &TrainingKernel, system: &System) -> Result<Solution> {
    let (count, machine) = (system.rows.len(), system.machine);
    let outputs = system.targets.len() / count;
    let room = match system.options.cache_size {
        Some(megabytes) => (megabytes * f64::from(1 << 20)) as usize,
        None if Triangle::<f64>::bytes(count) < 1 << 28 => 1 << 28,
        None => (available_memory() / 2).max(1 << 28),
    };
    kernel.with_view(|view| {
        let fits = Triangle::<f64>::bytes(count) <= room;
        // Multiply-adds for each row, in one step and in the factorisation.
        let step = match kernel.design() {
            Some(design) => 2 * READ_COST * outputs * design.row_size(),
            None if fits => count * (READ_COST / 2).max(outputs),
            None => count * (view.cost * outputs).min(view.cost + 100 + outputs),
        };
        let steps_in_factorisation = count.saturating_pow(2) / 12 / step;
        let patience = match machine.solver {
            _ if machine.leave_one_out => 0,
            SystemSolver::Cholesky => 0,
            SystemSolver::Auto if fits && steps_in_factorisation < WORTH_ITERATING => 0,
            SystemSolver::Auto if fits && !exec.has_time_limit() => steps_in_factorisation,
            _ => usize::MAX,
        };
        if patience > 0 {
            let is_stored = fits && kernel.design().is_none();
            let left = room - if is_stored { Triangle::<f64>::bytes(count) } else { 0 };
            let rank = (SETUP_STEPS * step).isqrt().min(count / 4).min(left / size_of::<f64>() / count).max(1);
            let iterated = iterate(exec, kernel, view, system, (is_stored, rank, patience))?;
            if let Some(solution) = iterated {
                return Ok(solution);
            }
        }
        let may_round =
            machine.solver == SystemSolver::Auto && !machine.leave_one_out && count > WORTH_ROUNDING * outputs.isqrt();
        if may_round && let Some(solution) = solve_in_single(exec, kernel, view, system)? {
            return Ok(solution);
        }
        let exact = solve_directly(exec, view, Iteration::new(exec, system)?);
        let is_far_off = |report: &Report| report.status == Status::PrecisionLimit && report.gap > 1e-4;
        match &exact {
            Err(Error::Infeasible(_)) => {}
            Ok(solution) if solution.reports.iter().any(is_far_off) => {}
            _ => return exact,
        }
        solve_on_factor(exec, kernel, view, system)?.map_or(exact, Ok)
    })
}

/// Iterates under a factor in single precision, which takes half the time. `None` if that is too coarse.
fn solve_in_single(
    exec: Exec,
    kernel: &TrainingKernel,
    view: &KernelView,
    system: &System,
) -> Result<Option<Solution>> {
    let (rows, diagonal) = (system.rows, kernel.diagonal(exec, system.rows)?);
    if diagonal.iter().zip(&system.costs).any(|(own, cost)| !(0.0..1e5).contains(&(own * cost))) {
        return Ok(None);
    }
    let scales: Vec<f64> =
        diagonal.iter().zip(&system.costs).map(|(own, cost)| (own + cost.recip()).sqrt().recip()).collect();
    let fill = |span: std::ops::Range<usize>, out: &mut [&mut [f32]]| {
        const WIDTH: usize = 960;
        let mut tile = vec![0.0; span.len() * WIDTH];
        for (first, columns) in (0..).step_by(WIDTH).zip(rows[..span.end].chunks(WIDTH)) {
            view.exact_once.fill(
                exec.sized(0),
                &rows[span.clone()],
                columns,
                &mut tile.chunks_mut(WIDTH).collect::<Vec<_>>(),
            )?;
            for ((out, values), own) in out.iter_mut().zip(tile.chunks(WIDTH)).zip(&scales[span.clone()]) {
                let scaled = values.iter().zip(&scales[first..]).map(|(value, scale)| value * scale * own);
                out[first..]
                    .iter_mut()
                    .zip(scaled)
                    .for_each(|(out, value)| *out = if value.abs() < 1e-12 { 0.0 } else { value as f32 });
            }
        }
        span.zip(out).for_each(|(at, out)| out[at] = 1.0);
        Ok(())
    };
    let Some(factor) = Cholesky::new(exec, || Triangle::new(exec, rows.len(), &fill))? else { return Ok(None) };
    let precondition = |vectors: &mut [f64]| {
        let scaled = || vectors.iter().zip(scales.iter().cycle()).map(|(value, scale)| value * scale);
        let unit = scaled().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        let mut single: Vec<f32> = scaled().map(|value| (value / unit) as f32).collect();
        factor.solve(exec, &mut single)?;
        vectors
            .iter_mut()
            .zip(single)
            .zip(scales.iter().cycle())
            .for_each(|((out, value), scale)| *out = unit * scale * f64::from(value));
        Ok(())
    };
    let mut iteration = Iteration::new(exec, system)?;
    let status = iteration.run(&|vectors| multiply(exec, view, system, vectors), &precondition, 24)?;
    Ok((status != Status::PrecisionLimit).then(|| iteration.finish(Vec::new())))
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

/// Iterates under the preconditioner `GG' + D`, where `G` are Nyström features and `D` is `diag(1 / cost)`.
/// `None` if that would take more than `patience` steps.
fn iterate(
    exec: Exec,
    kernel: &TrainingKernel,
    kernel_view: &KernelView,
    system: &System,
    (is_stored, rank, patience): (bool, usize, usize),
) -> Result<Option<Solution>> {
    let gram = kernel_view.exact_once;
    let (count, diagonal) = (system.rows.len(), kernel.diagonal(exec, system.rows)?);
    let size = diagonal.iter().sum::<f64>() / count as f64;
    // Only a kernel that is far from definite fails here, and then there is no preconditioner.
    let nystrom = Nystrom::new(exec, gram, spread(system.rows, rank).collect(), 1e-12 * size + 1e-280);
    let (features, rank) = match nystrom {
        Err(Error::Infeasible(_)) => (Buffer::zeroed(count)?, 1),
        nystrom => {
            let nystrom = nystrom?;
            // What the features leave of the kernel sets the condition, and a few rows tell how much that is.
            let places: Vec<usize> = (0..count).step_by(count.div_ceil(97)).collect();
            let sample = nystrom.features(exec, gram, &places.iter().map(|&at| system.rows[at]).collect::<Vec<_>>())?;
            let left = places
                .iter()
                .zip(sample.chunks(rank))
                .map(|(&at, row)| system.costs[at] * (diagonal[at] - dot(row, row)));
            let condition = 1.0 + left.sum::<f64>().max(0.0) / places.len() as f64 * (count / rank) as f64;
            if 15.0 * condition.sqrt() > patience as f64 {
                return Ok(None);
            }
            (nystrom.features(exec, gram, system.rows)?, rank)
        }
    };
    let inverses = &system.costs;
    let (design, numbers) =
        (Design::new(exec, Matrix::dense(&*features, count, rank)?, None)?, (0..count as u32).collect::<Vec<_>>());
    let products = Products { exec, design: &design, rows: &numbers };
    let inner = Cholesky::of_ridge(exec, &products.hessian(inverses)?, 1.0, false)?;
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
    let mut iteration = Iteration::new(exec, system)?;
    let status = iteration.run(operator, &precondition, patience)?;
    Ok((status != Status::PrecisionLimit || patience == usize::MAX).then(|| iteration.finish(Vec::new())))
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
