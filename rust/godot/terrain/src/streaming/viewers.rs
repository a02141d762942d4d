//! The viewers and the bodies that land must be ready for, with their places and speeds in its cells.

use std::rc::Rc;

use glam::{DAffine3, DVec2, Vec3Swizzles};
use godot::classes::{CharacterBody3D, EditorInterface, Engine, RigidBody3D};
use godot::prelude::*;
use karst_scene::convert::precise;
use karst_scene::far_grounds::{BODY_GROUP, is_gliding};
use karst_scene::objects::{for_each_member, in_editor, scene_tree};
use karst_terrain::ChangedArea;
use karst_terrain::chunks::{TrackedBody, Viewer};
use rustc_hash::FxHashMap;

pub const VIEWER_GROUP: &str = "karst_viewers";
/// Every character and rigid body joins this group, once a terrain has asked for them.
pub const MOVING_GROUP: &str = "_karst_moving";
/// The shader has room for no more.
pub const MAX_VIEWERS: usize = 8;
/// A node that seems faster than this many metres a second has been teleported.
const TELEPORT_SPEED: f64 = 1000.0;

pub fn note_if_moving(mut node: Gd<Node>) {
    if node.clone().try_cast::<CharacterBody3D>().is_ok() || node.clone().try_cast::<RigidBody3D>().is_ok() {
        node.add_to_group(MOVING_GROUP);
    }
}

/// Notes every body in the tree, now and later. `on_node_added` must call [`note_if_moving`].
pub fn track_all_bodies(on_node_added: &Callable) {
    let Some(mut tree) = scene_tree().filter(|tree| !tree.is_connected("node_added", on_node_added)) else {
        return;
    };
    tree.connect("node_added", on_node_added);
    let mut waiting: Vec<Gd<Node>> = tree.get_root().map(Gd::upcast).into_iter().collect();
    while let Some(node) = waiting.pop() {
        waiting.extend(node.get_children_ex().include_internal(true).done().iter_shared());
        note_if_moving(node);
    }
}

#[derive(Default)]
pub struct TrackedBodies {
    pub bodies: Vec<TrackedBody>,
    /// These are in the same order.
    pub nodes: Vec<Gd<Node3D>>,
}

impl TrackedBodies {
    pub fn within<'a>(&'a self, area: &'a ChangedArea, reach: f64) -> impl Iterator<Item = &'a Gd<Node3D>> {
        let is_near = move |(body, _): &(&TrackedBody, _)| {
            area.touches([body.place - body.size - reach, body.place + body.size + reach], 0)
        };
        self.bodies.iter().zip(&self.nodes).filter(is_near).map(|(_, node)| node)
    }
}

/// Estimates the velocities of nodes from their positions, and keeps one result for the rest of its frame.
#[derive(Default)]
struct Tracks<T> {
    frame: Option<u64>,
    last_seen: FxHashMap<InstanceId, Viewer>,
    result: T,
}

impl<T> Tracks<T> {
    fn begins_frame(&mut self, frame: u64) -> bool {
        self.frame.replace(frame) != Some(frame)
    }

    fn follow(&mut self, nodes: &[Gd<Node3D>], to_cells: DAffine3, seconds: f64) -> Vec<Viewer> {
        let fastest = TELEPORT_SPEED * to_cells.x_axis.length();
        let track = |node: &Gd<Node3D>| {
            let place = to_cells.transform_point3(precise(node.get_global_position())).xz();
            let before = self
                .last_seen
                .get(&node.instance_id())
                .copied()
                .unwrap_or(Viewer { place, velocity: DVec2::ZERO });
            let velocity = Some((place - before.place) / seconds).filter(|now| now.length() < fastest);
            // The velocity is smoothed, since frames differ in length and physics moves a node in only some of them.
            let velocity = velocity.map_or(DVec2::ZERO, |now| before.velocity.lerp(now, 0.3));
            Viewer { place, velocity }
        };
        let tracks: Vec<_> = nodes.iter().map(track).collect();
        self.last_seen.clear();
        self.last_seen.extend(nodes.iter().map(Gd::instance_id).zip(tracks.iter().copied()));
        tracks
    }
}

#[derive(Default)]
pub struct ViewerTracker {
    pub follows_camera: bool,
    pub tracks_all_bodies: bool,
    /// Colliders reach this many metres around a viewer.
    pub collision_distance: f64,
    viewers: Tracks<Vec<Viewer>>,
    bodies: Tracks<Rc<TrackedBodies>>,
}

fn add_group(terrain: &Node3D, group: &str, found: &mut Vec<Gd<Node3D>>) {
    let world = terrain.get_world_3d();
    for_each_member(group, |node: Gd<Node3D>| {
        let is_left_out = group == MOVING_GROUP && is_gliding(node.instance_id());
        if !is_left_out && node.get_world_3d() == world && node.get_global_position().is_finite() {
            found.push(node);
        }
    });
}

impl ViewerTracker {
    /// Call this after the land has changed, or when a script has moved things and cannot wait for the next frame.
    pub fn invalidate(&mut self) {
        self.viewers = Tracks::default();
        self.bodies = Tracks::default();
    }

    /// If there is no other viewer, the terrain's own node is one.
    pub fn viewer_nodes(&self, terrain: &Gd<Node3D>) -> Vec<Gd<Node3D>> {
        if !terrain.is_inside_tree() {
            return Vec::new();
        }
        let viewport = if in_editor() {
            EditorInterface::singleton().get_editor_viewport_3d().map(Gd::upcast)
        } else {
            terrain.get_viewport()
        };
        let camera = viewport
            .filter(|_| self.follows_camera || in_editor())
            .and_then(|viewport| viewport.get_camera_3d());
        let camera =
            camera.filter(|camera| camera.is_inside_tree() && camera.get_global_position().is_finite());
        let mut nodes: Vec<Gd<Node3D>> = camera.map(Gd::upcast).into_iter().collect();
        add_group(terrain, VIEWER_GROUP, &mut nodes);
        if nodes.is_empty() {
            nodes.push(terrain.clone());
        }
        nodes
    }

    pub fn viewers(&mut self, terrain: &Gd<Node3D>, to_cells: DAffine3) -> Vec<Viewer> {
        if self.viewers.begins_frame(Engine::singleton().get_process_frames()) {
            let mut nodes = self.viewer_nodes(terrain);
            nodes.truncate(MAX_VIEWERS);
            self.viewers.result = self.viewers.follow(&nodes, to_cells, terrain.get_process_delta_time());
        }
        self.viewers.result.clone()
    }

    /// Lists the bodies as they stand now, without their velocities.
    pub fn bodies_at_rest(&self, terrain: &Gd<Node3D>, to_cells: DAffine3) -> TrackedBodies {
        let mut nodes = Vec::new();
        self.add_bodies(terrain, &mut nodes);
        let body = |node: &Gd<Node3D>| {
            let place = to_cells.transform_point3(precise(node.get_global_position())).xz();
            TrackedBody::new(Viewer { place, velocity: DVec2::ZERO }, to_cells.x_axis.length(), None)
        };
        TrackedBodies { bodies: nodes.iter().map(body).collect(), nodes }
    }

    fn add_bodies(&self, terrain: &Node3D, nodes: &mut Vec<Gd<Node3D>>) {
        add_group(terrain, BODY_GROUP, nodes);
        if self.tracks_all_bodies {
            add_group(terrain, MOVING_GROUP, nodes);
        }
    }

    /// The viewers count as bodies too.
    pub fn bodies(&mut self, terrain: &Gd<Node3D>, to_cells: DAffine3) -> Rc<TrackedBodies> {
        if self.bodies.begins_frame(Engine::singleton().get_physics_frames()) {
            let mut nodes = self.viewer_nodes(terrain);
            let viewer_count = nodes.len();
            self.add_bodies(terrain, &mut nodes);
            let tracks = self.bodies.follow(&nodes, to_cells, terrain.get_physics_process_delta_time());
            let body = |(index, track)| {
                TrackedBody::new(
                    track,
                    to_cells.x_axis.length(),
                    (index < viewer_count).then_some(self.collision_distance),
                )
            };
            self.bodies.result =
                Rc::new(TrackedBodies { bodies: tracks.into_iter().enumerate().map(body).collect(), nodes });
        }
        Rc::clone(&self.bodies.result)
    }
}
