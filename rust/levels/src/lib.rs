//! Roguelike levels without an engine. Each generator keeps its randomness inside rules, and can check what it has made.

mod dice;
pub mod dungeon;
mod grid;

pub use grid::Grid;
