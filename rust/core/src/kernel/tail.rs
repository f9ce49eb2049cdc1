//! An inverted index over the rare columns of very wide sparse rows.

use super::encoding::Measure;
use super::panels::{CHUNK, SECTION};
use super::rows::Rows;
use crate::simd::{Real, prefetch};

const VACANT: u32 = u32::MAX;

/// Gives each column a slot, in space that grows with the number of postings and not with that of the columns.
enum Slots {
    /// The column itself. All columns from this one on share an empty slot.
    Direct(u32),
    /// By linear probing in a table of columns that is at most half full. An absent column gets a vacant slot.
    Hashed(Vec<u32>),
}

impl Slots {
    fn new(postings: usize, last_column: u32) -> Self {
        if last_column as usize <= 4 * postings + SECTION {
            Self::Direct(last_column + 1)
        } else {
            Self::Hashed(vec![VACANT; (2 * postings).next_power_of_two()])
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Direct(end) => *end as usize + 1,
            Self::Hashed(columns) => columns.len(),
        }
    }

    #[inline(always)]
    fn find(&self, column: u32) -> usize {
        match self {
            Self::Direct(end) => column.min(*end) as usize,
            Self::Hashed(columns) => {
                let mut slot = ((u64::from(column.wrapping_mul(0x9E37_79B1)) * columns.len() as u64) >> 32) as usize;
                // One test for both ends of the search leaves collisions as the only branch that is hard to predict.
                while (columns[slot] ^ column).min(columns[slot] ^ VACANT) != 0 {
                    slot = (slot + 1) & (columns.len() - 1);
                }
                slot
            }
        }
    }

    #[inline(always)]
    fn claim(&mut self, column: u32) -> usize {
        let slot = self.find(column);
        if let Self::Hashed(columns) = self {
            columns[slot] = column;
        }
        slot
    }
}

pub(super) struct InvertedIndex<T> {
    slots: Slots,
    /// Where each slot's postings start.
    starts: Vec<u32>,
    /// A position, which is the chunk's number times [`CHUNK`] plus the lane, and the value there.
    postings: Vec<(u32, T)>,
}

impl<T: Real> InvertedIndex<T> {
    /// `None` if the listed rows, which fill a [`SECTION`] at most, have no rare entries.
    pub fn new(rows: &Rows<T>, lists: &[&[u32]]) -> Option<Self> {
        assert!(lists.len() * CHUNK <= SECTION);
        let positions = (0..).step_by(CHUNK).zip(lists).flat_map(|(first, list)| (first..).zip(list.iter()));
        let placed: Vec<(u32, &[(u32, T)])> = positions.map(|(position, &row)| (position, rows.rare(row))).collect();
        let last_column = placed.iter().filter_map(|(_, entries)| Some(entries.last()?.0)).max()?;
        let count = placed.iter().map(|(_, entries)| entries.len()).sum();
        let mut slots = Slots::new(count, last_column);
        let mut starts = vec![0u32; slots.len() + 2];
        for (_, entries) in &placed {
            entries.iter().for_each(|entry| starts[slots.claim(entry.0) + 2] += 1);
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut postings = vec![(0, T::default()); count];
        for (position, entries) in placed {
            for &(column, value) in entries {
                let next = &mut starts[slots.find(column) + 1];
                postings[*next as usize] = (position, value);
                *next += 1;
            }
        }
        Some(Self { slots, starts, postings })
    }

    /// Adds to `out[position]` the measure between `entries` and each indexed row.
    #[inline(never)]
    pub fn add_measures(&self, measure: Measure, entries: &[(u32, T)], out: &mut [T; SECTION]) {
        match measure {
            Measure::Overlap => self.add(entries, out, |x, z| {
                let (x, z) = (x.get(), z.get());
                T::of(z.clamp(x.min(0.0), x.max(0.0)).abs())
            }),
            _ => self.add(entries, out, |x, z| x * z),
        }
    }

    #[inline(always)]
    fn add(&self, entries: &[(u32, T)], out: &mut [T; SECTION], term: impl Fn(T, T) -> T) {
        const RUN: usize = 64;
        let mut hits = [(&self.postings[..0], T::default()); RUN];
        for entries in entries.chunks(RUN) {
            // Looking all lists up first, without a branch, lets their cache misses overlap.
            let mut count = 0;
            for &(column, value) in entries {
                let slot = self.slots.find(column);
                let (start, end) = (self.starts[slot] as usize, self.starts[slot + 1] as usize);
                prefetch(&self.postings[start..], 128);
                hits[count % RUN] = (&self.postings[start..end], value);
                count += usize::from(start < end);
            }
            for &(postings, value) in &hits[..count] {
                for &(position, other) in postings {
                    out[position as usize % SECTION] += term(value, other);
                }
            }
        }
    }
}
