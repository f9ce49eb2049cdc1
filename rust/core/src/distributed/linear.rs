//! A linear function over shards, by Newton's method on summed Hessians.

use crate::data::{Design, Matrix, check_costs, check_targets, check_values, far_off_centre};
use crate::error::{Result, ensure};
use crate::exec::Runtime;
use crate::machine::{Linear, LinearOptions};
use crate::solver::Report;
use crate::solver::linear::sharded::{self, MEMORY, Reply, Request, Shape};
use crate::solver::linear::{Intercept, Penalty, Problem};

/// A point to subtract from every shard's rows, found from those of one: its columns that are far from zero.
pub fn common_shift(x: Matrix, options: &LinearOptions) -> Result<Vec<(u32, f64)>> {
    let rows = Vec::from_iter(0..x.rows() as u32);
    options.runtime.run(0.0, |exec| check_values(exec, x))?;
    Ok(if options.intercept == Intercept::Free && x.rows() > 0 { far_off_centre(x, &rows) } else { Vec::new() })
}

/// Some of the examples of a linear problem.
#[derive(Clone, Copy)]
pub struct LinearShard<'a> {
    /// The machine.
    pub machine: Linear,
    /// The rows.
    pub x: Matrix<'a>,
    /// Each row's target: ±1 for a classifier.
    pub targets: &'a [f64],
    /// Each row's positive weight.
    pub weights: &'a [f64],
    /// What [`common_shift`] gave.
    pub shift: &'a [(u32, f64)],
}

impl LinearShard<'_> {
    /// Replies to one of the coordinator's requests. `memory` starts empty, and ends with each row's dual variable.
    pub fn reply(&self, memory: &mut Vec<f64>, request: &[f64], runtime: &Runtime) -> Result<Vec<f64>> {
        let (Self { machine, x, targets, weights, shift }, count) = (*self, self.x.rows());
        check_targets(targets, count)?;
        ensure!(weights.len() == count && count > 0, "a shard needs rows, and a weight for each");
        ensure!(shift.iter().all(|entry| (entry.0 as usize) < x.columns()), "the shift is not one for these features");
        check_costs(weights.iter().map(|weight| machine.c * weight))?;
        let request = Request::from_numbers(request, x.columns() + 1)?;
        memory.resize(MEMORY * count, 0.0);
        runtime.run(16.0 * (count * x.row_size()) as f64, |exec| {
            let (design, mut reply) = (Design::shifted(exec, x, shift.to_vec())?, Reply::default());
            let examples = (0..count).map(|row| (row as u32, targets[row], machine.c * weights[row]));
            let problem = Problem::new(&design, examples, machine.loss, Penalty::L2, Intercept::Free);
            reply.add(exec, &problem, memory, &request)?;
            Ok(reply.into_numbers())
        })
    }
}

/// Solves for one function of this many features. `ask` gives a request to every shard, and adds up their replies.
///
/// Returns the weights with the intercept last, and a report. The options' weights and warm start do not apply.
pub fn coordinate_linear(
    machine: Linear,
    columns: usize,
    shift: &[(u32, f64)],
    ask: &(dyn Fn(&[f64]) -> Result<Vec<f64>> + Sync),
    options: &LinearOptions,
) -> Result<(Vec<f64>, Report)> {
    machine.check()?;
    options.check()?;
    ensure!(machine.penalty == Penalty::L2, "a distributed fit needs penalty='l2'");
    // No work is declared, which keeps `ask` on the calling thread.
    options.runtime.run(0.0, |exec| {
        let shape = Shape { loss: machine.loss, intercept: options.intercept, columns };
        let (mut weights, report) =
            sharded::solve(exec, &mut |request| ask(&request.to_numbers()), shape, None, options.settings(1.0))?;
        weights[columns] -= shift.iter().map(|&(column, value)| weights[column as usize] * value).sum::<f64>();
        Ok((weights, report))
    })
}
