//! The viewers and the bodies that land must be ready for, in its cells.

use glam::{DAffine3, DVec2, Vec3Swizzles};
use godot::classes::{CharacterBody3D, EditorInterface, Engine, RigidBody3D};
use godot::prelude::*;
use karst_terrain::chunks::{Mover, Viewer};
use rustc_hash::FxHashMap;

use karst_scene::convert::precise;
use karst_scene::objects::{for_each_member, in_editor};

pub const VIEWER_GROUP: &str = "karst_viewers";
pub const BODY_GROUP: &str = "karst_bodies";
/// Every character and rigid body, once a terrain has asked for them.
const MOVING_GROUP: &str = "_karst_moving";
/// The shader has room for no more.
pub const MAX_VIEWERS: usize = 8;
/// In metres.
const BODY_SIZE: f64 = 4.0;
/// Or tiny cells would have each body wait for thousands of tiles.
const MAX_BODY_CELLS: f64 = 48.0;
/// In metres a second. A faster viewer gets colliders on a narrower strip, or they would fill the budget.
const HURRY: f64 = 20.0;
/// In metres a second. Anything faster has been put somewhere else.
const TELEPORT_SPEED: f64 = 1000.0;

pub fn note_if_moving(mut node: Gd<Node>) {
    if node.clone().try_cast::<CharacterBody3D>().is_ok() || node.clone().try_cast::<RigidBody3D>().is_ok() {
        node.add_to_group(MOVING_GROUP);
    }
}

#[derive(Default)]
pub struct Movers {
    pub all: Vec<Mover>,
    /// In the same order.
    pub nodes: Vec<Gd<Node3D>>,
}

/// Where each node was, and how fast.
#[derive(Default)]
struct Tracks(FxHashMap<InstanceId, Viewer>);

impl Tracks {
    fn follow(&mut self, nodes: &[Gd<Node3D>], to_cells: DAffine3, seconds: f64) -> Vec<Viewer> {
        let fastest = TELEPORT_SPEED * to_cells.x_axis.length();
        let track = |node: &Gd<Node3D>| {
            let place = to_cells.transform_point3(precise(node.get_global_position())).xz();
            let before =
                self.0.get(&node.instance_id()).copied().unwrap_or(Viewer { place, velocity: DVec2::ZERO });
            let velocity = Some((place - before.place) / seconds).filter(|now| now.length() < fastest);
            // Frames differ in length, and physics moves a node in only some of them.
            let velocity = velocity.map_or(DVec2::ZERO, |now| before.velocity.lerp(now, 0.3));
            Viewer { place, velocity }
        };
        let tracks: Vec<_> = nodes.iter().map(track).collect();
        self.0.clear();
        self.0.extend(nodes.iter().map(Gd::instance_id).zip(tracks.iter().copied()));
        tracks
    }
}

/// Each answer is worked out once in its frame.
#[derive(Default)]
pub struct Watchers {
    pub follows_camera: bool,
    pub tracks_all_bodies: bool,
    viewers: (Option<u64>, Tracks, Vec<Viewer>),
    movers: (Option<u64>, Tracks, std::rc::Rc<Movers>),
}

impl Watchers {
    /// After the land has changed, or a script has moved things and cannot wait.
    pub fn doubt(&mut self) {
        (self.viewers, self.movers) = Default::default();
    }

    fn of_group(terrain: &Node3D, group: &str, found: &mut Vec<Gd<Node3D>>) {
        let world = terrain.get_world_3d();
        for_each_member(group, |node: Gd<Node3D>| {
            if node.get_world_3d() == world && node.get_global_position().is_finite() {
                found.push(node);
            }
        });
    }

    /// With nobody else, the terrain's own node is the viewer.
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
        Self::of_group(terrain, VIEWER_GROUP, &mut nodes);
        if nodes.is_empty() {
            nodes.push(terrain.clone());
        }
        nodes
    }

    pub fn viewers(&mut self, terrain: &Gd<Node3D>, to_cells: DAffine3) -> Vec<Viewer> {
        let now = Some(Engine::singleton().get_process_frames());
        if std::mem::replace(&mut self.viewers.0, now) != now {
            let nodes = self.viewer_nodes(terrain);
            self.viewers.2 = self.viewers.1.follow(
                &nodes[..nodes.len().min(MAX_VIEWERS)],
                to_cells,
                terrain.get_process_delta_time(),
            );
        }
        self.viewers.2.clone()
    }

    /// `distance` is the metres around a viewer.
    pub fn movers(&mut self, terrain: &Gd<Node3D>, to_cells: DAffine3, distance: f64) -> std::rc::Rc<Movers> {
        let now = Some(Engine::singleton().get_physics_frames());
        if std::mem::replace(&mut self.movers.0, now) != now {
            let mut nodes = self.viewer_nodes(terrain);
            let (viewers, metre) = (nodes.len(), to_cells.x_axis.length());
            for group in
                [BODY_GROUP, MOVING_GROUP].into_iter().take(if self.tracks_all_bodies { 2 } else { 1 })
            {
                Self::of_group(terrain, group, &mut nodes);
            }
            let tracks = self.movers.1.follow(&nodes, to_cells, terrain.get_physics_process_delta_time());
            let mover = |(index, Viewer { place, velocity })| {
                let leisure = (HURRY * metre / velocity.length()).min(1.0);
                let size = (BODY_SIZE * metre).min(MAX_BODY_CELLS);
                Mover {
                    place,
                    velocity,
                    size,
                    reach: if index < viewers { distance * metre * leisure } else { 4.0 * size },
                }
            };
            self.movers.2 = Movers { all: tracks.into_iter().enumerate().map(mover).collect(), nodes }.into();
        }
        self.movers.2.clone()
    }
}
