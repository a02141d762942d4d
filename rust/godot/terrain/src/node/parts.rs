//! Access to a terrain's parts, its land, its viewers and its bodies.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::{DVec2, Vec3Swizzles};
use godot::global::Error;
use godot::prelude::*;
use karst_scene::convert::precise;
use karst_scene::far_grounds::PREPARE_NEW_CHARACTERS;
use karst_scene::last_error::Failure;
use karst_scene::objects::{global_transform, in_editor};
use karst_scene::threads;
use karst_terrain::Landscape;
use karst_terrain::chunks::Viewer;

use super::ProceduralTerrain;
use crate::collision::Collision;
use crate::mesher::Mesher;
use crate::navmesh::NavmeshSource;
use crate::part::Part;
use crate::streaming::{FrameBudget, MAX_VIEWERS, TrackedBodies, ViewerTracker, track_all_bodies};
use crate::view::TerrainView;
use crate::whole_mesh::WholeMesh;

/// A worker waits no longer for the chunks, since a script on the main thread could be waiting for the worker in turn.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

impl ProceduralTerrain {
    pub(super) fn mesher(this: &Gd<Self>) -> Part<'_, Self, Mesher> {
        Part { owner: this, select: |node| &mut node.mesher }
    }

    pub(super) fn collision(this: &Gd<Self>) -> Part<'_, Self, Collision> {
        Part { owner: this, select: |node| &mut node.collision }
    }

    pub(super) fn navmesh(this: &Gd<Self>) -> Part<'_, Self, NavmeshSource> {
        Part { owner: this, select: |node| &mut node.navmesh }
    }

    /// On another thread than the main one, this waits until the chunks are not in use.
    pub(super) fn read_mesher<T>(this: &Gd<Self>, read: impl FnOnce(&Mesher) -> T) -> T {
        let start = Instant::now();
        loop {
            let node = this.bind();
            if !node.mesher.are_chunks_in_use() || threads::is_main() || start.elapsed() > LONGEST_WAIT {
                return read(&node.mesher);
            }
            drop(node);
            std::thread::sleep(Duration::from_micros(100));
        }
    }

    pub(super) fn whole_mesh(&self) -> Option<WholeMesh> {
        let current = self.data.current()?;
        Some(self.mesher.whole_mesh(&current.land, || self.look.window_material(current)))
    }

    /// Returns `None` without land, for a transform that flattens it, or once the node has been freed.
    pub fn view(this: &Gd<Self>) -> Option<TerrainView> {
        this.is_instance_valid().then(|| this.bind().data.view(global_transform(this)))?
    }

    /// Like [`Self::view`], but a terrain that is about to get ready first generates for its present settings.
    pub fn current_view(this: &Gd<Self>) -> Option<TerrainView> {
        Self::generate_early(this);
        Self::view(this)
    }

    /// Like [`Self::current_view`], but any land that the terrain has will do.
    pub(super) fn view_for_query(this: &Gd<Self>) -> Option<TerrainView> {
        Self::view(this).or_else(|| Self::current_view(this))
    }

    /// A terrain that is about to get ready generates first, if it has no land.
    pub(super) fn land(this: &Gd<Self>) -> Option<Arc<Landscape>> {
        if this.bind().data.current().is_none() {
            Self::generate_early(this);
        }
        Self::land_of(this)
    }

    pub(super) fn land_of(this: &Gd<Self>) -> Option<Arc<Landscape>> {
        this.is_instance_valid().then(|| Some(Arc::clone(&this.bind().data.current()?.land)))?
    }

    /// Only the main thread may call this.
    pub fn budget(&self) -> Rc<FrameBudget> {
        self.budget.set_limit(self.frame_budget);
        Rc::clone(&self.budget)
    }

    pub(super) fn tracker(&mut self) -> &mut ViewerTracker {
        self.tracker.follows_camera = self.follows_camera;
        self.tracker.tracks_all_bodies = self.collision_tracks_all_bodies;
        self.tracker.collision_distance = self.collision_distance;
        &mut self.tracker
    }

    pub fn viewers(this: &Gd<Self>, view: &TerrainView) -> Vec<Viewer> {
        this.clone().bind_mut().tracker().viewers(&this.clone().upcast(), view.to_cells())
    }

    /// Lists each viewer's cell, and at how many cells from it endless land has sunk away. Finite land never does.
    pub fn horizons(this: &Gd<Self>) -> Vec<(DVec2, f64)> {
        this.bind().mesher.horizons()
    }

    /// Unlike [`Self::viewers`], this also has those that have come or moved within this frame.
    pub fn viewers_now(this: &Gd<Self>, view: &TerrainView) -> Vec<Viewer> {
        this.clone().bind_mut().tracker.invalidate();
        Self::viewers(this, view)
    }

    pub fn viewer_nodes(this: &Gd<Self>) -> Vec<Gd<Node3D>> {
        this.clone().bind_mut().tracker().viewer_nodes(&this.clone().upcast())
    }

    /// The positions are in metres from the node, so they need no land.
    pub(super) fn viewer_positions(this: &Gd<Self>) -> Vec<DVec2> {
        let nodes = Self::viewer_nodes(this);
        let position = |node: &Gd<Node3D>| {
            global_transform(this).inverse().transform_point3(precise(node.get_global_position())).xz()
        };
        nodes.iter().take(MAX_VIEWERS).map(position).filter(|position| position.is_finite()).collect()
    }

    pub(super) fn track_bodies(this: &Gd<Self>) {
        if this.bind().collision_tracks_all_bodies && !in_editor() {
            track_all_bodies(&Callable::from_object_method(this, "_note_node"));
            if let Some(prepare_new_characters) = PREPARE_NEW_CHARACTERS.get() {
                prepare_new_characters();
            }
        }
    }

    pub fn bodies(this: &Gd<Self>, view: &TerrainView) -> Rc<TrackedBodies> {
        Self::track_bodies(this);
        this.clone().bind_mut().tracker().bodies(&this.clone().upcast(), view.to_cells())
    }

    /// Unlike [`Self::bodies`], this also has those that have come or moved within this physics frame.
    pub(super) fn bodies_now(this: &Gd<Self>, view: &TerrainView) -> TrackedBodies {
        Self::track_bodies(this);
        this.clone().bind_mut().tracker().bodies_at_rest(&this.clone().upcast(), view.to_cells())
    }

    /// The physics layers that the land is solid on. There are none while collision is off.
    pub(crate) fn solid_layers(&self) -> u32 {
        if self.collision_enabled { self.collision_layer as u32 } else { 0 }
    }

    /// Notes the outcome of a script's call as the last error, and returns its code.
    pub(super) fn settle(this: &Gd<Self>, outcome: Result<(), Failure>) -> Error {
        if !this.is_instance_valid() {
            return Error::FAILED;
        }
        this.bind().last_error.settle("ProceduralTerrain", outcome).err().unwrap_or(Error::OK)
    }
}
