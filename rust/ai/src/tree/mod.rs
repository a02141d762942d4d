//! Behaviour trees: shared definitions that are read from RON, and a runner for each character.

pub mod catalog;
pub mod definition;
pub mod draft;
pub mod file;
pub mod runner;
pub mod utility;
