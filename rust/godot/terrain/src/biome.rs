//! The `KarstBiome` resource.

use godot::prelude::*;
use karst_scene::watched::{Watched, WatchedArray};
use karst_terrain::cover::Biome;

use crate::mask::KarstMask;
use crate::properties::{number, pair};

/// A region of a terrain, such as forest or desert. It claims land by climate, by masks or by paint. Add it to a
/// `ProceduralTerrain`'s `biomes`, and give layers, surfaces, scatters and grass a `KarstMask` of `KIND_BIOME`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstBiome {
    /// It claims no land by itself, and lies only where it is painted.
    #[export]
    paint_only: Watched<bool>,
    /// The coldest and the hottest land that it claims, from 0 to 1. A range claims about as much land as it is wide.
    #[export]
    #[var(hint = RANGE, hint_string = "0,1,0.01")]
    #[init(val = pair(Biome::default().temperature_range))]
    temperature_range: Watched<Vector2>,
    /// The driest and the wettest land that it claims, from 0 to 1.
    #[export]
    #[var(hint = RANGE, hint_string = "0,1,0.01")]
    #[init(val = pair(Biome::default().moisture_range))]
    moisture_range: Watched<Vector2>,
    /// The width of its soft border, in temperature and in moisture.
    #[export(range = (0.0, 1.0, 0.001))]
    #[init(val = number(Biome::default().falloff))]
    falloff: Watched<f64>,
    /// It claims only the land that these also allow, such as the bright part of an image.
    #[export]
    masks: WatchedArray<Option<Gd<KarstMask>>>,
    base: Base<Resource>,
}
