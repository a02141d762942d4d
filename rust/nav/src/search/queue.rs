//! The open list that every search shares.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::pages::Slot;

const KEPT_ENTRIES: usize = 1 << 20;

/// A priority queue that returns the lowest key first. Among equal keys, the cell that is furthest along its
/// path wins.
#[derive(Default)]
pub struct Queue(BinaryHeap<Reverse<u128>>);

impl Queue {
    pub fn memory_bytes(&self) -> usize {
        self.0.capacity() * size_of::<u128>()
    }

    pub fn clear(&mut self) {
        self.0.clear();
        self.0.shrink_to(KEPT_ENTRIES);
    }

    #[inline(always)]
    pub fn push(&mut self, key: u64, cost: u64, slot: Slot) {
        let progress = (cost >> 26) as u32;
        self.0.push(Reverse(u128::from(key) << 64 | u128::from(!progress) << 32 | u128::from(slot)));
    }

    /// The first entry's key, and a measure of how far along it is.
    #[inline(always)]
    pub fn best_rank(&self) -> Option<(u64, u32)> {
        self.0.peek().map(|Reverse(entry)| ((entry >> 64) as u64, !(entry >> 32) as u32))
    }

    /// Empties it, and returns its cells in no particular order.
    pub fn take_all(&mut self) -> Vec<Slot> {
        self.0.drain().map(|Reverse(entry)| entry as Slot).collect()
    }

    /// The first entry's key and cell.
    pub fn peek(&self) -> Option<(u64, Slot)> {
        self.0.peek().map(|Reverse(entry)| ((entry >> 64) as u64, *entry as Slot))
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Slot> {
        self.0.pop().map(|Reverse(entry)| entry as Slot)
    }
}
