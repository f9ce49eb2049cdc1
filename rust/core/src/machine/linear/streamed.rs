//! Linear fits that read the rows in order, a block at a time, and never copy them all.

use super::options::{Linear, LinearFit, LinearOptions};
use super::single::{Part, finish};
use crate::data::{Design, Matrix, OwnedMatrix, check_costs, check_values, far_off_centre};
use crate::error::{Result, ensure};
use crate::exec::{Exec, available_memory};
use crate::solver::Report;
use crate::solver::linear::sharded::{self, Blocks, Shape};
use crate::solver::linear::{Intercept, LinearSolver, Penalty};

impl Linear {
    /// Whether `x` must be read in blocks: the other solvers jump about in it, or make a copy.
    pub(crate) fn streams(&self, x: Matrix, options: &LinearOptions) -> bool {
        let is_too_large = || x.bytes() > 1 << 28 && (1..x.bytes() / 4 * 5).contains(&available_memory());
        match options.solver {
            LinearSolver::OutOfCore => true,
            LinearSolver::Auto => self.penalty == Penalty::L2 && is_too_large(),
            _ => false,
        }
    }

    /// `examples` gives a function's rows with their targets and weights, or `None` if it is that of an empty class.
    pub(crate) fn fit_streamed(
        &self,
        x: Matrix,
        rows: &[u32],
        outputs: usize,
        examples: &(dyn Fn(usize) -> Option<Vec<(u32, f64, f64)>> + Sync),
        options: &LinearOptions,
    ) -> Result<LinearFit> {
        options.check()?;
        ensure!(self.penalty == Penalty::L2, "the out-of-core solver needs penalty='l2'");
        x.check_has_features()?;
        options.runtime.run(100.0 * (x.rows() * x.row_size()) as f64, |exec| {
            check_values(exec, x)?;
            let shift = if options.intercept == Intercept::Free { far_off_centre(x, rows) } else { Vec::new() };
            let features = |exec: Exec, rows: &[u32]| {
                Design::shifted(exec, OwnedMatrix::select(x, rows)?.view(), shift.clone())?.into_owned()
            };
            let first_row = features(exec, &rows[..1])?;
            let solve = |output: usize| {
                let Some(mut examples) = examples(output) else {
                    return Ok((Part::never(&first_row), Report::TRIVIAL));
                };
                examples.iter_mut().for_each(|example| example.2 *= self.c);
                check_costs(examples.iter().map(|example| example.2))?;
                let mut blocks = Blocks::new(&examples, self.loss, &features, x.row_size(), 0);
                let shape = Shape { loss: self.loss, intercept: options.intercept, columns: x.columns() };
                let start = options.start(&first_row, &[], output, outputs).map(|point| point.weights);
                let settings = options.settings(1.0 / outputs as f64);
                let (weights, report) =
                    sharded::solve(exec, &mut |request| blocks.ask(exec, request), shape, start, settings)?;
                Ok((Part::new(&first_row, weights, rows, &blocks.duals()), report))
            };
            let (parts, reports) = (0..outputs).map(solve).collect::<Result<_>>()?;
            finish(parts, reports)
        })
    }
}
