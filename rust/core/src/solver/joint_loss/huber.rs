//! GenSVM's loss (van den Burg and Groenen, 2016): a norm of the Huber hinges of an example's margins,
//!
//! ```text
//! ( Σ_{c ≠ y} h(u_c)^p )^(1/p),    u_c = 1 + f_c - f_y
//! ```
//!
//! where `h` is zero up to 0, `u² / 2(kappa + 1)` up to `kappa + 1`, and of slope 1 beyond. The loss's conjugate has no
//! closed form, but it is known where the shares were found, and the own class's entry keeps it.

use super::curvature::{Anchor, Curvature};
use super::loss::Example;

const MAX_STEPS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct HuberNorm {
    pub p: f64,
    pub kappa: f64,
}

/// A wrong class, in the search for a proximal point.
#[derive(Clone, Copy, Default)]
struct Term {
    class: usize,
    shortfall: f64,
    /// The shortfall without the example's own pull.
    bare: f64,
    /// The loss's derivative, and the diagonal part of the second.
    slope: f64,
    bend: f64,
    step: f64,
}

/// Each wrong class, and its `u`.
fn shortfalls(scores: &[f64], label: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
    (0..scores.len())
        .filter(move |&class| class != label)
        .map(move |class| (class, 1.0 + scores[class] - scores[label]))
}

impl HuberNorm {
    fn hinge(self, shortfall: f64) -> f64 {
        let curved = shortfall.clamp(0.0, self.kappa + 1.0);
        curved / (self.kappa + 1.0) * (shortfall - curved / 2.0)
    }

    /// `share^(p - 1)`.
    fn lean(self, share: f64) -> f64 {
        match self.p {
            _ if share == 1.0 || self.p == 1.0 => 1.0,
            1.5 => share.sqrt(),
            2.0 => share,
            p => share.powf(p - 1.0),
        }
    }

    fn norm(self, shortfalls: impl Iterator<Item = f64> + Clone) -> f64 {
        let hinges = shortfalls.filter(|&shortfall| shortfall > 0.0).map(|shortfall| self.hinge(shortfall));
        let largest = hinges.clone().fold(f64::MIN_POSITIVE, f64::max);
        let sum: f64 = hinges.map(|hinge| hinge / largest * self.lean(hinge / largest)).sum();
        largest * if sum == 0.0 || sum == 1.0 || self.p == 1.0 { sum } else { sum.powf(self.p.recip()) }
    }

    /// See [`Term::slope`]. The rest of the second derivative is [`Self::coupling`] times the slopes' outer product.
    fn derivatives(self, shortfall: f64, norm: f64) -> (f64, f64) {
        let (hinge, width) = (self.hinge(shortfall), self.kappa + 1.0);
        if hinge <= f64::MIN_POSITIVE {
            return (0.0, 0.0);
        }
        let (lean, slope) = (self.lean(hinge / norm), shortfall.min(width) / width);
        (lean * slope, lean * (f64::from(shortfall < width) / width + (self.p - 1.0) * slope * slope / hinge))
    }

    fn coupling(self, norm: f64) -> f64 {
        (1.0 - self.p) / norm.max(1e-280)
    }

    pub(super) fn value(self, scores: &[f64], label: usize) -> f64 {
        self.norm(shortfalls(scores, label).map(|entry| entry.1))
    }

    pub(super) fn gap(self, shares: &[f64], scores: &[f64], label: usize, cost: f64) -> f64 {
        let pull: f64 = shortfalls(scores, label).map(|(class, shortfall)| shares[class] * shortfall).sum();
        (cost * self.value(scores, label) - pull + shares[label]).max(0.0)
    }

    pub(super) fn curve(self, scores: &[f64], Example { label, cost }: Example, out: &mut Curvature) -> bool {
        let norm = self.value(scores, label);
        out.classes.clear();
        for (class, shortfall) in shortfalls(scores, label) {
            let (slope, bend) = self.derivatives(shortfall, norm);
            out.classes.extend((bend > 0.0).then_some((class, cost * bend, slope)));
        }
        (out.coupling, out.anchor) = (cost * self.coupling(norm), Anchor::Class(label));
        !out.classes.is_empty()
    }

    pub(super) fn respond(self, shares: &mut [f64], scores: &[f64], Example { label, cost }: Example, stiffness: f64) {
        if stiffness == 0.0 {
            return self.set_shares(shares, shortfalls(scores, label), label, cost);
        }
        shares[label] = 0.0;
        let total: f64 = shares.iter().sum();
        // Newton's method is quick from where every hinge is curved, and slow from their flat sides.
        let term = |(class, shortfall): (usize, f64)| {
            let bare = shortfall + stiffness / cost * (shares[class] + total);
            Term { class, shortfall: bare / (1.0 + 2.0 * stiffness / (self.kappa + 1.0)), bare, ..Term::default() }
        };
        let mut terms: Vec<Term> = shortfalls(scores, label).map(term).filter(|term| term.bare > 0.0).collect();
        for _ in 0..MAX_STEPS {
            if !self.step(&mut terms, stiffness) {
                break;
            }
        }
        self.set_shares(shares, terms.iter().map(|term| (term.class, term.shortfall)), label, cost);
    }

    /// Makes the shares the loss's slopes at these shortfalls.
    fn set_shares(
        self,
        shares: &mut [f64],
        shortfalls: impl Iterator<Item = (usize, f64)> + Clone,
        label: usize,
        cost: f64,
    ) {
        let norm = self.norm(shortfalls.clone().map(|entry| entry.1));
        shares.fill(0.0);
        shares[label] = -cost * norm;
        for (class, shortfall) in shortfalls {
            shares[class] = cost * self.derivatives(shortfall, norm).0;
            shares[label] += shares[class] * shortfall;
        }
    }

    /// One damped Newton step on `stiffness · loss(u) + e'(I + 11')⁻¹e / 2`, where `e` is `u` less the bare
    /// shortfalls. Returns whether another is needed.
    fn step(self, terms: &mut [Term], stiffness: f64) -> bool {
        let tie = 1.0 / (terms.len() + 1) as f64;
        let at = |terms: &[Term], length: f64| {
            let moved = terms.iter().map(|term| term.shortfall + length * term.step);
            let pulls = moved.clone().zip(terms).map(|(moved, term)| moved - term.bare);
            let (sum, squares) = pulls.fold((0.0, 0.0), |(sum, squares), e| (sum + e, squares + e * e));
            let norm = self.norm(moved);
            (stiffness * norm + (squares - tie * sum * sum) / 2.0, norm, sum)
        };
        let (start, norm, sum) = at(terms, 0.0);
        // The Hessian is a diagonal, less `tie · 11'` and `lost · slopes slopes'`; Woodbury's identity inverts it.
        let lost = -stiffness * self.coupling(norm);
        let gradient = |term: &Term| stiffness * term.slope + term.shortfall - term.bare - tie * sum;
        let mut sums = [0.0; 5];
        for term in terms.iter_mut() {
            (term.slope, term.bend) = self.derivatives(term.shortfall, norm);
            let (inverse, slope, gradient) = ((1.0 + stiffness * term.bend).recip(), term.slope, gradient(term));
            crate::simd::add_scaled(&mut sums, inverse, &[1.0, slope, slope * slope, gradient, slope * gradient]);
        }
        let [a, b, c, d] = [1.0 - tie * sums[0], -tie * sums[1], -lost * sums[1], 1.0 - lost * sums[2]];
        let (first, second, determinant) = (tie * sums[3], lost * sums[4], (a * d - b * c).max(1e-15));
        let (common, sloped) = ((d * first - b * second) / determinant, (a * second - c * first) / determinant);
        let mut decrease = 0.0;
        for term in terms.iter_mut() {
            term.step = -(gradient(term) + common + sloped * term.slope) / (1.0 + stiffness * term.bend);
            decrease -= term.step * gradient(term);
        }
        // So near the minimum, its values no longer tell a good step from a bad one.
        let is_last = decrease <= 1e-13 * start;
        let lengths = (0..100).map(|halvings| 0.5f64.powi(halvings));
        let length =
            lengths.into_iter().find(|&length| is_last || at(terms, length).0 <= start - 0.25 * length * decrease);
        terms.iter_mut().for_each(|term| term.shortfall += length.map_or(0.0, |length| length * term.step));
        !is_last && length.is_some()
    }
}
