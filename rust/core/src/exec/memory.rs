//! Large allocations, which fail with an error and never abort.

use std::ops::{Deref, DerefMut, Range};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::Pod;
use memmap2::MmapMut;
use sysinfo::{MemoryRefreshKind, System};

use crate::error::{Error, Result};

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// The bytes that this process could still allocate, within its cgroup's limit; zero if that is not known.
pub(crate) fn available_memory() -> usize {
    let Ok(mut system) = System::new() else { return 0 };
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let in_cgroup = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    usize::try_from(system.available_memory().min(in_cgroup)).unwrap_or(usize::MAX)
}

/// Keeps glibc from handing the heap back after every small fit, whose page faults then cost a fifth of its time.
///
/// Freeing one mapped block raises its threshold for trimming to twice that block's size (see mallopt(3)), as freeing
/// any array of this size would. The block is never touched, and thresholds that the user has set stay as they are.
pub(super) fn keep_heap_warm() {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    if !IS_DONE.swap(true, Relaxed) {
        drop(std::hint::black_box(try_with_capacity::<u8>(12 << 20)));
    }
}

fn out_of_memory<T>(len: usize) -> Error {
    Error::OutOfMemory { bytes: len.saturating_mul(size_of::<T>()) }
}

/// Refuses a large need that the free memory cannot meet. Systems that overcommit would grant it, and kill us later.
pub(crate) fn require_memory(bytes: usize) -> Result<()> {
    let available = if bytes < 1 << 29 { 0 } else { available_memory() };
    if available > 0 && bytes > available { Err(Error::OutOfMemory { bytes }) } else { Ok(()) }
}

/// An empty vector with room for `len` items.
pub(crate) fn try_with_capacity<T>(len: usize) -> Result<Vec<T>> {
    require_memory(len.saturating_mul(size_of::<T>()))?;
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| out_of_memory::<T>(len))?;
    Ok(items)
}

enum Storage<T> {
    Heap(Vec<T>),
    /// Straight from the system, to which it returns when dropped: an allocator would hoard it beyond any budget.
    Mapped(MmapMut),
}

/// A zeroed array that starts on a cache line, and on huge pages if it is large.
pub(crate) struct Buffer<T> {
    storage: Storage<T>,
    /// The items in use, and the most that fit.
    span: Range<usize>,
    capacity: usize,
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self { storage: Storage::Heap(Vec::new()), span: 0..0, capacity: 0 }
    }
}

impl<T: Pod> Buffer<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        require_memory(bytes)?;
        let (storage, offset) = if bytes < HUGE_PAGE {
            let items: Vec<T> =
                bytemuck::try_zeroed_vec(len + CACHE_LINE / size_of::<T>()).map_err(|()| out_of_memory::<T>(len))?;
            let offset = items.as_ptr().addr().wrapping_neg() % CACHE_LINE;
            (Storage::Heap(items), offset)
        } else {
            let map = MmapMut::map_anon(bytes.saturating_add(HUGE_PAGE)).map_err(|_| out_of_memory::<T>(len))?;
            let offset = map.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
            // First touching memory in 4 kB pages costs as much as filling it with kernel values. A refusal is harmless.
            #[cfg(target_os = "linux")]
            let _ = map.advise_range(memmap2::Advice::HugePage, offset, bytes / HUGE_PAGE * HUGE_PAGE);
            (Storage::Mapped(map), offset)
        };
        let start = offset / size_of::<T>();
        Ok(Self { storage, span: start..start + len, capacity: len })
    }

    /// Sets the length, keeping the allocation if it is large enough. The contents are then unspecified.
    pub fn reuse(&mut self, len: usize) -> Result<()> {
        if len > self.capacity {
            *self = Self::default();
            *self = Self::zeroed(len)?;
        }
        self.span.end = self.span.start + len;
        Ok(())
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match &self.storage {
            Storage::Heap(items) => &items[self.span.clone()],
            Storage::Mapped(map) => &bytemuck::cast_slice(map)[self.span.clone()],
        }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.storage {
            Storage::Heap(items) => &mut items[self.span.clone()],
            Storage::Mapped(map) => &mut bytemuck::cast_slice_mut(map)[self.span.clone()],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_are_aligned_and_zero() {
        for len in [0, 1, 1000, 1 << 20] {
            let buffer = Buffer::<f32>::zeroed(len).unwrap();
            assert_eq!((buffer.len(), buffer.as_ptr().addr() % CACHE_LINE), (len, 0));
            assert!(buffer.iter().all(|&value| value == 0.0));
        }
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        assert!(matches!(Buffer::<f64>::zeroed(usize::MAX / 16), Err(Error::OutOfMemory { .. })));
    }
}
