//! How many threads to use, and the pools that hold them.
//!
//! Each calling thread owns its pool. A prediction therefore never queues behind another thread's fit, and there is
//! no lock that a fork could leave held.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;

/// More threads than this are never started, whatever is asked for.
const MAX_THREADS: usize = 1024;

static THREAD_LIMIT: AtomicUsize = AtomicUsize::new(0);

/// Overrides [`default_threads`] for the whole process; `None` removes the override.
pub fn set_thread_limit(limit: Option<usize>) {
    THREAD_LIMIT.store(limit.unwrap_or(0), Relaxed);
}

/// The cores that this process may use: its CPU affinity and cgroup quota, lowered by `OMP_NUM_THREADS`.
pub fn default_threads() -> usize {
    match THREAD_LIMIT.load(Relaxed) {
        0 => threads_from_environment(),
        limit => limit,
    }
}

fn threads_from_environment() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // The variable may list one count for each level of nesting.
    let requested = std::env::var("OMP_NUM_THREADS").ok().and_then(|list| list.split(',').next()?.trim().parse().ok());
    requested.filter(|&count| count > 0).map_or(cores, |count| cores.min(count))
}

pub(super) fn resolve(requested: Option<isize>) -> usize {
    let count = match requested.unwrap_or(-1) {
        count @ 1.. => count.unsigned_abs(),
        back => default_threads().saturating_sub(back.unsigned_abs() - 1),
    };
    count.clamp(1, MAX_THREADS)
}

struct OwnedPool {
    process: u32,
    pool: Rc<ThreadPool>,
}

impl Drop for OwnedPool {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            // After a fork the workers are gone, and shutting them down could wait on their locks.
            std::mem::forget(Rc::clone(&self.pool));
        }
    }
}

thread_local! {
    static POOL: RefCell<Option<OwnedPool>> = const { RefCell::new(None) };
}

pub(super) fn of_size(threads: usize) -> Result<Rc<ThreadPool>> {
    let process = std::process::id();
    POOL.with_borrow_mut(|slot| match slot {
        Some(owned) if owned.process == process && owned.pool.current_num_threads() == threads => {
            Ok(Rc::clone(&owned.pool))
        }
        _ => {
            let builder = ThreadPoolBuilder::new().num_threads(threads).thread_name(|i| format!("widemargin-{i}"));
            let pool = Rc::new(builder.build().map_err(std::io::Error::other)?);
            *slot = Some(OwnedPool { process, pool: Rc::clone(&pool) });
            Ok(pool)
        }
    })
}
