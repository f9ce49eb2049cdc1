//! What goes into every kernel fit, and what comes out.

use crate::data::Weights;
use crate::error::{Result, check_parameter, check_positive};
use crate::exec::Runtime;
use crate::kernel::{Access, KernelUse};
use crate::model::KernelModel;
use crate::solver::Report;

/// The options that all kernel machines share. The default is scikit-learn's.
#[derive(Clone, Copy)]
pub struct FitOptions<'a> {
    /// A weight for each row; a weight of k acts as k copies.
    pub sample_weight: Option<&'a [f64]>,
    /// A further factor for each class. Its length is the number of classes, so it can declare classes with no rows.
    pub class_weight: Option<&'a [f64]>,
    /// The largest violation of the optimality conditions that is left, with the true kernel.
    pub tol: f64,
    /// Megabytes for all kernel values held at once; by default a quarter of the free memory.
    pub cache_size: Option<f64>,
    /// Whether to set aside variables that look settled.
    pub shrinking: bool,
    /// The most steps for each problem.
    pub max_iter: Option<u64>,
    /// Calibrates a classifier's probabilities on cross-validated values, with this seed for the folds.
    pub probability: Option<u64>,
    /// The solver.
    pub method: Method,
    /// Replaces a kernel that is not linear by its Nyström approximation on at most this many landmarks, which become
    /// the model's vectors. `tol` then bounds that approximation's duality gap, as a share of its objective.
    pub rank: Option<usize>,
    /// A model to start from, fitted on the same rows or on the first of them.
    pub warm_start: Option<&'a KernelModel>,
    /// Threads, time limit and monitor.
    pub runtime: Runtime<'a>,
}

impl Default for FitOptions<'_> {
    fn default() -> Self {
        Self {
            sample_weight: None,
            class_weight: None,
            tol: 1e-3,
            cache_size: None,
            shrinking: true,
            max_iter: None,
            probability: None,
            method: Method::Auto,
            rank: None,
            warm_start: None,
            runtime: Runtime::default(),
        }
    }
}

impl FitOptions<'_> {
    pub(crate) fn check(&self) -> Result<()> {
        check_parameter("rank", 0, self.rank != Some(0), "[1, inf)")?;
        check_positive("tol", self.tol)
    }

    /// The warm start's coefficients for one pair, by sample.
    pub(crate) fn start_for(&self, pair: (usize, usize)) -> Option<Vec<(u32, f64)>> {
        self.warm_start.map(|model| model.terms(pair).map(|(vector, value)| (model.support()[vector], value)).collect())
    }

    /// The use of a kernel by one problem under these options.
    pub(crate) fn kernel_use<'w>(&self, weights: &'w Weights) -> KernelUse<'w> {
        KernelUse { cache_size: self.cache_size, ..KernelUse::new(weights, self.access()) }
    }

    pub(crate) fn access(&self) -> Access {
        match self.method {
            Method::Smo if self.rank.is_none() => Access::Values,
            Method::Auto if self.rank.is_none() => Access::Any,
            _ => Access::Weights,
        }
    }
}

/// How a kernel machine's program is solved. Every method ends at the same tolerance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// [`Self::Smo`], started by the linear solvers where the kernel is linear and they are faster.
    #[default]
    Auto,
    /// Block decomposition with SMO, and an active-set method wherever that crawls.
    Smo,
    /// A predictor-corrector interior point method, on the features or on a low-rank factor of the kernel.
    InteriorPoint,
}

/// A fitted model, and how each of its problems was solved.
pub struct Fit {
    /// The model.
    pub model: KernelModel,
    /// One report for each of the model's intercepts. Its objective is the primal one, as the dual estimates it.
    pub reports: Vec<Report>,
    /// For each problem, a distance in feature space: the margin, the half-width of a tube, or a sphere's radius.
    pub widths: Vec<f64>,
}

pub(super) fn check_c(c: f64) -> Result<()> {
    check_parameter("C", c, c > 0.0, "(0, inf]")
}

pub(super) fn check_nu(nu: f64) -> Result<()> {
    check_parameter("nu", nu, nu > 0.0 && nu <= 1.0, "(0, 1]")
}
