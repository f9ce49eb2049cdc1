//! A kernel matrix that keeps the rows it has computed.
//!
//! Rows are cached in segments of columns, one for each class, so class pairs share them. Values and the order of
//! sums are the same whatever the cache holds, so its size and timing never change a model.

use std::sync::{Arc, Mutex};

use super::cache::{Row, RowCache, Slab};
use super::gram::{Gram, Memo};
use crate::error::Result;
use crate::exec::Exec;
use crate::simd::{Real, add_rows};

const SLAB_BYTES: usize = 4 << 20;
/// Columns that one task sums.
const STRIPE: usize = 4096;
/// Loading a cache line from memory takes about as long as this many multiply-adds.
const LINE_COST: usize = 300;
/// The same for copying one value out of a line.
const PICK_COST: usize = 80;
const NOWHERE: (u32, u32) = (u32::MAX, 0);

struct Segment {
    /// The cache's name for this segment, in single and in double precision.
    numbers: [u32; 2],
    memos: [Memo; 2],
    samples: Vec<u32>,
}

/// Some samples, divided into segments.
pub(super) struct Partition {
    segments: Vec<Segment>,
    /// Each sample's segment, and its position there.
    places: Vec<(u32, u32)>,
}

/// The wanted columns that lie in one segment.
struct Share<'a> {
    segment: &'a Segment,
    positions: Vec<u32>,
    /// Where each of them stands among the wanted columns.
    outputs: Vec<u32>,
}

impl Partition {
    pub fn new(cache: &RowCache, sample_count: usize, lists: impl IntoIterator<Item = Vec<u32>>) -> Self {
        let segments: Vec<_> = lists
            .into_iter()
            .map(|samples| Segment {
                numbers: [cache.new_segment(), cache.new_segment()],
                memos: Default::default(),
                samples,
            })
            .collect();
        let mut places = vec![NOWHERE; sample_count];
        for (number, segment) in (0..).zip(&segments) {
            (0..).zip(&segment.samples).for_each(|(position, &sample)| places[sample as usize] = (number, position));
        }
        Self { segments, places }
    }

    /// `None` if a column is in no segment.
    fn divide(&self, columns: &[u32]) -> Option<Vec<Share<'_>>> {
        let mut shares: Vec<_> =
            self.segments.iter().map(|segment| Share { segment, positions: Vec::new(), outputs: Vec::new() }).collect();
        for (output, &column) in (0..).zip(columns) {
            let (segment, position) = self.places[column as usize];
            let share = shares.get_mut(segment as usize)?;
            share.positions.push(position);
            share.outputs.push(output);
        }
        shares.retain(|share| !share.positions.is_empty());
        Some(shares)
    }
}

/// One solver's use of the cache.
pub(super) struct CachedGram<'a, T> {
    inner: &'a dyn Gram<T>,
    cache: &'a RowCache,
    shared: Arc<Partition>,
    /// The shared partition or, when memory is short, one segment of just the samples still in play.
    current: Mutex<Arc<Partition>>,
    /// The most bytes of rows to hold at once, outside the cache's control.
    batch_bytes: usize,
    /// The multiply-adds in one value of `inner`.
    cost: usize,
}

impl<'a, T: Real> CachedGram<'a, T> {
    pub fn new(
        inner: &'a dyn Gram<T>,
        cache: &'a RowCache,
        shared: &Arc<Partition>,
        batch_bytes: usize,
        cost: usize,
    ) -> Self {
        Self { inner, cache, shared: Arc::clone(shared), current: Mutex::new(Arc::clone(shared)), batch_bytes, cost }
    }

    fn current(&self) -> Arc<Partition> {
        Arc::clone(&self.current.lock().expect("nothing panics under this lock"))
    }

    fn number(segment: &Segment) -> u32 {
        segment.numbers[usize::from(size_of::<T>() == 8)]
    }

    /// The rows of `samples` over a segment, computing those that are not held.
    fn fetch(&self, exec: Exec, samples: &[u32], segment: &Segment) -> Result<Vec<Row>> {
        let held = self.cache.get(samples, Self::number(segment));
        let missing: Vec<u32> =
            samples.iter().zip(&held).filter(|(_, row)| row.is_none()).map(|(&sample, _)| sample).collect();
        let words = (segment.samples.len() * size_of::<T>()).next_multiple_of(64) / 8;
        self.cache.make_room(missing.len() * words * 8);
        let groups = || missing.chunks(SLAB_BYTES.div_ceil(words * 8));
        let mut slabs = groups().map(|group| Slab::zeroed(group.len() * words)).collect::<Result<Vec<_>>>()?;
        let mut out: Vec<&mut [T]> =
            slabs.iter_mut().flat_map(|slab| slab.chunks_mut(words)).map(bytemuck::cast_slice_mut).collect();
        let (memo, room) =
            (&segment.memos[usize::from(size_of::<T>() == 8)], self.batch_bytes / self.shared.places.len());
        self.inner.fill_again(exec, &missing, &segment.samples, memo, room, &mut out)?;
        let mut computed =
            groups().zip(slabs).flat_map(|(group, slab)| self.cache.insert(group, Self::number(segment), slab));
        Ok(held.into_iter().filter_map(|row| row.or_else(|| computed.next())).collect())
    }

    fn accumulate_share(
        &self,
        exec: Exec,
        sources: &[u32],
        weights: &[f64],
        share: &Share,
        out: &mut [f64],
    ) -> Result<()> {
        let length = share.segment.samples.len();
        // Summing whole rows in vectors beats picking from them, unless few columns are wanted.
        let whole = 4 * share.positions.len() >= length;
        let mut sums = vec![0.0; if whole { length } else { share.positions.len() }];
        let batch = (self.batch_bytes / (length * size_of::<T>())).max(16);
        for (sources, weights) in sources.chunks(batch).zip(weights.chunks(batch)) {
            let rows = self.fetch(exec, sources, share.segment)?;
            let stripe =
                sums.len().div_ceil(sums.len().div_ceil(STRIPE).next_multiple_of(exec.threads())).next_multiple_of(16);
            exec.sized(16 * rows.len() * sums.len()).for_each(
                (0..).step_by(stripe).zip(sums.chunks_mut(stripe)),
                |(first, sums)| {
                    let rows: Vec<&[T]> =
                        rows.iter().map(|row| &row.values()[if whole { first } else { 0 }..]).collect();
                    add_rows(sums, &rows, weights, (!whole).then(|| &share.positions[first..]));
                    Ok(())
                },
            )?;
        }
        for (at, (&output, &position)) in share.outputs.iter().zip(&share.positions).enumerate() {
            out[output as usize] += sums[if whole { position as usize } else { at }];
        }
        Ok(())
    }
}

impl<T: Real> Gram<T> for CachedGram<'_, T> {
    /// Reads what is cached, and computes the rest without keeping it: many of these rows are never needed in full.
    fn fill(&self, exec: Exec, rows: &[u32], columns: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        let partition = self.current();
        let Some(shares) = partition.divide(columns) else { return self.inner.fill(exec, rows, columns, out) };
        // Picking from a row loads a cache line for each value, or the whole row, and may be slower than computing.
        let lines = shares.iter().map(|share| share.segment.samples.len() * size_of::<T>() / 64).sum::<usize>();
        if lines.min(columns.len()) * LINE_COST + columns.len() * PICK_COST > columns.len() * self.cost {
            return self.inner.fill(exec, rows, columns, out);
        }
        let held: Vec<_> = shares.iter().map(|share| self.cache.get(rows, Self::number(share.segment))).collect();
        let (mut found, mut missing, mut missing_out) = (Vec::new(), Vec::new(), Vec::new());
        for (at, out) in out.iter_mut().enumerate() {
            if held.iter().all(|rows| rows[at].is_some()) {
                found.push((at, &mut **out));
            } else {
                missing.push(rows[at]);
                missing_out.push(&mut **out);
            }
        }
        exec.sized(64 * found.len() * columns.len()).for_each(found.chunks_mut(32), |found| {
            for (at, out) in found {
                for (share, row) in shares.iter().zip(held.iter().filter_map(|rows| rows[*at].as_ref())) {
                    let values = row.values::<T>();
                    share
                        .outputs
                        .iter()
                        .zip(&share.positions)
                        .for_each(|(&to, &from)| out[to as usize] = values[from as usize]);
                }
            }
            Ok(())
        })?;
        self.inner.fill(exec, &missing, columns, &mut missing_out)
    }

    fn accumulate(&self, exec: Exec, sources: &[u32], weights: &[f64], targets: &[u32], out: &mut [f64]) -> Result<()> {
        let mut partition = self.current();
        if partition.divide(targets).is_none() {
            partition = Arc::new(Partition::new(self.cache, self.shared.places.len(), [targets.to_vec()]));
        }
        let shares = partition.divide(targets).unwrap_or_default();
        shares.iter().try_for_each(|share| self.accumulate_share(exec, sources, weights, share, out))
    }

    fn focus(&self, samples: &dyn Fn() -> Vec<u32>) {
        if !self.cache.is_short() {
            return;
        }
        let samples = &samples()[..];
        let fits = |partition: &Arc<Partition>| {
            let covered = |shares: Vec<Share>| shares.iter().map(|share| share.segment.samples.len()).sum::<usize>();
            partition.divide(samples).is_some_and(|shares| covered(shares) <= 2 * samples.len())
        };
        let chosen = [self.current(), Arc::clone(&self.shared)].into_iter().find(fits);
        let chosen = chosen
            .unwrap_or_else(|| Arc::new(Partition::new(self.cache, self.shared.places.len(), [samples.to_vec()])));
        *self.current.lock().expect("nothing panics under this lock") = chosen;
    }
}
