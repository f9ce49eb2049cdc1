//! Solves all problems of one round, each from the nearest one that is already solved.
//!
//! Candidates are taken from the smoothest up. Where the folds share most of their rows, each candidate is first
//! solved on all rows; from that *anchor*, a fold need only repair the loss of its held-out support vectors.

use std::time::Instant;

use super::kernel::{Candidate, Round};
use super::plan::{Plan, confined};
use crate::data::Weights;
use crate::error::{Error, Result, ensure};
use crate::exec::Exec;
use crate::kernel::TrainingKernel;
use crate::machine::{Examples, FitOptions, Machine, Outcome, Solved, Start, solve_calibrated, targets_of};
use crate::model::{Task, pairs};
use crate::multiclass::{Labels, signs_of};

const MANY_FOLDS: usize = 8;

/// What all rounds share.
pub(super) struct Study<'a> {
    pub candidates: &'a [Candidate],
    pub plan: Plan<'a>,
    pub options: &'a FitOptions<'a>,
    /// The sample weights.
    pub weights: Weights,
    /// The rows in use, by class.
    pub classes: Vec<Vec<u32>>,
}

/// The weights of one fold's training rows.
pub(super) struct Weighing {
    /// Those of the losses.
    for_losses: Weights,
    /// Those that `gamma="scale"` takes into account.
    pub for_scale: Weights,
}

/// One cell's part for each pair of classes, or why there is none, and the seconds that they took.
pub(super) struct Model {
    pub parts: Result<Vec<Solved>>,
    pub seconds: f64,
}

/// One problem's outcome, and the seconds that it took.
type Link = (Result<Outcome>, f64);

impl Study<'_> {
    pub fn task(&self) -> Task {
        self.candidates[0].machine.task()
    }

    pub fn weigh(&self, fold: usize) -> Result<Weighing> {
        let fold = &self.plan.folds[fold];
        let sample_weight = fold.sample_weight(&self.weights, self.weights.len());
        self.weigh_rows(&sample_weight, fold.class_weight.as_deref().or(self.options.class_weight))
    }

    fn weigh_rows(&self, sample_weight: &[f64], class_weight: Option<&[f64]>) -> Result<Weighing> {
        if self.task() != Task::Classification {
            let weights = Weights::new(Some(sample_weight), sample_weight.len())?;
            return Ok(Weighing { for_scale: weights.clone(), for_losses: weights });
        }
        let labels = Labels::new(self.plan.outcomes.labels()?, sample_weight.len(), Some(sample_weight), class_weight)?;
        let for_scale = labels.scale_weights(self.candidates[0].machine.formulation()).clone();
        Ok(Weighing { for_losses: labels.weights, for_scale })
    }

    /// Each fold's model for each candidate. At most `solvers` problems are solved at once.
    pub fn solve(&self, exec: Exec, round: &Round, kernel: &TrainingKernel, solvers: usize) -> Result<Vec<Vec<Model>>> {
        let pairs: Vec<(usize, usize)> = pairs(self.classes.len().max(2)).collect();
        // A few folds are weighed once for all pairs. Leaving one out would need the square of the rows for that.
        let weighed = if pairs.len() > 1 && round.folds.len() <= 64 { &round.folds[..] } else { &[] };
        let weighed: Vec<Option<Weighing>> = weighed.iter().map(|&fold| self.weigh(fold).ok()).collect();
        let (whole, width) = (self.whole(round, kernel), solvers.div_ceil(pairs.len().min(solvers)));
        let share = 1.0 / (self.candidates.len() * self.plan.folds.len() * pairs.len()) as f64;
        let by_pair = exec.queue(pairs.len(), solvers, |pair| {
            let chain = Chain::new(exec, self, round, kernel, pairs[pair])?;
            let anchors = whole.as_ref().map(|whole| chain.solve(whole, &[], None)).transpose()?.unwrap_or_default();
            exec.queue(round.folds.len(), if pairs.len() < 4 * solvers { width.max(2).min(solvers) } else { 1 }, |at| {
                match weighed.get(at) {
                    Some(Some(weighing)) => chain.solve(&weighing.for_losses, &anchors, Some(share)),
                    _ => match self.weigh(round.folds[at]) {
                        Ok(weighing) => chain.solve(&weighing.for_losses, &anchors, Some(share)),
                        Err(error) => Ok(round.candidates.iter().map(|_| (Err(again(&error)), 0.0)).collect()),
                    },
                }
            })
        })?;
        let empty = || round.candidates.iter().map(|_| Model { parts: Ok(Vec::new()), seconds: 0.0 }).collect();
        let mut models: Vec<Vec<Model>> = round.folds.iter().map(|_| empty()).collect();
        for by_fold in by_pair {
            for (model, (part, seconds)) in models.iter_mut().flatten().zip(by_fold.into_iter().flatten()) {
                model.seconds += seconds;
                match (&mut model.parts, part) {
                    (Ok(parts), Ok(part)) => parts.push(part.0),
                    (Ok(_), Err(error)) => model.parts = Err(error),
                    (Err(_), _) => {}
                }
            }
        }
        Ok(models)
    }

    /// The weights of all training rows together, if anchors pay.
    fn whole(&self, round: &Round, kernel: &TrainingKernel) -> Option<Weights> {
        let (folds, mut weights) =
            (round.folds.iter().map(|&fold| &self.plan.folds[fold]), vec![0.0; self.weights.len()]);
        folds.clone().flat_map(|fold| &fold.train).for_each(|&row| weights[row as usize] = self.weights.of(row));
        let smallest = folds.map(|fold| fold.train.len()).min()?;
        let whole = self.weigh_rows(&weights, self.options.class_weight).ok()?.for_losses;
        let pays = round.folds.len() > 2 && 10 * smallest >= 7 * whole.rows().len();
        (pays && self.may_start_warm(kernel)).then_some(whole)
    }

    /// Whether every start leads to the same model. A limit, or a kernel with local optima, would let it show.
    fn may_start_warm(&self, kernel: &TrainingKernel) -> bool {
        let has_limit = self.options.max_iter.is_some() || self.options.runtime.max_time.is_some();
        !has_limit && kernel.kernel().is_none_or(|kernel| kernel.is_definite())
    }
}

/// A copy of an error that concerns one cell.
pub(super) fn again(error: &Error) -> Error {
    if let Error::Infeasible(message) = error {
        Error::Infeasible(message.clone())
    } else {
        Error::Invalid(error.to_string())
    }
}

/// One pair of classes under one kernel.
struct Chain<'a> {
    exec: Exec<'a>,
    study: &'a Study<'a>,
    round: &'a Round,
    kernel: &'a TrainingKernel<'a>,
    pair: (usize, usize),
    samples: Vec<u32>,
    targets: Vec<f64>,
}

impl<'a> Chain<'a> {
    fn new(
        exec: Exec<'a>,
        study: &'a Study,
        round: &'a Round,
        kernel: &'a TrainingKernel,
        pair: (usize, usize),
    ) -> Result<Self> {
        let samples = kernel.samples_of(&[pair.0, pair.1][..study.classes.len().min(2)]);
        let targets = match study.task() {
            Task::Classification => signs_of(study.plan.outcomes.labels()?, pair.0, &samples),
            task => targets_of(exec, task, kernel, study.plan.outcomes, &samples)?,
        };
        Ok(Self { exec, study, round, kernel, pair, samples, targets })
    }

    /// Solves each candidate under these weights: for a fold, which has a `share` of the progress, or as anchors.
    fn solve(&self, weights: &Weights, anchors: &[Link], share: Option<f64>) -> Result<Vec<Link>> {
        let kept = self.samples.iter().zip(&self.targets).filter(|(sample, _)| weights.of(**sample) > 0.0);
        let (samples, targets) = kept.unzip();
        let examples = Examples { samples, targets, weights };
        let given = self.study.options.start_for(self.pair).filter(|_| self.kernel.design().is_none());
        let mut links: Vec<Link> = Vec::new();
        // With few folds, an anchor saves less than it costs once each fold has a solution of its own to start from.
        let count = if share.is_none() && self.round.folds.len() < MANY_FOLDS { 1 } else { usize::MAX };
        for (at, &candidate) in self.round.candidates.iter().enumerate().take(count) {
            let clock = Instant::now();
            let previous = links.last().and_then(|link| link.0.as_ref().ok());
            let anchor = anchors.get(at).and_then(|link| link.0.as_ref().ok());
            // The anchor's own step shows how far this candidate is from the one before.
            let nearest = match (previous, anchor) {
                (Some(previous), Some(anchor)) if anchor.0.report.iterations <= previous.0.report.iterations => {
                    Some(previous)
                }
                _ => anchor.or(previous),
            };
            let start = match nearest.and_then(|nearest| nearest.1.as_ref()) {
                _ if !self.study.may_start_warm(self.kernel) => Start::Cold,
                Some(footing) => Start::Near(footing),
                None => given.as_deref().map_or(Start::Cold, Start::Terms),
            };
            let solved = confined(self.solve_one(&self.study.candidates[candidate].machine, &examples, start, share))?;
            if let (Some((Ok(previous), _)), Some(_)) = (links.last_mut(), share) {
                previous.1 = None;
            }
            links.push((solved, clock.elapsed().as_secs_f64()));
        }
        if let (Some((Ok(last), _)), Some(_)) = (links.last_mut(), share) {
            last.1 = None;
        }
        Ok(links)
    }

    fn solve_one(&self, machine: &Machine, examples: &Examples, start: Start, share: Option<f64>) -> Result<Outcome> {
        let (options, is_pair) = (self.study.options, self.study.task() == Task::Classification);
        if is_pair {
            let [first, second] = examples.weights_by_sign();
            if first == 0.0 || second == 0.0 {
                return Ok((Solved::walkover(first > 0.0, second > 0.0, options.probability.is_some()), None));
            }
        }
        ensure!(!examples.samples.is_empty(), "a fold has no rows to fit on");
        let (exec, formulation) = (self.exec, machine.formulation());
        // An anchor is only a start, and need not be exact.
        let tol = if share.is_some() { options.tol } else { options.tol * 10.0 };
        let options =
            &FitOptions { tol, probability: options.probability.filter(|_| is_pair && share.is_some()), ..*options };
        solve_calibrated(exec, formulation, self.kernel, examples, options, start, share.unwrap_or(0.0))
    }
}
