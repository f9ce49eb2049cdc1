//! Support vector clustering (Ben-Hur, Horn, Siegelmann and Vapnik, 2001).
//!
//! The smallest sphere around the rows under the RBF kernel encloses a region of their own space. Two rows inside it
//! are *linked* if evenly spaced points of the segment between them are all inside too, and the clusters are the
//! connected components. Every pair counts: a pair is skipped only if it is already connected, or if a bound shows that
//! it is not linked.

mod atlas;
mod blocks;
mod contour;
mod distances;
mod dual_tree;
mod kd_tree;
mod landscape;
mod members;
mod sets;
mod sketch;

use std::time::Instant;

use self::contour::Contour;
use self::kd_tree::MAX_FEATURES;
pub use self::members::Members;
use self::sets::Sets;
use super::{Fit, FitOptions, Svdd};
use crate::data::{Matrix, Weights};
use crate::error::{Result, check_parameter};
use crate::exec::Runtime;
use crate::kernel::{Gamma, KernelKind, KernelSpec, Samples};
use crate::solver::Status;

const MAX_SEGMENT_POINTS: usize = 10_000;

/// Support vector clustering.
#[derive(Clone, Copy, Debug)]
pub struct Clustering {
    /// The coefficient of the RBF kernel. A higher one gives more clusters.
    pub gamma: Gamma,
    /// An upper bound on the share of rows outside the sphere.
    pub nu: f64,
    /// The points of each segment that are tested, besides its ends.
    pub segment_points: usize,
}

/// The result of [`Clustering::fit`].
pub struct Clusters {
    /// The sphere. If time ran out, its report says so, and some clusters may be in pieces.
    pub sphere: Fit,
    /// The rows of positive weight that are inside the sphere, ascending. There is at least one.
    pub members: Vec<u32>,
    /// Each member's cluster. They are numbered from zero, in order of their first member.
    pub labels: Vec<u32>,
}

impl Clustering {
    /// Finds the sphere, and the clusters of the rows inside it.
    pub fn fit(&self, x: Matrix, options: &FitOptions) -> Result<Clusters> {
        let (points, started) = (self.segment_points, Instant::now());
        let range = format!("[1, {MAX_SEGMENT_POINTS}]");
        check_parameter("n_segment_points", points, (1..=MAX_SEGMENT_POINTS).contains(&points), &range)?;
        let spec = KernelSpec { kind: KernelKind::Rbf, gamma: self.gamma, ..KernelSpec::default() };
        let mut sphere = Svdd::Nu(self.nu).fit(Samples::Features(x, spec), options)?;
        // The rest cannot tell how far along it is, and progress must not start again.
        let monitor = |_| options.runtime.monitor.is_none_or(|monitor| monitor(1.0));
        let runtime = Runtime { monitor: Some(&monitor), ..options.runtime };
        let values = sphere.model.values(x, &runtime)?;
        let mut members = Weights::new(options.sample_weight, x.rows())?.rows().to_vec();
        // With nu = 1, every row is at its bound, and rounding may leave even the innermost outside.
        let boundary = members.iter().map(|&row| values[row as usize]).fold(f64::NEG_INFINITY, f64::max).min(0.0);
        members.retain(|&row| values[row as usize] >= boundary);

        let contour = Contour::new(&sphere.model, boundary, options.tol / 2.0, points)?;
        let max_time = options.runtime.max_time.map(|limit| (limit - started.elapsed().as_secs_f64()).max(1e-9));
        let work = 100.0 * members.len() as f64 * (contour.weights.len() + 64) as f64;
        let (labels, is_late) = Runtime { max_time, ..runtime }.run(work, |exec| {
            let sets = Sets::new(members.len());
            if x.columns() <= MAX_FEATURES {
                dual_tree::connect(exec, &contour, x, &members, &sets)?;
            } else {
                blocks::connect(exec, &contour, x, &members, &sets)?;
            }
            Ok((sets.labels(), exec.out_of_time()))
        })?;
        if is_late {
            sphere.reports[0].status = Status::TimeLimit;
        }
        Ok(Clusters { sphere, members, labels })
    }
}
