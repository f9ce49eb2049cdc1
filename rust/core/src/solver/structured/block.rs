//! One example's part of the dual: its cost, shared out among some of its outputs. Then `w = Σ share · δ`.

use super::plane::{Plane, Table};

/// An output with no share is forgotten after this many passes.
const MAX_IDLE: u8 = 2;
/// A visit ends once the widest difference of heights is this share of what it was.
const LEVELLING: f64 = 0.1;

struct Corner {
    plane: Plane,
    share: f64,
    idle: u8,
    /// The product of its `δ` with each corner's.
    products: Vec<f64>,
}

pub(super) struct Block {
    /// The first is the true output, whose plane is zero.
    corners: Vec<Corner>,
    /// The duality gap among the corners, as the last visit found it.
    pub gap: f64,
}

/// Each corner's height and its share before the visit.
#[derive(Default)]
pub(super) struct Scratch {
    heights: Vec<f64>,
    before: Vec<f64>,
}

impl Block {
    pub fn new(cost: f64) -> Self {
        Self { corners: vec![Corner { plane: Plane::default(), share: cost, idle: 0, products: vec![0.0] }], gap: 0.0 }
    }

    /// `Σ share · loss`.
    pub fn loss(&self) -> f64 {
        self.corners.iter().map(|corner| corner.share * corner.plane.loss).sum()
    }

    /// The multiply-adds in a visit.
    pub fn work(&self, table: Table) -> usize {
        self.corners.iter().map(|corner| 2 * corner.plane.work(table)).sum()
    }

    /// Takes in the oracle's answer, and forgets what has long been idle. `zeros` is left as it is found.
    pub fn admit(&mut self, plane: Plane, table: Table, zeros: &mut [f64]) {
        let known = self.corners.iter().position(|corner| corner.plane == plane);
        for at in (1..self.corners.len()).rev() {
            let corner = &mut self.corners[at];
            corner.idle = if corner.share > 0.0 || known == Some(at) { 0 } else { corner.idle + 1 };
            if corner.idle > MAX_IDLE {
                self.corners.swap_remove(at);
                self.corners.iter_mut().for_each(|corner| _ = corner.products.swap_remove(at));
            }
        }
        if known.is_some() {
            return;
        }
        plane.add_to(table, 1.0, zeros);
        let mut products = Vec::with_capacity(self.corners.len() + 1);
        for corner in &mut self.corners {
            products.push(corner.plane.dot(table, zeros));
            corner.products.extend(products.last());
        }
        products.push(plane.dot(table, zeros));
        plane.erase_from(table, zeros);
        self.corners.push(Corner { plane, share: 0.0, idle: 0, products });
    }

    /// Moves shares from lower corners to the highest, and the weights with them.
    pub fn visit(&mut self, table: Table, weights: &mut [f64], Scratch { heights, before }: &mut Scratch) {
        heights.clear();
        heights.extend(self.corners.iter().map(|corner| corner.plane.height(table, weights)));
        before.clear();
        before.extend(self.corners.iter().map(|corner| corner.share));
        let highest = heights.iter().copied().fold(0.0, f64::max);
        self.gap = before.iter().zip(&*heights).map(|(share, height)| share * (highest - height)).sum();
        let mut enough = 0.0;
        for _ in 0..2 * self.corners.len() {
            let Some(difference) = self.step(heights, enough) else { break };
            enough = enough.max(LEVELLING * difference);
        }
        for (corner, before) in self.corners.iter().zip(before).filter(|(corner, before)| corner.share != **before) {
            corner.plane.add_to(table, corner.share - *before, weights);
        }
    }

    /// One exact step between two corners whose heights differ by more than `enough`. Returns that difference.
    fn step(&mut self, heights: &mut [f64], enough: f64) -> Option<f64> {
        let top = (1..heights.len()).fold(0, |top, at| if heights[at] > heights[top] { at } else { top });
        let (mut best, mut best_gain) = (None, 0.0);
        for (at, corner) in self.corners.iter().enumerate() {
            let difference = heights[top] - heights[at];
            if corner.share > 0.0 && difference > enough {
                let own = self.corners[top].products[top] + corner.products[at];
                let curvature = (own - 2.0 * corner.products[top]).max(f64::EPSILON * own);
                let length = (difference / curvature).min(corner.share);
                let gain = length * (difference - 0.5 * length * curvature);
                if gain > best_gain {
                    (best, best_gain) = (Some((at, length, difference)), gain);
                }
            }
        }
        let (donor, length, difference) = best?;
        self.corners[top].share += length;
        self.corners[donor].share -= length;
        for (height, corner) in heights.iter_mut().zip(&self.corners) {
            *height -= length * (corner.products[top] - corner.products[donor]);
        }
        Some(difference)
    }
}
