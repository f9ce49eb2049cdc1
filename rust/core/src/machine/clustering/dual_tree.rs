//! Connects rows with few features, by taking the nodes of their k-d tree two at a time.
//!
//! Two nodes are dismissed at once if they are already joined, or if one of the tested points lies outside the contour
//! for every segment between their boxes. Proving that two sets have no link is slow and finding one is quick, so the
//! full search comes last: first come near rows, and then ever denser samples of all pairs.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::atlas::Atlas;
use super::contour::Contour;
use super::kd_tree::{Bounds, KdTree};
use super::landscape::{Chart, Landscape};
use super::sets::Sets;
use crate::data::Matrix;
use crate::error::Result;
use crate::exec::Exec;

/// Nodes with fewer rows than this stay on one thread.
const TASK_ROWS: usize = 256;
/// The failed tests after which the first sweep gives up on two halves of a node.
const FIRST_TRIES: usize = 4;
/// Each later sweep samples this many times as many rows.
const REFINEMENT: usize = 8;

/// How far a search between two nodes goes.
#[derive(Clone, Copy)]
struct Sweep {
    /// A node of at most this many rows is represented by its first.
    grain: usize,
    /// The tests that may still fail, if there is a limit.
    tries: Option<usize>,
    /// The stop that last was outside, and so is tried first.
    suspect: usize,
}

struct Search<'a> {
    exec: Exec<'a>,
    stops: &'a [f64],
    atlas: Atlas<'a>,
    tree: KdTree,
    /// One at each of the tree's items.
    charts: Vec<Chart>,
    /// Whether each node is known to lie in one set.
    whole: Vec<AtomicBool>,
    sets: &'a Sets,
}

/// Joins the linked ones among `rows`, which `sets` numbers by position.
pub(super) fn connect(exec: Exec, contour: &Contour, x: Matrix, rows: &[u32], sets: &Sets) -> Result<()> {
    let (landscape, tree) = (Landscape::new(exec, contour)?, KdTree::new(exec, x, rows, 1)?);
    let charts = exec.map(tree.items.chunks(64), |items| {
        Ok(items.iter().map(|item| landscape.tangent(item.0)).collect::<Vec<_>>())
    })?;
    let whole = tree.nodes.iter().map(|node| AtomicBool::new(node.children().is_none())).collect();
    let charts = charts.into_iter().flatten().collect();
    let atlas = Atlas::new(&landscape, x.columns(), tree.nodes[0].bounds);
    let search = Search { exec, stops: &contour.stops, atlas, tree, charts, whole, sets };
    search.within(0, Sweep { grain: 1, tries: Some(FIRST_TRIES), suspect: 0 })?;
    let mut grains = (0..=(rows.len() / 16).max(1).ilog(REFINEMENT)).rev().map(|power| REFINEMENT.pow(power));
    grains.try_for_each(|grain| search.within(0, Sweep { grain, tries: None, suspect: 0 }))
}

impl Search<'_> {
    fn first_row(&self, node: usize) -> u32 {
        self.tree.items[self.tree.nodes[node].span.start].1
    }

    fn is_whole(&self, node: usize) -> bool {
        self.whole[node].load(Relaxed)
            || self.tree.nodes[node].children().is_some_and(|[left, right]| self.are_one(left, right)) && {
                self.whole[node].store(true, Relaxed);
                true
            }
    }

    fn are_one(&self, a: usize, b: usize) -> bool {
        self.sets.are_joined(self.first_row(a), self.first_row(b)) && self.is_whole(a) && self.is_whole(b)
    }

    fn within(&self, node: usize, mut sweep: Sweep) -> Result<()> {
        let rows = self.tree.nodes[node].span.len();
        let children = self.tree.nodes[node].children().filter(|_| rows > sweep.grain && !self.is_whole(node));
        let Some([left, right]) = children else { return Ok(()) };
        let exec = if rows < TASK_ROWS { self.exec.sized(0) } else { self.exec };
        let (first, second) = exec.join(|| self.within(left, sweep), || self.within(right, sweep));
        first.and(second).and_then(|()| self.between(left, right, &mut sweep))
    }

    fn between(&self, a: usize, b: usize, sweep: &mut Sweep) -> Result<()> {
        if sweep.tries == Some(0) || self.are_one(a, b) || self.exec.out_of_time() {
            return Ok(());
        }
        self.exec.check()?;
        let (first, second) = (&self.tree.nodes[a], &self.tree.nodes[b]);
        let sizes = [first.bounds.size(), second.bounds.size()];
        // Rows at one point were joined when their own node had its turn.
        let can_split = [0, 1].map(|at| sizes[at] > 0.0 && [first, second][at].span.len() > sweep.grain);
        if can_split == [false; 2] {
            let rows = (self.first_row(a), self.first_row(b));
            if !self.sets.are_joined(rows.0, rows.1) && !self.is_cut([a, b], self.first_points([a, b]), sweep) {
                self.sets.join(rows.0, rows.1);
            }
            return Ok(());
        }
        let are_apart = 4.0 * first.bounds.distance(&second.bounds) > sizes[0].min(sizes[1]);
        let is_worth_a_try = sweep.tries.is_none() && are_apart && first.span.len() * second.span.len() > 4;
        if is_worth_a_try && self.is_cut([a, b], [first.bounds, second.bounds], sweep) {
            return Ok(());
        }
        let splits_first = can_split[0] && (!can_split[1] || sizes[0] >= sizes[1]);
        let (split, other) = if splits_first { (first, b) } else { (second, a) };
        let Some(mut halves) = split.children() else { return Ok(()) };
        let distance = |node: usize| self.tree.nodes[node].bounds.distance(&self.tree.nodes[other].bounds);
        if distance(halves[1]) < distance(halves[0]) {
            halves.reverse();
        }
        // The two ends keep their order, so that the suspect stays at the same end.
        let next = |half, sweep: &mut Sweep| {
            if splits_first { self.between(half, b, sweep) } else { self.between(a, half, sweep) }
        };
        if split.span.len() < TASK_ROWS || sweep.tries.is_some() {
            return halves.into_iter().try_for_each(|half| next(half, sweep));
        }
        let mut copy = *sweep;
        let (near, far) = self.exec.join(|| next(halves[0], sweep), || next(halves[1], &mut copy));
        near.and(far)
    }

    fn first_points(&self, nodes: [usize; 2]) -> [Bounds; 2] {
        nodes.map(|node| Bounds::at(self.tree.items[self.tree.nodes[node].span.start].0))
    }

    /// Whether some stop is outside on every segment between two boxes, which hold the first rows of these nodes.
    fn is_cut(&self, nodes: [usize; 2], [from, to]: [Bounds; 2], sweep: &mut Sweep) -> bool {
        let (ends, start) = (self.first_points(nodes), sweep.suspect);
        if ends[0].low == ends[1].low {
            return false;
        }
        let found = std::iter::once(start).chain((0..self.stops.len()).filter(|&at| at != start)).find(|&at| {
            let sample = ends[0].toward(&ends[1], self.stops[at]);
            nodes.iter().all(|&node| self.charts[self.tree.nodes[node].span.start].excludes(&sample).is_none())
                && self.atlas.excludes(&from.toward(&to, self.stops[at]))
        });
        found.inspect(|&at| (sweep.suspect, sweep.tries) = (at, sweep.tries.map(|tries| tries - 1))).is_some()
    }
}
