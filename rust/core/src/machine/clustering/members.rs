//! Finds a new row's cluster, which is that of the nearest row inside the sphere.

use super::distances::Reference;
use super::kd_tree::{KdTree, MAX_FEATURES, points};
use crate::data::{Matrix, check_values};
use crate::error::{Result, ensure};
use crate::exec::{Exec, Runtime};

/// Multiply-adds in one task.
const TASK_WORK: usize = 1 << 24;
/// A search of the tree takes about as long as this many.
const TREE_WORK: usize = 4096;

enum Index {
    Tree(KdTree),
    Scan(Reference),
}

/// The rows inside a clustering's sphere, arranged once for any number of searches.
pub struct Members {
    index: Index,
    count: usize,
    columns: usize,
    /// The multiply-adds in one search.
    work: usize,
}

impl Members {
    /// Copies the rows.
    pub fn new(rows: Matrix, runtime: &Runtime) -> Result<Self> {
        let (count, columns, has_few_features) = (rows.rows(), rows.columns(), rows.columns() <= MAX_FEATURES);
        ensure!(count > 0, "the model has no rows inside its sphere");
        let (all, scan) = (Vec::from_iter(0..count as u32), count * (rows.row_size() + 8));
        let index = runtime.run(scan as f64, |exec| {
            check_values(exec, rows)?;
            match has_few_features {
                true => KdTree::new(exec, rows, &all, 8).map(Index::Tree),
                false => Reference::new(exec, rows, &all).map(Index::Scan),
            }
        })?;
        Ok(Self { index, count, columns, work: if has_few_features { TREE_WORK } else { scan } })
    }

    /// For each row of `x`, the number of the nearest member; of several, the first.
    pub fn nearest(&self, x: Matrix, runtime: &Runtime) -> Result<Vec<u32>> {
        x.check_width(self.columns)?;
        let rows = Vec::from_iter(0..x.rows() as u32);
        let parts = runtime.run(x.rows() as f64 * self.work as f64, |exec| {
            check_values(exec, x)?;
            exec.map(rows.chunks((TASK_WORK / self.work).clamp(1, 64)), |rows| self.search(exec, x, rows))
        })?;
        Ok(parts.concat())
    }

    fn search(&self, exec: Exec, x: Matrix, rows: &[u32]) -> Result<Vec<u32>> {
        let reference = match &self.index {
            Index::Tree(tree) => return Ok(points(x, rows).map(|point| tree.nearest(&point)).collect()),
            Index::Scan(reference) => reference,
        };
        let least = |distances: &[f64]| {
            let numbered = (0..).zip(&distances[..self.count]);
            numbered.fold((0, f64::INFINITY), |best, (at, &own)| if own < best.1 { (at, own) } else { best }).0
        };
        Ok(reference.distances(exec, x, rows)?.chunks(reference.stride()).map(least).collect())
    }
}
