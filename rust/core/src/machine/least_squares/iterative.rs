//! Preconditioned conjugate gradients for all outputs in step, so that they share each pass over the matrix.
//!
//! With an intercept, each residual first gives up the constant that makes its preconditioned form sum to zero.

use super::{Solution, System};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::indefinite;
use crate::linalg::zeros;
use crate::machine::Functions;
use crate::simd::{add_scaled, dot};
use crate::solver::{Progress, Report, Status};

/// The system's matrix times some vectors.
pub(super) type Operator<'a> = &'a dyn Fn(&[f64]) -> Result<Vec<f64>>;
/// Multiplies some vectors by an approximate inverse of it.
type Preconditioner<'a> = &'a dyn Fn(&mut [f64]) -> Result<()>;

/// Steps before the rate of convergence is judged.
const TRIAL: usize = 12;

pub(super) struct Iteration<'a> {
    exec: Exec<'a>,
    pub system: &'a System<'a>,
    duals: Vec<f64>,
    intercepts: Vec<f64>,
    residuals: Vec<f64>,
    steps: u64,
    status: Status,
}

impl<'a> Iteration<'a> {
    pub fn new(exec: Exec<'a>, system: &'a System<'a>) -> Result<Self> {
        let (duals, residuals) = (zeros(1, system.targets.len())?, system.targets.to_vec());
        let intercepts = vec![0.0; duals.len() / system.rows.len()];
        Ok(Self { exec, system, duals, intercepts, residuals, steps: 0, status: Status::Converged })
    }

    pub fn duals(&self) -> &[f64] {
        &self.duals
    }

    /// Each output's residual, as a share of its targets.
    fn gaps(&self) -> impl Iterator<Item = f64> {
        let (system, count) = (self.system, self.system.rows.len());
        let gap =
            |(residuals, y)| (system.squared_size(residuals) / system.squared_size(y).max(f64::MIN_POSITIVE)).sqrt();
        self.residuals.chunks(count).zip(system.targets.chunks(count)).map(gap)
    }

    fn gap(&self) -> f64 {
        self.gaps().fold(0.0, f64::max)
    }

    /// Ends with [`Status::PrecisionLimit`] also where the tolerance looks more than `patience` steps away.
    pub fn run(&mut self, multiply: Operator, precondition: Preconditioner, patience: usize) -> Result<Status> {
        let mut border = vec![1.0; if self.system.machine.intercept { self.system.rows.len() } else { 0 }];
        if !border.is_empty() {
            precondition(&mut border)?;
        }
        loop {
            let (before, first_step) = (self.gap(), self.steps);
            self.status = self.descend(multiply, precondition, &border, patience)?;
            if self.steps <= first_step + 1 || self.status == Status::TimeLimit {
                return Ok(self.status);
            }
            // Over many steps, rounding parts the residual that was carried along from the true one.
            self.residuals = multiply(&self.duals)?;
            for (at, (residual, y)) in self.residuals.iter_mut().zip(self.system.targets).enumerate() {
                *residual = y - self.intercepts[at / self.system.rows.len()] - *residual;
            }
            if self.status != Status::Converged || self.gap() <= self.system.options.tol {
                return Ok(self.status);
            }
            if self.gap() > 0.5 * before {
                self.status = Status::PrecisionLimit;
                return Ok(self.status);
            }
        }
    }

    fn descend(
        &mut self,
        multiply: Operator,
        precondition: Preconditioner,
        border: &[f64],
        patience: usize,
    ) -> Result<Status> {
        let (count, options, total) = (self.system.rows.len(), self.system.options, border.iter().sum::<f64>());
        let (mut directions, mut sizes) = (zeros(1, self.duals.len())?, vec![f64::INFINITY; self.intercepts.len()]);
        let (mut history, mut progress) = (Vec::new(), Progress::new(if patience > TRIAL * 2 { 0.99 } else { 0.0 }));
        loop {
            history.push(self.gap());
            let (taken, gap) = (history.len() - 1, self.gap());
            // The first step is always taken: it is exact where the matrix was factored.
            match () {
                () if gap <= options.tol && (self.steps > 0 || gap == 0.0) => return Ok(Status::Converged),
                () if Some(self.steps) == options.max_iter => return Ok(Status::IterationLimit),
                () if self.steps > 0 && self.exec.out_of_time() => return Ok(Status::TimeLimit),
                () if taken > 10 * count + 100 || is_too_slow(&history, options.tol, patience) => {
                    return Ok(Status::PrecisionLimit);
                }
                () => progress.at_gap(self.exec, gap, options.tol),
            }
            let mut scaled = self.residuals.clone();
            precondition(&mut scaled)?;
            for (output, (scaled, residuals)) in
                scaled.chunks_mut(count).zip(self.residuals.chunks_mut(count)).enumerate()
            {
                // A second pass takes out what rounding left of the first.
                for _ in 0..if border.is_empty() { 0 } else { 2 } {
                    let constant = scaled.iter().sum::<f64>() / total;
                    add_scaled(scaled, -constant, border);
                    residuals.iter_mut().for_each(|residual| *residual -= constant);
                    self.intercepts[output] += constant;
                }
                let size = dot(scaled, residuals);
                let kept = size / std::mem::replace(&mut sizes[output], size);
                let kept = if kept.is_finite() { kept } else { 0.0 };
                directions[output * count..]
                    .iter_mut()
                    .zip(scaled)
                    .for_each(|(direction, scaled)| *direction = *scaled + kept * *direction);
            }
            let products = multiply(&directions)?;
            for (output, (direction, product)) in directions.chunks(count).zip(products.chunks(count)).enumerate() {
                let curvature = dot(direction, product);
                if curvature > 0.0 && sizes[output] > 0.0 {
                    add_scaled(&mut self.duals[output * count..][..count], sizes[output] / curvature, direction);
                    add_scaled(&mut self.residuals[output * count..][..count], -sizes[output] / curvature, product);
                } else if curvature < -1e-3 * sizes[output].abs() {
                    return Err(indefinite());
                }
            }
            self.steps += 1;
        }
    }

    pub fn finish(self, left_out_residuals: Vec<f64>) -> Solution {
        let (system, count) = (self.system, self.system.rows.len());
        let mut reports = Vec::new();
        for (output, gap) in self.gaps().enumerate() {
            let [duals, residuals, y] =
                [&self.duals, &self.residuals, system.targets].map(|all| &all[output * count..][..count]);
            let errors: Vec<f64> = (0..count).map(|at| duals[at] / system.costs[at] + residuals[at]).collect();
            let squared_norm =
                (0..count).map(|at| duals[at] * (y[at] - self.intercepts[output] - errors[at])).sum::<f64>();
            let status = if gap <= system.options.tol { Status::Converged } else { self.status };
            let objective = (squared_norm + system.squared_size(&errors)) / 2.0;
            reports.push(Report { status, iterations: self.steps, objective, gap });
        }
        Solution { functions: Functions::new(&self.duals, &self.intercepts), reports, left_out_residuals }
    }
}

/// Whether the rate over the later half of these gaps will not reach `goal` within `patience` more steps.
fn is_too_slow(history: &[f64], goal: f64, patience: usize) -> bool {
    let (steps, gap) = (history.len(), history[history.len() - 1]);
    let halves_left = 2.0 * patience as f64 / steps as f64;
    patience < usize::MAX
        && steps > TRIAL
        && (steps > patience || gap * (gap / history[steps / 2]).powf(halves_left) > goal)
}
