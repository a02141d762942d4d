//! A node that Karst does not move, and that its movers go round: a player, a loose crate or a `NavigationObstacle3D`.

use godot::classes::{CollisionObject3D, NavigationObstacle3D, PhysicsBody3D, RigidBody3D};
use godot::prelude::*;
use karst_movement::{Crowd, CrowdBody, ObjectId, ObstacleTracker, WorldId, is_worth_avoiding};

use super::body_node::world_id_of;
use super::bounds::capsule_of;
use crate::shapes::shape_bounds;

#[derive(Clone, Copy)]
struct ObstacleShape {
    bounds: Aabb,
    world_id: WorldId,
    avoidance_layers: u32,
    physics_layers: Option<u32>,
}

pub struct Obstacle {
    id: InstanceId,
    is_new: bool,
    /// This is `None` while nobody needs to avoid the node.
    shape: Option<ObstacleShape>,
    tracker: ObstacleTracker,
}

impl Obstacle {
    pub fn new(id: InstanceId) -> Self {
        Self { id, is_new: true, shape: None, tracker: ObstacleTracker::default() }
    }

    /// Tells the crowd where the node is. Returns false once it has left the scene tree.
    pub fn report(&mut self, crowd: &mut Crowd, tick: u32, step: f32) -> bool {
        let id = ObjectId(self.id.to_i64());
        let phase = tick.wrapping_add(id.0 as u32);
        let is_new = std::mem::take(&mut self.is_new);
        let must_measure = is_new || ObstacleTracker::is_shape_due(phase);
        if !must_measure && (self.shape.is_none() || !self.tracker.is_due(phase)) {
            return true;
        }
        // A node that has left the tree and come back within a tick is listed twice.
        if is_new && crowd.has_obstacle(id) {
            return false;
        }
        let node = Gd::<Node3D>::try_from_instance_id(self.id).ok().filter(|node| node.is_inside_tree());
        if crowd.has_mover_for(id) {
            self.shape = None;
            return node.is_some();
        }
        if must_measure {
            self.shape = node.as_ref().and_then(measure);
        }
        let placed = node
            .as_ref()
            .zip(self.shape)
            .and_then(|(node, shape)| Some((capsule_of(shape.bounds, node.get_global_transform())?, shape)));
        let Some((capsule, shape)) = placed else {
            crowd.remove(id);
            self.tracker.forget_place();
            return node.is_some();
        };
        let velocity = self.tracker.velocity(capsule.feet, step);
        crowd.report_obstacle(
            CrowdBody { id, world_id: shape.world_id, capsule, velocity },
            shape.avoidance_layers,
            shape.physics_layers,
        );
        true
    }
}

fn measure(node: &Gd<Node3D>) -> Option<ObstacleShape> {
    let world_id = world_id_of(node);
    if let Ok(obstacle) = node.clone().try_cast::<NavigationObstacle3D>() {
        let radius = obstacle.get_radius();
        let size = Vector3::new(2.0 * radius, obstacle.get_height().max(2.0 * radius), 2.0 * radius);
        let bounds = Aabb::new(Vector3::new(-radius, 0.0, -radius), size);
        let shape = ObstacleShape {
            bounds,
            world_id,
            avoidance_layers: obstacle.get_avoidance_layers(),
            physics_layers: None,
        };
        return (radius > 0.0 && obstacle.get_avoidance_enabled()).then_some(shape);
    }
    let body = node.clone().try_cast::<CollisionObject3D>().ok()?;
    let layers = body.get_collision_layer();
    let rigid_body = node.clone().try_cast::<RigidBody3D>().ok();
    let is_carried = rigid_body.as_ref().is_some_and(|rigid_body| {
        rigid_body.is_freeze_enabled()
            && node.get_parent().is_some_and(|parent| parent.try_cast::<PhysicsBody3D>().is_ok())
    });
    let bounds = shape_bounds(body).filter(|_| layers != 0 && !is_carried)?;
    let capsule = capsule_of(bounds, node.get_global_transform())?;
    // A character is avoided whatever it collides with. A loose thing matters only to those who would bump into it.
    let shape = ObstacleShape {
        bounds,
        world_id,
        avoidance_layers: u32::MAX,
        physics_layers: rigid_body.map(|_| layers),
    };
    is_worth_avoiding(capsule).then_some(shape)
}
