//! Many binary problems over one packed data set and one cache.

mod codes;
mod crammer_singer;
mod joint;
mod labels;
mod one_vs_one;
mod one_vs_rest;
mod pegasos;
mod privileged;
mod reduction;
mod signs;
mod transductive;

pub use codes::CodeDesign;
pub use crammer_singer::CrammerSinger;
pub use joint::Joint;
pub use one_vs_rest::l1_min_c;
pub use pegasos::{Pegasos, PegasosState};
pub use reduction::Reduction;

pub(crate) use self::labels::Labels;
use crate::error::Result;
use crate::kernel::Samples;
use crate::machine::{Fit, FitOptions, Formulation, NuSvc, Svc};

impl Svc {
    /// Fits one machine for each pair of classes. `labels` number the classes from zero.
    pub fn fit(&self, samples: Samples, labels: &[u32], options: &FitOptions) -> Result<Fit> {
        self.check()?;
        let labels = Labels::new(labels, samples.count(), options.sample_weight, options.class_weight)?;
        one_vs_one::fit_formulation(self, samples, &labels, &labels.sample_weights, options)
    }
}

impl NuSvc {
    /// Fits one machine for each pair of classes. `labels` number the classes from zero.
    ///
    /// Class weights act as sample weights throughout.
    pub fn fit(&self, samples: Samples, labels: &[u32], options: &FitOptions) -> Result<Fit> {
        self.check()?;
        let labels = Labels::new(labels, samples.count(), options.sample_weight, options.class_weight)?;
        let totals = labels
            .classes
            .iter()
            .map(|rows| rows.iter().map(|&row| labels.weights.of(row)).sum::<f64>())
            .filter(|&total| total > 0.0);
        self.check_balance(totals.clone().fold(0.0, f64::max), totals.fold(f64::INFINITY, f64::min))?;
        one_vs_one::fit_formulation(self, samples, &labels, &labels.weights, options)
    }
}
