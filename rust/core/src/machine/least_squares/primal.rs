//! The linear kernel's system over the features: `(X' diag(cost) X + I) w = X' diag(cost) y`.

use super::{Solution, System};
use crate::data::Design;
use crate::error::Result;
use crate::exec::Exec;
use crate::linalg::{Cholesky, Products};
use crate::machine::Functions;
use crate::simd::{add_scaled, dot};
use crate::solver::{Report, Status};

/// The matrix squares the features' condition, and solving again for the residual wins those digits back.
const MAX_REFINEMENTS: u64 = 20;

pub(super) fn solve(exec: Exec, design: &Design, system: &System) -> Result<Solution> {
    let products = Products { exec, design, rows: system.rows };
    let factor = Cholesky::of_ridge(exec, &products.hessian(&system.costs)?, 1.0, system.machine.intercept)?;
    let leverages = if system.machine.leave_one_out { factor.inverse_forms(products)? } else { Vec::new() };
    let parts = exec.map(system.targets.chunks(system.rows.len()), |y| {
        let (weights, mut residuals, report) = solve_output(products, &factor, system, y)?;
        residuals.truncate(leverages.len());
        for ((residual, leverage), cost) in residuals.iter_mut().zip(&leverages).zip(&system.costs) {
            *residual /= 1.0 - cost * leverage;
        }
        Ok((weights, residuals, report))
    })?;
    Ok(Solution {
        functions: Functions {
            values: parts.iter().flat_map(|part| &part.0).copied().collect(),
            width: products.width(),
        },
        left_out_residuals: parts.iter().flat_map(|part| &part.1).copied().collect(),
        reports: parts.iter().map(|part| part.2).collect(),
    })
}

/// The weights and the residuals. The gap is the change of the values that one more step would make.
fn solve_output(
    products: Products,
    factor: &Cholesky,
    system: &System,
    y: &[f64],
) -> Result<(Vec<f64>, Vec<f64>, Report)> {
    let (features, spread) = (products.design.columns(), system.squared_size(y).max(f64::MIN_POSITIVE));
    let (mut weights, mut residuals, mut iterations) = (vec![0.0; features + 1], y.to_vec(), 0);
    loop {
        let mut downhill =
            products.combine(&residuals.iter().zip(&system.costs).map(|(r, cost)| r * cost).collect::<Vec<_>>())?;
        add_scaled(&mut downhill[..features], -1.0, &weights);
        downhill[features] *= f64::from(system.machine.intercept);
        let mut step = downhill.clone();
        factor.solve(products.exec, &mut step)?;
        let gap = (dot(&step, &downhill).max(0.0) / spread).sqrt();
        let status = match iterations {
            1.. if gap <= system.options.tol => Some(Status::Converged),
            _ if Some(iterations) == system.options.max_iter => Some(Status::IterationLimit),
            MAX_REFINEMENTS => Some(Status::PrecisionLimit),
            _ => None,
        };
        if let Some(status) = status {
            let objective = (dot(&weights[..features], &weights) + system.squared_size(&residuals)) / 2.0;
            return Ok((weights, residuals, Report { status, iterations, objective, gap }));
        }
        add_scaled(&mut weights, 1.0, &step);
        products.scores(&weights, &mut residuals)?;
        residuals.iter_mut().zip(y).for_each(|(residual, y)| *residual = y - *residual);
        iterations += 1;
    }
}
