//! Steering behaviours, which are blended into one velocity under limits.

pub mod behavior;
pub mod cover;
pub mod flock;
pub mod pursuit;
pub mod steerer;
pub mod tiles;
