//! SVM+ for several classes: one machine, with its own slack function, for each pair.

use super::labels::Labels;
use super::one_vs_one::{self, PairSolver};
use crate::error::{Error, Result, ensure};
use crate::kernel::{Access, KernelUse, Samples, TrainingKernel};
use crate::machine::{Fit, FitOptions, Method, Privileged};

impl Privileged {
    /// Fits one machine for each pair of classes. `labels` number the classes from zero.
    ///
    /// The options `probability`, `method`, `rank` and `warm_start` do not apply, and the fit has no widths.
    pub fn fit(&self, samples: Samples, privileged: Samples, labels: &[u32], options: &FitOptions) -> Result<Fit> {
        self.check()?;
        let (rows, privileged_rows) = (samples.count(), privileged.count());
        ensure!(rows == privileged_rows, "X has {rows} samples, but X_privileged has {privileged_rows}.");
        let labels = Labels::new(labels, rows, options.sample_weight, options.class_weight)?;
        let cache_size = options.cache_size.map(|size| size / 2.0);
        let mut options = FitOptions {
            cache_size,
            probability: None,
            method: Method::Auto,
            rank: None,
            warm_start: None,
            ..*options
        };
        if let Samples::Callback(..) = privileged {
            options.runtime.threads = Some(1);
        }
        let classes = labels.classes.len();
        let usage = KernelUse {
            classes: labels.classes.clone(),
            problems: classes * (classes - 1) / 2,
            sums_to_zero: true,
            ..options.kernel_use(&labels.sample_weights)
        };
        options.check()?;
        // The second kernel is set up on this thread, and outlives the pool's work on the pairs.
        let fit = options.runtime.run(0.0, |exec| {
            let teacher = TrainingKernel::new(exec, privileged, usage).map_err(|error| match error {
                Error::Invalid(message) => Error::Invalid(format!("In X_privileged or its kernel: {message}")),
                other => other,
            })?;
            let solver: PairSolver =
                &|exec, plain, examples, _, share| self.solve(exec, [plain, &teacher], examples, &options, share);
            one_vs_one::fit(samples, &labels, &labels.sample_weights, &options, (true, Access::Any), solver)
        })?;
        Ok(Fit { widths: Vec::new(), ..fit })
    }
}
