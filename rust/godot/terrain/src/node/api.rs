//! The methods that scripts and the engine call on a terrain. Each only converts, and hands the work to a part.

use godot::classes::{ArrayMesh, Image, NavigationMesh, NavigationMeshSourceGeometryData3D};
use godot::global::Error;
use godot::prelude::*;
use karst_base::Progress;

use karst_scene::burial::{self, BurialCause};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::far_grounds::BODY_GROUP;
use karst_scene::last_error::Failure;
use karst_scene::objects::{global_transform, in_editor, members};
use karst_scene::threads::{check_access, threads};
use karst_terrain::{Channel, Landscape};

use super::follower::followers_of;

use super::{ProceduralTerrain, TERRAIN_GROUP};
use crate::disk_cache::shared_disk_cache;
use crate::look::StoredArrays;
use crate::mesh::{self, EngineBytes, raster_image};
use crate::preset::{self, BUILT_IN_PRESETS, KarstTerrainPreset};
use crate::streaming::{VIEWER_GROUP, note_if_moving};
use crate::{export, navmesh};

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
    /// `"alpine"`. Its scatters become children, in place of those of the preset before. On an error, nothing changes. In a game, call `generate()` afterwards.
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
    /// paths. `with_scatters` adds the scatters and the grass among its children, and needs the main thread.
    #[func(gd_self)]
    fn save_preset(this: Gd<Self>, path: GString, #[opt(default = false)] with_scatters: bool) -> Error {
        let access = if with_scatters {
            check_access(&this.clone().upcast::<Node3D>(), "its scatters")
        } else {
            Ok(())
        };
        let read = access
            .and_then(|()| preset::of_terrain(&mut this.bind().reader(), &this.bind().layers, with_scatters));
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

    /// Has chunks and colliders built around a node, by putting it in the group `karst_viewers`. Chunks follow the first 8.
    #[threads(deferred)]
    #[func]
    fn add_viewer(&mut self, mut viewer: Gd<Node3D>) {
        viewer.call_thread_safe("add_to_group", vslice![VIEWER_GROUP]);
        self.mesher.expect_streaming();
        if !self.mesher.has_chunks() {
            self.base_mut().call_deferred("emit_signal", vslice!["streaming_finished"]);
        }
    }

    /// Undoes `add_viewer()`. A viewer that is freed needs no removing.
    #[threads(deferred)]
    #[func]
    fn remove_viewer(&self, mut viewer: Gd<Node3D>) {
        viewer.call_thread_safe("remove_from_group", vslice![VIEWER_GROUP]);
    }

    /// Keeps colliders under a node and on its way, by putting it in the group `karst_bodies`.
    #[threads(deferred)]
    #[func]
    fn register_body(&self, mut body: Gd<Node3D>) {
        body.call_thread_safe("add_to_group", vslice![BODY_GROUP]);
    }

    /// Undoes `register_body()`. A body that is freed needs no removing.
    #[threads(deferred)]
    #[func]
    fn unregister_body(&self, mut body: Gd<Node3D>) {
        body.call_thread_safe("remove_from_group", vslice![BODY_GROUP]);
    }

    /// Builds the colliders around a global position now, for a ray or a move in this same frame. They last 2 s unless somebody comes near.
    #[threads(main)]
    #[func(gd_self)]
    pub(super) fn load_collision_at(this: Gd<Self>, position: Vector3, #[opt(default = 4.0)] radius: f64) {
        let Some(view) = Self::current_view(&this) else { return };
        Self::apply_pending_change(&this);
        let bodies = [view.body_at(position, radius)];
        Self::collision(&this).ensure_colliders(&bodies);
        Self::report_refusal(&this);
        followers_of(&this).for_each(|follower| follower.ensure_colliders(&bodies));
    }

    /// Builds all that the viewers should see now, on every core, with the scatters on it. For a loading screen.
    #[threads(main)]
    #[func(gd_self)]
    fn finish_streaming(this: Gd<Self>) {
        Self::generate_early(&this);
        if !this.is_instance_valid() {
            return;
        }
        Self::follow_stamps(&this);
        Self::follow_geography(&this);
        if !this.is_instance_valid() {
            return;
        }
        Self::apply_pending_change(&this);
        Self::finish_chunks(&this);
        Self::finish_look(&this, 1.0);
        followers_of(&this).for_each(|follower| follower.finish_streaming());
    }

    /// Whether any chunk that a viewer should see is still missing.
    #[func]
    fn is_streaming(&self) -> bool {
        self.mesher.is_streaming()
    }

    /// `frame_time` (ms of the main thread in the last frame, with its scatters), `chunks`, `chunks_missing`, `chunks_built`,
    /// `pages` (of surfaces), `colliders`, `stalls` (frames that waited for a collider) and `cache_bytes`.
    #[threads(main)]
    #[func]
    fn get_streaming_stats(&self) -> VarDictionary {
        let mut stats = VarDictionary::new();
        stats.set("frame_time", self.budget.last_frame().as_secs_f64() * 1000.0);
        let cache = ("cache_bytes", self.data.current().map_or(0, |current| current.land.cache_bytes()));
        for (name, count) in self
            .mesher
            .statistics()
            .into_iter()
            .chain(self.collision.statistics())
            .chain([("pages", self.look.page_count()), cache])
        {
            stats.set(name, count as i64);
        }
        stats
    }

    /// Each loaded chunk as (column, level, row). Those that finer ones stand in for are loaded too, and hidden.
    #[func(gd_self)]
    fn get_chunks(this: Gd<Self>) -> Array<Vector3i> {
        Self::read_mesher(&this, |mesher| mesher.chunk_keys()).into_iter().collect()
    }

    /// Whether a chunk is loaded and drawn.
    #[threads(group)]
    #[func]
    fn is_chunk_visible(&self, chunk: Vector3i) -> bool {
        self.mesher.tile_node(chunk).and_then(|tile| tile.node()).is_some_and(|node| node.is_visible())
    }

    /// A loaded chunk's mesh, or null. Its first vertices are those of its heightmap, row by row.
    #[func(gd_self)]
    fn get_chunk_mesh(this: Gd<Self>, chunk: Vector3i) -> Option<Gd<ArrayMesh>> {
        Self::read_mesher(&this, |mesher| Some(mesher.chunk(chunk)?.mesh.clone()))
    }

    /// A loaded chunk's heights as `FORMAT_RF`, a pixel per vertex, or null.
    #[func(gd_self)]
    fn get_chunk_heightmap(this: Gd<Self>, chunk: Vector3i) -> Option<Gd<Image>> {
        Self::read_mesher(&this, |mesher| mesher.chunk(chunk)?.heightmap())
    }

    /// The global transform of a chunk's mesh, whose origin is in its middle. It need not be loaded.
    #[func(gd_self)]
    fn get_chunk_transform(this: Gd<Self>, chunk: Vector3i) -> Transform3D {
        let position = Self::read_mesher(&this, |mesher| mesher.chunk_position(chunk));
        global_transform(&this).engine().translated_local(position.unwrap_or_default())
    }

    /// Brings the land at a global position to this node, by changing `offset`. All other nodes of its world but its
    /// ancestors move along, and `origin_shifted` tells by how much. Only for endless land.
    #[threads(main)]
    #[func(gd_self)]
    fn shift_origin(this: Gd<Self>, position: Vector3) -> Error {
        let outcome = Self::shift_origin_to(&this, position);
        if this.is_instance_valid() { Self::settle(&this, outcome) } else { Error::OK }
    }

    /// For `KarstPlayer`. Lifts a person's body out of the terrains of its world, and returns whether it was buried.
    #[func]
    fn _lift_if_buried(body: Gd<Node3D>) -> bool {
        let cause = BurialCause::Placement { middle_height: 1.0, clearance: 0.2 };
        burial::lift_onto_any_ground(&body, body.get_global_position().glam(), cause)
    }

    #[func(gd_self)]
    fn _note_node(_this: Gd<Self>, node: Gd<Node>) {
        note_if_moving(node);
    }

    #[func(gd_self)]
    fn _stream(this: Gd<Self>) {
        Self::process_frame(&this);
    }

    #[func(gd_self)]
    fn _prepare_physics(this: Gd<Self>) {
        Self::physics_frame(&this);
    }

    #[func(gd_self)]
    fn _get_ready(mut this: Gd<Self>) {
        if std::mem::take(&mut this.bind_mut().awaits_ready_signal) {
            Self::generate_if_due(this);
        }
    }

    #[func]
    fn _invalidate_pictures(&self) {
        self.pictures.invalidate();
    }

    #[func]
    fn _note_settings_changed(&self) {
        self.preview.note_change();
    }

    #[func(gd_self)]
    fn _feed_navmesh(
        this: Gd<Self>,
        navmesh: Gd<NavigationMesh>,
        mut source: Gd<NavigationMeshSourceGeometryData3D>,
        node: Gd<Node>,
    ) {
        let is_asked = this.bind().navmesh.answers_for(&navmesh, &node);
        if let Some(view) = is_asked.then(|| Self::view_for_query(&this)).flatten() {
            navmesh::add_geometry(&view, &mut source);
        }
    }

    #[func(gd_self)]
    fn _step_navmesh(this: Gd<Self>) {
        Self::navmesh(&this).step_changes(Self::view(&this));
    }

    #[func(gd_self)]
    fn _bake_navmesh(this: Gd<Self>) {
        if let Some(mut region) = Self::navmesh(&this).region_to_bake() {
            members::<Self>(TERRAIN_GROUP)
                .iter_mut()
                .for_each(|terrain| terrain.bind_mut().navmesh.note_bake_of(&region));
            region.bake_navigation_mesh();
        }
    }
}
