//! Label switching (Joachims, 1999) with the squared hinge and many switches at once (Sindhwani and Keerthi, 2006).
//!
//! It takes turns between the best labels for the functions, under the balance constraint, and the best functions for
//! the labels. The unlabelled rows' cost starts small and grows, so that early mistakes can still be undone. All
//! functions share one labelling, so each row has one class.

use super::assignment::assign;
use super::{PartlyLabeled, joint_report, sign};
use crate::data::Design;
use crate::error::{Result, ensure};
use crate::exec::{Buffer, Exec};
use crate::linalg::Products;
use crate::simd::dot;
use crate::solver::linear::{self, Intercept, Loss, Penalty, Point, Problem, Settings};
use crate::solver::{Progress, Report, Status};

/// The cost grows by this factor at a time, in this many stages.
const GROWTH: f64 = 4.0;
const STAGES: i32 = 4;
/// Before the last stage: the factor on the tolerance, and the share of the weight whose switching earns another round.
const ROUGH: f64 = 10.0;
const RESTLESS: f64 = 0.03;
/// In the last, switches go on while they gain this share of what the tolerance allows.
const WORTHWHILE: f64 = 0.1;
/// A part of a row that is below this share of its weight is rounding.
const CRUMB: f64 = 1e-9;

/// One class's function.
#[derive(Default)]
struct Function {
    /// With the intercept last. Empty before the first fit.
    weights: Vec<f64>,
    /// The dual variables: of the labelled rows, and then of each unlabelled one as a positive and as a negative.
    duals: Vec<f64>,
    /// Its values on the unlabelled rows.
    scores: Vec<f64>,
}

pub(crate) struct Solution {
    /// Each function's weights, with the intercept last.
    pub weights: Vec<Vec<f64>>,
    /// The class that has most of each unlabelled row.
    pub labels: Vec<u32>,
    pub report: Report,
}

struct Switching<'a> {
    exec: Exec<'a>,
    design: &'a Design<'a>,
    data: &'a PartlyLabeled,
    functions: Vec<Function>,
    /// Each unlabelled row's weight in each class.
    amounts: Buffer<f64>,
    prices: Vec<f64>,
}

pub(crate) fn solve(
    exec: Exec,
    design: &Design,
    data: &PartlyLabeled,
    settings: Settings,
    max_rounds: u64,
) -> Result<Solution> {
    let functions = data.positives.clone().map(|_| Function::default()).collect();
    let mut state =
        Switching { exec, design, data, functions, amounts: Buffer::default(), prices: vec![0.0; data.classes] };
    let mut report = state.retrain(0.0, settings)?;
    state.amounts = state.relabel()?.0;
    if !data.unlabeled.is_empty() && data.cost > 0.0 {
        report = state.anneal(settings, max_rounds)?;
    } else {
        report.iterations = 1;
    }
    Ok(Solution {
        labels: state.amounts.chunks(data.classes).map(crate::model::first_highest).collect(),
        weights: state.functions.into_iter().map(|function| function.weights).collect(),
        report,
    })
}

impl Switching<'_> {
    /// Ends with the functions fitted to the labels. The report's iterations are the rounds.
    fn anneal(&mut self, settings: Settings, max_rounds: u64) -> Result<Report> {
        let rough = Settings { tolerance: ROUGH * settings.tolerance, ..settings };
        let total: f64 = self.data.weights.iter().sum();
        let (mut stage, mut rounds, mut previous, mut progress) = (STAGES, 0, f64::INFINITY, Progress::new(1.0));
        loop {
            let cost = self.data.cost / GROWTH.powi(stage);
            rounds += 1;
            let report =
                Report { iterations: rounds, ..self.retrain(cost, if stage == 0 { settings } else { rough })? };
            let (amounts, gain) = self.relabel()?;
            let is_settled =
                cost * gain <= WORTHWHILE * settings.tolerance * report.objective || report.objective >= previous;
            match () {
                () if stage == 0 && is_settled => return Ok(report),
                () if rounds >= max_rounds => return Ok(Report { status: Status::IterationLimit, ..report }),
                () if self.exec.out_of_time() => return Ok(Report { status: Status::TimeLimit, ..report }),
                () => {}
            }
            let switched: f64 = amounts.iter().zip(&*self.amounts).map(|(new, old)| (new - old).max(0.0)).sum();
            (self.amounts, previous) = (amounts, report.objective);
            if stage > 0 && (is_settled || switched <= RESTLESS * total) {
                (stage, previous) = (stage - 1, f64::INFINITY);
                progress.at(self.exec, f64::from(STAGES - stage) / f64::from(2 * STAGES));
            }
        }
    }

    /// Fits every function to the current labels, at this cost of a unit of unlabelled weight.
    fn retrain(&mut self, cost: f64, settings: Settings) -> Result<Report> {
        let Self { exec, design, data, ref amounts, .. } = *self;
        let earlier = &self.functions;
        let solved = exec.queue(earlier.len(), exec.threads(), |at| {
            let (positive, labeled) = (data.positives.start + at, data.labeled.len());
            let mut slots: Vec<usize> = (0..labeled).collect();
            let mut examples: Vec<_> =
                data.labeled.iter().map(|&(row, class, cost)| (row, sign(class, positive), cost)).collect();
            let rows = data.unlabeled.iter().zip(&data.weights).zip(amounts.chunks(data.classes));
            for (slot, ((&row, &weight), amounts)) in (labeled..).step_by(2).zip(rows).filter(|_| cost > 0.0) {
                for (slot, sign, part) in [(slot, 1.0, amounts[positive]), (slot + 1, -1.0, weight - amounts[positive])]
                {
                    if part > CRUMB * weight {
                        slots.push(slot);
                        examples.push((row, sign, (cost * part).max(1e-100)));
                    }
                }
            }
            let problem = Problem::new(design, examples.into_iter(), Loss::SquaredHinge, Penalty::L2, Intercept::Free);
            let Function { weights, duals, .. } = &earlier[at];
            let start = (!weights.is_empty())
                .then(|| Point { weights: weights.clone(), duals: slots.iter().map(|&slot| duals[slot]).collect() });
            let linear::Solution { point, report } = linear::solve(exec, &problem, start, settings)?;
            let (mut duals, mut scores) =
                (vec![0.0; labeled + 2 * data.unlabeled.len()], vec![0.0; data.unlabeled.len()]);
            slots.into_iter().zip(point.duals).for_each(|(slot, dual)| duals[slot] = dual);
            Products { exec, design, rows: &data.unlabeled }.scores(&point.weights, &mut scores)?;
            ensure!(
                scores.iter().all(|score| score.abs() < 1e100),
                "the weights overflowed: reduce the scale of X or C"
            );
            Ok((Function { weights: point.weights, duals, scores }, report))
        })?;
        let report = joint_report(solved.iter().map(|part| part.1));
        self.functions = solved.into_iter().map(|part| part.0).collect();
        Ok(report)
    }

    /// The best labels for the current functions, and how much they lower the weighted sum of the losses.
    fn relabel(&mut self) -> Result<(Buffer<f64>, f64)> {
        let (data, loss) = (self.data, |margin: f64| (1.0 - margin).max(0.0).powi(2));
        let mut costs = Buffer::<f64>::zeroed(data.unlabeled.len().saturating_mul(data.classes))?;
        for (row, costs) in costs.chunks_mut(data.classes).enumerate() {
            for (cost, function) in costs[data.positives.start..].iter_mut().zip(&self.functions) {
                *cost = loss(function.scores[row]) - loss(-function.scores[row]);
            }
        }
        let amounts = assign(self.exec, &costs, &data.weights, data.shares.as_deref(), &mut self.prices)?;
        let gain = dot(&self.amounts, &costs) - dot(&amounts, &costs);
        Ok((amounts, gain))
    }
}
