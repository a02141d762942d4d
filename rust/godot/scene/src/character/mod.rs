//! Measuring and moving the node of a character or of a navigation agent.

pub mod figure;
pub mod frame;
pub mod motion;
