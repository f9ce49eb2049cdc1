//! The classifiers that fit each class against the rest over one factorisation or one set of features.

use super::labels::Labels;
use crate::error::Result;
use crate::kernel::Samples;
use crate::machine::{Bayesian, BayesianFit, FitOptions, LeastSquares, LeastSquaresFit};

impl LeastSquares<'_> {
    /// Fits targets of +1 for a class and -1 for the rest. `labels` number the classes from zero.
    pub fn fit_classes(&self, samples: Samples, labels: &[u32], options: &FitOptions) -> Result<LeastSquaresFit> {
        let labels = Labels::new(labels, samples.count(), options.sample_weight, options.class_weight)?;
        self.fit(samples, &labels.rows(), labels.signs()?, options)
    }
}

impl Bayesian {
    /// Infers a function for each class against the rest. `labels` number the classes from zero.
    pub fn fit(&self, samples: Samples, labels: &[u32], options: &FitOptions) -> Result<BayesianFit> {
        let labels = Labels::new(labels, samples.count(), options.sample_weight, options.class_weight)?;
        self.fit_signs(samples, &labels.rows(), labels.signs()?, options)
    }
}
