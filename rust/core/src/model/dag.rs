//! Prediction through a directed acyclic graph of pairs, which computes only the kernel values on each row's path.
//!
//! Rows that have reached the same pair go through its support vectors together. A vector that many pairs use would be
//! met several times that way, so those are evaluated once for all pairs, as for a vote.

use super::decision::is_positive;
use super::evaluator::{Evaluator, Sums};
use super::kernel_model::KernelModel;
use super::pairs::{column_for, pair_number, pairs};
use super::values::Values;
use crate::data::Matrix;
use crate::error::Result;
use crate::exec::Exec;
use crate::kernel::{BLOCK, CHUNK, Rows};

/// The most values that the pairs' own copies of their vectors may hold.
const MAX_COPIES: usize = 1 << 26;
/// The most rows that go through the graph together.
const BATCH: usize = 8 * BLOCK;
/// The time that it takes to bring a row to a pair, in multiply-adds and in lanes of padding.
const OVERHEAD: (f64, f64) = (300.0, 16.0);

pub(super) struct Dag {
    /// The vectors that every row meets.
    common: Evaluator<f32>,
    /// For each pair, its other vectors.
    pairs: Vec<Evaluator<f32>>,
}

impl Dag {
    /// `None` if `whole`, which evaluates every vector, would be as quick.
    pub fn new(
        exec: Exec,
        model: &KernelModel,
        order: &[u32],
        vectors: Matrix,
        whole: &Evaluator<f32>,
    ) -> Result<Option<Self>> {
        let (classes, encoding) = (order.len(), whole.encoding());
        let copies = crate::linalg::nonzeros(model.coefficients()) + CHUNK * model.intercepts().len();
        if classes < 3 || copies.saturating_mul(vectors.columns().clamp(16, 4096)) > MAX_COPIES {
            return Ok(None);
        }
        let mut places = vec![0usize; classes];
        order.iter().enumerate().for_each(|(place, &class)| places[class as usize] = place);
        // The pairs at one depth of the graph share the rows among them.
        let visits = |(first, second): (usize, usize)| 1.0 / (classes - places[first].abs_diff(places[second])) as f64;
        let mut meetings = vec![0.0; vectors.rows()];
        pairs(classes).for_each(|pair| model.terms(pair).for_each(|(vector, _)| meetings[vector] += visits(pair)));
        let cost = encoding.cost() as f64;
        let at_once = cost + classes.next_multiple_of(16) as f64;
        let is_common = |vector: usize| meetings[vector] * cost >= at_once;
        let saved: f64 = meetings.iter().map(|meetings| (at_once - meetings * cost).max(0.0)).sum();
        if saved <= (classes - 1) as f64 * (OVERHEAD.0 + OVERHEAD.1 * cost) {
            return Ok(None);
        }
        let groups = model
            .groups()
            .into_iter()
            .map(|group| group.filter(|&vector| is_common(vector)).map(|vector| vector as u32).collect());
        let common =
            Evaluator::new(exec, vectors, encoding.clone(), groups.collect(), classes - 1, &|column, vector| {
                model.column(column)[vector]
            })?;
        let owners: Vec<usize> =
            model.groups().into_iter().enumerate().flat_map(|(class, group)| group.map(move |_| class)).collect();
        let own = exec.map(pairs(classes), |(first, second)| {
            let members: Vec<u32> =
                model.terms((first, second)).filter(|term| !is_common(term.0)).map(|term| term.0 as u32).collect();
            let coefficient =
                |_, vector: usize| model.column(column_for(owners[vector], first + second - owners[vector]))[vector];
            Evaluator::new(exec.sized(0), vectors, encoding.clone(), vec![members], 1, &coefficient)
        })?;
        Ok(common.zip(own.into_iter().collect()).map(|(common, pairs)| Self { common, pairs }))
    }

    /// Writes the class of each row, except where the errors of single precision could change it.
    pub fn classify(&self, exec: Exec, model: &KernelModel, order: &[u32], x: Matrix, out: &mut [u32]) -> Result<()> {
        let size = out.len().div_ceil(out.len().div_ceil(BATCH).next_multiple_of(exec.threads()).max(1)).max(1);
        exec.for_each((0..).step_by(size).zip(out.chunks_mut(size)), |(first, out)| {
            self.walk(exec, model, order, x, &(first..first + out.len() as u32).collect::<Vec<_>>(), out)
        })
    }

    fn walk(
        &self,
        exec: Exec,
        model: &KernelModel,
        order: &[u32],
        x: Matrix,
        block: &[u32],
        out: &mut [u32],
    ) -> Result<()> {
        let (rows, all) =
            (Rows::new(exec.sized(0), self.common.encoding(), x, block)?, (0..block.len() as u32).collect::<Vec<_>>());
        let common: Vec<Sums> =
            all.chunks(BLOCK).map(|list| self.common.sums_of(exec, &rows, list)).collect::<Result<_>>()?;
        // The rows at each depth, by how many classes have left the front of the order.
        let mut waiting = vec![all];
        for depth in 0..order.len() - 1 {
            let mut next = vec![Vec::new(); depth + 2];
            for (lost, members) in waiting.iter().enumerate() {
                let (front, back) = (order[lost] as usize, order[order.len() - 1 - (depth - lost)] as usize);
                let (first, second) = (front.min(back), front.max(back));
                for list in members.chunks(BLOCK) {
                    let own = self.pairs[pair_number(order.len(), first, second)].sums_of(exec, &rows, list)?;
                    for (&row, own) in list.iter().zip(own.values.chunks(own.row_size)) {
                        let shared = &common[row as usize / BLOCK];
                        let sums = &shared.values[row as usize % BLOCK * shared.row_size..];
                        let (value, error) = Values { model, sums, by_value: false }.of(first, second);
                        if let Some(first_wins) = is_positive((value + own[0], error + own[1])) {
                            next[lost + usize::from(first_wins != (front == first))].push(row);
                        }
                    }
                }
            }
            waiting = next;
        }
        waiting
            .iter()
            .zip(order)
            .for_each(|(members, &class)| members.iter().for_each(|&row| out[row as usize] = class));
        Ok(())
    }
}
