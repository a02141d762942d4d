//! The `KarstSurface` resource.

use godot::classes::Texture2D;
use godot::prelude::*;
use karst_scene::watched::{Watched, WatchedArray};
use karst_terrain::cover::SurfaceSettings;

use crate::mask::KarstMask;
use crate::properties::{color, number};

/// A kind of ground, such as grass or gravel: its textures, and a rule for where it lies. Add it to a
/// `ProceduralTerrain`'s `surfaces`.
///
/// Drop the maps in as a texture site delivers them. They may have any sizes and any import settings, and all but the
/// albedo are optional.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstSurface {
    /// One of Karst's own sets of textures, which is used while there is no `albedo_texture`.
    #[export(enum = (None, Grass, Dirt, Sand, Scree, Rock, Snow))]
    built_in: Watched<i64>,
    /// Its colour. Sites call it color, diffuse or base color.
    #[export]
    albedo_texture: Watched<Option<Gd<Texture2D>>>,
    /// Its normal map, in either convention. Without one, normals are made from `height_texture`.
    #[export]
    normal_texture: Watched<Option<Gd<Texture2D>>>,
    /// Its roughness, as a grey map or as the green of an ARM or ORM map.
    #[export]
    roughness_texture: Watched<Option<Gd<Texture2D>>>,
    /// Its height or displacement. Where two surfaces meet, the higher shows. Without one, bright counts as high.
    #[export]
    height_texture: Watched<Option<Gd<Texture2D>>>,
    /// Its ambient occlusion, as a grey map or as the red of an ARM or ORM map.
    #[export]
    occlusion_texture: Watched<Option<Gd<Texture2D>>>,

    /// The scale of its textures: how many metres one copy is wide. It is rounded a little, to keep its place when the
    /// origin shifts.
    #[export_group(name = "Look")]
    #[export(range = (0.05, 256.0, 0.01, exp, suffix = "m"))]
    #[init(val = number(SurfaceSettings::default().tile_size))]
    tile_size: Watched<f64>,
    /// Multiplies its albedo.
    #[export(color_no_alpha)]
    #[init(val = color(SurfaceSettings::default().tint))]
    tint: Watched<Color>,
    /// Multiplies it again where the ground is dry: high up, away from streams, in dry climates, and in patches.
    #[export(color_no_alpha)]
    #[init(val = color(SurfaceSettings::default().dry_tint))]
    dry_tint: Watched<Color>,
    /// Multiplies the slopes of its normal map.
    #[export(range = (0.0, 4.0, 0.01))]
    #[init(val = number(SurfaceSettings::default().normal_strength))]
    normal_strength: Watched<f64>,
    /// Which way the green of `normal_texture` points. Auto tells that from the map itself.
    #[export(enum = (Auto, OpenGL, DirectX))]
    normal_convention: Watched<i64>,
    /// Multiplies its roughness.
    #[export(range = (0.0, 2.0, 0.01))]
    #[init(val = number(SurfaceSettings::default().roughness))]
    roughness: Watched<f64>,
    /// How its repeats are hidden.
    #[export]
    #[var(hint = ENUM, hint_string = "Shift and Turn,Shift,None")]
    detiling: Watched<i64>,

    /// Where it lies, over the surfaces before it. Without any, it lies only where it is painted. The terrain's first
    /// surface lies wherever no other does.
    #[export_group(name = "Where")]
    #[export]
    masks: WatchedArray<Option<Gd<KarstMask>>>,
    /// How ragged the soft borders of its masks are.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = number(SurfaceSettings::default().border_noise))]
    border_noise: Watched<f64>,
    /// How much of a `KarstGrass` grows on it.
    #[export(range = (0.0, 1.0, 0.01))]
    grass_density: Watched<f64>,
    base: Base<Resource>,
}

#[godot_api]
impl KarstSurface {
    /// It has only the textures that you give it.
    #[constant]
    const BUILT_IN_NONE: i64 = 0;
    /// A meadow, for a `tile_size` of about 2 m.
    #[constant]
    const BUILT_IN_GRASS: i64 = 1;
    /// Earth with pebbles, for about 2.5 m.
    #[constant]
    const BUILT_IN_DIRT: i64 = 2;
    /// Rippled sand, for about 3 m.
    #[constant]
    const BUILT_IN_SAND: i64 = 3;
    /// Loose stones, for about 3 m.
    #[constant]
    const BUILT_IN_SCREE: i64 = 4;
    /// A cliff, for about 8 m.
    #[constant]
    const BUILT_IN_ROCK: i64 = 5;
    /// Packed snow, for about 4 m.
    #[constant]
    const BUILT_IN_SNOW: i64 = 6;
    /// The convention is told from the map.
    #[constant]
    const NORMAL_AUTO: i64 = 0;
    /// Green points to the top of the image, as in Godot.
    #[constant]
    const NORMAL_OPENGL: i64 = 1;
    /// Green points to the bottom of the image.
    #[constant]
    const NORMAL_DIRECTX: i64 = 2;
    /// Patches of about one tile are each shifted and turned at random. Far ground gets a larger copy.
    #[constant]
    const DETILING_SHIFT_AND_TURN: i64 = 0;
    /// The same without turning, for a texture that has a direction, such as ripples.
    #[constant]
    const DETILING_SHIFT: i64 = 1;
    /// It repeats exactly and keeps its size, for a regular pattern such as paving.
    #[constant]
    const DETILING_NONE: i64 = 2;
}
