//! Moves bodies without an engine. Where it needs physics or a map, it declares a trait.

pub mod burial;
