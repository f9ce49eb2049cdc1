//! What goes into a linear fit, and what comes out.

use crate::data::{Design, Matrix};
use crate::error::{Result, check_parameter, check_positive, ensure};
use crate::exec::{Exec, Runtime, require_memory};
use crate::model::LinearModel;
use crate::solver::Report;
use crate::solver::linear::{Intercept, LinearSolver, Loss, Penalty, Point, Settings};

/// A linear machine: minimise `penalty(w) + C Σ weight_i loss(y_i, w·x_i + b)`.
#[derive(Clone, Copy, Debug)]
pub struct Linear {
    /// What an error costs.
    pub loss: Loss,
    /// The penalty on the weights.
    pub penalty: Penalty,
    /// The factor on the losses.
    pub c: f64,
}

impl Linear {
    pub(crate) fn check(&self) -> Result<()> {
        check_positive("C", self.c)?;
        self.loss.check()
    }
}

/// The options that the linear machines share.
#[derive(Clone, Copy)]
pub struct LinearOptions<'a> {
    /// A weight for each row; a weight of k acts as k copies.
    pub sample_weight: Option<&'a [f64]>,
    /// A further factor for each class. Its length is the number of classes.
    pub class_weight: Option<&'a [f64]>,
    /// Whether there is an intercept, and whether it is penalised.
    pub intercept: Intercept,
    /// The largest duality gap that is left, as a share of the objective.
    pub tol: f64,
    /// The most Newton steps and passes over the data, together, for each problem.
    pub max_iter: u64,
    /// The method.
    pub solver: LinearSolver,
    /// Seeds the order in which coordinate descent visits the rows.
    pub seed: u64,
    /// An earlier fit to start from, on the same features.
    pub warm_start: Option<&'a LinearFit>,
    /// Threads, time limit and monitor.
    pub runtime: Runtime<'a>,
}

impl Default for LinearOptions<'_> {
    fn default() -> Self {
        Self {
            sample_weight: None,
            class_weight: None,
            intercept: Intercept::Free,
            tol: 1e-4,
            max_iter: 1000,
            solver: LinearSolver::Auto,
            seed: 0,
            warm_start: None,
            runtime: Runtime::default(),
        }
    }
}

impl LinearOptions<'_> {
    pub(crate) fn check(&self) -> Result<()> {
        if let Intercept::Penalised(value) = self.intercept {
            check_parameter("intercept_scaling", value, (1e-100..=1e100).contains(&value), "[1e-100, 1e100]")?;
        }
        check_positive("tol", self.tol)
    }

    /// Checks the options and `x`, and runs `job` on its design. `rows` are those of positive weight.
    pub(crate) fn run<R: Send>(
        &self,
        x: Matrix,
        rows: &[u32],
        problems: usize,
        job: impl FnOnce(Exec, &Design) -> Result<R> + Send,
    ) -> Result<R> {
        self.check()?;
        ensure!(self.solver != LinearSolver::OutOfCore, "this machine has no out-of-core solver");
        let work = 100.0 * (x.rows() * (x.row_size() + 16)) as f64 * problems as f64;
        self.runtime.run(work, |exec| {
            // The model and its copies, and each running solver's vectors.
            let (functions, solvers) = (problems * x.columns(), problems.min(exec.threads()));
            require_memory(size_of::<f64>() * (3 * functions + solvers * (8 * x.columns() + 12 * x.rows())))?;
            job(exec, &Design::new(exec, x, Some(rows).filter(|_| self.intercept == Intercept::Free))?)
        })
    }

    pub(crate) fn settings(&self, share: f64) -> Settings {
        Settings { solver: self.solver, tolerance: self.tol, max_iterations: self.max_iter, seed: self.seed, share }
    }

    /// The warm start's function number `output`, if it has as many as this fit, for these rows of `design`.
    pub(crate) fn start(&self, design: &Design, rows: &[u32], output: usize, outputs: usize) -> Option<Point> {
        let fit = self
            .warm_start
            .filter(|fit| fit.model.intercepts().len() == outputs && fit.model.input_width() == design.columns())?;
        let weights = &fit.model.weights()[output * design.columns()..][..design.columns()];
        let intercept = fit.model.intercepts()[output] - design.unshifted_intercept(weights, 0.0);
        let weights = [weights, &[if self.intercept == Intercept::None { 0.0 } else { intercept }]].concat();
        let earlier = fit.duals.get(output)?;
        let dual = |row| earlier.binary_search_by_key(row, |entry| entry.0).map_or(0.0, |at| earlier[at].1);
        let duals: Vec<f64> = rows.iter().map(dual).collect();
        weights.iter().chain(&duals).all(|value| value.is_finite()).then_some(Point { weights, duals })
    }
}

/// A fitted linear model, and how it was found.
pub struct LinearFit {
    /// The model.
    pub model: LinearModel<'static>,
    /// For each of its functions, the rows whose dual variable is not zero, ascending, with that variable. Under the
    /// L2 penalty, `w = Σ dual · x` within the tolerance.
    pub duals: Vec<Vec<(u32, f64)>>,
    /// One report for each problem. Its gap is the duality gap as a share of the objective.
    pub reports: Vec<Report>,
}
