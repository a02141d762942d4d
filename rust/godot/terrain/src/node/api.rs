//! The methods that scripts call on a terrain. Each only converts, and hands the work to a part.

use godot::classes::{ArrayMesh, Image};
use godot::global::Error;
use godot::prelude::*;
use karst_base::Progress;

use karst_scene::convert::ToEngine;
use karst_scene::last_error::Failure;
use karst_scene::objects::in_editor;
use karst_scene::threads::{check_access, threads};
use karst_terrain::{Channel, Landscape};

use super::follower::followers_of;

use super::ProceduralTerrain;
use crate::disk_cache::shared_disk_cache;
use crate::export;
use crate::look::StoredArrays;
use crate::mesh::{self, EngineBytes, raster_image};
use crate::preset::{self, BUILT_IN_PRESETS, KarstTerrainPreset};

#[threads(any)]
#[godot_api(secondary)]
impl ProceduralTerrain {
    /// Makes the mesh, heightmap and collider now. On an error, the land from before stays.
    #[threads(main)]
    #[func(gd_self)]
    fn generate(this: Gd<Self>) -> Error {
        let code = Self::generate_now(&this, Self::viewer_positions(&this));
        if code == Error::OK && this.is_instance_valid() && !in_editor() {
            followers_of(&this).for_each(|follower| follower.finish_streaming());
        }
        code
    }

    /// Generates on a worker thread, and then emits `generated` or `generation_failed`. A newer
    /// request replaces this one.
    #[threads(deferred)]
    #[func(gd_self)]
    fn generate_async(this: Gd<Self>) {
        Self::restart_generation(&this);
    }

    /// Stops `generate_async()`, which then emits nothing.
    #[func]
    fn cancel_generation(&mut self) {
        self.abandon_generation();
    }

    /// Whether `generate_async()` is still at work, or `starts_coarse` has yet to bring the full detail.
    #[func]
    pub fn is_generating(&self) -> bool {
        self.expects_land()
    }

    /// The heights for the current settings, without touching the scene. Null on an error. Only the main thread can
    /// read the node of a `KarstFlattenLayer` that is in the scene tree.
    #[func(gd_self)]
    fn generate_heightmap(this: Gd<Self>) -> Option<Gd<Image>> {
        let generate = || -> Result<_, Failure> {
            let settings = this.bind().read_settings_and_pictures()?;
            let generator = settings.terrain.check()?.with_overlay(this.bind().overlay(&settings.terrain));
            let cache = this.bind().layer_cache.clone();
            cache.set_disk_cache(this.bind().disk_cache_enabled.then(shared_disk_cache));
            let heights: EngineBytes = generator.heightmap(&cache, &Progress::default())?;
            settings.check_functions()?;
            Ok(mesh::image(generator.resolution(), &heights.0))
        };
        let result = generate();
        this.bind().last_error.settle("ProceduralTerrain", result).ok()?
    }

    /// Why the last generation, preset or export failed, or nothing if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    /// Takes all settings and layers from a `.ron` file, or from a built-in preset by its name, such as
    /// `"alpine"`. Its scatters, grass and water become children, in place of those of the preset before. On an error,
    /// nothing changes. In a game, call `generate()` afterwards.
    #[threads(main)]
    #[func(gd_self)]
    fn load_preset(this: Gd<Self>, path: GString) -> Error {
        let outcome = preset::read(&path).and_then(|text| preset::apply(this.clone().upcast(), &text, &path));
        Self::settle(&this, outcome)
    }

    /// The same as `load_preset()`, for a `.ron` file that was loaded as a resource.
    #[threads(main)]
    #[func(gd_self)]
    fn apply_preset(this: Gd<Self>, preset: Option<Gd<KarstTerrainPreset>>) -> Error {
        let outcome = match preset {
            Some(resource) => preset::apply(
                this.clone().upcast(),
                &resource.bind().source.to_string(),
                &resource.get_path(),
            ),
            None => Err(Failure::new(Error::ERR_INVALID_PARAMETER, "the preset is null")),
        };
        Self::settle(&this, outcome)
    }

    /// Writes the settings, layers, surfaces and biomes as a `.ron` file. Maps, pictures and textures are named by their
    /// paths. `with_nodes` adds the scatters, the grass and the water among its children, and needs the main thread.
    #[func(gd_self)]
    fn save_preset(this: Gd<Self>, path: GString, #[opt(default = false)] with_nodes: bool) -> Error {
        let access =
            if with_nodes { check_access(&this.clone().upcast::<Node3D>(), "its scatters") } else { Ok(()) };
        let read = access
            .and_then(|()| preset::of_terrain(&mut this.bind().reader(), &this.bind().layers, with_nodes));
        Self::settle(&this, read.map_err(Failure::from).and_then(|read| preset::write(read, &path)))
    }

    /// The names of the built-in presets.
    #[func]
    fn get_preset_names() -> PackedStringArray {
        BUILT_IN_PRESETS.iter().map(|(name, _)| GString::from(*name)).collect()
    }

    /// The lowest and the highest generated height, in metres above the node.
    #[func(gd_self)]
    fn get_height_range(this: Gd<Self>) -> Vector2 {
        let range = |land: &Landscape| Vector2::new(land.field().bounds().0.y, land.field().bounds().1.y);
        Self::land(&this).as_deref().map(range).unwrap_or_default()
    }

    /// `FORMAT_RF`: the square metres that drain through each vertex. Null without an erosion layer.
    #[func(gd_self)]
    fn get_flow_map(this: Gd<Self>) -> Option<Gd<Image>> {
        raster_image(&Self::land(&this)?.window_channel(Channel::Flow)?)
    }

    /// `FORMAT_RF`: the metres of scree and silt on each vertex. Null without an erosion layer.
    #[func(gd_self)]
    fn get_sediment_map(this: Gd<Self>) -> Option<Gd<Image>> {
        raster_image(&Self::land(&this)?.window_channel(Channel::Sediment)?)
    }

    /// `FORMAT_RF`: the slope at each vertex, in degrees. Null before the first generation.
    #[func(gd_self)]
    fn get_slope_map(this: Gd<Self>) -> Option<Gd<Image>> {
        raster_image(&Self::land(&this)?.field().slopes())
    }

    /// How many layers it has computed in all. An edit adds those from the edited one on.
    #[func]
    fn get_computed_layer_count(&self) -> i64 {
        self.layer_cache.computed_layer_count() as i64
    }

    /// The mesh, with normals, tangents and UVs, and caves as a second surface. Of endless land, the window at `offset`.
    /// Null before the first generation.
    #[func(gd_self)]
    fn get_mesh(this: Gd<Self>) -> Option<Gd<ArrayMesh>> {
        Self::land(&this)?;
        Self::refresh_look(&this);
        // Outside the tree there are no frames in which the look could catch up.
        if this.is_instance_valid() && !this.is_inside_tree() {
            Self::finish_look(&this, 1.0);
        }
        Some(this.bind().whole_mesh()?.mesh)
    }

    /// `FORMAT_RF`, in metres above the node, a pixel per vertex. Null before the first generation.
    #[func(gd_self)]
    fn get_heightmap(this: Gd<Self>) -> Option<Gd<Image>> {
        Self::land(&this)?;
        this.bind().data.current()?.heightmap()
    }

    /// The global height of the ground above or below a global position, loaded or not, and as if it had no cave
    /// mouths. `NAN` off the terrain.
    #[func(gd_self)]
    fn get_height_at(this: Gd<Self>, position: Vector3) -> f64 {
        Self::view_for_query(&this).map_or(f64::NAN, |view| view.height_at(position))
    }

    /// The global normal of the triangle above or below a global position. `Vector3.UP` off the terrain.
    #[func(gd_self)]
    fn get_normal_at(this: Gd<Self>, position: Vector3) -> Vector3 {
        Self::view_for_query(&this)
            .and_then(|view| view.surface_at(position))
            .map_or(Vector3::UP, |(_, normal)| normal.engine())
    }

    /// Whether a global position is in the air of a cave, loaded or not.
    #[func(gd_self)]
    fn is_in_cave(this: Gd<Self>, position: Vector3) -> bool {
        Self::current_view(&this).is_some_and(|view| view.is_in_cave(position))
    }

    /// A global point on the ground in each cave mouth within `radius` of a position, nearest first. It looks at most 1,024 cells far.
    #[func(gd_self)]
    fn find_cave_mouths(this: Gd<Self>, position: Vector3, radius: f64) -> PackedVector3Array {
        Self::current_view(&this)
            .iter()
            .flat_map(|view| view.cave_mouths(position, radius))
            .map(ToEngine::engine)
            .collect()
    }

    /// Writes the generated heights. An `.exr` holds metres. A `.png`, `.r16` or `.raw` holds 16-bit
    /// levels that span `get_height_range()`.
    #[func(gd_self)]
    fn export_heightmap(this: Gd<Self>, path: GString) -> Error {
        Self::settle(&this, export::write_heightmap(Self::land(&this).as_deref(), &path))
    }

    /// Writes the land as a scene that needs no Karst, with its mesh and collision shape in `.res` files beside it.
    #[threads(main)]
    #[func(gd_self)]
    fn bake_scene(this: Gd<Self>, path: GString) -> Error {
        let land = Self::land(&this);
        if !this.is_instance_valid() {
            return Error::FAILED;
        }
        Self::refresh_look(&this);
        let node = this.bind();
        let mut arrays = StoredArrays::new();
        let material = || node.look.baked_material(node.data.current()?, &mut arrays);
        let land = land.as_deref().zip(node.whole_mesh());
        let outcome = export::write_scene(
            land,
            material,
            &this.get_name().to_string(),
            node.collision_layer as u32,
            &path,
        );
        drop(node);
        arrays.unpack();
        Self::settle(&this, outcome)
    }

    /// Brings the land at a global position to this node, by changing `offset`. All other nodes of its world but its
    /// ancestors move along, and `origin_shifted` tells by how much. Only for endless land.
    #[threads(main)]
    #[func(gd_self)]
    fn shift_origin(this: Gd<Self>, position: Vector3) -> Error {
        let outcome = Self::shift_origin_to(&this, position);
        if this.is_instance_valid() { Self::settle(&this, outcome) } else { Error::OK }
    }
}
