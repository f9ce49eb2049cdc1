//! Heights over few features, summed over the support vectors that are near enough to matter.

use fearless_simd::Simd;

use super::contour::{Contour, NEGLIGIBLE, PANEL, decay};
use super::kd_tree::{Bounds, KdTree, MAX_FEATURES, Point, excess};
use crate::error::Result;
use crate::exec::Exec;
use crate::simd::{Isa, dot, sum_pairs, vectorized};

/// The shares of the level that may be left out of a first sum, of a chart's, and of a final one.
const ROUGH: f64 = 1e-3;
const MIDDLING: f64 = 1e-7;
const FINE: f64 = 1e-14;
/// The kernel may fall by this many bits along the diagonal of a chart's box.
const MAX_CHART: f64 = 8.0;

/// One leaf of support vectors, by feature.
struct Panel {
    coordinates: [[f64; PANEL]; MAX_FEATURES],
    weights: [f64; PANEL],
}

pub(super) struct Landscape<'a> {
    contour: &'a Contour<'a>,
    tree: KdTree,
    panels: Vec<Panel>,
    /// The squared distances beyond which all support vectors together add each of those shares of the level.
    reaches: [f64; 3],
}

/// Two balls with one centre: the first lies inside the contour, and the second holds all that does within some box.
///
/// `log(height) + gamma |z|²` is convex. So it lies above its tangent plane at any point, and within a box it passes
/// that plane by no more than it does at a corner.
#[derive(Clone, Copy, Default)]
pub(super) struct Chart {
    /// The point of tangency, and the way from there to the centre.
    origin: Point,
    shift: Point,
    /// Each ball's squared radius, less the squared shift.
    rooms: [f64; 2],
}

impl Chart {
    /// The squared distance from the centre to a box, less the squared shift.
    #[inline(always)]
    fn remoteness(&self, query: &Bounds) -> f64 {
        let term = |k: usize| {
            let (low, high) = (query.low[k] - self.origin[k], query.high[k] - self.origin[k]);
            let nearest = if self.shift[k] > low { self.shift[k] } else { low };
            let nearest = if nearest < high { nearest } else { high };
            nearest * (nearest - 2.0 * self.shift[k])
        };
        (0..MAX_FEATURES).map(term).sum()
    }

    /// False if some of `query` is inside the contour, true if none of it is within the chart's box, or else `None`.
    #[inline(always)]
    pub fn excludes(&self, query: &Bounds) -> Option<bool> {
        let remoteness = self.remoteness(query);
        if remoteness <= self.rooms[0] { Some(false) } else { (remoteness > self.rooms[1]).then_some(true) }
    }
}

impl<'a> Landscape<'a> {
    pub fn new(exec: Exec, contour: &'a Contour) -> Result<Self> {
        let all: Vec<u32> = (0..contour.weights.len() as u32).collect();
        let tree = KdTree::new(exec, contour.vectors, &all, PANEL)?;
        let panel = |items: &[(Point, u32)]| Panel {
            coordinates: std::array::from_fn(|k| std::array::from_fn(|at| items[at.min(items.len() - 1)].0[k])),
            weights: std::array::from_fn(|at| items.get(at).map_or(0.0, |item| contour.weights[item.1 as usize])),
        };
        let reaches =
            [ROUGH, MIDDLING, FINE].map(|share| -(share * contour.level.max(f64::MIN_POSITIVE)).log2() / contour.rate);
        Ok(Self { contour, panels: tree.items.chunks(PANEL).map(panel).collect(), tree, reaches })
    }

    /// Each of a panel's kernel values at the point of `query` that is nearest to it.
    #[inline(always)]
    fn kernel<S: Simd>(&self, simd: S, panel: &Panel, query: &Bounds) -> [f64; PANEL] {
        let mut values = [0.0; PANEL];
        for (k, coordinates) in panel.coordinates.iter().enumerate().take(self.contour.vectors.columns()) {
            for at in 0..PANEL {
                values[at] += excess(query.low[k] - coordinates[at], coordinates[at] - query.high[k]).powi(2);
            }
        }
        decay(simd, self.contour.rate, NEGLIGIBLE, &mut values);
        values
    }

    /// A bound on the heights in a box, from the support vectors within `reach`. It stops once it is at `goal`.
    fn height(&self, query: &Bounds, reach: f64, goal: f64) -> f64 {
        let mut height = 0.0;
        vectorized!(Isa::active(), simd => self.tree.search(query, reach, #[inline(always)] |leaf| {
            let panel = &self.panels[leaf.span.start / PANEL];
            height += dot(&self.kernel(simd, panel, query), &panel.weights);
            if height >= goal { 0.0 } else { reach }
        }));
        height
    }

    /// Whether a box is sure to lie wholly outside the contour. For a single point, the answer is exact.
    pub fn excludes(&self, query: &Bounds) -> bool {
        let level = self.contour.level;
        let rough = self.height(query, self.reaches[0], level);
        rough < (1.0 - ROUGH) * level || rough < level && self.height(query, self.reaches[2], level) < level
    }

    /// A chart with its inner ball alone.
    pub fn tangent(&self, origin: Point) -> Chart {
        let (query, reach) = (Bounds::at(origin), self.reaches[1]);
        let (mut height, mut moments) = (f64::MIN_POSITIVE, Point::default());
        vectorized!(Isa::active(), simd => self.tree.search(&query, reach, #[inline(always)] |leaf| {
            let panel = &self.panels[leaf.span.start / PANEL];
            let mut terms = self.kernel(simd, panel, &query);
            height += dot(&terms, &panel.weights);
            for at in 0..PANEL {
                terms[at] *= panel.weights[at];
            }
            for k in 0..self.contour.vectors.columns() {
                moments[k] += sum_pairs(&terms, &panel.coordinates[k], |term, at| term * (at - origin[k]));
            }
            reach
        }));
        Chart { origin, shift: moments.map(|moment| moment / height), rooms: [self.room(height), f64::INFINITY] }
    }

    /// The squared distance over which the kernel would bring this height down to the level.
    fn room(&self, height: f64) -> f64 {
        (height / self.contour.level).log2() / self.contour.rate
    }

    /// `None` if the box is too large for a chart to tell much.
    pub fn chart(&self, bounds: &Bounds) -> Option<Chart> {
        if self.excludes(bounds) {
            return Some(Chart { rooms: [f64::NEG_INFINITY; 2], ..Chart::default() });
        }
        (self.contour.rate * bounds.size() <= MAX_CHART).then(|| {
            let mut chart = self.tangent(std::array::from_fn(|k| bounds.low[k].midpoint(bounds.high[k])));
            let needed = (0..1 << self.contour.vectors.columns()).map(|corner| {
                let corner = Bounds::at(std::array::from_fn(|k| [bounds.low[k], bounds.high[k]][corner >> k & 1]));
                let height = self.height(&corner, self.reaches[1], f64::INFINITY) + MIDDLING * self.contour.level;
                self.room(height) + chart.remoteness(&corner)
            });
            chart.rooms[1] = needed.fold(f64::NEG_INFINITY, f64::max);
            chart
        })
    }
}
