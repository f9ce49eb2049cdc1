//! Skips tiles of a narrow radial kernel: rows are ordered by neighbourhood, and far-apart boxes are never multiplied.

use super::encoding::{Encoding, Form};
use super::family::Geometry;
use super::rows::Rows;
use crate::data::{Matrix, RowReader, spread};
use crate::error::Result;
use crate::exec::Exec;
use crate::simd::{Isa, Real, sum_pairs, vectorized};

pub(super) const LEAF: usize = 32;
const SAMPLE: usize = 16;
/// Heavy tails make lopsided splits; past this depth the rest stays as it is.
const MAX_DEPTH: usize = 128;

/// The smallest box around some rows.
#[derive(Clone)]
pub(super) struct Bounds {
    low: Vec<f64>,
    high: Vec<f64>,
}

impl Bounds {
    /// `None` if the encoding skips nothing.
    pub fn of<T: Real>(encoding: &Encoding<T>, rows: &Rows<T>, list: &[u32]) -> Option<Self> {
        encoding.reach?;
        let (mut low, mut high) = (vec![f64::INFINITY; encoding.width], vec![f64::NEG_INFINITY; encoding.width]);
        let widen = |low: &mut f64, high: &mut f64, value: f64| {
            *low = if value < *low { value } else { *low };
            *high = if value > *high { value } else { *high };
        };
        if encoding.form == Form::Dense {
            for &row in list {
                let columns = low.iter_mut().zip(&mut high).zip(rows.dense(row));
                columns.for_each(|((low, high), value)| widen(low, high, value.get()));
            }
        } else {
            let mut filled = vec![0; encoding.width];
            for &(place, value) in list.iter().flat_map(|&row| rows.common(row)) {
                widen(&mut low[place as usize], &mut high[place as usize], value.get());
                filled[place as usize] += 1;
            }
            for place in (0..encoding.width).filter(|&place| filled[place] < list.len()) {
                widen(&mut low[place], &mut high[place], 0.0);
            }
        }
        Some(Self { low, high })
    }

    /// A box around `list` that is quick to find, from the `boxes` of the [`LEAF`]s of rows that it touches.
    pub fn of_leaves(boxes: &[Self], list: &[u32]) -> Option<Self> {
        let mut leaves =
            list.chunk_by(|a, b| a / LEAF as u32 == b / LEAF as u32).map(|run| boxes.get(run[0] as usize / LEAF));
        let mut all = leaves.next()??.clone();
        vectorized!(Isa::active(), _ => for leaf in leaves.flatten() {
            all.low.iter_mut().zip(&leaf.low).for_each(|(low, &own)| *low = if own < *low { own } else { *low });
            all.high.iter_mut().zip(&leaf.high).for_each(|(high, &own)| *high = if own > *high { own } else { *high });
        });
        Some(all)
    }

    /// Whether every kernel value between the two boxes is negligible.
    pub fn out_of_reach<T: Real>(&self, other: &Self, encoding: &Encoding<T>) -> bool {
        let gap = |low: f64, high: f64| if low > high { low - high } else { 0.0 };
        let sides = [(&self.low, &other.high), (&other.low, &self.high)];
        let distance: f64 = vectorized!(encoding.isa, _ => if encoding.geometry == Geometry::AbsoluteDistance {
            sum_pairs(sides[0].0, sides[0].1, gap) + sum_pairs(sides[1].0, sides[1].1, gap)
        } else {
            let squared = |low, high| gap(low, high) * gap(low, high);
            sum_pairs(sides[0].0, sides[0].1, squared) + sum_pairs(sides[1].0, sides[1].1, squared)
        });
        encoding.reach.is_some_and(|reach| distance > reach)
    }
}

/// Reorders `rows` so that neighbours in the list are neighbours in space, as the leaves of a k-d tree are.
pub(crate) fn order_by_neighbourhood(exec: Exec, x: Matrix, rows: &mut [u32]) -> Result<()> {
    split(exec, x, rows, MAX_DEPTH)
}

fn split(exec: Exec, x: Matrix, rows: &mut [u32], depth: usize) -> Result<()> {
    if rows.len() <= LEAF || depth == 0 {
        return Ok(());
    }
    exec.check()?;
    let (column, middle) = widest_column(x, rows);
    let mut below = 0;
    for at in 0..rows.len() {
        let is_below = x.entry(rows[at] as usize, column) < middle;
        rows.swap(at, below);
        below += usize::from(is_below);
    }
    let cut = if below == 0 || below == rows.len() { rows.len() / 2 } else { below };
    let exec = exec.sized(1000 * rows.len());
    let (left, right) = rows.split_at_mut(cut);
    let (left, right) = exec.join(|| split(exec, x, left, depth - 1), || split(exec, x, right, depth - 1));
    left.and(right)
}

/// The column with the widest range in a sample, and the middle of that range, which is where one-hot columns part.
fn widest_column(x: Matrix, rows: &[u32]) -> (usize, f64) {
    let mut reader = RowReader::new(x);
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); x.columns()];
    for row in spread(rows, SAMPLE) {
        for (range, &value) in ranges.iter_mut().zip(reader.dense(row as usize)) {
            *range = (if value < range.0 { value } else { range.0 }, if value > range.1 { value } else { range.1 });
        }
    }
    let widest = ranges.iter().enumerate().max_by(|(_, a), (_, b)| (a.1 - a.0).total_cmp(&(b.1 - b.0)));
    widest.map_or((0, 0.0), |(column, range)| (column, range.0.midpoint(range.1)))
}
