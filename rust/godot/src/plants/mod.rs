mod l_system;
mod mesh;
mod scatter;
mod strewing;

pub use scatter::KarstScatter;
