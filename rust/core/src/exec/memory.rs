//! Large allocations, which fail with an error and never abort.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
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

fn out_of_memory<T>(len: usize) -> Error {
    Error::OutOfMemory { bytes: len.saturating_mul(size_of::<T>()) }
}

/// An empty vector with room for `len` items.
pub(crate) fn try_with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| out_of_memory::<T>(len))?;
    Ok(items)
}

/// A zeroed array that starts on a cache line, and on huge pages if it is large.
#[derive(Default)]
pub(crate) struct Buffer<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Pod> Buffer<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let alignment = if bytes >= HUGE_PAGE { HUGE_PAGE } else { CACHE_LINE };
        let padded = len.saturating_add(alignment / size_of::<T>());
        let storage: Vec<T> = bytemuck::try_zeroed_vec(padded).map_err(|()| out_of_memory::<T>(len))?;
        let start = storage.as_ptr().addr().wrapping_neg() % alignment / size_of::<T>();
        let mut buffer = Self { storage, start, len };
        if alignment == HUGE_PAGE {
            request_huge_pages(&mut bytemuck::cast_slice_mut(&mut buffer)[..bytes / HUGE_PAGE * HUGE_PAGE]);
        }
        Ok(buffer)
    }

    /// Sets the length, keeping the allocation if it is large enough. The contents are then unspecified.
    pub fn reuse(&mut self, len: usize) -> Result<()> {
        if self.start.saturating_add(len) > self.storage.len() {
            self.storage = Vec::new();
            (self.start, self.len) = (0, 0);
            *self = Self::zeroed(len)?;
        }
        self.len = len;
        Ok(())
    }
}

/// First touching memory in 4 kB pages costs as much as filling it with kernel values.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn request_huge_pages(bytes: &mut [u8]) {
    // SAFETY: the range is ours, and this advice changes neither its contents nor its validity. Failure is harmless.
    unsafe { libc::madvise(bytes.as_mut_ptr().cast(), bytes.len(), libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn request_huge_pages(_: &mut [u8]) {}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..self.start + self.len]
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..self.start + self.len]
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
