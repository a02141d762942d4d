mod l_system;
mod mesh;
mod scatter;

pub use scatter::{KarstScatter, samples as scatter_samples};
