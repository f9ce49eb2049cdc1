//! The transductive machine, which also chooses labels `y*` for the rows that have none:
//!
//! ```text
//! minimise  |w|²/2 + C Σ weight_i loss(y_i f(x_i)) + C* Σ weight_j loss(y*_j f(x_j))
//! ```
//!
//! A balance constraint keeps the unlabelled rows from all going to one class. The problem is not convex, and both
//! solvers end at a local minimum: [`switching`] for weight vectors, and [`cccp`] for kernels.

mod assignment;
pub(crate) mod cccp;
mod mean_row;
pub(crate) mod switching;

use crate::error::{Result, check_parameter, ensure};
use crate::solver::{Report, Status};

/// The label of a row that has none.
pub const UNLABELED: u32 = u32::MAX;

/// The share of each class among the unlabelled rows.
#[derive(Clone, Copy, Debug)]
pub enum Balance<'a> {
    /// As among the labelled rows.
    AsLabeled,
    /// In these proportions, one for each class.
    Shares(&'a [f64]),
    /// Not constrained.
    Free,
}

/// The transductive support vector machine. With more than two classes, each has a function against the rest.
#[derive(Clone, Copy, Debug)]
pub struct Transductive<'a> {
    /// The cost of a labelled row's margin error.
    pub c: f64,
    /// That of an unlabelled row. By default it is `c`, or less so that they weigh no more in all than the labelled ones.
    pub c_unlabeled: Option<f64>,
    /// The balance constraint.
    pub balance: Balance<'a>,
    /// With a kernel, an unlabelled row's loss is flat where `|f|` is below this.
    pub plateau: f64,
    /// The most times that labels are chosen and the model is trained on them.
    pub max_rounds: Option<u64>,
}

/// A transductive model, and the labels that came with it.
pub struct Transduction<M> {
    /// The model. It has one function for two classes, and otherwise one for each.
    pub model: M,
    /// Each row's class, given or chosen. An unlabelled row of weight zero stays [`UNLABELED`].
    pub labels: Vec<u32>,
    /// Its objective is the sum over the functions, its gap the widest of theirs, and its iterations the most rounds.
    pub report: Report,
}

impl Transductive<'_> {
    pub(crate) fn check(&self) -> Result<()> {
        super::options::check_c(self.c)?;
        let cost = self.c_unlabeled.unwrap_or(0.0);
        check_parameter("C_unlabeled", cost, (0.0..=1e100).contains(&cost), "[0, 1e100]")?;
        ensure!(self.c.is_finite() || self.c_unlabeled.is_some(), "With C=inf, C_unlabeled must be given.");
        check_parameter("plateau", self.plateau, (0.0..1.0).contains(&self.plateau), "[0, 1)")?;
        check_parameter("max_iter", 0, self.max_rounds != Some(0), "[1, inf)")
    }
}

/// The rows of positive weight. Only the classes that have a labelled row are numbered.
pub(crate) struct PartlyLabeled {
    /// Each labelled row, with its class and its cost.
    pub labeled: Vec<(u32, usize, f64)>,
    /// The unlabelled rows, their weights, and the cost of a unit of weight.
    pub unlabeled: Vec<u32>,
    pub weights: Vec<f64>,
    pub cost: f64,
    pub classes: usize,
    /// The classes that get a function.
    pub positives: std::ops::Range<usize>,
    /// Each class's share of the unlabelled weight, if that is constrained.
    pub shares: Option<Vec<f64>>,
}

/// One function's target for a class.
fn sign(class: usize, positive: usize) -> f64 {
    if class == positive { 1.0 } else { -1.0 }
}

/// The report of several functions together.
pub(crate) fn joint_report(reports: impl Iterator<Item = Report>) -> Report {
    reports.fold(Report::TRIVIAL, |all, one| Report {
        status: if all.status == Status::Converged { one.status } else { all.status },
        iterations: all.iterations.max(one.iterations),
        objective: all.objective + one.objective,
        gap: all.gap.max(one.gap),
    })
}
