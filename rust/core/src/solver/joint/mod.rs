//! The machines that fit all classes' functions as one problem, with a kernel:
//!
//! ```text
//! minimise  Σ_c |w_c|²/2 + Σ_i cost_i loss(y_i, f(x_i)),    f_c(x) = w_c·φ(x) + b_c
//! ```
//!
//! [`descent`] solves blocks of examples in the dual, in single precision where it can. The tolerance bounds the
//! duality gap under the true kernel, as a share of the objective. Descent crawls where the kernel matrix is close to
//! one of low rank, and there [`factored`] hands the problem to the linear solver.

mod block;
mod descent;
mod factored;

use self::descent::{Descent, Stop};
use super::joint_loss::Examples;
use super::{Report, Status};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::KernelView;

pub(crate) struct Problem<'a> {
    pub examples: &'a Examples,
    pub kernel: &'a KernelView<'a>,
    /// Each example's sample, and its `K(x, x)`.
    pub samples: &'a [u32],
    pub diagonal: Vec<f64>,
    /// Whether there are intercepts, which are not penalised.
    pub has_intercepts: bool,
    /// The memory that the kernel values of a block may take.
    pub block_bytes: usize,
    pub tolerance: f64,
    /// Blocks and Newton steps, together.
    pub max_iterations: u64,
}

pub(crate) struct Solution {
    /// By class, one for each example.
    pub coefficients: Vec<f64>,
    pub intercepts: Vec<f64>,
    pub report: Report,
}

pub(crate) fn solve(exec: Exec, problem: &Problem) -> Result<Solution> {
    let (mut descent, mut quick, mut checked_gap) = (Descent::new(exec, problem)?, problem.kernel.quick, f64::INFINITY);
    let status = loop {
        let stop = match quick {
            Some(quick) => descent.run(quick, 0.8 * problem.tolerance)?,
            None => descent.run(problem.kernel.exact, problem.tolerance)?,
        };
        match stop {
            Stop::Slow => {
                if let Some(solution) = factored::solve(exec, problem, descent.work, descent.iterations)? {
                    let own = descent.finish(solution.report.status)?;
                    let is_better = solution.report.status == Status::Converged || solution.report.gap < own.report.gap;
                    return Ok(if is_better { solution } else { own });
                }
                if quick.is_some() && descent.quick_error() > 1e-2 {
                    descent.refresh()?;
                    quick = None;
                }
            }
            Stop::Limit(status @ (Status::IterationLimit | Status::TimeLimit)) => break status,
            Stop::Reached | Stop::Limit(_) => {
                // Later moves are small, and so are their errors: single precision can usually mend its own work.
                let gap = descent.refresh()?;
                let has_stalled = gap.is_nan() || gap >= 0.5 * std::mem::replace(&mut checked_gap, gap);
                if gap <= problem.tolerance {
                    break Status::Converged;
                } else if has_stalled && quick.take().is_none() {
                    break Status::PrecisionLimit;
                }
            }
        }
    };
    descent.finish(status)
}
