//! Threads, cancellation, progress and memory. The only user of rayon.
//!
//! Work is always cut into pieces whose bounds do not depend on the number of threads, and results are combined in
//! the order of the pieces, so every thread count gives the same bits.

mod linger;
mod memory;
mod pool;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

pub(crate) use memory::{Buffer, available_memory, require_memory, try_with_capacity};
pub use pool::{default_threads, set_thread_limit};

use crate::error::{Error, Result, check_parameter};

const MONITOR_PERIOD: Duration = Duration::from_millis(50);
/// Below this many multiply-adds, handing a call to the pool costs more than it gains.
const POOL_WORK: f64 = 2e7;
/// Beyond this, page faults are a small part of the time, and a heap that keeps its pages only raises the peak.
const SMALL_FIT_WORK: f64 = 2e9;
/// The same for one loop that already runs in the pool.
const SPLIT_WORK: f64 = 6e5;

/// Told the fraction of the work that is done; returns whether to go on.
pub type Monitor<'a> = &'a (dyn Fn(f64) -> bool + Sync);

/// How one call may use the machine. None of it changes the result of a call that finishes.
#[derive(Clone, Copy, Default)]
pub struct Runtime<'a> {
    /// The number of threads. `None` and -1 mean [`default_threads`], -2 one fewer, and so on.
    pub threads: Option<isize>,
    /// Seconds after which solvers stop and return what they have.
    pub max_time: Option<f64>,
    /// Called about every 50 ms, on the calling thread only.
    pub monitor: Option<Monitor<'a>>,
}

impl Runtime<'_> {
    /// Runs `job`, which costs roughly `work` multiply-adds: small jobs on this thread, the others in a pool.
    pub(crate) fn run<R: Send>(&self, work: f64, job: impl FnOnce(Exec) -> Result<R> + Send) -> Result<R> {
        check_parameter("n_jobs", 0, self.threads != Some(0), "(-inf, -1] or [1, inf)")?;
        let seconds = self.max_time.unwrap_or(f64::INFINITY);
        check_parameter("max_time", seconds, seconds > 0.0, "(0, inf]")?;
        if work < SMALL_FIT_WORK {
            memory::keep_heap_warm();
        }
        let threads = if work < POOL_WORK { 1 } else { pool::resolve(self.threads) };
        let shared = Shared {
            started: Instant::now(),
            stop: AtomicBool::new(false),
            progress: AtomicU64::new(0),
            next_report_ms: AtomicU64::new(MONITOR_PERIOD.as_millis() as u64),
            lingerers: linger::Lingerers::default(),
            inline_monitor: self.monitor.filter(|_| threads == 1),
        };
        let exec = Exec { shared: &shared, threads, seconds };
        let result = if threads == 1 { job(exec) } else { self.watch(exec, job)? };
        if shared.stop.load(Relaxed) { Err(Error::Interrupted) } else { result }
    }

    /// Runs `job` in the pool while this thread serves the monitor.
    fn watch<R: Send>(&self, exec: Exec, job: impl FnOnce(Exec) -> R + Send) -> Result<R> {
        let mut result = None;
        pool::of_size(exec.threads)?.in_place_scope(|scope| {
            let (running, finished) = mpsc::channel::<()>();
            scope.spawn(|_| {
                let _running = running;
                result = Some(linger::busy(|| job(exec)));
            });
            while finished.recv_timeout(MONITOR_PERIOD) == Err(RecvTimeoutError::Timeout) {
                self.monitor.inspect(|monitor| exec.shared.report(monitor));
            }
        });
        Ok(result.expect("the scope waits for the job and passes on its panic"))
    }
}

struct Shared<'a> {
    started: Instant,
    stop: AtomicBool,
    /// The fraction done, in units of `PROGRESS_UNIT`.
    progress: AtomicU64,
    next_report_ms: AtomicU64,
    lingerers: linger::Lingerers,
    /// Present when the job runs on the calling thread, and so must call the monitor itself.
    inline_monitor: Option<Monitor<'a>>,
}

const PROGRESS_UNIT: f64 = 1e-12;

impl Shared<'_> {
    fn report(&self, monitor: Monitor) {
        if !self.stop.load(Relaxed) && !monitor((self.progress.load(Relaxed) as f64 * PROGRESS_UNIT).min(1.0)) {
            self.stop.store(true, Relaxed);
        }
    }
}

/// A running call's handle on its threads and its clock.
#[derive(Clone, Copy)]
pub(crate) struct Exec<'a> {
    shared: &'a Shared<'a>,
    threads: usize,
    /// The time limit.
    seconds: f64,
}

impl Exec<'_> {
    pub fn threads(self) -> usize {
        self.threads
    }

    /// This handle, made serial if a loop of `work` multiply-adds is too small to share out.
    pub fn sized(self, work: usize) -> Self {
        if (work as f64) < SPLIT_WORK { Self { threads: 1, ..self } } else { self }
    }

    /// This handle, with the threads that fall to each of `tasks` tasks that run side by side.
    pub fn shared_by(self, tasks: usize) -> Self {
        Self { threads: self.threads.div_ceil(tasks.max(1)), ..self }
    }

    /// Fails once the call is interrupted. Long loops call this every few milliseconds.
    pub fn check(self) -> Result<()> {
        let shared = self.shared;
        if let Some(monitor) = shared.inline_monitor {
            let now = shared.started.elapsed();
            if now.as_millis() as u64 >= shared.next_report_ms.load(Relaxed) {
                shared.report(monitor);
                shared.next_report_ms.store((shared.started.elapsed() + MONITOR_PERIOD).as_millis() as u64, Relaxed);
            }
        }
        if shared.stop.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    pub fn has_time_limit(self) -> bool {
        self.seconds.is_finite()
    }

    /// This handle, for a short step that must be finished even if time is up.
    pub fn without_time_limit(self) -> Self {
        Self { seconds: f64::INFINITY, ..self }
    }

    /// Whether `max_time` has passed.
    pub fn out_of_time(self) -> bool {
        self.has_time_limit() && self.shared.started.elapsed().as_secs_f64() >= self.seconds
    }

    /// Records that a further `fraction` of the whole call is done.
    pub fn advance(self, fraction: f64) {
        self.shared.progress.fetch_add((fraction / PROGRESS_UNIT) as u64, Relaxed);
    }

    /// Applies `task` to every item, in parallel, checking for interruption before each. Results keep their order.
    pub fn map<I: Send, R: Send>(
        self,
        items: impl IntoIterator<Item = I>,
        task: impl Fn(I) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let checked = |item| self.check().and_then(|()| task(item));
        if self.threads == 1 {
            return items.into_iter().map(checked).collect();
        }
        self.shared.lingerers.summon();
        items
            .into_iter()
            .collect::<Vec<_>>()
            .into_par_iter()
            .with_max_len(1)
            .map(|item| linger::busy(|| checked(item)))
            .collect()
    }

    /// [`Self::map`] for tasks with no result.
    pub fn for_each<I: Send>(
        self,
        items: impl IntoIterator<Item = I>,
        task: impl Fn(I) -> Result<()> + Sync,
    ) -> Result<()> {
        self.map(items, task).map(drop)
    }

    /// Runs both closures, side by side if a thread is free.
    pub fn join<A: Send, B: Send>(self, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
        if self.threads == 1 { (a(), b()) } else { rayon::join(a, || linger::busy(b)) }
    }

    /// Runs `count` long tasks in order of index, at most `width` at a time; threads left over help inside them.
    ///
    /// With [`Self::map`], a thread that waits inside one task may start another, and memory would have no bound.
    /// Of several failures, the one with the lowest index is returned.
    pub fn queue<R: Send>(
        self,
        count: usize,
        width: usize,
        task: impl Fn(usize) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let next = AtomicUsize::new(0);
        let done = Mutex::new(Vec::with_capacity(count));
        self.for_each(0..width.clamp(1, self.threads).min(count), |_| {
            while let Some(index) = Some(next.fetch_add(1, Relaxed)).filter(|&index| index < count) {
                let result = self.check().and_then(|()| task(index));
                if result.is_err() {
                    next.store(count, Relaxed);
                }
                done.lock().expect("nothing panics under this lock").push((index, result));
            }
            Ok(())
        })?;
        let mut done = done.into_inner().expect("nothing panics under this lock");
        done.sort_unstable_by_key(|&(index, _)| index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}

/// Runs a test's body on `threads` threads.
#[cfg(test)]
pub(crate) fn on_threads<R: Send>(threads: isize, job: impl FnOnce(Exec) -> Result<R> + Send) -> R {
    Runtime { threads: Some(threads), ..Runtime::default() }.run(f64::INFINITY, job).unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order() {
        let squares: Vec<usize> = (0..100).map(|i| i * i).collect();
        for threads in [1, 3] {
            assert_eq!(on_threads(threads, |exec| exec.map(0..100, |i| Ok(i * i))), squares);
            assert_eq!(on_threads(threads, |exec| exec.queue(100, 2, |i| Ok(i * i))), squares);
        }
    }

    #[test]
    fn the_monitor_stops_an_endless_job_from_the_calling_thread() {
        let caller = std::thread::current().id();
        let monitor = |_| {
            assert_eq!(std::thread::current().id(), caller);
            false
        };
        for threads in [1, 2] {
            let runtime = Runtime { threads: Some(threads), monitor: Some(&monitor), max_time: None };
            let result: Result<()> = runtime.run(f64::INFINITY, |exec| {
                loop {
                    exec.check()?;
                }
            });
            assert!(matches!(result, Err(Error::Interrupted)));
        }
    }
}
