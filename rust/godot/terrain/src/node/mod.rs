//! The `ProceduralTerrain` node: its properties, constants and signals, and the parts that do its work.
//!
//! `api` and the `_api` modules have the methods that scripts call, and `callbacks` has those that the engine calls.
//! `lifecycle`, `editing`, `shading` and `ticking` decide in which order the parts run.

mod api;
mod background;
mod callbacks;
mod edit_api;
mod editing;
mod follower;
mod geography;
mod height_api;
mod lifecycle;
mod origin;
mod parts;
mod provider;
mod shading;
mod staging;
mod streaming_api;
mod surface_api;
mod ticking;

use std::rc::Rc;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use godot::classes::notify::Node3DNotification;
use godot::classes::{ArrayMesh, Image, Material, NavigationRegion3D};
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_scene::background::Background;
use karst_scene::convert::shortest;
use karst_scene::last_error::LastError;
use karst_scene::lendable::Lendable;
use karst_scene::objects::{connect_ready, in_editor, unborrowed};
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::{Watched, WatchedArray};
use karst_terrain::GeographySettings;
use karst_terrain::cover::{BuiltInLook, Climate};
use karst_terrain::{LayerCache, PresetTerrain};

use self::background::Prerequisite;
use self::editing::PendingChange;
pub use self::follower::{TERRAIN_FOLLOWERS, TerrainFollower};
pub use self::provider::{register, register_monitors};
use self::staging::StagedLand;
use crate::biome::KarstBiome;
use crate::collision::{Collision, single_body};
use crate::data::TerrainData;
use crate::edits::KarstTerrainEdits;
use crate::generation::GenerationResult;
use crate::layer::KarstLayer;
use crate::look::Look;
use crate::mesher::Mesher;
use crate::navmesh::NavmeshSource;
use crate::pictures::Pictures;
use crate::preview::Preview;
use crate::properties::{color, number};
use crate::stamp_roster::StampRoster;
use crate::streaming::{FrameBudget, ViewerTracker};
use crate::surface::KarstSurface;

/// Every terrain in the tree is in this group, so that characters can find the ground.
pub const TERRAIN_GROUP: &str = "karst_terrains";

/// Land from noise, real elevation and erosion, with a mesh, a heightmap and a collider.
///
/// It previews live in the editor, and in a game it generates before the first physics frame. After
/// changing a property from a script, call `generate()`. A scene saves only the settings.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct ProceduralTerrain {
    /// Any number. The same seed and settings always give the same land.
    #[export]
    seed: Watched<i64>,
    /// Vertices along X and Z: 2 to 16,385 each, and at most 4097 by 4097 in all.
    #[export]
    #[init(val = Watched::new(Vector2i::from_array(PresetTerrain::default().resolution)))]
    resolution: Watched<Vector2i>,
    /// Metres between vertices.
    #[export(range = (0.001, 16.0, 0.001, or_greater, suffix = "m"))]
    #[init(val = Watched::new(shortest(PresetTerrain::default().cell_size)))]
    cell_size: Watched<f64>,
    /// Shifts the sampled world, in cells. Offsets that differ by `resolution - 1` share an edge.
    #[export]
    offset: Watched<Vector2i>,
    /// Land without edges, in chunks around the camera. `resolution` and `offset` then give the window of
    /// `get_mesh()` and `generate_heightmap()`.
    #[export]
    #[var(set)]
    endless: Watched<bool>,
    /// Applied in order on top of the noise. Editing one recomputes from that layer on.
    #[export]
    layers: WatchedArray<Option<Gd<KarstLayer>>>,
    /// The kinds of ground, at most 32. Each lies over those before it. While there are none, six built-in ones are used.
    #[export]
    surfaces: WatchedArray<Option<Gd<KarstSurface>>>,
    /// The regions that masks can name, at most 32. Each claims its land over those before it.
    #[export]
    biomes: WatchedArray<Option<Gd<KarstBiome>>>,
    /// What has been done to the land by hand or by `raise()` and the like. The first edit makes one.
    #[export]
    #[var(set)]
    edits: Option<Gd<KarstTerrainEdits>>,

    /// The kind of noise. Perlin and simplex are much the fastest.
    #[export_group(name = "Noise")]
    #[export(enum = (Perlin, Simplex, OpenSimplex, SuperSimplex, Value, White))]
    noise_type: Watched<i64>,
    /// How the octaves are shaped.
    #[export(enum = (FBM, Ridged, Billow))]
    fractal_type: Watched<i64>,
    /// Heights stay within this many metres above and below the node.
    #[export(range = (0.0, 200.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = Watched::new(shortest(PresetTerrain::default().amplitude)))]
    amplitude: Watched<f64>,
    /// The frequency of the largest hills, per metre: 0.01 makes them about 100 m apart.
    #[export(range = (0.0001, 1.0, 0.0001, exp, or_greater, suffix = "/m"))]
    #[init(val = Watched::new(shortest(PresetTerrain::default().frequency)))]
    frequency: Watched<f64>,
    /// How many ever finer layers of noise are added up.
    #[export(range = (1.0, 16.0, 1.0))]
    #[init(val = Watched::new(PresetTerrain::default().octaves))]
    octaves: Watched<i64>,
    /// How many times finer each octave is than the one before.
    #[export(range = (1.0, 4.0, 0.01, or_less, or_greater))]
    #[init(val = Watched::new(shortest(PresetTerrain::default().lacunarity)))]
    lacunarity: Watched<f64>,
    /// How strong each octave is, relative to the one before. Higher is rougher.
    #[export(range = (0.0, 1.0, 0.01, or_greater))]
    #[init(val = Watched::new(shortest(PresetTerrain::default().persistence)))]
    persistence: Watched<f64>,

    /// Tunnels under the ground, with mouths in it.
    #[export_group(name = "Caves", prefix = "cave_")]
    #[export]
    #[var(set)]
    cave_enabled: Watched<bool>,
    /// The least and the most depth below the ground. There are mouths only if it starts at 0.
    #[export]
    #[var(hint = NONE, hint_string = "suffix:m")]
    #[init(val = Watched::new(Vector2::from_array(PresetTerrain::default().cave_depth_range)))]
    cave_depth_range: Watched<Vector2>,
    /// A tunnel is about three quarters as high, and chambers are larger. At least half of `cell_size`.
    #[export(range = (1.0, 50.0, 0.1, or_less, or_greater, suffix = "m"))]
    #[init(val = Watched::new(shortest(PresetTerrain::default().cave_tunnel_width)))]
    cave_tunnel_width: Watched<f64>,
    /// From 0 for no tunnels to 1 for a maze.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = Watched::new(shortest(PresetTerrain::default().cave_density)))]
    cave_density: Watched<f64>,
    /// The share of the land on which tunnels break through. Elsewhere they end under it.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = Watched::new(shortest(PresetTerrain::default().cave_mouth_share)))]
    cave_mouth_share: Watched<f64>,

    /// Whether finite land is drawn in chunks that get coarser with distance.
    #[export_group(name = "Streaming")]
    #[export(enum = (Auto, Always, Never))]
    lod_mode: Watched<i64>,
    /// How far endless land is seen. It sinks away over the last eighth.
    #[export(range = (100.0, 20_000.0, 1.0, exp, or_less, or_greater, suffix = "m"))]
    #[init(val = Watched::new(2000.0))]
    view_distance: Watched<f64>,
    /// Cells along a chunk. Full detail reaches five chunks far, and each coarser level twice as far again.
    #[export]
    #[var(hint = ENUM, hint_string = "16:16,32:32,64:64,128:128")]
    #[init(val = Watched::new(32))]
    chunk_size: Watched<i64>,
    /// The main thread's time in each frame for chunks, colliders, scatters and the land of `generate_async()`.
    #[export(range = (0.1, 16.0, 0.1, or_greater, suffix = "ms"))]
    #[init(val = 2.0)]
    frame_budget: f64,
    /// Whether the camera is a viewer. Any node in the group `karst_viewers` is one too.
    #[export]
    #[init(val = true)]
    follows_camera: bool,
    /// When the first viewer gets further from this node, `shift_origin()` brings it back. 0 is never.
    #[export(range = (0.0, 8000.0, 1.0, or_greater, suffix = "m"))]
    origin_shift_distance: f64,

    /// About how far apart the zones of temperature and of moisture are. 0 suits the width of finite land, and is 3 km
    /// on endless land.
    #[export_group(name = "Climate", prefix = "climate_")]
    #[export(range = (0.0, 20_000.0, 1.0, or_greater, suffix = "m"))]
    climate_size: Watched<f64>,
    /// Varies the climate alone. The terrain's seed varies it too.
    #[export]
    climate_seed: Watched<i64>,
    /// How much the temperature falls with each 100 m above the node.
    #[export(range = (0.0, 1.0, 0.001, or_less, or_greater))]
    #[init(val = number(Climate::default().climate_cooling))]
    climate_cooling: Watched<f64>,
    /// How much moister land is that much water drains through. It needs an erosion layer.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = number(Climate::default().climate_drainage))]
    climate_drainage: Watched<f64>,

    /// Replaces the built-in material. A `ShaderMaterial` gets every uniform that the built-in one gets.
    #[export_group(name = "Look")]
    #[export]
    #[var(set)]
    material: Option<Gd<Material>>,
    /// The pixels along a side that the surfaces' textures are scaled to, unless all of them are smaller. At 1,024,
    /// each set of textures takes 11 MB.
    #[export]
    #[var(hint = ENUM, hint_string = "256:256,512:512,1024:1024,2048:2048")]
    #[init(val = Watched::new(BuiltInLook::default().texture_size))]
    texture_size: Watched<i64>,
    /// The index of the surface that caves are drawn with. -1 takes the one that covers cliffs, with any built-in dirt
    /// on the floors.
    #[export(range = (-1.0, 31.0, 1.0))]
    #[init(val = Watched::new(BuiltInLook::default().cave_surface))]
    cave_surface: Watched<i64>,
    /// Whether the larger streams of eroded land are drawn as water.
    #[export]
    #[init(val = Watched::new(BuiltInLook::default().draws_rivers))]
    draws_rivers: Watched<bool>,
    /// The colour of those streams.
    #[export(color_no_alpha)]
    #[init(val = color(BuiltInLook::default().river_color))]
    river_color: Watched<Color>,
    /// Which colours the built-in surfaces take.
    #[export(enum = (Temperate, Arid))]
    #[var(set)]
    palette: Watched<i64>,
    /// Sand lies below this share of the way from the lowest possible height to the highest.
    #[export(range = (-0.2, 1.2, 0.001))]
    #[var(set)]
    #[init(val = Watched::new(shortest(PresetTerrain::default().shore_line)))]
    shore_line: Watched<f64>,
    /// Snow lies above this share.
    #[export(range = (-0.2, 1.2, 0.001, or_greater))]
    #[var(set)]
    #[init(val = Watched::new(shortest(PresetTerrain::default().snow_line)))]
    snow_line: Watched<f64>,
    /// Ground is bare rock from about this slope on. Eroded, temperate land stays green a little longer.
    #[export(range = (0.0, 90.0, 0.1, degrees))]
    #[init(val = number(BuiltInLook::default().rock_slope))]
    rock_slope: Watched<f64>,
    /// The mean colour of the built-in grass where it is lush.
    #[export(color_no_alpha)]
    #[init(val = color(BuiltInLook::default().lush_color))]
    lush_color: Watched<Color>,
    /// The same where it is dry.
    #[export(color_no_alpha)]
    #[init(val = color(BuiltInLook::default().dry_color))]
    dry_color: Watched<Color>,
    /// The mean colour of the built-in dirt.
    #[export(color_no_alpha)]
    #[init(val = color(BuiltInLook::default().dirt_color))]
    dirt_color: Watched<Color>,
    /// The mean colour of the built-in sand.
    #[export(color_no_alpha)]
    #[init(val = color(BuiltInLook::default().sand_color))]
    sand_color: Watched<Color>,
    /// The mean colour of the built-in scree.
    #[export(color_no_alpha)]
    #[init(val = color(BuiltInLook::default().scree_color))]
    scree_color: Watched<Color>,
    /// The mean colour of the built-in rock.
    #[export(color_no_alpha)]
    #[init(val = color(BuiltInLook::default().rock_color))]
    rock_color: Watched<Color>,
    /// The mean colour of the built-in snow. Much brighter, and sunlight blows it out.
    #[export(color_no_alpha)]
    #[init(val = color(BuiltInLook::default().snow_color))]
    snow_color: Watched<Color>,
    /// The colour of the soil of `PALETTE_ARID`.
    #[export(color_no_alpha)]
    #[init(val = color(BuiltInLook::default().arid_ground_color))]
    arid_ground_color: Watched<Color>,
    /// The colour of the rock of `PALETTE_ARID`.
    #[export(color_no_alpha)]
    #[init(val = color(BuiltInLook::default().arid_rock_color))]
    arid_rock_color: Watched<Color>,

    /// Whether bodies and rays collide with the terrain, and a `NavGrid3D` bakes it.
    #[export_group(name = "Collision", prefix = "collision_")]
    #[export]
    #[var(set)]
    #[init(val = true)]
    collision_enabled: bool,
    /// The physics layers that the terrain is in.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    collision_layer: i64,

    /// Where colliders come and go, they reach this far around each viewer.
    #[export(range = (0.0, 500.0, 1.0, suffix = "m"))]
    #[init(val = 64.0)]
    collision_distance: f64,
    /// Keeps colliders under every `CharacterBody3D` and `RigidBody3D`, and not just under those in the group `karst_bodies`.
    #[export]
    #[init(val = true)]
    collision_tracks_all_bodies: bool,

    /// This region's bakes take the terrain in, wherever in the scene it is. In a game, new land has it baked again.
    #[export_group(name = "Navigation")]
    #[export]
    #[var(get, set)]
    navigation_region: PhantomVar<Option<Gd<NavigationRegion3D>>>,

    /// Turn this off to call `generate()` or `generate_async()` yourself.
    #[export_group(name = "Generation")]
    #[export]
    #[init(val = true)]
    generate_on_ready: bool,
    /// The game starts at once on land that is eroded only coarsely, without water, roads and scatters. The full detail
    /// follows from a worker, with `generated`. Until then `is_generating()` is true, and heights are those of the
    /// coarse land.
    #[export]
    starts_coarse: bool,
    /// Keeps the results of erosion in `user://karst_cache`, so that the next start need not compute them. The project
    /// setting `karst/terrain/disk_cache_megabytes` limits that folder.
    #[export]
    disk_cache_enabled: bool,
    /// 0 uses every core. The land does not depend on it.
    #[export(range = (0.0, 64.0, 1.0, or_greater))]
    max_threads: Watched<i64>,

    data: TerrainData,
    /// Reading the settings brings this up to date, and does not borrow the node mutably.
    stamps: Mutex<StampRoster>,
    /// The water and the roads as they were last read.
    geography: Mutex<GeographySettings>,
    has_geography_changed: AtomicBool,
    pending_change: Option<PendingChange>,
    mesher: Mesher,
    collision: Collision,
    look: Look,
    navmesh: NavmeshSource,
    tracker: ViewerTracker,
    budget: Rc<FrameBudget>,
    preview: Preview,
    layer_cache: LayerCache,
    pictures: Pictures,
    prerequisite: Option<Prerequisite>,
    job: Background<GenerationResult>,
    staged: Lendable<StagedLand>,
    is_land_from_worker: bool,
    /// The node has had its notification of being ready, and generates at the signal that follows.
    #[init(val = { connect_ready(&base.to_init_gd()); false })]
    awaits_ready_signal: bool,
    last_error: LastError,
    base: Base<Node3D>,
}

guarded!(ProceduralTerrain, last_error);

#[godot_api]
impl INode3D for ProceduralTerrain {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::ENTER_TREE | Node3DNotification::EXTENSION_RELOADED => {
                self.base_mut().add_to_group(TERRAIN_GROUP);
                self.base_mut().set_process_internal(in_editor());
                let is_in_tree = self.base().is_inside_tree();
                self.follow_tree(is_in_tree);
            }
            Node3DNotification::CHILD_ORDER_CHANGED => self.note_order_of_stamps(),
            Node3DNotification::EXIT_TREE => self.follow_tree(false),
            Node3DNotification::READY if self.base().is_blocking_signals() => {
                unborrowed(self, Self::generate_if_due)
            }
            Node3DNotification::READY => self.awaits_ready_signal = true,
            Node3DNotification::INTERNAL_PROCESS if in_editor() => unborrowed(self, Self::update_preview),
            _ => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let has_built_in_surfaces = self.surfaces.is_empty();
        let is_arid = *self.palette == Self::PALETTE_ARID;
        let applies = match property.property_name.to_string().as_str() {
            "arid_ground_color" | "arid_rock_color" => has_built_in_surfaces && is_arid,
            "lush_color" | "dirt_color" | "sand_color" | "scree_color" | "rock_color" => {
                has_built_in_surfaces && !is_arid
            }
            "palette" | "shore_line" | "snow_line" | "rock_slope" | "dry_color" | "snow_color" => {
                has_built_in_surfaces
            }
            "collision_layer" => self.collision_enabled,
            "view_distance" | "origin_shift_distance" => *self.endless,
            "lod_mode" => !*self.endless,
            name => *self.cave_enabled || name == "cave_enabled" || !name.starts_with("cave_"),
        };
        if !applies {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let warnings =
            self.read_settings().map_or_else(|cause| vec![format!("{cause}.")], |settings| settings.warnings);
        let of_edits =
            self.edits_for(*self.cell_size as f32).err().map(|failure| format!("{}.", failure.message));
        let mistake = self.look.problems.mistake.as_ref().map(|cause| format!("{cause}."));
        let of_look =
            mistake.iter().filter(|mistake| !warnings.contains(mistake)).chain(&self.look.problems.warnings);
        warnings.iter().chain(&of_edits).chain(of_look).map(GString::from).collect()
    }
}

#[threads(deferred)]
#[godot_api]
impl ProceduralTerrain {
    /// Smooth, rounded hills.
    #[constant]
    const NOISE_PERLIN: i64 = 0;
    /// Like Perlin, with fewer features along the axes.
    #[constant]
    const NOISE_SIMPLEX: i64 = 1;
    /// Soft, even hills.
    #[constant]
    const NOISE_OPEN_SIMPLEX: i64 = 2;
    /// A smoother simplex.
    #[constant]
    const NOISE_SUPER_SIMPLEX: i64 = 3;
    /// Blocky plateaus.
    #[constant]
    const NOISE_VALUE: i64 = 4;
    /// A random height at each vertex.
    #[constant]
    const NOISE_WHITE: i64 = 5;
    /// Rolling land.
    #[constant]
    const FRACTAL_FBM: i64 = 0;
    /// Sharp crests.
    #[constant]
    const FRACTAL_RIDGED: i64 = 1;
    /// Round mounds with creases between them.
    #[constant]
    const FRACTAL_BILLOW: i64 = 2;

    /// Grass, grey rock and snow.
    #[constant]
    const PALETTE_TEMPERATE: i64 = 0;
    /// Sand, scrub and banded red rock.
    #[constant]
    const PALETTE_ARID: i64 = 1;

    /// The index of the built-in grass.
    #[constant]
    const SURFACE_GRASS: i64 = 0;
    /// The index of the built-in dirt.
    #[constant]
    const SURFACE_DIRT: i64 = 1;
    /// The index of the built-in sand.
    #[constant]
    const SURFACE_SAND: i64 = 2;
    /// The index of the built-in scree.
    #[constant]
    const SURFACE_SCREE: i64 = 3;
    /// The index of the built-in rock.
    #[constant]
    const SURFACE_ROCK: i64 = 4;
    /// The index of the built-in snow.
    #[constant]
    const SURFACE_SNOW: i64 = 5;

    /// In chunks if it has more vertices than 1025 by 1025, or more caves than fit under 513 by 513.
    #[constant]
    const LOD_AUTO: i64 = 0;
    /// In chunks at any size.
    #[constant]
    const LOD_ALWAYS: i64 = 1;
    /// As one mesh.
    #[constant]
    const LOD_NEVER: i64 = 2;

    /// A chunk has come. It is (column, level, row), and level 0 is the finest.
    #[signal]
    fn chunk_loaded(chunk: Vector3i, mesh: Gd<ArrayMesh>, heightmap: Gd<Image>);

    /// A chunk has gone.
    #[signal]
    fn chunk_unloaded(chunk: Vector3i, mesh: Gd<ArrayMesh>, heightmap: Gd<Image>);

    /// All chunks are there, after some were missing or after `add_viewer()`.
    #[signal]
    fn streaming_finished();

    /// The land and the nodes around it have moved by this much. Add it to any global position that a script keeps.
    #[signal]
    fn origin_shifted(by: Vector3);

    /// New land is in place, with its collider. Land in chunks builds its whole mesh for a listener, which is slow if it is large.
    #[signal]
    fn generated(mesh: Gd<ArrayMesh>, heightmap: Gd<Image>);

    /// New land is in place. Unlike `generated`, this builds no mesh for a listener.
    #[signal]
    fn land_replaced();

    /// Edits or stamps have changed the ground within a global box. Heights are right by now, and colliders by the next
    /// physics frame.
    #[signal]
    fn region_changed(region: Aabb);

    /// `generate_async()` has come further. The ratio goes from 0 to 1.
    #[signal]
    fn generation_progressed(ratio: f64);

    /// Generating failed, and the land from before stays.
    #[signal]
    fn generation_failed(message: GString);

    #[func]
    fn set_edits(&mut self, edits: Option<Gd<KarstTerrainEdits>>) {
        self.hold_edits(edits);
        unborrowed(self, |this| Self::follow_overlay(&this));
    }

    #[func]
    fn set_material(&mut self, material: Option<Gd<Material>>) {
        self.material = material;
        unborrowed(self, |this| Self::refresh_look(&this));
        self.base_mut().notify_property_list_changed();
    }

    #[func]
    fn set_palette(&mut self, palette: i64) {
        self.palette.replace(palette);
        unborrowed(self, |this| Self::refresh_look(&this));
        self.base_mut().notify_property_list_changed();
    }

    #[func]
    fn set_shore_line(&mut self, share: f64) {
        self.shore_line.replace(share);
        unborrowed(self, |this| Self::refresh_look(&this));
    }

    #[func]
    fn set_snow_line(&mut self, share: f64) {
        self.snow_line.replace(share);
        unborrowed(self, |this| Self::refresh_look(&this));
    }

    #[func]
    fn set_endless(&mut self, endless: bool) {
        self.endless.replace(endless);
        self.base_mut().notify_property_list_changed();
    }

    #[func]
    fn set_cave_enabled(&mut self, enabled: bool) {
        self.cave_enabled.replace(enabled);
        self.base_mut().notify_property_list_changed();
    }

    #[func]
    fn set_collision_enabled(&mut self, enabled: bool) {
        if std::mem::replace(&mut self.collision_enabled, enabled) != enabled {
            unborrowed(self, |this| Self::rebuild_colliders(&this));
            self.base_mut().notify_property_list_changed();
        }
    }

    #[func]
    fn set_collision_layer(&mut self, layer: i64) {
        if std::mem::replace(&mut self.collision_layer, layer) != layer && self.collision.has_tiles() {
            unborrowed(self, |this| Self::rebuild_colliders(&this));
        } else if let Some(mut body) = single_body(&self.base()) {
            body.set_collision_layer(layer as u32);
        }
    }

    #[threads(any)]
    #[func]
    fn get_navigation_region(&self) -> Option<Gd<NavigationRegion3D>> {
        self.navmesh.region()
    }

    #[func]
    fn set_navigation_region(&mut self, region: Option<Gd<NavigationRegion3D>>) {
        self.navmesh.set_region(region);
        let is_in_tree = self.base().is_inside_tree();
        self.follow_tree(is_in_tree);
        unborrowed(self, |this| Self::update_navmesh(&this, true));
    }
}
