//! How large a block is, how far it is solved, and with what. These choices affect speed alone.
//!
//! They depend on the problem and never on threads or timing, so that every run takes the same path.

use crate::kernel::{BLOCK, CHUNK, KernelView};

/// This many active variables are solved as one block, to the end.
pub(super) const SMALL: usize = 256;
/// A larger block would leave the cache, and its serial solver would leave the other threads idle.
const LARGE: usize = 2048;

pub(super) fn block_size<T>(kernel: &KernelView, active: usize, free: usize) -> usize {
    let largest = (kernel.block_bytes / size_of::<T>()).isqrt();
    let size = if active <= SMALL {
        active
    } else if kernel.is_cached {
        // Whole rows are slow to read, so mostly free variables stay in one block; otherwise block entries are costly.
        if active <= largest && 2 * active <= 5 * free {
            active
        } else {
            (2 * free + CHUNK).min((active / 10).max(active.min(LARGE) / 4)).max(2 * CHUNK)
        }
    } else {
        // Holding every free variable saves most rounds. Where they are too many, a larger block gains little.
        if 6 * free <= 5 * LARGE {
            (3 * free / 2 + 96).max(active / 32).min(LARGE)
        } else {
            (active / 24).clamp(LARGE / 2, LARGE)
        }
    };
    size.next_multiple_of(CHUNK).min(largest)
}

/// The gap to which a block is solved, given the whole problem's. `is_whole` says that it holds every active variable.
pub(super) fn block_tolerance(gap: f64, tolerance: f64, is_whole: bool, size: usize) -> f64 {
    match is_whole {
        true if size <= SMALL => (1e-4 * gap).max(0.99 * tolerance),
        true => (0.1 * gap).max(0.99 * tolerance),
        false => (0.15 * gap).max(0.5 * tolerance),
    }
}

/// Divides the active variables into those that get a round's moves at once, and those that get them a round late.
///
/// The late ones are stripes that rotate from round to round, less the block's `members`. Both lists are empty where
/// there is too little work to overlap, or where a second pass over the moves costs more than it hides.
pub(super) fn split(kernel: &KernelView, active: &[u32], members: &[u32], round: usize) -> (Vec<u32>, Vec<u32>) {
    const PERIOD: usize = 4;
    if kernel.is_cached || kernel.is_local || active.len() < PERIOD * members.len().max(LARGE / 2) {
        return Default::default();
    }
    let (mut current, mut lagging) = (Vec::with_capacity(active.len()), Vec::with_capacity(active.len() / 2));
    let mut members = members.iter().peekable();
    for (number, stripe) in (round..).zip(active.chunks(BLOCK)) {
        if number % PERIOD != 0 {
            current.extend_from_slice(stripe);
            continue;
        }
        for &v in stripe {
            while members.next_if(|&&member| member < v).is_some() {}
            if members.peek() == Some(&&v) { current.push(v) } else { lagging.push(v) }
        }
    }
    (current, lagging)
}

/// What earlier rounds have shown about this problem.
#[derive(Default)]
pub(super) struct Pace {
    /// How many times the active-set method has run out of its allowance, which doubles each time.
    failures: i32,
    /// Whether SMO crawled on the last block, and the active-set method finished it.
    crawling: bool,
}

impl Pace {
    /// The steps that SMO gets on a block, and then the multiply-adds that the active-set method gets: about equal time.
    pub fn allowances(&self, size: usize) -> (u64, f64) {
        let steps = 30.0 * size as f64 * 2f64.powi(self.failures);
        (if self.crawling { 2 * size as u64 } else { steps as u64 }, 8.0 * steps * size as f64)
    }

    pub fn record_active_set(&mut self, finished: bool) {
        self.crawling = finished;
        self.failures = (self.failures + i32::from(!finished)).min(12);
    }

    pub fn keeps_failing(&self) -> bool {
        self.failures >= 3 && !self.crawling
    }

    pub fn forget_failures(&mut self) {
        self.failures = 0;
    }
}
