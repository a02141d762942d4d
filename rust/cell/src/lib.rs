//! The lock that the `godot` crate puts around each of our objects, in place of that crate's own.
//!
//! The original panics when two threads have read an object at once and the first then writes to it. That happens
//! within a second when a worker queries a terrain that is streaming. Drop this crate once `godot` no longer does so:
//! `tests/suites/threads.gd` tells.

mod holders;

pub mod blocking;
