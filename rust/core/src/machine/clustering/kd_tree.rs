//! A k-d tree over rows with few features.

use std::ops::Range;

use crate::data::{Matrix, RowReader};
use crate::error::Result;
use crate::exec::Exec;

/// With more features, boxes are too loose a fit to rule much out.
pub(super) const MAX_FEATURES: usize = 4;

/// A row, padded with zeros.
pub(super) type Point = [f64; MAX_FEATURES];

pub(super) fn points<'a>(x: Matrix<'a>, rows: &'a [u32]) -> impl Iterator<Item = Point> + 'a {
    let mut reader = RowReader::new(x);
    rows.iter().map(move |&row| {
        let mut point = Point::default();
        point[..x.columns()].copy_from_slice(reader.dense(row as usize));
        point
    })
}

/// A box with its sides along the axes.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub low: Point,
    pub high: Point,
}

impl Bounds {
    pub fn at(point: Point) -> Self {
        Self { low: point, high: point }
    }

    /// The squared distance between the nearest points of two boxes.
    #[inline(always)]
    pub fn distance(&self, other: &Self) -> f64 {
        (0..MAX_FEATURES).map(|k| excess(self.low[k] - other.high[k], other.low[k] - self.high[k]).powi(2)).sum()
    }

    /// The square of the diagonal.
    pub fn size(&self) -> f64 {
        (0..MAX_FEATURES).map(|k| (self.high[k] - self.low[k]).powi(2)).sum()
    }

    /// The box that holds the point a share `stop` of the way along any segment from this box to the other.
    pub fn toward(&self, other: &Self, stop: f64) -> Self {
        let between = |a: Point, b: Point| std::array::from_fn(|k| a[k] + stop * (b[k] - a[k]));
        Self { low: between(self.low, other.low), high: between(self.high, other.high) }
    }
}

/// The largest of two numbers and zero.
#[inline(always)]
pub(super) fn excess(a: f64, b: f64) -> f64 {
    let larger = if a > b { a } else { b };
    if larger > 0.0 { larger } else { 0.0 }
}

pub(super) struct Node {
    pub bounds: Bounds,
    /// Its part of the tree's items.
    pub span: Range<usize>,
    /// The first of its two children, which are neighbours.
    first_child: Option<usize>,
}

impl Node {
    #[inline(always)]
    pub fn children(&self) -> Option<[usize; 2]> {
        self.first_child.map(|first| [first, first + 1])
    }
}

pub(super) struct KdTree {
    /// The root is first.
    pub nodes: Vec<Node>,
    /// Each point, with its position among the rows that were listed.
    pub items: Vec<(Point, u32)>,
}

impl KdTree {
    /// Every leaf but the last has `leaf` items.
    pub fn new(exec: Exec, x: Matrix, rows: &[u32], leaf: usize) -> Result<Self> {
        let mut tree = Self { nodes: Vec::new(), items: points(x, rows).zip(0..).collect() };
        tree.push(0..rows.len());
        let mut at = 0;
        while let Some(Node { bounds, span, .. }) = tree.nodes.get(at) {
            if span.len() > leaf {
                if span.len() > 1024 {
                    exec.check()?;
                }
                let side = |k: &usize| bounds.high[*k] - bounds.low[*k];
                let widest = (0..MAX_FEATURES).max_by(|a, b| side(a).total_cmp(&side(b))).unwrap_or(0);
                let (span, half) = (span.clone(), span.len().div_ceil(leaf) / 2 * leaf);
                tree.items[span.clone()].select_nth_unstable_by(half, |a, b| a.0[widest].total_cmp(&b.0[widest]));
                tree.nodes[at].first_child = Some(tree.nodes.len());
                tree.push(span.start..span.start + half);
                tree.push(span.start + half..span.end);
            }
            at += 1;
        }
        Ok(tree)
    }

    fn push(&mut self, span: Range<usize>) {
        let mut bounds = Bounds { low: [f64::INFINITY; MAX_FEATURES], high: [f64::NEG_INFINITY; MAX_FEATURES] };
        for (point, _) in &self.items[span.clone()] {
            for k in 0..MAX_FEATURES {
                (bounds.low[k], bounds.high[k]) = (bounds.low[k].min(point[k]), bounds.high[k].max(point[k]));
            }
        }
        self.nodes.push(Node { bounds, span, first_child: None });
    }

    /// Gives `visit` each leaf that is closer to `query` than a squared distance, near ones first. `visit` returns the
    /// distance that holds from then on.
    #[inline(always)]
    pub fn search(&self, query: &Bounds, mut reach: f64, mut visit: impl FnMut(&Node) -> f64) {
        // The tree is balanced, and has fewer than 2³² items.
        let (mut pending, mut count) = ([(0, 0.0); 34], 1);
        while count > 0 {
            count -= 1;
            let (node, distance) = (&self.nodes[pending[count].0], pending[count].1);
            match node.children() {
                _ if distance >= reach => {}
                None => reach = visit(node),
                Some([left, right]) => {
                    let left = (left, self.nodes[left].bounds.distance(query));
                    let right = (right, self.nodes[right].bounds.distance(query));
                    (pending[count], pending[count + 1]) =
                        if left.1 <= right.1 { (right, left) } else { (left, right) };
                    count += 2;
                }
            }
        }
    }

    /// The position of the nearest row; of several, the first.
    pub fn nearest(&self, point: &Point) -> u32 {
        let (query, mut best) = (Bounds::at(*point), (f64::INFINITY, 0));
        self.search(&query, f64::INFINITY, |leaf| {
            for &(other, position) in &self.items[leaf.span.clone()] {
                let candidate = (Bounds::at(other).distance(&query), position);
                best = if candidate < best { candidate } else { best };
            }
            best.0.next_up()
        });
        best.1
    }
}
