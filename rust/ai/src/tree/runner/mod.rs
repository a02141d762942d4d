//! Takes one character through a tree, with Unreal's rules for aborts.

mod composites;
pub mod decorators;
pub mod host;
pub mod run_state;
pub mod saved;
#[cfg(test)]
mod tests;
pub mod trace;
pub mod traversal;
