//! Saves a character as text, and loads it again.

pub mod format;
pub mod state;
mod values;
