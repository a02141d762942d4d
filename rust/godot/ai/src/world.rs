//! The engine's physics, navigation and scripts, as a character's world.

use glam::Vec3;
use godot::classes::NavigationServer3D;
use godot::prelude::*;
use karst_ai::{Action, Hook, ObjectId, Occluder, Outcome, PathResult, Presence, Stop, World};
use karst_movement::{NavigationMap, RayCaster, RayHit};

use super::crowd::Crowd;
use super::member::{Config, Member};
use super::values::object_of;
use super::{actions, route};
use karst_scene::character::body_node::BodyNode;
use karst_scene::convert::{ToEngine, ToGlam};

/// Further than this from a navmesh, in metres, a character is not on it.
const NAVMESH_REACH: f32 = 2.0;

pub struct EngineWorld<'a> {
    pub member: &'a Member,
    pub config: &'a Config,
    /// `None` without a body in the tree.
    pub frame: Option<&'a BodyNode>,
    pub crowd: Option<&'a Crowd>,
    /// The rays cast so far.
    pub rays: u32,
}

impl EngineWorld<'_> {
    /// The navigation map and its revision, once that has a navmesh and is ready.
    fn navmesh(&self) -> Option<(Rid, u32)> {
        self.crowd?.navmesh(self.frame?)
    }

    fn navmesh_path(&self, from: Vector3, to: Vector3) -> Option<PackedVector3Array> {
        let (map, _) = self.navmesh()?;
        let mut server = NavigationServer3D::singleton();
        let path = server
            .map_get_path_ex(map, from, to, true)
            .navigation_layers(self.config.navigation_layers)
            .done();
        (path.get(0)?.distance_to(from) <= NAVMESH_REACH).then_some(path)
    }
}

impl RayCaster for EngineWorld<'_> {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.frame?.cast_counted_ray(from, to, &mut self.rays)
    }
}

impl NavigationMap for EngineWorld<'_> {
    fn map_revision(&mut self) -> u64 {
        match self.config.grid() {
            Some(grid) => grid.bind().revision(),
            None => self.navmesh().map_or(0, |(_, revision)| revision.into()),
        }
    }

    fn find_path(&mut self, from: Vec3, to: Vec3) -> PathResult {
        let path = match self.config.grid() {
            Some(mut grid) => grid.bind_mut().path_within_box(from.engine(), to.engine()),
            None => self.navmesh_path(from.engine(), to.engine()),
        };
        match path {
            None => PathResult::NoMap,
            Some(path) if path.is_empty() => PathResult::Unreachable,
            Some(path) => PathResult::Found(path.as_slice().iter().map(|point| point.glam()).collect()),
        }
    }
}

impl World for EngineWorld<'_> {
    fn occluder(&mut self, eye: Vec3, point: Vec3, target: Option<ObjectId>) -> Option<Occluder> {
        let cast = || {
            let (id, position) =
                self.frame?.find_occluder([eye, point], self.config.sight_mask, target, &mut self.rays)?;
            Some(Occluder { id, position })
        };
        self.member.sight_log.occluder(target, cast)
    }

    fn locate(&mut self, id: ObjectId) -> Option<Presence> {
        self.crowd?.measure(&object_of::<Node3D>(id)?)
    }

    fn is_solid(&mut self, id: ObjectId) -> bool {
        object_of::<godot::classes::PhysicsBody3D>(id).is_some()
    }

    fn read_post(&mut self, entry: Option<usize>, stops: &mut Vec<Stop>) {
        let place = match entry.and_then(|entry| self.config.places.get(entry)) {
            Some(path) if path.is_empty() => None,
            Some(path) => {
                let place = self.member.owner().and_then(|owner| owner.try_get_node_as::<Node3D>(path));
                if place.is_none() {
                    self.member.complain(format!("its schedule names \"{path}\", which is no Node3D"));
                }
                place
            }
            None => self.config.route.and_then(|id| Gd::try_from_instance_id(id).ok()),
        };
        if let Some(place) = place {
            route::read(&place, stops);
        }
    }

    fn act(&mut self, action: &Action, hook: Hook) -> Outcome {
        actions::run(self.member, action, hook).unwrap_or_else(|cause| {
            self.member.complain(cause);
            Outcome::Failed
        })
    }

    fn is_interrupted(&self) -> bool {
        self.member.has_orders()
    }
}
