//! Classes in a tree: each node has a linear function, and a class's score is the sum along its path from the top.

use super::inputs::{Decoding, Inputs, Structure, highest};
use crate::data::Matrix;
use crate::error::{Result, ensure};
use crate::simd::{Isa, add_scaled, vectorized};
use crate::solver::structured::Plane;

/// A forest of nodes, numbered from zero, under one root that has no number.
#[derive(Clone, Debug)]
pub struct Taxonomy {
    /// Each node's parent, which must come before it; `None` for the root.
    pub parents: Vec<Option<u32>>,
    /// The nodes that are classes, ascending.
    pub classes: Vec<u32>,
    /// Whether an error costs the height of the two classes' lowest common ancestor, or else 1.
    pub tree_loss: bool,
    /// Whether each node has a constant. It is penalised like any weight.
    pub intercept: bool,
}

struct Classified<'a> {
    x: Matrix<'a>,
    tree: Taxonomy,
    /// The cost of an error under each node and, last, under the root.
    costs: Vec<f64>,
}

impl<'a> Inputs<'a> {
    /// One example in each row of `x`.
    ///
    /// An output is one node. The weights are a table of features by nodes, and then the nodes' constants, if any.
    pub fn taxonomy(x: Matrix<'a>, tree: Taxonomy) -> Result<Self> {
        let nodes = tree.parents.len();
        ensure!(
            (0..).zip(&tree.parents).all(|(node, parent)| parent.is_none_or(|parent| parent < node)),
            "every node of a taxonomy must come after its parent"
        );
        ensure!(
            tree.classes.is_sorted_by(|a, b| a < b) && tree.classes.last().is_some_and(|&last| (last as usize) < nodes),
            "the classes must be some of the taxonomy's nodes, ascending"
        );
        let mut costs = vec![f64::from(!tree.tree_loss); nodes + 1];
        for (node, parent) in tree.parents.iter().enumerate().rev().filter(|_| tree.tree_loss) {
            let parent = parent.map_or(nodes, |parent| parent as usize);
            costs[parent] = costs[parent].max(costs[node] + 1.0);
        }
        Self::of(Classified { x, tree, costs })
    }
}

impl Classified<'_> {
    fn nodes(&self) -> usize {
        self.tree.parents.len()
    }

    /// A node and its ancestors, but for the root.
    fn path(&self, node: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(node), |&node| self.tree.parents[node as usize])
    }

    /// What it costs to answer with each node.
    fn losses(&self, truth: u32) -> Vec<f64> {
        let mut losses = vec![f64::NAN; self.nodes()];
        self.path(truth).for_each(|node| losses[node as usize] = self.costs[node as usize]);
        for (node, parent) in self.tree.parents.iter().enumerate() {
            if losses[node].is_nan() {
                losses[node] = parent.map_or(self.costs[self.nodes()], |parent| losses[parent as usize]);
            }
        }
        losses[truth as usize] = 0.0;
        losses
    }
}

impl Structure for Classified<'_> {
    fn len(&self) -> usize {
        self.x.rows()
    }

    fn dimensions(&self) -> usize {
        (self.x.columns() + usize::from(self.tree.intercept)).saturating_mul(self.nodes())
    }

    fn work(&self) -> f64 {
        self.x.rows() as f64 * ((self.x.row_size() + 16) * self.nodes().max(4)) as f64 / 4.0
    }

    fn rows(&self) -> Option<(Matrix<'_>, usize)> {
        Some((self.x, self.nodes()))
    }

    fn allows(&self, _: usize, output: &[u32]) -> bool {
        matches!(output, [node] if self.tree.classes.binary_search(node).is_ok())
    }

    fn describe(&self, example: usize, output: &[u32], factor: f64, plane: &mut Plane) {
        for node in self.path(output[0]) {
            plane.add_row(example, node, factor);
            if self.tree.intercept {
                plane.add_entry(self.x.columns() * self.nodes() + node as usize, factor);
            }
        }
    }

    fn loss(&self, truth: &[u32], output: &[u32]) -> f64 {
        self.losses(truth[0])[output[0] as usize]
    }

    fn decode(&self, with: Decoding, example: usize, truth: Option<&[u32]>) -> Result<Vec<u32>> {
        let mut scores = vec![0.0; self.nodes()];
        vectorized!(Isa::active(), _ => with.table.scores(example as u32, with.weights, &mut scores));
        add_scaled(&mut scores, 1.0, &with.weights[self.x.columns() * self.nodes()..]);
        for (node, parent) in self.tree.parents.iter().enumerate() {
            scores[node] += parent.map_or(0.0, |parent| scores[parent as usize]);
        }
        truth.inspect(|truth| add_scaled(&mut scores, 1.0, &self.losses(truth[0])));
        let best = highest(self.tree.classes.iter().map(|&node| scores[node as usize]).enumerate()).0;
        Ok(vec![self.tree.classes[best]])
    }
}
