//! Roguelike levels, loot and text, with no dependency on the engine.
//!
//! A generator checks its settings when it is constructed, and is deterministic from then on. Each level
//! generator implements [`LevelGenerator`], through which any range of seeds can be checked against its rules.

pub mod director;
pub mod dungeon;
pub mod grammar;
mod grid;
pub mod loot;
pub mod markov;
mod named;
pub mod platform;
mod progression;
mod random;
mod seed_check;
mod template_text;

pub use self::grid::{Grid2D, SIDES, side_mask, sides_in};
pub use self::random::DrawCounter;
pub use self::seed_check::{LevelGenerator, LevelStats, SeedReport};
