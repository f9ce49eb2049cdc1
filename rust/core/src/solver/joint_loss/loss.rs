//! Losses on all of an example's class scores at once.
//!
//! Each example holds a *share* for every wrong class, which is the force with which it pushes that class's score
//! down. The entry of its own class is the loss's to use. Its *dual variables* are its coefficients in the classes'
//! functions, and sum to zero.

use super::curvature::{Anchor, Curvature};
use super::huber::HuberNorm;
use crate::simd::{add_scaled, dot};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum JointLoss {
    /// `max_c ([c ≠ y] + f_c - f_y)`. The shares sum to the cost, with the own class holding what is left.
    CrammerSinger,
    /// `Σ_{c ≠ y} max(0, f_c + 1/(k - 1))`, on scores that sum to zero. Each share is at most the cost.
    LeeLinWahba,
    /// GenSVM's.
    Huber(HuberNorm),
}

/// An example's class and cost.
#[derive(Clone, Copy)]
pub(crate) struct Example {
    pub label: usize,
    pub cost: f64,
}

/// Whether an example with these shares has a part in the model.
#[inline(always)]
pub(crate) fn is_support(shares: &[f64], label: usize) -> bool {
    shares.iter().enumerate().any(|(class, &share)| class != label && share != 0.0)
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// For Crammer and Singer: the highest score, once the wrong classes have their margin added.
fn worst_score(scores: &[f64], label: usize) -> f64 {
    scores.iter().enumerate().map(|(class, score)| score + f64::from(class != label)).fold(f64::MIN, f64::max)
}

/// For Lee, Lin and Wahba: each wrong class, and how far its score is above where it should be.
fn excesses(scores: &[f64], label: usize) -> impl Iterator<Item = (usize, f64)> {
    let offset = 1.0 / (scores.len() - 1) as f64 - mean(scores);
    scores.iter().map(move |score| score + offset).enumerate().filter(move |entry| entry.0 != label)
}

impl JointLoss {
    /// Whether the loss has a derivative everywhere.
    pub fn is_smooth(self) -> bool {
        matches!(self, Self::Huber(_))
    }

    /// The own class's entry while no other has a share.
    pub fn idle_share(self, cost: f64) -> f64 {
        if self == Self::CrammerSinger { cost } else { 0.0 }
    }

    /// The loss, before its cost.
    pub fn value(self, scores: &[f64], label: usize) -> f64 {
        match self {
            Self::CrammerSinger => worst_score(scores, label) - scores[label],
            Self::LeeLinWahba => excesses(scores, label).map(|(_, excess)| excess.max(0.0)).sum(),
            Self::Huber(huber) => huber.value(scores, label),
        }
    }

    #[inline(always)]
    pub fn duals(self, shares: &[f64], label: usize, out: &mut [f64]) {
        out.iter_mut().zip(shares).for_each(|(out, share)| *out = -share);
        out[label] = 0.0;
        let total = -out.iter().sum::<f64>();
        if self == Self::LeeLinWahba {
            out.iter_mut().for_each(|out| *out += total / shares.len() as f64);
        } else {
            out[label] = total;
        }
    }

    /// The example's part of the duality gap.
    #[inline(always)]
    pub fn gap(self, shares: &[f64], scores: &[f64], Example { label, cost }: Example) -> f64 {
        match self {
            Self::CrammerSinger => {
                let top = worst_score(scores, label);
                (0..shares.len()).map(|class| shares[class] * (top - scores[class] - f64::from(class != label))).sum()
            }
            Self::LeeLinWahba => {
                let part = |(class, excess): (usize, f64)| excess * (f64::from(excess > 0.0) * cost - shares[class]);
                excesses(scores, label).map(part).sum()
            }
            Self::Huber(huber) => huber.gap(shares, scores, label, cost),
        }
    }

    /// How far the scores may move before the shares must. It is not positive unless they are at a corner.
    #[inline(always)]
    pub fn slack(self, shares: &[f64], scores: &[f64], Example { label, cost }: Example) -> f64 {
        match self {
            Self::CrammerSinger => {
                let mut holders = (0..shares.len()).filter(|&class| shares[class] > 0.0);
                let (Some(holder), None) = (holders.next(), holders.next()) else { return 0.0 };
                let score = |class: usize| scores[class] + f64::from(class != label);
                score(holder) - (0..scores.len()).filter(|&class| class != holder).map(score).fold(f64::MIN, f64::max)
            }
            Self::LeeLinWahba => {
                let side = |share: f64| f64::from(share == cost) - f64::from(share == 0.0);
                excesses(scores, label).map(|(class, excess)| excess * side(shares[class])).fold(f64::MAX, f64::min)
            }
            Self::Huber(_) if shares.iter().any(|&share| share != 0.0) => 0.0,
            Self::Huber(_) => {
                let others = (0..scores.len()).filter(|&class| class != label);
                scores[label] - 1.0 - others.map(|class| scores[class]).fold(f64::MIN, f64::max)
            }
        }
    }

    /// Whether the example's dual variable for this class is off its bounds.
    #[inline(always)]
    pub fn is_free(self, shares: &[f64], Example { label, cost }: Example, class: usize) -> bool {
        match self {
            Self::Huber(_) if class == label => is_support(shares, label),
            Self::Huber(_) => shares[class] > 0.0,
            _ => 0.0 < shares[class] && shares[class] < cost,
        }
    }

    /// The proximal step: makes the shares optimal, given that a change of the dual variables by `cost` moves the
    /// scores by `stiffness`. Only a smooth loss may have no stiffness.
    #[inline(always)]
    pub fn respond(self, shares: &mut [f64], scores: &[f64], example: Example, stiffness: f64) {
        match self {
            Self::CrammerSinger => project_onto_simplex(shares, scores, example, stiffness),
            Self::LeeLinWahba => project_onto_box(shares, scores, example, stiffness),
            Self::Huber(huber) => huber.respond(shares, scores, example, stiffness),
        }
    }

    /// Sets `out` to how the response `shares` changes with the scores, unless it does not.
    #[inline(always)]
    pub fn curve(self, shares: &[f64], scores: &[f64], example: Example, stiffness: f64, out: &mut Curvature) -> bool {
        let cost = example.cost;
        if let Self::Huber(huber) = self {
            return huber.curve(scores, example, out);
        }
        let is_simplex = self == Self::CrammerSinger;
        let is_free = |share: f64| share > 0.0 && (is_simplex || share < cost);
        let (free, rate) = (shares.iter().filter(|&&share| is_free(share)).count(), cost / stiffness);
        if free <= usize::from(is_simplex) {
            return false;
        }
        out.classes.clear();
        out.classes.extend((0..shares.len()).filter(|&class| is_free(shares[class])).map(|class| (class, rate, 1.0)));
        (out.coupling, out.anchor) = match is_simplex {
            true => (-rate / free as f64, Anchor::None),
            false => (rate / (shares.len() - free) as f64, Anchor::Mean),
        };
        true
    }

    /// Free intercepts require each class's dual variables to sum to zero. This scales shares down until they do.
    pub fn balance(self, shares: &mut [f64], labels: &[u32], costs: &[f64]) {
        let classes = shares.len() / labels.len();
        if self == Self::LeeLinWahba {
            let mut totals = vec![0.0; classes];
            shares.chunks(classes).for_each(|shares| add_scaled(&mut totals, 1.0, shares));
            let least = totals.iter().copied().fold(f64::MAX, f64::min);
            let factors = totals.iter().map(|total| (least / total).min(1.0));
            return shares.iter_mut().zip(factors.cycle()).for_each(|(share, factor)| *share *= factor);
        }
        let factors = balancing_factors(shares, labels, classes);
        for ((shares, &label), &cost) in shares.chunks_mut(classes).zip(labels).zip(costs) {
            let factor = factors[label as usize];
            shares.iter_mut().for_each(|share| *share *= factor);
            shares[label as usize] += (1.0 - factor) * self.idle_share(cost);
        }
    }
}

/// The largest factors on each class's shares under which it gives as much as it gets.
fn balancing_factors(shares: &[f64], labels: &[u32], classes: usize) -> Vec<f64> {
    let mut flows = vec![0.0; classes * classes];
    for (shares, &label) in shares.chunks(classes).zip(labels) {
        add_scaled(&mut flows[label as usize * classes..][..classes], 1.0, shares);
    }
    (0..classes).for_each(|class| flows[class * classes + class] = 0.0);
    let received = crate::linalg::transposed(&flows, classes);
    let given: Vec<f64> = flows.chunks(classes).map(|row| row.iter().sum()).collect();
    let mut factors = vec![1.0; classes];
    // Lowering each class that gives more than it gets converges to them.
    for _ in 0..10_000 {
        let mut change = 0.0;
        for class in (0..classes).filter(|&class| given[class] > 0.0) {
            let factor = (dot(&factors, &received[class * classes..]) / given[class]).min(factors[class]);
            change += std::mem::replace(&mut factors[class], factor) - factor;
        }
        if change <= 1e-14 {
            break;
        }
    }
    factors
}

/// Replaces `shares` by the projection of `shares + (cost / stiffness) (scores + margins)` onto those that sum to `cost`.
fn project_onto_simplex(shares: &mut [f64], scores: &[f64], Example { label, cost }: Example, stiffness: f64) {
    let (rate, top) = (cost / stiffness, worst_score(scores, label));
    for (class, share) in shares.iter_mut().enumerate() {
        *share += rate * (scores[class] + f64::from(class != label) - top);
    }
    // The threshold rises until the classes above it stay the same. No share below this first one can survive.
    let (mut threshold, mut count) = (shares.iter().copied().fold(f64::MIN, f64::max) - cost, usize::MAX);
    loop {
        let (sum, above) = shares
            .iter()
            .filter(|&&share| share > threshold)
            .fold((0.0, 0), |(sum, above), share| (sum + share, above + 1));
        if above >= count || above == 0 {
            break;
        }
        (threshold, count) = ((sum - cost) / above as f64, above);
    }
    shares.iter_mut().for_each(|share| {
        *share = if *share <= threshold {
            0.0
        } else if count == 1 {
            cost
        } else {
            *share - threshold
        }
    });
}

/// Each share is its own step plus the change of the shares' mean, clipped. Newton's method finds that mean.
fn project_onto_box(shares: &mut [f64], scores: &[f64], Example { label, cost }: Example, stiffness: f64) {
    let (classes, rate, mut level) = (shares.len() as f64, cost / stiffness, mean(shares));
    excesses(scores, label).for_each(|(class, excess)| shares[class] += rate * excess - level);
    shares[label] = f64::NEG_INFINITY;
    let (mut low, mut high) = (0.0, cost);
    for _ in 0..2 * shares.len() + 64 {
        let (sum, free) = shares.iter().map(|share| share + level).fold((0.0, 0.0), |(sum, free), share: f64| {
            (sum + share.clamp(0.0, cost), free + f64::from(0.0 < share && share < cost))
        });
        let step = (sum - classes * level) / (classes - free);
        if step.abs() <= 1e-15 * classes * level {
            break;
        }
        (low, high) = if step > 0.0 { (level, high) } else { (low, level) };
        let is_inside = low < level + step && level + step < high || low == 0.0 && level + step <= 0.0 && sum == 0.0;
        level = if is_inside { (level + step).max(0.0) } else { low.midpoint(high) };
    }
    shares.iter_mut().for_each(|share| *share = (*share + level).clamp(0.0, cost));
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOSSES: [JointLoss; 6] = [
        JointLoss::CrammerSinger,
        JointLoss::LeeLinWahba,
        JointLoss::Huber(HuberNorm { p: 1.0, kappa: -0.9 }),
        JointLoss::Huber(HuberNorm { p: 1.5, kappa: -0.95 }),
        JointLoss::Huber(HuberNorm { p: 1.3, kappa: 0.0 }),
        JointLoss::Huber(HuberNorm { p: 2.0, kappa: 5.0 }),
    ];

    fn cases() -> impl Iterator<Item = (JointLoss, Vec<f64>, Example, f64)> {
        LOSSES.into_iter().flat_map(|loss| {
            (0..300).map(move |case| {
                let scores: Vec<f64> =
                    (0..2 + case % 5).map(|class| ((case * 7 + class * class) as f64).sin()).collect();
                let example = Example { label: case % scores.len(), cost: 10f64.powi(case as i32 % 3 - 1) };
                (loss, scores, example, 10f64.powi(case as i32 % 7 - 2))
            })
        })
    }

    fn response(loss: JointLoss, scores: &[f64], example: Example, stiffness: f64) -> (Vec<f64>, Vec<f64>) {
        let (mut shares, mut duals) = (vec![0.0; scores.len()], vec![0.0; scores.len()]);
        shares[example.label] = loss.idle_share(example.cost);
        loss.respond(&mut shares, scores, example, stiffness);
        loss.duals(&shares, example.label, &mut duals);
        (shares, duals)
    }

    #[test]
    fn a_response_closes_its_own_gap() {
        for (loss, mut scores, example, stiffness) in cases() {
            let (shares, duals) = response(loss, &scores, example, stiffness);
            add_scaled(&mut scores, stiffness / example.cost, &duals);
            assert!(loss.gap(&shares, &scores, example).abs() < 1e-9, "{loss:?} {scores:?} {stiffness}");
        }
    }

    #[test]
    fn the_curvature_is_the_slope_of_the_response() {
        for (loss, scores, example, stiffness) in cases() {
            let stiffness = if loss.is_smooth() { 0.0 } else { stiffness };
            let changes: Vec<f64> = (0..scores.len()).map(|class| 1e-8 * (class as f64).cos()).collect();
            let moved: Vec<f64> = scores.iter().zip(&changes).map(|(score, change)| score + change).collect();
            let ((shares, before), (_, after)) =
                (response(loss, &scores, example, stiffness), response(loss, &moved, example, stiffness));
            let (mut curvature, mut forces) = (Curvature::default(), vec![0.0; scores.len()]);
            if loss.curve(&shares, &scores, example, stiffness, &mut curvature) {
                curvature.times(&changes, &mut forces);
            }
            assert!((0..scores.len()).all(|c| (before[c] - after[c] - forces[c]).abs() < 1e-11), "{loss:?} {scores:?}");
        }
    }
}
