//! Platt's fit for any number of classes: the slope `a` and offsets `b` that minimise the cross-entropy of
//!
//! ```text
//! P(class c) ∝ exp(a score_c + b_c)
//! ```
//!
//! Each pair of classes then follows a sigmoid of its scores' difference. Targets are softened as Platt's are: a row of
//! a class with n rows counts for the other classes by 1/(n + 2), which keeps the slope finite on separable scores.

use crate::error::Result;
use crate::exec::Exec;
use crate::linalg::Factor;
use crate::simd::{add_scaled, dot};

/// Where the scores say nothing, or the opposite of the truth, the slope is still positive.
const MIN_SLOPE: f64 = 1e-3;
const MAX_STEPS: usize = 100;
/// Multiply-adds in one task.
const TASK_WORK: usize = 1 << 16;

/// The loss, and its derivatives. The slope takes the place of the first offset, which is zero.
struct Terms {
    loss: f64,
    gradient: Vec<f64>,
    hessian: Vec<f64>,
}

/// `rows` holds each row's class and weight, and `scores` its score for each class. Every class must have a row.
pub(crate) fn fit(exec: Exec, scores: &[f64], rows: &[(usize, f64)], has_offsets: bool) -> Result<(f64, Vec<f64>)> {
    let classes = scores.len() / rows.len();
    let mean_weight = rows.iter().map(|row| row.1).sum::<f64>() / rows.len() as f64;
    let mut totals = vec![0.0; classes];
    rows.iter().for_each(|&(class, weight)| totals[class] += weight / mean_weight);
    let prior: Vec<f64> = totals.iter().map(|total| if has_offsets { (total / totals[0]).ln() } else { 0.0 }).collect();
    let size = (TASK_WORK / (classes * classes)).max(256);
    let terms_at = |point: &[f64]| -> Result<Terms> {
        let tasks = rows.chunks(size).zip(scores.chunks(size * classes));
        let parts =
            exec.sized(64 * scores.len()).map(tasks, |(rows, scores)| Ok(terms(point, scores, rows, &totals)))?;
        let total = parts.into_iter().reduce(|mut total, part| {
            total.loss += part.loss;
            add_scaled(&mut total.gradient, 1.0, &part.gradient);
            add_scaled(&mut total.hessian, 1.0, &part.hessian);
            total
        });
        Ok(total.expect("there is a row"))
    };
    let (mut point, unknowns) = (prior.clone(), if has_offsets { classes } else { 1 });
    let mut current = terms_at(&point)?;
    'newton: for _ in 0..MAX_STEPS {
        let mut step = current.gradient[..unknowns].to_vec();
        Factor::new(unknowns, |i, j| current.hessian[i * classes + j])?.solve(&mut step);
        let (decrease, mut length) = (dot(&step, &current.gradient), 1.0);
        loop {
            if !(length * decrease > 1e-10 * current.loss && length > 1e-12) {
                break 'newton;
            }
            let mut trial = point.clone();
            add_scaled(&mut trial, -length, &step);
            let next = terms_at(&trial)?;
            if next.loss <= current.loss - 1e-4 * length * decrease {
                (point, current) = (trial, next);
                break;
            }
            length /= 2.0;
        }
    }
    let slope = std::mem::take(&mut point[0]);
    Ok(if slope >= MIN_SLOPE { (slope, point) } else { (MIN_SLOPE, prior) })
}

fn terms(point: &[f64], scores: &[f64], rows: &[(usize, f64)], totals: &[f64]) -> Terms {
    let classes = totals.len();
    let mut terms = Terms { loss: 0.0, gradient: vec![0.0; classes], hessian: vec![0.0; classes * classes] };
    let mut shares = vec![0.0; classes];
    for (scores, &(own, weight)) in scores.chunks(classes).zip(rows) {
        let odds = |class: usize| point[0] * scores[class] + if class == 0 { 0.0 } else { point[class] };
        let highest = (0..classes).map(odds).fold(f64::NEG_INFINITY, f64::max);
        shares.iter_mut().enumerate().for_each(|(class, share)| *share = (odds(class) - highest).exp());
        let sum: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= sum);
        let (mean, doubt) = (dot(&shares, scores), 1.0 / (totals[own] + 2.0));
        terms.loss += weight * sum.ln();
        for class in 0..classes {
            let target = if class == own { 1.0 - doubt } else { doubt / (classes - 1) as f64 };
            let (share, spread) = (weight * shares[class], scores[class] - mean);
            terms.loss += weight * target * (highest - odds(class));
            terms.gradient[0] -= weight * target * spread;
            terms.hessian[0] += share * spread * spread;
            if class > 0 {
                terms.gradient[class] += share - weight * target;
                let row = &mut terms.hessian[class * classes..][..=class];
                add_scaled(&mut row[1..], -share, &shares[1..]);
                row[0] += share * spread;
                row[class] += share;
            }
        }
    }
    terms
}
