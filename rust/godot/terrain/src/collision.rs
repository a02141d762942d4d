//! Keeps a terrain's colliders: one body for finite land, or tiles around all that moves.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::DVec2;
use godot::classes::{CharacterBody3D, RigidBody3D, StaticBody3D};
use godot::prelude::*;
use karst_scene::burial::{self, BurialCause};
use karst_scene::character::body_node::BodyNode;
use karst_scene::children::{
    add_generated_child, child_or_new, generated_child, is_generated, remove_generated_child,
};
use karst_scene::last_error::Failure;
use karst_scene::lendable::Lendable;
use karst_scene::objects::in_editor;
use karst_scene::physics;
use karst_terrain::chunks::TrackedBody;
use karst_terrain::{CaveMesh, ChangedArea, Landscape};

use crate::body_shapes::{BodyShapes, SquareParts, StagedShapes};
use crate::collision_shapes::GroundTiles;
use crate::part::{Part, PartOwner};
use crate::streaming::{TileHolder, TrackedBodies};
use crate::view::TerrainView;

const COLLIDER_CHILD: &str = "Collider";
/// The editor gets no single body for more vertices than this, since building it would stall the view.
const MAX_EDITOR_VERTICES: usize = 1025 * 1025;
/// Nothing moves in the editor, so its colliders follow edits only after a pause of this length.
const EDITOR_PAUSE: Duration = Duration::from_millis(250);

/// The land that colliders are to be made for.
pub struct CollisionLand {
    pub land: Arc<Landscape>,
    pub centre: DVec2,
    pub is_chunked: bool,
    pub layer: u32,
    pub expects_edits: bool,
}

/// Caves that are too many for one mesh are too many for one body.
pub fn needs_tiles(land: &Landscape, is_chunked: bool) -> bool {
    !land.is_bounded() || is_chunked && land.has_caves()
}

#[derive(Default)]
pub struct Collision {
    tiles: Lendable<GroundTiles>,
    body_shapes: Lendable<BodyShapes>,
    /// The editor's preview has new land, and has not built its colliders yet.
    is_stale: bool,
    /// The edits that the editor's colliders lack, and when the last one came.
    postponed: Option<(ChangedArea, Instant)>,
}

impl Collision {
    pub fn has_tiles(&self) -> bool {
        self.tiles.exists()
    }

    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    pub fn invalidate(&mut self) {
        self.tiles.set(None);
        self.body_shapes.set(None);
        self.is_stale = true;
        self.postponed = None;
    }

    /// Puts staged shapes in place, and returns the old ones, which are disabled.
    pub fn take_staged(&mut self, staged: StagedShapes) -> BodyShapes {
        let old = self.body_shapes.take().unwrap_or_default();
        staged.switch_from(&old);
        self.body_shapes.set(Some(staged.added));
        self.is_stale = false;
        old
    }

    pub fn postpone(&mut self, area: &ChangedArea) {
        let mut all = self.postponed.take().map(|(all, _)| all).unwrap_or_default();
        all.extend(area);
        self.postponed = Some((all, Instant::now()));
    }

    pub fn take_postponed(&mut self) -> Option<ChangedArea> {
        self.postponed.take_if(|(_, last)| last.elapsed() >= EDITOR_PAUSE).map(|(area, _)| area)
    }

    pub fn is_behind(&self) -> bool {
        self.tiles.get().is_some_and(GroundTiles::is_behind)
    }

    /// Returns the error to report, if the engine has refused a tile's body since the last call.
    pub fn take_refusal(&self) -> Option<Failure> {
        self.tiles.get()?.take_refusal()
    }

    pub fn statistics(&self) -> [(&'static str, usize); 2] {
        let tiles = self.tiles.get();
        [
            ("colliders", tiles.map_or(0, GroundTiles::count)),
            ("stalls", tiles.map_or(0, |tiles| tiles.stalls as usize)),
        ]
    }
}

/// The one body of finite land, if the terrain has that.
pub fn single_body(terrain: &Node) -> Option<Gd<StaticBody3D>> {
    generated_child(terrain, COLLIDER_CHILD)
}

impl<O: PartOwner> Part<'_, O, Collision> {
    fn lend_tiles<T>(&self, work: impl FnOnce(&mut GroundTiles) -> T) -> Option<T> {
        self.lend(|collision| &mut collision.tiles, work)
    }

    /// Replaces the tiles within a changed area. Returns `false` if the colliders must be rebuilt instead.
    pub fn apply_change(&self, land: &Arc<Landscape>, area: &ChangedArea) -> bool {
        let on_body = || {
            let mut body = single_body(&self.node()?.upcast::<Node>())?;
            self.lend(
                |collision| &mut collision.body_shapes,
                |shapes| shapes.apply_change(&mut body, land, area),
            )
        };
        self.lend_tiles(|tiles| tiles.apply_change(land, area)).or_else(on_body).is_some()
    }

    /// Makes all colliders anew, or removes them for `None`. `caves` is called only for a single body with caves.
    pub fn rebuild(
        &self,
        wanted: Option<CollisionLand>,
        caves: impl FnOnce(&Landscape) -> Arc<CaveMesh>,
    ) -> Result<(), Failure> {
        self.with(|collision| {
            collision.invalidate();
            collision.is_stale = false;
        });
        let Some(mut terrain) = self.node() else { return Ok(()) };
        match wanted {
            Some(wanted) if needs_tiles(&wanted.land, wanted.is_chunked) => {
                let holder = TileHolder::new(&mut terrain, COLLIDER_CHILD, &wanted.land, wanted.centre);
                self.with(|collision| collision.tiles.set(Some(GroundTiles::of_land(holder, wanted.layer))));
            }
            Some(CollisionLand { land, layer, expects_edits, .. })
                if !in_editor() || land.size().element_product() <= MAX_EDITOR_VERTICES =>
            {
                let mut body = single_body(&terrain).unwrap_or_else(StaticBody3D::new_alloc);
                body.set_collision_layer(layer);
                let shapes = BodyShapes::new(&mut body, &land, expects_edits, || caves(&land));
                self.with(|collision| collision.body_shapes.set(Some(shapes)));
                if !is_generated(&body) {
                    remove_generated_child(&mut terrain, COLLIDER_CHILD);
                    add_generated_child(&mut terrain, COLLIDER_CHILD, &body);
                }
                if physics::is_refused(&body) {
                    // The next generation then tries a new body.
                    remove_generated_child(&mut terrain, COLLIDER_CHILD);
                    return Err(physics::out_of_bodies());
                }
            }
            _ => remove_generated_child(&mut terrain, COLLIDER_CHILD),
        }
        Ok(())
    }

    /// Prepares to give the one body new shapes. Returns `None` if the terrain has tiles in its place.
    pub fn stage(&self, squares: Vec<SquareParts>, layer: u32) -> Option<StagedShapes> {
        let mut terrain =
            self.node().filter(|_| self.with(|collision| collision.has_tiles()) == Some(false))?;
        let mut body = child_or_new::<StaticBody3D>(&mut terrain, COLLIDER_CHILD);
        body.set_collision_layer(layer);
        if physics::is_refused(&body) {
            remove_generated_child(&mut terrain, COLLIDER_CHILD);
            return None;
        }
        Some(StagedShapes::new(body, squares))
    }

    /// Builds the tiles that the bodies could touch, now.
    pub fn ensure_colliders(&self, bodies: &[TrackedBody]) {
        self.lend_tiles(|tiles| tiles.ensure(bodies, 0.0));
    }

    /// Makes sure that no body lacks ground in the coming physics step, and requests the tiles further ahead.
    pub fn prepare_physics_step(&self, tracked: &TrackedBodies, seconds: f64) {
        let late = self.lend_tiles(|tiles| {
            // The editor's view must never wait.
            let late = if in_editor() { Vec::new() } else { tiles.ensure(&tracked.bodies, seconds) };
            tiles.update(&tracked.bodies, seconds);
            late
        });
        for body in late.into_iter().flatten().map(|index| &tracked.nodes[index]) {
            // A body that was teleported in the middle of a frame has made one step before its ground was there.
            if let Some((terrain, velocity)) = self.node().zip(velocity_of(body)) {
                burial::lift_onto(
                    &terrain,
                    body,
                    BurialCause::LateCollider { step_length: velocity.length() * seconds as f32 },
                );
            }
        }
    }

    /// Does one small piece of work. Returns whether there was any.
    pub fn step(&self) -> bool {
        self.lend_tiles(GroundTiles::step) == Some(true)
    }

    pub fn recentre(&self, centre: DVec2) {
        self.lend_tiles(|tiles| tiles.recentre(centre));
    }
}

/// Returns `None` for a node that is gone, or that is no moving physics body.
fn velocity_of(node: &Gd<Node3D>) -> Option<Vector3> {
    let node = node.is_instance_valid().then(|| node.clone())?;
    match node.try_cast::<CharacterBody3D>() {
        Ok(character) => Some(character.get_velocity()),
        Err(other) => Some(other.try_cast::<RigidBody3D>().ok()?.get_linear_velocity()),
    }
}

/// The bodies that stood above the old land, each with its height above it. New land must not bury them.
#[derive(Default)]
pub struct StandingBodies(Vec<(Gd<Node3D>, f32)>);

impl StandingBodies {
    pub fn measure(view: &TerrainView, tracked: &TrackedBodies) -> Self {
        let with_height = |body: &Gd<Node3D>| {
            let position = body.get_global_position();
            (body.clone(), position.y - view.height_at(position) as f32)
        };
        let bodies = tracked.nodes.iter().filter(|node| velocity_of(node).is_some());
        Self(bodies.map(with_height).filter(|(_, height)| *height > -0.1).collect())
    }

    /// Takes only those within an area, [`Self::at_feet`].
    pub fn within(view: &TerrainView, tracked: &TrackedBodies, area: &ChangedArea) -> Self {
        let nodes = tracked.within(area, 0.0).cloned().collect();
        Self::measure(view, &TrackedBodies { bodies: Vec::new(), nodes }).at_feet()
    }

    /// Keeps no more of each body's height than it is tall. One on a bridge then stays where it is until the ground
    /// reaches its feet.
    pub fn at_feet(mut self) -> Self {
        for (node, height) in &mut self.0 {
            let transform = node.get_global_transform();
            let body = BodyNode::new(node.clone()).body_at(transform, false);
            *height = height.min(body.map_or(0.0, |body| transform.origin.y - body.capsule.feet.y));
        }
        self
    }

    pub fn lift_onto(self, terrain: &Gd<Node3D>) {
        for (body, previous_height) in self.0 {
            if terrain.is_instance_valid() && body.is_instance_valid() && body.is_inside_tree() {
                burial::lift_onto(terrain, &body, BurialCause::GroundChange { previous_height });
                if let Ok(mut rigid) = body.try_cast::<RigidBody3D>() {
                    rigid.set_sleeping(false);
                }
            }
        }
    }
}
