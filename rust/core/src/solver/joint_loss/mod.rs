//! The losses of the machines that fit all classes as one problem, which the kernel and the linear solver share.

mod curvature;
mod huber;
mod loss;

pub(crate) use curvature::Curvature;
pub(crate) use huber::HuberNorm;
pub(crate) use loss::{Example, JointLoss, is_support};

use crate::error::Result;

/// What a solver is given, besides the rows.
pub(crate) struct Examples {
    pub loss: JointLoss,
    /// Each example's class. Every class has an example.
    pub labels: Vec<u32>,
    pub costs: Vec<f64>,
    pub classes: usize,
}

impl Examples {
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    #[inline(always)]
    pub fn at(&self, at: usize) -> Example {
        Example { label: self.labels[at] as usize, cost: self.costs[at] }
    }

    /// These examples, in the order of `positions`.
    pub fn reordered(&self, positions: impl Iterator<Item = usize>) -> Self {
        let (labels, costs) = positions.map(|at| (self.labels[at], self.costs[at])).unzip();
        Self { labels, costs, ..*self }
    }

    /// The shares, by example, of the model that is zero.
    pub fn idle_shares(&self) -> Result<Vec<f64>> {
        let mut shares = crate::linalg::zeros(self.len(), self.classes)?;
        for (at, shares) in shares.chunks_mut(self.classes).enumerate() {
            shares[self.at(at).label] = self.loss.idle_share(self.costs[at]);
        }
        Ok(shares)
    }

    /// The dual variables, by class.
    pub fn duals(&self, shares: &[f64]) -> Result<Vec<f64>> {
        let (mut duals, mut own) = (crate::linalg::zeros(self.classes, self.len())?, vec![0.0; self.classes]);
        for (at, shares) in shares.chunks(self.classes).enumerate() {
            self.loss.duals(shares, self.at(at).label, &mut own);
            duals[at..].iter_mut().step_by(self.len()).zip(&own).for_each(|(dual, own)| *dual = *own);
        }
        Ok(duals)
    }
}
