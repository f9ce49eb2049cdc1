//! Calibrates a problem that is already solved.

use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::TrainingKernel;
use crate::machine::{Examples, FitOptions, Formulation, Solved};

pub(super) fn calibrate(
    exec: Exec,
    formulation: &dyn Formulation,
    kernel: &TrainingKernel,
    examples: &Examples,
    options: &FitOptions,
    solved: &mut Solved,
) -> Result<()> {
    let start = crate::machine::Start::Terms(&solved.terms);
    *solved = crate::machine::solve_calibrated(exec, formulation, kernel, examples, options, start, 0.0)?.0;
    Ok(())
}
