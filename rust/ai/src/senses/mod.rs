//! The six senses, and the memory that they feed.

pub mod contact;
pub mod hearing;
pub mod inbox;
pub mod index;
pub mod neighbor;
pub mod perceivable;
pub mod perception;
pub mod queries;
pub mod settings;
pub mod sight;
pub mod tracking;
pub mod update;
pub mod zone;
