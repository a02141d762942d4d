//! The work that is done on characters. Each system acts on the parts that a character has, and skips the others.

pub mod brain_access;
pub mod census;
pub mod commands;
pub mod environment;
pub mod far_travel;
pub mod handle;
pub mod inspection;
pub mod placement;
pub mod queries;
pub mod saving;
pub mod scripts;
pub mod settings;
pub mod signals;
pub mod slots;
pub mod squads;
pub mod starting_values;
pub mod stimuli;
pub mod sync;
pub mod ticker;
pub mod turn;
