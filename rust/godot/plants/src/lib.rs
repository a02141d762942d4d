//! `KarstLSystem` and `KarstScatter`.

mod l_system;
mod mesh;
mod scatter;

pub use scatter::register;
