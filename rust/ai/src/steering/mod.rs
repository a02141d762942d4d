//! Steering behaviours, which are blended into one velocity under limits.

pub mod behavior;
pub mod flock;
pub mod hiding;
pub mod obstacles;
pub mod pursuit;
pub mod steerer;
pub mod tiles;
