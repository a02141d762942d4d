//! A generative grammar for quests and other text.

mod expansion;
mod phrase;
mod rules;

pub use self::expansion::{Expansion, Facts, Step};
pub use self::rules::Grammar;
