//! The transductive machine's classes: one function for two, and otherwise one for each against the rest.

use super::labels::Labels;
use crate::data::{Matrix, Weights, check_costs, check_length};
use crate::error::{Result, check_parameter, ensure};
use crate::kernel::{Access, KernelUse, Samples, TrainingKernel};
use crate::machine::cccp::Cccp;
use crate::machine::{
    Balance, Fit, FitOptions, LinearOptions, Part, PartlyLabeled, Solved, Transduction, Transductive, UNLABELED,
    finish, joint_report, switching,
};
use crate::model::{KernelModel, LinearModel, NEVER, first_highest};
use crate::solver::linear::Intercept;

/// The rows of a fit, and how its classes are numbered for the solvers.
struct Roster {
    data: PartlyLabeled,
    weights: Weights,
    /// The classes that have a labelled row.
    present: Vec<u32>,
    classes: usize,
}

impl Roster {
    /// One item for each of the model's functions, given those of the classes that are present.
    fn complete<T>(&self, solved: Vec<T>, absent: impl Fn() -> T) -> Vec<T> {
        let mut solved = solved.into_iter();
        let function = |class| self.present.contains(&(class as u32)).then(|| solved.next()).flatten();
        (usize::from(self.classes == 2)..self.classes).map(function).map(|part| part.unwrap_or_else(&absent)).collect()
    }

    /// The given labels, with these in place of the missing ones.
    fn labels(&self, given: &[u32], chosen: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let mut labels = given.to_vec();
        self.data
            .unlabeled
            .iter()
            .zip(chosen)
            .for_each(|(&row, class)| labels[row as usize] = self.present[class as usize]);
        labels
    }
}

impl Transductive<'_> {
    /// Fits weight vectors by label switching, with the squared hinge and a free intercept.
    ///
    /// `labels` number the classes from zero, or are [`UNLABELED`]. The chosen labels meet the balance constraint.
    pub fn fit_linear(
        &self,
        x: Matrix,
        labels: &[u32],
        options: &LinearOptions,
    ) -> Result<Transduction<LinearModel<'static>>> {
        check_parameter("C", self.c, self.c.is_finite(), "(0, inf)")?;
        let roster = self.roster(labels, x.rows(), options.sample_weight, options.class_weight)?;
        let (data, options) = (&roster.data, LinearOptions { intercept: Intercept::Free, ..*options });
        let costs = data.labeled.iter().map(|entry| entry.2);
        check_costs(costs.chain(data.weights.iter().map(|weight| (weight * data.cost).max(1.0))))?;
        options.run(x, roster.weights.rows(), 2 * data.positives.len(), |exec, design| {
            let solution =
                switching::solve(exec, design, data, options.settings(0.0), self.max_rounds.unwrap_or(u64::MAX))?;
            let parts = solution.weights.into_iter().map(|weights| Part::new(design, weights, &[], &[])).collect();
            let model = finish(roster.complete(parts, || Part::never(design)), Vec::new())?.model;
            Ok(Transduction { model, labels: roster.labels(labels, solution.labels), report: solution.report })
        })
    }

    /// Fits kernel functions by the concave-convex procedure, with the hinge.
    ///
    /// `labels` number the classes from zero, or are [`UNLABELED`]. The balance constraint holds for each function's
    /// mean. The options `max_iter`, `probability`, `method`, `rank` and `warm_start` do not apply.
    pub fn fit(&self, samples: Samples, labels: &[u32], options: &FitOptions) -> Result<Transduction<KernelModel>> {
        options.check()?;
        let roster = self.roster(labels, samples.count(), options.sample_weight, options.class_weight)?;
        let (data, rows) = (&roster.data, vec![roster.weights.rows().to_vec()]);
        options.runtime.run(4.0 * samples.work() * data.positives.len() as f64, |exec| {
            let (problems, usual) = (data.positives.len(), options.kernel_use(&roster.weights));
            let usage = KernelUse { problems, sums_to_zero: true, access: Access::Any, ..usual };
            let kernel = TrainingKernel::new(exec, samples, usage)?;
            let cccp = Cccp::new(exec, &kernel, data, self.plateau, self.max_rounds.unwrap_or(u64::MAX))?;
            let solved = exec.queue(data.positives.len(), kernel.max_solvers(), |at| {
                cccp.solve(exec, data.positives.start + at, options)
            })?;
            let (solved, scores): (Vec<Solved>, Vec<Vec<f64>>) = solved.into_iter().unzip();
            let chosen = (0..data.unlabeled.len()).map(|at| match &scores[..] {
                [only] => u32::from(only[at] > 0.0),
                _ => first_highest(&scores.iter().map(|scores| scores[at]).collect::<Vec<_>>()),
            });
            let report = joint_report(solved.iter().map(|part| part.report));
            let never = || Solved::function([], NEVER);
            let model = Fit::of_functions(kernel, &rows, &roster.complete(solved, never))?.model;
            Ok(Transduction { model, labels: roster.labels(labels, chosen), report })
        })
    }

    fn roster(
        &self,
        given: &[u32],
        rows: usize,
        sample_weight: Option<&[f64]>,
        class_weight: Option<&[f64]>,
    ) -> Result<Roster> {
        self.check()?;
        check_length(given.len(), rows)?;
        let (weights, is_labeled) = (Weights::new(sample_weight, rows)?, |row: u32| given[row as usize] != UNLABELED);
        ensure!(weights.rows().iter().any(|&row| is_labeled(row)), "y has no labelled row of positive weight");
        let known: Vec<u32> = given.iter().map(|&label| if label == UNLABELED { 0 } else { label }).collect();
        let known_weights: Vec<f64> =
            (0..rows as u32).map(|row| f64::from(is_labeled(row)) * weights.of(row)).collect();
        let labels = Labels::new(&known, rows, Some(&known_weights), class_weight)?;
        let classes = labels.classes.len();
        let present: Vec<u32> = labels.present().into_iter().map(|class| class as u32).collect();

        let total_of = |&class: &u32| labels.classes[class as usize].iter().map(|&row| weights.of(row)).sum::<f64>();
        let totals: Vec<f64> = present.iter().map(total_of).collect();
        let shares = match self.balance {
            Balance::Free => None,
            Balance::AsLabeled => Some(totals.clone()),
            Balance::Shares(shares) => {
                ensure!(
                    shares.len() == classes,
                    "class_prior has {} entries, but y has {classes} classes",
                    shares.len()
                );
                let kept: Vec<f64> = present.iter().map(|&class| shares[class as usize]).collect();
                ensure!(
                    shares.iter().all(|&share| share >= 0.0) && kept.iter().sum::<f64>().is_normal(),
                    "class_prior must be finite and not negative, with a positive sum. Got {shares:?}."
                );
                Some(kept)
            }
        };
        let shares = shares.map(|shares| shares.iter().map(|share| share / shares.iter().sum::<f64>()).collect());
        let entry = |&row: &u32| {
            (row, present.partition_point(|&class| class < given[row as usize]), self.c * labels.weights.of(row))
        };
        let unlabeled: Vec<u32> = weights.rows().iter().copied().filter(|&row| !is_labeled(row)).collect();
        let unlabeled_weights: Vec<f64> = unlabeled.iter().map(|&row| weights.of(row)).collect();
        let ratio = (totals.iter().sum::<f64>() / unlabeled_weights.iter().sum::<f64>()).abs().min(1.0);
        let data = PartlyLabeled {
            labeled: labels.weights.rows().iter().map(entry).collect(),
            unlabeled,
            weights: unlabeled_weights,
            cost: self.c_unlabeled.unwrap_or(self.c * ratio),
            classes: present.len(),
            positives: usize::from(classes == 2)..present.len(),
            shares,
        };
        Ok(Roster { data, weights, present, classes })
    }
}
