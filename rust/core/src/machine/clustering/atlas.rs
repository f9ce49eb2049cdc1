//! Remembers where the contour runs, so that a place that is asked about often costs a look-up and not a sum.
//!
//! Space is cut into cells, and those again, as far as the questions pay for. Its answers rest on bounds, so what it
//! happens to know changes the time of a search and not the result.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use super::kd_tree::{Bounds, MAX_FEATURES, Point};
use super::landscape::{Chart, Landscape};

/// Positions are whole numbers of this many bits, of which each cut takes some from each axis, by number of features.
const POSITION_BITS: u32 = 30;
const CUT_BITS: [u32; MAX_FEATURES] = [5, 3, 2, 1];
/// The questions that a cell leaves open before it gets a chart, for each of its corners, and then before it is cut.
const PATIENCE: (u32, u32) = (1, 16);
const MAX_CELLS: usize = 1 << 19;

type Position = [u32; MAX_FEATURES];

#[derive(Default)]
struct Cell {
    open_questions: AtomicU32,
    chart: OnceLock<Chart>,
    parts: OnceLock<Box<[Cell]>>,
}

/// Where a cell lies: its lowest position, and the bits that its positions differ in.
#[derive(Clone, Copy)]
struct Place {
    corner: Position,
    bits: u32,
}

struct Question<'a> {
    query: &'a Bounds,
    ends: [Position; 2],
}

pub(super) struct Atlas<'a> {
    landscape: &'a Landscape<'a>,
    features: usize,
    /// The point at position zero, and the positions in a unit of each feature.
    origin: Point,
    scales: Point,
    root: Cell,
    cells: AtomicUsize,
}

impl<'a> Atlas<'a> {
    /// All questions must lie within `bounds`.
    pub fn new(landscape: &'a Landscape, features: usize, bounds: Bounds) -> Self {
        let scales =
            std::array::from_fn(|k| f64::from(1 << POSITION_BITS) / (bounds.high[k] - bounds.low[k]).max(1e-200));
        Self { landscape, features, origin: bounds.low, scales, root: Cell::default(), cells: AtomicUsize::new(0) }
    }

    /// Whether a box is sure to lie wholly outside the contour. For a single point, the answer is exact.
    pub fn excludes(&self, query: &Bounds) -> bool {
        let mut ends = [Position::default(); 2];
        for k in 0..self.features {
            let position =
                |value: f64| (((value - self.origin[k]) * self.scales[k]) as u32).min((1 << POSITION_BITS) - 1);
            (ends[0][k], ends[1][k]) = (position(query.low[k]), position(query.high[k]));
        }
        let whole = Place { corner: Position::default(), bits: POSITION_BITS };
        self.look_up(&self.root, whole, None, &Question { query, ends })
            .unwrap_or_else(|| self.landscape.excludes(query))
    }

    /// Whether the part of a box in one cell lies outside, if that is known. `chart` is that of a cell around it.
    fn look_up<'s>(
        &self,
        mut cell: &'s Cell,
        mut place: Place,
        mut chart: Option<&'s Chart>,
        question: &Question,
    ) -> Option<bool> {
        let cut = CUT_BITS[self.features - 1];
        loop {
            chart = cell.chart.get().or(chart);
            let Some(parts) = cell.parts.get() else {
                let answer = chart.and_then(|chart| chart.excludes(question.query));
                answer.is_none().then(|| self.learn(cell, place));
                return answer;
            };
            let (bits, mut first, mut last) = (place.bits - cut, Position::default(), Position::default());
            for k in 0..MAX_FEATURES {
                let digit = |end: u32| (end.saturating_sub(place.corner[k]) >> bits).min((1 << cut) - 1);
                (first[k], last[k]) = (digit(question.ends[0][k]), digit(question.ends[1][k]));
            }
            let part = |at: Position| {
                let number = (0..MAX_FEATURES).fold(0, |number, k| number | at[k] << (cut * k as u32));
                (
                    &parts[number as usize],
                    Place { corner: std::array::from_fn(|k| place.corner[k] + (at[k] << bits)), bits },
                )
            };
            if first == last {
                (cell, place) = part(first);
                continue;
            }
            if let Some(answer) = chart.and_then(|chart| chart.excludes(question.query)) {
                return Some(answer);
            }
            let mut at = first;
            while self.look_up(part(at).0, part(at).1, chart, question)? {
                let Some(axis) = (0..MAX_FEATURES).find(|&k| at[k] < last[k]) else { return Some(true) };
                (0..axis).for_each(|k| at[k] = first[k]);
                at[axis] += 1;
            }
            return Some(false);
        }
    }

    /// Counts a question that the cell has left open. The one thread that makes the count right does the work.
    fn learn(&self, cell: &Cell, Place { corner, bits }: Place) {
        let (count, charting) = (cell.open_questions.fetch_add(1, Relaxed), PATIENCE.0 << self.features);
        let cut = CUT_BITS[self.features - 1];
        let parts = 1 << (cut * self.features as u32);
        if count == charting {
            let point = |extra: u32| {
                let along = |k: usize| self.origin[k] + f64::from(corner[k] + extra) / self.scales[k];
                std::array::from_fn(|k| if k < self.features { along(k) } else { 0.0 })
            };
            self.landscape.chart(&Bounds { low: point(0), high: point(1 << bits) }).map(|chart| cell.chart.set(chart));
        } else if count == charting + PATIENCE.1 && bits >= cut && self.cells.fetch_add(parts, Relaxed) < MAX_CELLS {
            cell.parts.get_or_init(|| std::iter::repeat_with(Cell::default).take(parts).collect());
        }
    }
}
