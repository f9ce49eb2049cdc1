//! An inverted index over the rare columns of very wide sparse rows.

use super::encoding::Measure;
use super::panels::CHUNK;
use super::rows::Rows;
use crate::simd::Real;

#[derive(Clone, Copy, Default)]
struct Posting<T> {
    column: u32,
    /// Chunk number times [`CHUNK`], plus lane.
    position: u32,
    value: T,
}

/// Postings hashed by column, so that size and building time do not depend on the number of columns.
pub(super) struct InvertedIndex<T> {
    shift: u32,
    starts: Vec<u32>,
    postings: Vec<Posting<T>>,
}

#[inline(always)]
fn bucket(column: u32, shift: u32) -> usize {
    (column.wrapping_mul(0x9E37_79B1) >> shift) as usize
}

impl<T: Real> InvertedIndex<T> {
    /// `None` if the listed rows have no rare entries.
    pub fn new(rows: &Rows<T>, lists: &[&[u32]]) -> Option<Self> {
        let placed = || (0..).step_by(CHUNK).zip(lists).flat_map(|(first, list)| (first..).zip(list.iter()));
        let count: usize = placed().map(|(_, &row)| rows.rare(row).len()).sum();
        if count == 0 {
            return None;
        }
        let bits = (2 * count).next_power_of_two().ilog2().clamp(12, 18);
        let shift = 32 - bits;
        let mut starts = vec![0u32; (1 << bits) + 2];
        for (_, &row) in placed() {
            rows.rare(row).iter().for_each(|entry| starts[bucket(entry.0, shift) + 2] += 1);
        }
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut postings = vec![Posting::default(); count];
        for (position, &row) in placed() {
            for &(column, value) in rows.rare(row) {
                let next = &mut starts[bucket(column, shift) + 1];
                postings[*next as usize] = Posting { column, position, value };
                *next += 1;
            }
        }
        Some(Self { shift, starts, postings })
    }

    /// Adds to `out[position]` the measure between `entries` and each indexed row.
    #[inline(never)]
    pub fn add_measures(&self, measure: Measure, entries: &[(u32, T)], out: &mut [T]) {
        match measure {
            Measure::Overlap => self.add(entries, out, |x, z| {
                let (x, z) = (x.get(), z.get());
                T::of(z.clamp(x.min(0.0), x.max(0.0)).abs())
            }),
            _ => self.add(entries, out, |x, z| x * z),
        }
    }

    #[inline(always)]
    fn add(&self, entries: &[(u32, T)], out: &mut [T], term: impl Fn(T, T) -> T) {
        for entries in entries.chunks(64) {
            // Looking all buckets up first, without a branch, lets their cache misses overlap.
            let (mut hits, mut count) = ([(0, 0, 0, T::default()); 64], 0);
            for &(column, value) in entries {
                let at = bucket(column, self.shift);
                let (start, end) = (self.starts[at], self.starts[at + 1]);
                hits[count] = (start, end, column, value);
                count += usize::from(start < end);
            }
            for &(start, end, column, value) in &hits[..count] {
                for posting in &self.postings[start as usize..end as usize] {
                    let matches = posting.column == column;
                    out[posting.position as usize] +=
                        term(value, std::hint::select_unpredictable(matches, posting.value, T::default()));
                }
            }
        }
    }
}
