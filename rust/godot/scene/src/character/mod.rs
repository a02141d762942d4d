//! Measures and moves the node of a character or of a navigation agent.

pub mod body_node;
pub mod bounds;
pub mod crowd;
pub mod far_body;
mod landing_site;
pub mod motor;
mod obstacle;
pub mod ray_probe;
