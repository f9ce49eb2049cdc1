//! Union-find for many threads. The sets at the end do not depend on the order of the unions.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Each item's parent, which is never after it. So a set's root is its first item, and no race can close a cycle.
pub(super) struct Sets(Vec<AtomicU32>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).map(AtomicU32::new).collect())
    }

    pub fn root(&self, mut item: u32) -> u32 {
        loop {
            let parent = self.0[item as usize].load(Relaxed);
            let grandparent = self.0[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            self.0[item as usize].store(grandparent, Relaxed);
            item = grandparent;
        }
    }

    /// It may miss a union that another thread is making, which only repeats some work.
    pub fn are_joined(&self, a: u32, b: u32) -> bool {
        self.root(a) == self.root(b)
    }

    pub fn join(&self, a: u32, b: u32) {
        loop {
            let (a, b) = (self.root(a), self.root(b));
            if a == b || self.0[a.max(b) as usize].compare_exchange(a.max(b), a.min(b), Relaxed, Relaxed).is_ok() {
                return;
            }
        }
    }

    /// Each item's set, numbered in order of first item.
    pub fn labels(&self) -> Vec<u32> {
        let (mut labels, mut count) = (Vec::with_capacity(self.0.len()), 0);
        for item in 0..self.0.len() as u32 {
            let root = self.root(item);
            labels.push(if root == item { count } else { labels[root as usize] });
            count += u32::from(root == item);
        }
        labels
    }
}
