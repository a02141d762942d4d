//! Dynamic difficulty: a wanted difficulty that follows the player's results, and a search for a level near it.

mod evolution;
mod pacing;

pub use self::evolution::{Candidate, Evolution, Gene, SearchSettings};
pub use self::pacing::{Pacing, PacingSettings};
