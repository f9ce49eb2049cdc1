//! The features on which the weights act: the data's own, or Nyström's on inducing points.
//!
//! The inducing points are training rows, picked by a pivoted Cholesky factorisation: each is drawn where those before
//! it leave the most prior variance unexplained. That needs nothing but the kernel.

use std::sync::Arc;

use super::gaussian::Prior;
use super::{Bayesian, Inferred};
use crate::data::{Design, Matrix, spread};
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::{Access, Nystrom, Samples, TrainingKernel};
use crate::linalg::{Products, identity, zeros};
use crate::machine::{FitOptions, Functions, Rows, Solved, assemble, linear_features};
use crate::model::{Model, Spread, Task};
use crate::simd::dot;

/// A linear kernel on more features than this, and than there may be inducing points, is treated like any other.
const MAX_FEATURES: usize = 1024;
/// Rows that compete for each inducing point.
const CANDIDATES: usize = 8;

pub(super) enum Space<'a> {
    Features(Design<'a>),
    Inducing(Box<TrainingKernel<'a>>, Nystrom),
}

impl<'a> Space<'a> {
    /// The inducing points are among `candidates`.
    pub fn new(
        exec: Exec,
        machine: &Bayesian,
        samples: Samples<'a>,
        rows: &Rows,
        candidates: &[u32],
        options: &FitOptions,
    ) -> Result<Self> {
        if let Some(x) = linear_features(samples).filter(|x| x.columns() <= MAX_FEATURES.max(machine.inducing)) {
            return Design::new(exec, x, machine.intercept.then(|| rows.list())).map(Self::Features);
        }
        let kernel = rows.kernel(exec, samples, options, false, Access::ExactValues)?;
        let candidates: Vec<u32> =
            spread(candidates, candidates.len().min(machine.inducing.saturating_mul(CANDIDATES))).collect();
        let diagonal = kernel.diagonal(exec, &candidates)?;
        let nystrom = kernel.with_view(|view| {
            match Nystrom::pivoted(exec, view.exact_once, &candidates, &diagonal, machine.inducing)? {
                Some((nystrom, _)) => Ok(nystrom),
                // Any one point will do.
                None => Nystrom::new(exec, view.exact_once, vec![candidates[0]], 1.0 - 2.0 * diagonal[0]),
            }
        })?;
        Ok(Self::Inducing(Box::new(kernel), nystrom))
    }

    /// The number of weights, with the intercept.
    pub fn width(&self) -> usize {
        1 + match self {
            Self::Features(design) => design.columns(),
            Self::Inducing(_, nystrom) => nystrom.landmarks.len(),
        }
    }

    /// Gives `job` the features of these rows, and the part of each one's `K(x, x)` that they leave out.
    pub fn with_features<R>(
        &self,
        exec: Exec,
        rows: &[u32],
        job: impl FnOnce(Products, &[f64]) -> Result<R>,
    ) -> Result<R> {
        let (kernel, nystrom) = match self {
            Self::Features(design) => return job(Products { exec, design, rows }, &vec![0.0; rows.len()]),
            Self::Inducing(kernel, nystrom) => (kernel, nystrom),
        };
        let features = kernel.with_view(|view| nystrom.features(exec, view.exact_once, rows))?;
        let (mut unexplained, columns) = (kernel.diagonal(exec, rows)?, nystrom.landmarks.len());
        unexplained
            .iter_mut()
            .zip(features.chunks(columns))
            .for_each(|(own, row)| *own = (*own - dot(row, row)).max(0.0));
        let design = Design::new(exec, Matrix::dense(&*features, rows.len(), columns)?, None)?;
        job(Products { exec, design: &design, rows: &(0..rows.len() as u32).collect::<Vec<_>>() }, &unexplained)
    }

    /// The posterior mean and its spread, over the data's features or the inducing points.
    pub fn into_model(
        self,
        exec: Exec,
        inferred: &[Inferred],
        groups: &[Vec<u32>],
        prior: Prior,
    ) -> Result<(Model, Spread)> {
        let (width, mut found) = (self.width(), inferred.iter());
        let means = inferred.iter().flat_map(|function| &function.mean).copied().collect();
        let means = Functions { values: means, width }.for_groups(groups)?;
        let projections = if let Self::Features(_) = self { 0 } else { width - 1 };
        let mut spread = Functions { values: identity(width)?, width };
        spread.values.truncate(projections * width);
        for rows in &groups[usize::from(groups.len() == 2)..] {
            match (!rows.is_empty()).then(|| found.next()).flatten() {
                Some(function) => spread.values.extend(&function.loadings),
                None => spread.values.extend(zeros(width, width)?),
            }
        }
        let (model, (coefficients, intercepts)) = match self {
            Self::Features(design) => {
                let spread = spread.over_features(&design)?;
                (
                    Model::Linear(means.over_features(&design)?),
                    (spread.weights().to_vec(), spread.intercepts().to_vec()),
                )
            }
            Self::Inducing(kernel, nystrom) => {
                let (coefficients, intercepts) = nystrom.over_landmarks(exec, &means.values)?;
                let parts: Vec<Solved> =
                    intercepts.into_iter().map(|intercept| Solved::function([], intercept)).collect();
                let fit = assemble(*kernel, Task::Functions, vec![nystrom.landmarks.clone()], coefficients, &parts)?;
                (Model::Kernel(Arc::new(fit.model)), nystrom.over_landmarks(exec, &spread.values)?)
            }
        };
        Ok((model, Spread { prior: prior.variance, coefficients, intercepts }))
    }
}
