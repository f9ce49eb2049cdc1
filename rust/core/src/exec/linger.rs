//! Keeps idle workers awake for a moment after a parallel loop.
//!
//! Solvers alternate short serial and parallel phases. Rayon puts a worker to sleep within microseconds, and waking
//! it can take longer than the whole next loop.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::Yield;

const LINGER: Duration = Duration::from_micros(700);

thread_local! {
    /// Whether this thread is inside a job, whose continuation lingering would hold up.
    static IS_BUSY: Cell<bool> = const { Cell::new(false) };
}

/// Runs `job` with this thread marked as busy.
pub(super) fn busy<R>(job: impl FnOnce() -> R) -> R {
    let was_busy = IS_BUSY.replace(true);
    let result = job();
    IS_BUSY.set(was_busy);
    result
}

/// One call's lingering workers.
#[derive(Default)]
pub(super) struct Lingerers {
    /// Each of them holds a clone.
    out: Arc<()>,
    /// They leave when this is dropped.
    call: Arc<()>,
}

impl Lingerers {
    /// Sends the pool's idle workers to look for work for a while, unless some still are.
    pub fn summon(&self) {
        if Arc::strong_count(&self.out) > 1 {
            return;
        }
        for _ in 1..rayon::current_num_threads() {
            let (out, call) = (Arc::clone(&self.out), Arc::downgrade(&self.call));
            rayon::spawn(move || {
                let (_out, mut last_work) = (out, Instant::now());
                if IS_BUSY.get() {
                    return;
                }
                busy(|| {
                    while call.strong_count() > 0 && last_work.elapsed() < LINGER {
                        match rayon::yield_now() {
                            Some(Yield::Executed) => last_work = Instant::now(),
                            _ => std::thread::yield_now(),
                        }
                    }
                });
            });
        }
    }
}
