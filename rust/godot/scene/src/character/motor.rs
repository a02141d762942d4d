//! Lets the character motor of `karst-movement` move a node.

use glam::Vec3;
use godot::classes::character_body_3d::MotionMode;
use godot::classes::{CharacterBody3D, KinematicCollision3D, RigidBody3D};
use godot::prelude::*;
use karst_movement::{AgentBody, Contact, KinematicBody, MotorState, MovableNode, RayCaster, RayHit};

use super::body_node::BodyNode;
use crate::convert::{ToEngine, ToGlam};

/// A contact that is steeper than this many radians is a wall, even on stairs.
const STEEPEST_EDGE: f32 = 1.53;

pub const UNFROZEN_RIGID_BODY_WARNING: &str = "Its parent is a RigidBody3D, which would tumble. Freeze it, or set movement_mode to Manual and apply desired_velocity yourself.";

pub fn is_unfrozen_rigid_body(node: &Gd<Node>) -> bool {
    node.clone().try_cast::<RigidBody3D>().is_ok_and(|body| !body.is_freeze_enabled())
}

/// Tells a body what stopped its last move.
pub fn note_contact(body: &mut AgentBody, body_node: &BodyNode, state: MotorState) {
    body.wall_normal = state.wall_normal;
    body.is_touching_a_character = state.wall_normal.is_some()
        && body_node
            .character
            .clone()
            .is_some_and(|character| EngineKinematicBody(character).has_hit_a_character());
}

/// A node for the length of one move.
pub struct MotorNode<'a> {
    pub body_node: &'a BodyNode,
    /// The global transform from which the motor's body was measured.
    pub start: Transform3D,
}

impl RayCaster for MotorNode<'_> {
    #[inline]
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.body_node.cast_ray(from, to)
    }
}

impl MovableNode for MotorNode<'_> {
    type Kinematic = EngineKinematicBody;

    #[inline]
    fn kinematic_body(&self) -> Option<EngineKinematicBody> {
        self.body_node.character.clone().map(EngineKinematicBody)
    }

    fn turn_and_translate(&mut self, turn: f32, offset: Vec3) {
        let mut transform = self.start.translated(offset.engine());
        if turn != 0.0 {
            transform.basis = Basis::from_axis_angle(Vector3::UP, turn) * transform.basis;
        }
        self.body_node.node.clone().set_global_transform(transform);
    }

    fn restore_position(&mut self) {
        self.body_node.node.clone().set_global_position(self.start.origin);
    }
}

pub struct EngineKinematicBody(Gd<CharacterBody3D>);

impl KinematicBody for EngineKinematicBody {
    fn velocity(&self) -> Vec3 {
        self.0.get_velocity().glam()
    }

    fn set_velocity(&mut self, velocity: Vec3) {
        self.0.set_velocity(velocity.engine());
    }

    fn gravity(&self) -> f32 {
        self.0.get_gravity().y
    }

    fn set_flying(&mut self, flies: bool) {
        self.0.set_motion_mode(if flies { MotionMode::FLOATING } else { MotionMode::GROUNDED });
    }

    fn move_and_slide(&mut self) {
        self.0.move_and_slide();
    }

    fn snap_to_floor(&mut self, min_reach: f32) {
        let own_length = self.0.get_floor_snap_length();
        self.0.set_floor_snap_length(own_length.max(min_reach));
        self.0.apply_floor_snap();
        self.0.set_floor_snap_length(own_length);
    }

    fn snap_to_edge(&mut self, min_reach: f32) {
        let own_angle = self.0.get_floor_max_angle();
        self.0.set_floor_max_angle(own_angle.max(STEEPEST_EDGE));
        self.snap_to_floor(min_reach);
        self.0.set_floor_max_angle(own_angle);
    }

    fn push(&mut self, offset: Vec3) {
        self.0.move_and_collide(offset.engine());
    }

    fn find_in_contacts<T>(&mut self, mut visit: impl FnMut(Contact) -> Option<T>) -> Option<T> {
        (0..self.0.get_slide_collision_count()).find_map(|slide| {
            let collision = self.0.get_slide_collision(slide)?;
            (0..collision.get_collision_count()).find_map(|index| {
                visit(Contact {
                    position: collision.get_position_ex().collision_index(index).done().glam(),
                    normal: collision.get_normal_ex().collision_index(index).done().glam(),
                })
            })
        })
    }

    fn real_velocity(&self) -> Vec3 {
        self.0.get_real_velocity().glam()
    }

    fn is_on_floor(&self) -> bool {
        self.0.is_on_floor()
    }

    fn wall_normal(&self) -> Option<Vec3> {
        self.0.is_on_wall().then(|| self.0.get_wall_normal().glam())
    }

    fn has_hit_a_character(&mut self) -> bool {
        (0..self.0.get_slide_collision_count())
            .any(|index| self.0.get_slide_collision(index).and_then(character_in).is_some())
    }

    fn character_underfoot(&mut self) -> Option<Vec3> {
        let collision =
            self.0.get_last_slide_collision().filter(|collision| collision.get_normal().y > 0.5)?;
        Some(character_in(collision)?.get_global_position().glam())
    }
}

fn character_in(collision: Gd<KinematicCollision3D>) -> Option<Gd<CharacterBody3D>> {
    collision.get_collider()?.try_cast().ok()
}
