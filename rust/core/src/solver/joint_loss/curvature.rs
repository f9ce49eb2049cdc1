//! The second derivative of a joint loss, which is a diagonal and a term of rank one.

use super::loss::mean;

/// What scores are measured from.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Anchor {
    #[default]
    None,
    Mean,
    Class(usize),
}

/// One example's second derivative by its scores: `diag(d) + coupling · vv'`, on scores less the anchor.
#[derive(Clone, Default)]
pub(crate) struct Curvature {
    /// The class, its `d` and its `v`, where those are not zero.
    pub(super) classes: Vec<(usize, f64, f64)>,
    pub(super) coupling: f64,
    pub(super) anchor: Anchor,
}

impl Curvature {
    /// The classes whose rows of the matrix are not zero.
    pub fn involved(&self, classes: usize) -> impl Iterator<Item = usize> {
        let (anchors, listed) = match self.anchor {
            Anchor::None => (0..0, &self.classes[..]),
            Anchor::Mean => (0..classes, &[][..]),
            Anchor::Class(class) => (class..class + 1, &self.classes[..]),
        };
        anchors.chain(listed.iter().map(|entry| entry.0))
    }

    /// The matrix times `changes`. Only the entries of [`Self::involved`] are read and written.
    #[inline(always)]
    pub fn times(&self, changes: &[f64], out: &mut [f64]) {
        let base = match self.anchor {
            Anchor::None => 0.0,
            Anchor::Mean => mean(changes),
            Anchor::Class(class) => changes[class],
        };
        let common = self.coupling * self.classes.iter().map(|&(class, _, v)| v * (changes[class] - base)).sum::<f64>();
        let forces = self.classes.iter().map(|&(class, d, v)| (class, d * (changes[class] - base) + common * v));
        let total: f64 = forces.clone().map(|force| force.1).sum();
        let rest = if self.anchor == Anchor::Mean { -total / out.len() as f64 } else { 0.0 };
        match self.anchor {
            Anchor::None => {}
            Anchor::Mean => out.fill(rest),
            Anchor::Class(class) => out[class] = -total,
        }
        forces.for_each(|(class, force)| out[class] = force + rest);
    }
}
