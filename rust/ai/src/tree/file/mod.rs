//! Reads a tree from RON, and checks it.

pub mod decorators;
pub mod kind;
pub mod parameters;
pub mod reader;
pub mod syntax;
