//! The cell and its guards, under the names that the `godot` crate uses.
//!
//! Within a thread it acts as a `RefCell` whose mutable borrow can be suspended, so that the engine can call back
//! into the object. Between threads it acts as a read-write lock.

use std::error::Error;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use crate::holders::Holders;

fn current_thread() -> ThreadId {
    thread_local!(static ID: ThreadId = thread::current().id());
    ID.with(|id| *id)
}

#[derive(Debug)]
struct State<T> {
    holders: Holders,
    /// New borrows derive from this. While a borrow is suspended it derives from that one, which so stays valid.
    current: NonNull<T>,
}

#[derive(Debug)]
pub struct GdCell<T> {
    /// From a `Box`, which is freed on drop.
    value: NonNull<T>,
    state: Mutex<State<T>>,
    released: Condvar,
}

// SAFETY: the cell owns its value, as a `Box` would.
unsafe impl<T: Send> Send for GdCell<T> {}
// SAFETY: `Holders` gives out either one thread's mutable borrow or shared ones, as `RwLock` does.
unsafe impl<T: Send + Sync> Sync for GdCell<T> {}

impl<T> GdCell<T> {
    pub fn new(value: T) -> Self {
        let value = NonNull::from(Box::leak(Box::new(value)));
        let state = Mutex::new(State { holders: Holders::default(), current: value });
        Self { value, state, released: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn release(&self, change: impl FnOnce(&mut Holders)) {
        let holders = &mut self.lock().holders;
        change(holders);
        // Notifying is a system call, even when nobody waits.
        if holders.waiting_readers + holders.waiting_writers > 0 {
            self.released.notify_all();
        }
    }

    pub fn borrow(&self) -> Result<RefGuard<'_, T>, Box<dyn Error>> {
        let thread = current_thread();
        let mut state = self.lock();
        while state.holders.blocks_reader(thread) {
            state.holders.waiting_readers += 1;
            state = self.released.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.holders.waiting_readers -= 1;
        }
        state.holders.add_reader(thread)?;
        Ok(RefGuard { cell: self, value: state.current })
    }

    pub fn borrow_mut(&self) -> Result<MutGuard<'_, T>, Box<dyn Error>> {
        let thread = current_thread();
        let mut state = self.lock();
        while state.holders.blocks_writer(thread) {
            state.holders.waiting_writers += 1;
            state = self.released.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.holders.waiting_writers -= 1;
        }
        state.holders.add_writer(thread)?;
        Ok(MutGuard { cell: self, value: state.current })
    }

    /// Suspends the mutable borrow that `borrowed` comes from, so that this thread can borrow the value again.
    pub fn make_inaccessible<'cell: 'value, 'value>(
        &'cell self,
        borrowed: &'value mut T,
    ) -> Result<InaccessibleGuard<'value, T>, Box<dyn Error>> {
        let borrowed = NonNull::from(borrowed);
        let mut state = self.lock();
        if borrowed != state.current {
            return Err("that reference is not of this cell".into());
        }
        let depth = state.holders.suspend()?;
        let previous = std::mem::replace(&mut state.current, borrowed);
        Ok(InaccessibleGuard { cell: self, previous, depth, borrowed: PhantomData })
    }

    pub fn is_currently_bound(&self) -> bool {
        !self.lock().holders.is_empty()
    }
}

impl<T> Drop for GdCell<T> {
    fn drop(&mut self) {
        // SAFETY: `new` leaked this box, and every guard borrows the cell, so none is alive.
        drop(unsafe { Box::from_raw(self.value.as_ptr()) });
    }
}

/// Like the other guards it is not `Send`, so the thread that drops it is the one that made it.
#[derive(Debug)]
pub struct RefGuard<'a, T> {
    cell: &'a GdCell<T>,
    value: NonNull<T>,
}

impl<T> Deref for RefGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: while a reader is listed, no mutable borrow is made or resumed.
        unsafe { self.value.as_ref() }
    }
}

impl<T> Drop for RefGuard<'_, T> {
    fn drop(&mut self) {
        self.cell.release(|holders| holders.remove_reader(current_thread()));
    }
}

#[derive(Debug)]
pub struct MutGuard<'a, T> {
    cell: &'a GdCell<T>,
    value: NonNull<T>,
}

impl<T> Deref for MutGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: other borrows exist only while this one is suspended, and a suspension borrows this guard mutably.
        unsafe { self.value.as_ref() }
    }
}

impl<T> DerefMut for MutGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`.
        unsafe { self.value.as_mut() }
    }
}

impl<T> Drop for MutGuard<'_, T> {
    fn drop(&mut self) {
        self.cell.release(Holders::remove_writer);
    }
}

/// It must be dropped, and not forgotten, before the suspended borrow is used again.
#[derive(Debug)]
pub struct InaccessibleGuard<'a, T> {
    cell: &'a GdCell<T>,
    previous: NonNull<T>,
    depth: usize,
    borrowed: PhantomData<&'a mut T>,
}

impl<T> Drop for InaccessibleGuard<'_, T> {
    fn drop(&mut self) {
        let mut state = self.cell.lock();
        // Going on would leave two mutable references to one value.
        state.holders.resume(self.depth).unwrap_or_else(|cause| panic!("{cause}"));
        state.current = self.previous;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn one_thread_borrows_as_from_a_ref_cell() {
        let cell = GdCell::new(1);
        let readers = [cell.borrow().unwrap(), cell.borrow().unwrap()];
        assert!(cell.borrow_mut().is_err());
        drop(readers);
        let writer = cell.borrow_mut().unwrap();
        assert!(cell.borrow().is_err() && cell.borrow_mut().is_err() && cell.is_currently_bound());
        drop(writer);
        assert!(!cell.is_currently_bound());
    }

    #[test]
    fn a_suspended_borrow_lets_its_thread_in_again() {
        let cell = GdCell::new(1);
        let mut outer = cell.borrow_mut().unwrap();
        assert!(cell.make_inaccessible(&mut 1).is_err());
        let suspension = cell.make_inaccessible(&mut outer).unwrap();
        *cell.borrow_mut().unwrap() += 1;
        assert_eq!(*cell.borrow().unwrap(), 2);
        drop(suspension);
        assert!(cell.borrow().is_err());
        assert_eq!(*outer, 2);
    }

    #[test]
    #[should_panic(expected = "outlived")]
    fn a_borrow_cannot_outlive_the_suspension_that_allowed_it() {
        let cell = GdCell::new(1);
        let mut outer = cell.borrow_mut().unwrap();
        let suspension = cell.make_inaccessible(&mut outer).unwrap();
        let _inner = cell.borrow().unwrap();
        drop(suspension);
    }

    #[test]
    fn the_first_of_two_readers_waits_for_the_second_before_it_writes() {
        let cell = GdCell::new(1);
        let both_read = Barrier::new(2);
        let first = cell.borrow().unwrap();
        thread::scope(|scope| {
            scope.spawn(|| {
                let second = cell.borrow().unwrap();
                both_read.wait();
                while cell.lock().holders.waiting_writers == 0 {
                    thread::yield_now();
                }
                assert_eq!(*second, 1);
            });
            both_read.wait();
            drop(first);
            *cell.borrow_mut().unwrap() = 2;
        });
    }

    #[test]
    fn many_threads_lose_no_write_and_see_none_half_done() {
        let cell = GdCell::new([0, 0]);
        let work = || {
            for _ in 0..2000 {
                let mut pair = cell.borrow_mut().unwrap();
                pair[0] += 1;
                let suspension = cell.make_inaccessible(&mut pair).unwrap();
                thread::yield_now();
                cell.borrow_mut().unwrap()[1] += 1;
                drop(suspension);
                drop(pair);
                let pair = cell.borrow().unwrap();
                assert_eq!(pair[0], cell.borrow().unwrap()[1]);
            }
        };
        thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
        assert_eq!(*cell.borrow().unwrap(), [8000, 8000]);
    }
}
