//! Decides which characters think in a tick, which only move, and which are left alone.

pub mod timer;
pub mod turns;
