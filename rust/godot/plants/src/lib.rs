//! `KarstGrass`, `KarstLSystem`, `KarstScatter` and `KarstWind`.

mod grass;
mod impostors;
mod l_system;
mod materials;
mod mesh;
mod scatter;
mod terrain_lookup;
mod wind;

pub use wind::register_wind;

pub fn register() {
    scatter::register();
    karst_scene::origin::SHIFT_WIND.get_or_init(|| wind::shift_origin);
    register_wind();
}
