//! The `ProceduralTerrain` node: its properties and what scripts can call.

mod baking;
mod land;
mod settings;

use std::time::Instant;

use godot::classes::notify::Node3DNotification;
use godot::classes::{
    ArrayMesh, Image, Material, NavigationMesh, NavigationMeshSourceGeometryData3D, NavigationRegion3D,
    StaticBody3D,
};
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_base::{Progress, SettingError};
use karst_terrain::TerrainSettings;
use karst_terrain::layers::Stages;
pub use land::generation_count;

use self::land::{Land, Made};
use self::settings::{BUILT_IN_PRESETS, Described};
use super::KarstTerrainPreset;
use super::layer::KarstLayer;
use super::mesh::{EngineBytes, raster_image};
use super::pictures::Pictures;
use crate::background::{self, Background};
use crate::convert::ToEngine;
use crate::last_error::{Failure, LastError};
use crate::objects::{generated_child, in_editor, unborrowed};
use crate::watched::WatchedArray;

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
    seed: i64,
    /// Vertices along X and Z: 2 to 16,385 each, and at most 4097 by 4097 in all.
    #[export]
    #[init(val = Vector2i::from_array(TerrainSettings::default().resolution.into()))]
    resolution: Vector2i,
    /// Metres between vertices.
    #[export(range = (0.001, 16.0, 0.001, or_greater, suffix = "m"))]
    #[init(val = 1.0)]
    cell_size: f64,
    /// Shifts the sampled world, in cells. Offsets that differ by `resolution - 1` share an edge.
    #[export]
    offset: Vector2i,
    /// Applied in order on top of the noise. Editing one recomputes from that layer on.
    #[export]
    layers: WatchedArray<Option<Gd<KarstLayer>>>,

    /// The kind of noise. Perlin and simplex are much the fastest.
    #[export_group(name = "Noise")]
    #[export(enum = (Perlin, Simplex, OpenSimplex, SuperSimplex, Value, White))]
    noise_type: i64,
    /// How the octaves are shaped.
    #[export(enum = (FBM, Ridged, Billow))]
    fractal_type: i64,
    /// Heights stay within this many metres above and below the node.
    #[export(range = (0.0, 200.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = 24.0)]
    amplitude: f64,
    /// Of the largest hills, per metre: 0.01 makes them about 100 m apart.
    #[export(range = (0.0001, 1.0, 0.0001, exp, or_greater, suffix = "/m"))]
    #[init(val = 0.01)]
    frequency: f64,
    /// How many ever finer layers of noise are added up.
    #[export(range = (1.0, 16.0, 1.0))]
    #[init(val = 5)]
    octaves: i64,
    /// How many times finer each octave is than the one before.
    #[export(range = (1.0, 4.0, 0.01, or_less, or_greater))]
    #[init(val = 2.0)]
    lacunarity: f64,
    /// How strong each octave is, relative to the one before. Higher is rougher.
    #[export(range = (0.0, 1.0, 0.01, or_greater))]
    #[init(val = 0.45)]
    persistence: f64,

    /// Replaces the built-in look, which shades by slope, height and erosion.
    #[export_group(name = "Look")]
    #[export]
    #[var(set)]
    material: Option<Gd<Material>>,
    /// The built-in look's colours.
    #[export(enum = (Temperate, Arid))]
    #[var(set)]
    palette: i64,
    /// Sand lies below this share of the way from the lowest possible height to the highest.
    #[export(range = (-0.2, 1.2, 0.001))]
    #[var(set)]
    #[init(val = 0.29)]
    shore_line: f64,
    /// Snow lies above this share.
    #[export(range = (-0.2, 1.2, 0.001))]
    #[var(set)]
    #[init(val = 0.75)]
    snow_line: f64,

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
    /// 0 uses every core. The land does not depend on it.
    #[export(range = (0.0, 64.0, 1.0, or_greater))]
    max_threads: i64,

    land: Option<Land>,
    stages: Stages,
    pictures: Pictures,
    job: Background<Made<Vec<u8>>>,
    /// What the editor last tried to show, and since when.
    previewed: Option<(Result<Described, SettingError>, Instant)>,
    is_collider_stale: bool,
    navmesh_parser: Option<baking::NavmeshParser>,
    /// By its id, since it may be freed.
    region: Option<InstanceId>,
    is_navmesh_stale: bool,
    last_error: LastError,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for ProceduralTerrain {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::ENTER_TREE | Node3DNotification::EXTENSION_RELOADED => {
                self.base_mut().add_to_group(TERRAIN_GROUP);
                self.base_mut().set_process_internal(in_editor());
                let is_in_tree = self.base().is_inside_tree();
                self.update_parser(is_in_tree);
            }
            Node3DNotification::EXIT_TREE => self.update_parser(false),
            Node3DNotification::READY => unborrowed(self, Self::generate_if_due),
            Node3DNotification::INTERNAL_PROCESS if in_editor() => unborrowed(self, Self::preview),
            _ => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let name = property.property_name.to_string();
        let is_of_look = ["palette", "shore_line", "snow_line"].contains(&&*name);
        if name == "collision_layer" && !self.collision_enabled || is_of_look && self.material.is_some() {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let warnings =
            Self::describe(&self.to_gd()).map_or_else(|cause| vec![format!("{cause}.")], |now| now.lacks);
        warnings.iter().map(GString::from).collect()
    }
}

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

    /// New land is in place, with its collider.
    #[signal]
    fn generated(mesh: Gd<ArrayMesh>, heightmap: Gd<Image>);

    /// `generate_async()` has come further. The ratio goes from 0 to 1.
    #[signal]
    fn generation_progressed(ratio: f64);

    /// Generating failed, and the land from before stays.
    #[signal]
    fn generation_failed(message: GString);

    /// Makes the mesh, heightmap and collider now. On an error, the land from before stays.
    #[func(gd_self)]
    fn generate(mut this: Gd<Self>) -> Error {
        this.bind_mut().job.cancel();
        let (described, stages) = (Self::describe_afresh(&this), this.bind().stages.clone());
        let result = described
            .map_err(Failure::from)
            .and_then(|described| Made::of(described, &stages, &Progress::default()));
        Self::finish(this, result.map(|made| made.map(|bytes: EngineBytes| bytes.0)), false)
    }

    /// Generates on a worker thread, and then emits `generated` or `generation_failed`. A newer
    /// request replaces this one.
    #[func(gd_self)]
    fn generate_async(this: Gd<Self>) {
        Self::start(this.clone(), Self::describe_afresh(&this));
    }

    /// Stops `generate_async()`, which then emits nothing.
    #[func]
    fn cancel_generation(&mut self) {
        self.job.cancel();
    }

    /// Whether `generate_async()` is still at work.
    #[func]
    fn is_generating(&self) -> bool {
        self.job.is_running()
    }

    /// The heights for the current settings, without touching the scene. Null on an error.
    #[func(gd_self)]
    fn generate_heightmap(this: Gd<Self>) -> Option<Gd<Image>> {
        let mut image = None;
        Self::note(this.clone(), Self::try_heightmap(&this).map(|made| image = made));
        image
    }

    /// Takes all settings and layers from a `.ron` file, or from a built-in preset by its name, such as
    /// `"alpine"`. On an error, nothing changes. In a game, call `generate()` afterwards.
    #[func(gd_self)]
    fn load_preset(mut this: Gd<Self>, path: GString) -> Error {
        let outcome = Self::preset_text(&path).and_then(|text| Self::take_preset(&mut this, &text, &path));
        Self::note(this, outcome)
    }

    /// The same as `load_preset()`, for a `.ron` file that was loaded as a resource.
    #[func(gd_self)]
    fn apply_preset(mut this: Gd<Self>, preset: Option<Gd<KarstTerrainPreset>>) -> Error {
        let outcome = match preset {
            Some(preset) => {
                Self::take_preset(&mut this, &preset.bind().source.to_string(), &preset.get_path())
            }
            None => Err(Failure::new(Error::ERR_INVALID_PARAMETER, "the preset is null")),
        };
        Self::note(this, outcome)
    }

    /// Writes the settings and layers as a `.ron` file. Maps and pictures are named by their paths.
    #[func(gd_self)]
    fn save_preset(this: Gd<Self>, path: GString) -> Error {
        Self::note(this.clone(), Self::write_preset(&this, &path))
    }

    /// The names of the built-in presets.
    #[func]
    fn get_preset_names() -> PackedStringArray {
        BUILT_IN_PRESETS.iter().map(|(name, _)| GString::from(*name)).collect()
    }

    /// Writes the generated heights. An `.exr` holds metres. A `.png`, `.r16` or `.raw` holds 16-bit
    /// levels that span `get_height_range()`.
    #[func(gd_self)]
    fn export_heightmap(this: Gd<Self>, path: GString) -> Error {
        let outcome = Self::write_heightmap(this.clone(), &path);
        if this.is_instance_valid() { Self::note(this, outcome) } else { Error::FAILED }
    }

    /// Writes the land as a scene that needs no Karst, with its mesh and collision shape in `.res` files beside it.
    #[func(gd_self)]
    fn bake_scene(this: Gd<Self>, path: GString) -> Error {
        let outcome = Self::write_scene(this.clone(), &path);
        if this.is_instance_valid() { Self::note(this, outcome) } else { Error::FAILED }
    }

    /// The lowest and the highest generated height, in metres above the node.
    #[func(gd_self)]
    fn get_height_range(this: Gd<Self>) -> Vector2 {
        Self::with_land(this, |land| Some(Vector2::new(land.field.bounds().0.y, land.field.bounds().1.y)))
            .unwrap_or_default()
    }

    /// `FORMAT_RF`: the square metres that drain through each vertex. Null without an erosion layer.
    #[func(gd_self)]
    fn get_flow_map(this: Gd<Self>) -> Option<Gd<Image>> {
        Self::with_land(this, |land| raster_image(&land.maps.as_ref()?.flow))
    }

    /// `FORMAT_RF`: the metres of scree and silt on each vertex. Null without an erosion layer.
    #[func(gd_self)]
    fn get_sediment_map(this: Gd<Self>) -> Option<Gd<Image>> {
        Self::with_land(this, |land| raster_image(&land.maps.as_ref()?.sediment))
    }

    /// `FORMAT_RF`: the slope at each vertex, in degrees. Null before the first generation.
    #[func(gd_self)]
    fn get_slope_map(this: Gd<Self>) -> Option<Gd<Image>> {
        Self::with_land(this, |land| raster_image(&land.field.slopes()))
    }

    /// How many layers it has computed in all. An edit adds those from the edited one on.
    #[func]
    fn get_computed_layer_count(&self) -> i64 {
        self.stages.layers_run() as i64
    }

    /// The mesh, with normals, tangents and UVs. Null before the first generation.
    #[func(gd_self)]
    fn get_mesh(this: Gd<Self>) -> Option<Gd<ArrayMesh>> {
        Self::with_land(this, |land| Some(land.mesh.clone()))
    }

    /// `FORMAT_RF`, in metres above the node, a pixel per vertex. Null before the first generation.
    #[func(gd_self)]
    fn get_heightmap(this: Gd<Self>) -> Option<Gd<Image>> {
        Self::with_land(this, |land| land.heightmap.clone())
    }

    /// The global height of the drawn surface above or below a global position. `NAN` off the terrain.
    #[func(gd_self)]
    pub fn get_height_at(this: Gd<Self>, position: Vector3) -> f64 {
        Self::surface_at(this, position).map_or(f64::NAN, |(point, _)| point.y)
    }

    /// The global normal of the triangle above or below a global position. `Vector3.UP` off the terrain.
    #[func(gd_self)]
    fn get_normal_at(this: Gd<Self>, position: Vector3) -> Vector3 {
        Self::surface_at(this, position).map_or(Vector3::UP, |(_, normal)| normal.engine())
    }

    /// Why the last generation, preset or export failed, or nothing if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    #[func]
    fn set_material(&mut self, material: Option<Gd<Material>>) {
        self.material = material;
        self.apply_material();
        self.base_mut().notify_property_list_changed();
    }

    #[func]
    fn set_collision_enabled(&mut self, enabled: bool) {
        if std::mem::replace(&mut self.collision_enabled, enabled) != enabled {
            unborrowed(self, Self::rebuild_collider);
            self.base_mut().notify_property_list_changed();
        }
    }

    #[func]
    fn set_collision_layer(&mut self, layer: i64) {
        self.collision_layer = layer;
        if let Some(mut body) = generated_child::<StaticBody3D>(&self.base(), "Collider") {
            body.set_collision_layer(layer as u32);
        }
    }

    #[func]
    fn get_navigation_region(&self) -> Option<Gd<NavigationRegion3D>> {
        Gd::try_from_instance_id(self.region?).ok()
    }

    #[func]
    fn set_navigation_region(&mut self, region: Option<Gd<NavigationRegion3D>>) {
        self.region = region.map(|region| region.instance_id());
        let is_in_tree = self.base().is_inside_tree();
        self.update_parser(is_in_tree);
        if self.land.is_some() {
            unborrowed(self, |this| Self::refresh_navmesh(&this, true));
        }
    }

    #[func(gd_self)]
    fn _feed_navmesh(
        this: Gd<Self>,
        navmesh: Gd<NavigationMesh>,
        source: Gd<NavigationMeshSourceGeometryData3D>,
        node: Gd<Node>,
    ) {
        Self::feed_navmesh(this, &navmesh, source, &node);
    }

    #[func(gd_self)]
    fn _bake_navmesh(this: Gd<Self>) {
        Self::bake_navmesh(this);
    }

    #[func]
    fn set_palette(&mut self, palette: i64) {
        self.palette = palette;
        self.apply_material();
    }

    #[func]
    fn set_shore_line(&mut self, share: f64) {
        self.shore_line = share;
        self.apply_material();
    }

    #[func]
    fn set_snow_line(&mut self, share: f64) {
        self.snow_line = share;
        self.apply_material();
    }

    #[func]
    fn _doubt_pictures(&self) {
        self.pictures.doubt();
    }

    #[func(gd_self)]
    fn _poll_job(this: Gd<Self>) {
        if let Some(result) = background::poll(&this, "generation_progressed", |node| &mut node.job) {
            let result = result.map(|made| made.map(|bytes| PackedByteArray::from(bytes.as_slice())));
            let is_preview = in_editor() && this.is_inside_tree();
            Self::finish(this, result, is_preview);
        }
    }
}

impl ProceduralTerrain {
    fn note(mut this: Gd<Self>, outcome: Result<(), Failure>) -> Error {
        let last_error = &mut this.bind_mut().last_error;
        outcome
            .inspect(|()| last_error.clear())
            .map_or_else(|failure| last_error.report("ProceduralTerrain", failure), |()| Error::OK)
    }
}
