//! What the tree editor works on.

pub mod editing;
pub mod form;
pub mod term;
