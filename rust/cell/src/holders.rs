//! Which threads have borrowed a value, and what that allows.

use std::thread::ThreadId;

#[derive(Debug, Default)]
pub struct Holders {
    /// A thread is listed once for each of its shared borrows.
    readers: Vec<ThreadId>,
    /// It keeps all other threads out, also while its borrows are suspended.
    writer: Option<ThreadId>,
    /// The writer's mutable borrows. All but perhaps the last are suspended.
    writes: usize,
    suspended: usize,
    pub waiting_readers: usize,
    pub waiting_writers: usize,
}

impl Holders {
    pub fn is_empty(&self) -> bool {
        self.readers.is_empty() && self.writer.is_none()
    }

    /// Such a thread never waits, since it could be waiting for itself.
    fn includes(&self, thread: ThreadId) -> bool {
        self.writer == Some(thread) || self.readers.contains(&thread)
    }

    /// A waiting writer goes first, or a stream of readers could keep it out for ever.
    pub fn blocks_reader(&self, thread: ThreadId) -> bool {
        (self.writer.is_some() || self.waiting_writers > 0) && !self.includes(thread)
    }

    pub fn blocks_writer(&self, thread: ThreadId) -> bool {
        !self.is_empty() && !self.includes(thread)
    }

    fn has_active_write(&self) -> bool {
        self.writes > self.suspended
    }

    pub fn add_reader(&mut self, thread: ThreadId) -> Result<(), &'static str> {
        if self.has_active_write() {
            return Err("this thread has borrowed it mutably");
        }
        self.readers.push(thread);
        Ok(())
    }

    pub fn remove_reader(&mut self, thread: ThreadId) {
        if let Some(index) = self.readers.iter().position(|&reader| reader == thread) {
            self.readers.swap_remove(index);
        }
    }

    pub fn add_writer(&mut self, thread: ThreadId) -> Result<(), &'static str> {
        if self.has_active_write() || !self.readers.is_empty() {
            return Err("this thread has borrowed it already");
        }
        self.writer = Some(thread);
        self.writes += 1;
        Ok(())
    }

    pub fn remove_writer(&mut self) {
        self.writes -= 1;
        if self.writes == 0 {
            self.writer = None;
        }
    }

    /// Returns how many borrows are now suspended.
    pub fn suspend(&mut self) -> Result<usize, &'static str> {
        if !self.has_active_write() {
            return Err("there is no mutable borrow to suspend");
        }
        self.suspended += 1;
        Ok(self.suspended)
    }

    /// Takes what `suspend` returned. Fails while a borrow that was made since then is still alive.
    pub fn resume(&mut self, depth: usize) -> Result<(), &'static str> {
        if self.suspended != depth || self.has_active_write() || !self.readers.is_empty() {
            return Err("a borrow has outlived the suspension that allowed it");
        }
        self.suspended -= 1;
        Ok(())
    }
}
