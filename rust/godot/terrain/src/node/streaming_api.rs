//! The methods by which scripts steer streaming and read chunks.

use godot::classes::{ArrayMesh, Image};
use godot::prelude::*;

use karst_scene::convert::ToEngine;
use karst_scene::far_grounds::BODY_GROUP;
use karst_scene::objects::global_transform;
use karst_scene::threads::threads;

use super::follower::followers_of;

use super::ProceduralTerrain;
use crate::streaming::VIEWER_GROUP;

#[threads(any)]
#[godot_api(secondary)]
impl ProceduralTerrain {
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
}
