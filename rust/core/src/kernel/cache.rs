//! A store of kernel rows within one memory budget, shared by every solver of a fit.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use bytemuck::Pod;
use foldhash::fast::FixedState;

use crate::exec::Buffer;

/// Every use of a row looks it up twice, which the default hasher would slow.
type HashMap<K, V> = std::collections::HashMap<K, V, FixedState>;

/// The bookkeeping for one row, in bytes.
const ROW_OVERHEAD: usize = 96;

/// A sample, and the segment of columns that its row covers.
pub(super) type Key = (u32, u32);

/// Rows that were computed together, and are evicted together. The element type only gives the alignment.
pub(super) type Slab = Buffer<u64>;

/// A cached row. It stays valid while it is held, even if it is evicted.
#[derive(Clone)]
pub(super) struct Row {
    slab: Arc<Slab>,
    words: Range<usize>,
}

impl Row {
    /// The values, and perhaps some padding.
    pub fn values<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.slab[self.words.clone()])
    }
}

struct Held {
    keys: Vec<Key>,
    bytes: usize,
    last_use: u64,
}

#[derive(Default)]
struct State {
    /// Each row, with the number of its slab.
    rows: HashMap<Key, (Row, u64)>,
    slabs: HashMap<u64, Held>,
    /// Slab numbers by a time that is no later than their last use.
    by_age: BTreeMap<(u64, u64), u64>,
    clock: u64,
    bytes: usize,
    has_evicted: bool,
}

pub(super) struct RowCache {
    budget: usize,
    state: Mutex<State>,
    segments: AtomicU32,
}

impl RowCache {
    pub fn new(budget: usize) -> Self {
        Self { budget, state: Mutex::default(), segments: AtomicU32::new(0) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under this lock")
    }

    /// A segment number that is not yet in use.
    pub fn new_segment(&self) -> u32 {
        self.segments.fetch_add(1, Relaxed)
    }

    /// Whether the budget has run out at any time.
    pub fn is_short(&self) -> bool {
        self.state().has_evicted
    }

    /// The rows of these samples over one segment, where they are held.
    pub fn get(&self, samples: &[u32], segment: u32) -> Vec<Option<Row>> {
        let state = &mut *self.state();
        state.clock += 1;
        let find = |&sample| {
            let (row, slab) = state.rows.get(&(sample, segment))?;
            state.slabs.get_mut(slab)?.last_use = state.clock;
            Some(row.clone())
        };
        samples.iter().map(find).collect()
    }

    /// Evicts the slabs that have gone unused the longest, until `bytes` more fit.
    pub fn make_room(&self, bytes: usize) {
        self.state().evict_down_to(self.budget.saturating_sub(bytes));
    }

    /// Takes in a slab that holds the rows of `samples` one after another, and returns those rows.
    pub fn insert(&self, samples: &[u32], segment: u32, slab: Slab) -> Vec<Row> {
        let (words, bytes) = (slab.len() / samples.len(), size_of_val(&*slab) + ROW_OVERHEAD * samples.len());
        let slab = Arc::new(slab);
        let rows: Vec<Row> =
            (0..samples.len()).map(|at| Row { slab: Arc::clone(&slab), words: at * words..(at + 1) * words }).collect();
        let keys: Vec<Key> = samples.iter().map(|&sample| (sample, segment)).collect();
        let state = &mut *self.state();
        state.clock += 1;
        let number = state.clock;
        state.rows.extend(keys.iter().zip(&rows).map(|(&key, row)| (key, (row.clone(), number))));
        state.slabs.insert(number, Held { keys, bytes, last_use: number });
        state.by_age.insert((number, number), number);
        state.bytes += bytes;
        state.evict_down_to(self.budget);
        rows
    }
}

impl State {
    fn evict_down_to(&mut self, bytes: usize) {
        while self.bytes > bytes {
            let Some(((filed, _), number)) = self.by_age.pop_first() else { return };
            let last_use = self.slabs[&number].last_use;
            if last_use > filed {
                self.by_age.insert((last_use, number), number);
            } else if let Some(held) = self.slabs.remove(&number) {
                held.keys.iter().for_each(|key| drop(self.rows.remove(key)));
                self.bytes -= held.bytes;
                self.has_evicted = true;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_slab_goes_first() {
        let cache = RowCache::new(2 * (8000 + ROW_OVERHEAD));
        let insert = |sample| cache.insert(&[sample], 0, Slab::zeroed(1000).unwrap());
        insert(1);
        insert(2);
        assert!(cache.get(&[1], 0)[0].is_some() && !cache.is_short());
        insert(3);
        let held: Vec<bool> = cache.get(&[1, 2, 3], 0).iter().map(Option::is_some).collect();
        assert_eq!(held, [true, false, true]);
        assert!(cache.is_short());
    }
}
