//! Roguelike levels without an engine. Each generator keeps its randomness inside rules, and can check what it has made.

mod dice;
pub mod director;
pub mod dungeon;
pub mod grammar;
mod grid;
pub mod loot;
pub mod markov;
mod named;
pub mod platform;
mod rows;

pub use grid::{Grid, SIDES};

/// The cause that goes with the first rule that does not hold.
fn first_broken(rules: impl IntoIterator<Item = (bool, &'static str)>) -> Option<&'static str> {
    rules.into_iter().find(|(holds, _)| !holds).map(|(_, cause)| cause)
}
