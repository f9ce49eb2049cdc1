//! A kernel machine over shards, by the decomposition of [`crate::solver::qp`] one level up.
//!
//! Each shard keeps its rows' coefficients `b` and their entries of `Kb`, and nominates its worst violators. The
//! coordinator solves for the nominees with all other coefficients fixed, and sends out the rows that changed.

use crate::data::{Matrix, OwnedMatrix, Weights, check_length, check_targets};
use crate::error::{Result, ensure};
use crate::exec::Runtime;
use crate::kernel::{Access, Kernel, KernelUse, Samples, TrainingKernel};
use crate::machine::{Examples, FitOptions, Machine, Program, Reading, solve};
use crate::model::{Basis, KernelModel, KernelParts, Task};
use crate::simd::add_scaled;
use crate::solver::Report;
use crate::solver::qp::{Problem, Solution, scramble};

/// Some of the variables of a C-SVC or an epsilon-SVR.
#[derive(Clone, Copy)]
pub struct KernelShard<'a> {
    /// The machine.
    pub machine: Machine,
    /// Each row's target: ±1 for a classifier.
    pub targets: &'a [f64],
    /// Each row's positive weight.
    pub weights: &'a [f64],
    /// Each row's coefficient.
    pub values: &'a [f64],
    /// Each row's entry of `Kb`, where `b` holds the coefficients of all shards.
    pub products: &'a [f64],
}

/// How far a shard is from the optimum. The extremes combine over shards, and the rest adds up.
pub struct Standing {
    /// The lowest slope of a variable that can rise. The gap is the highest fall less this.
    pub lowest_rise: f64,
    /// The highest slope of a variable that can fall.
    pub highest_fall: f64,
    /// The number of free variables, and the sum of their slopes, whose mean is minus the intercept.
    pub free: (usize, f64),
    /// The shard's part of `b'Kb`, and of the rest of the dual objective.
    pub objective: (f64, f64),
}

impl KernelShard<'_> {
    fn problem(&self) -> Result<(Problem, Weights)> {
        ensure!(matches!(self.machine, Machine::Svc(_) | Machine::Svr(_)), "only SVC and SVR can be distributed");
        self.machine.formulation().check()?;
        let count = self.targets.len();
        [self.targets, self.values, self.products].into_iter().try_for_each(|array| check_targets(array, count))?;
        let weights = Weights::new(Some(self.weights), count)?;
        let examples =
            Examples { samples: Vec::from_iter(0..count as u32), targets: self.targets.to_vec(), weights: &weights };
        Ok((self.machine.formulation().problem(&examples)?, weights))
    }

    /// The standing, and about `count` rows for the next working set, ascending: free ones, and the worst violators.
    pub fn nominate(&self, count: usize) -> Result<(Standing, Vec<u32>)> {
        let (problem, mut free, mut objective) = (self.problem()?.0, Vec::new(), (0.0, 0.0));
        let (mut rises, mut falls) = (Vec::new(), Vec::new());
        for (row, variable) in (0..).zip(&problem.variables) {
            let (value, product) = (self.values[row as usize], self.products[row as usize]);
            let ((up, down), gradient) = (variable.offsets(value, problem.epsilon), product - variable.target);
            rises.extend(up.is_finite().then_some((gradient + up, row)));
            falls.extend(down.is_finite().then_some((-gradient - down, row)));
            free.extend((up == down).then_some((gradient + up, row)));
            objective.0 += value * product;
            objective.1 += problem.epsilon * value.abs() - variable.target * value;
        }
        let lowest = |slopes: &[(f64, u32)]| slopes.iter().fold(f64::INFINITY, |lowest, entry| lowest.min(entry.0));
        let standing = Standing {
            lowest_rise: lowest(&rises),
            highest_fall: -lowest(&falls),
            free: (free.len(), free.iter().map(|entry| entry.0).sum()),
            objective,
        };
        // Free variables that are left out would be out of level after every round, so they go first if most fit.
        free.truncate(if 4 * free.len() <= 3 * count { free.len() } else { 0 });
        let quota = (count - free.len()).div_ceil(2);
        for slopes in [&mut rises, &mut falls] {
            slopes.retain(|entry| free.binary_search_by_key(&entry.1, |free| free.1).is_err());
            if quota < slopes.len() {
                slopes.select_nth_unstable_by(quota, |a, b| a.0.total_cmp(&b.0).then(scrambled(a).cmp(&scrambled(b))));
                slopes.truncate(quota);
            }
        }
        let mut rows: Vec<u32> = [free, rises, falls].concat().into_iter().map(|entry| entry.1).collect();
        rows.sort_unstable();
        rows.dedup();
        Ok((standing, rows))
    }

    /// The best coefficients for these rows, `x`, while all others stay as they are.
    pub fn improve(&self, x: Matrix, kernel: Kernel, options: &FitOptions) -> Result<(Vec<f64>, Report)> {
        let (mut problem, weights) = self.problem()?;
        check_length(self.targets.len(), x.rows())?;
        options.check()?;
        let samples = Samples::Features(x, kernel.into());
        options.runtime.run(samples.work(), |exec| {
            let usage = KernelUse { access: Access::Values, ..options.kernel_use(&weights) };
            let kernel = TrainingKernel::new(exec, samples, usage)?;
            let order = kernel.samples_of(&[0]);
            let terms: Vec<_> =
                order.iter().map(|&row| (row, self.values[row as usize])).filter(|term| term.1 != 0.0).collect();
            let own = kernel.with_view(|view| view.evaluate(exec, &terms, &order, 0.0))?;
            // What the rows outside add to each gradient is fixed, and so belongs to the target.
            let moved = order.iter().zip(own).map(|(&row, own)| {
                let mut variable = problem.variables[row as usize];
                variable.target -= self.products[row as usize] - own;
                variable
            });
            (problem.variables, problem.sums) = (moved.collect(), vec![self.values.iter().sum()]);
            let restricted = Restricted { problem, whole: self.machine.formulation() };
            let examples = Examples { samples: order, targets: Vec::new(), weights: &weights };
            let start = Some(&terms[..]).filter(|terms| !terms.is_empty());
            let solved = solve(exec, &restricted, &kernel, &examples, options, start, 0.0)?;
            let mut values = vec![0.0; x.rows()];
            solved.terms.iter().for_each(|&(row, value)| values[row as usize] = value);
            Ok((values, solved.report))
        })
    }
}

fn scrambled(entry: &(f64, u32)) -> u32 {
    scramble(entry.1)
}

/// A program that is already stated.
struct Restricted<'a> {
    problem: Problem,
    whole: &'a dyn Program,
}

impl Program for Restricted<'_> {
    fn problem(&self, _: &Examples) -> Result<Problem> {
        Ok(self.problem.clone())
    }

    fn read(&self, problem: &Problem, solution: &Solution) -> Result<Reading> {
        self.whole.read(problem, solution)
    }

    fn why_unbounded(&self) -> String {
        self.whole.why_unbounded()
    }
}

/// Adds `Σ change · K(vector, x)` to the product of each row of `x`.
pub fn add_expansion(
    products: &mut [f64],
    x: Matrix,
    kernel: Kernel,
    vectors: Matrix,
    changes: &[f64],
    runtime: &Runtime,
) -> Result<()> {
    let model = KernelModel::new(KernelParts {
        task: Task::Regression,
        basis: Basis::Vectors(kernel, OwnedMatrix::copy_of(vectors)?),
        support: vec![0; changes.len()],
        class_sizes: vec![changes.len()],
        coefficients: changes.to_vec(),
        intercepts: vec![0.0],
        calibration: None,
    })?;
    add_scaled(products, 1.0, &model.values(x, runtime)?);
    Ok(())
}
