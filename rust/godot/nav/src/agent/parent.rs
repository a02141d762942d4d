//! The node that an agent leads: how it is measured, and how `move_parent()` moves it.

use glam::Vec3;
use godot::classes::Engine;
use godot::classes::character_body_3d::MotionMode;
use godot::prelude::*;
use karst_movement::{AgentBody, Motor, MotorState, MoveIntent, MovementMode, RayCaster, RayHit};
use karst_scene::character::body_node::BodyNode;
use karst_scene::character::far_body::FarBody;
use karst_scene::character::motor::{MotorNode, note_contact};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::objects::is_main_thread;
use karst_scene::physics;

/// A parent without collisions is put on a floor that is this many metres above or below it.
const FLOOR_REACH: f32 = 0.6;

pub struct Parent {
    pub body_node: BodyNode,
    /// Its rays work only if it was looked up in a physics frame, on the main thread.
    pub can_cast_rays: bool,
}

/// The parent as it stands now.
#[derive(Clone, Copy)]
pub struct Pose {
    pub body: AgentBody,
    pub transform: Transform3D,
}

impl Pose {
    pub fn origin(&self) -> Vec3 {
        self.transform.origin.glam()
    }
}

impl Parent {
    pub fn new(node: Gd<Node3D>) -> Self {
        let can_cast_rays = is_main_thread() && Engine::singleton().is_in_physics_frame();
        Self { body_node: BodyNode::new(node), can_cast_rays }
    }

    /// Without a grid to say so, a character flies if its motion mode is floating.
    pub fn floats(&self) -> bool {
        self.body_node
            .character
            .as_ref()
            .is_some_and(|character| character.get_motion_mode() == MotionMode::FLOATING)
    }

    /// The node's origin follows the path, wherever its shapes are. `radius` replaces that of the shapes.
    pub fn measure(&self, flies: bool, radius: Option<f32>, motor_state: MotorState) -> Option<Pose> {
        // Unlike the position alone, the transform can be read from any thread.
        let transform = self.body_node.node.get_global_transform();
        let mut body = self.body_node.body_at(transform, flies)?;
        let capsule = &mut body.capsule;
        capsule.radius = radius.unwrap_or(capsule.radius);
        let origin = transform.origin.glam();
        capsule.feet = origin.with_y(if flies { origin.y - capsule.height / 2.0 } else { capsule.feet.y });
        note_contact(&mut body, &self.body_node, motor_state);
        Some(Pose { body, transform })
    }

    /// Moves a `CharacterBody3D` for one tick, as a collector moves itself.
    pub fn slide(
        &self,
        pose: Pose,
        velocity: Vec3,
        is_on_link: bool,
        previous: MotorState,
        step: f32,
    ) -> MotorState {
        let Some(measured) = self.body_node.body_at(pose.transform, pose.body.flies) else { return previous };
        let body = AgentBody { capsule: measured.capsule, ..pose.body };
        let motor =
            Motor { body: &body, intent: MoveIntent { velocity, turn: 0.0 }, step, is_thorough: true };
        let mut node = MotorNode { body_node: &self.body_node, start: pose.transform };
        if is_on_link {
            motor.carry(&mut node, MovementMode::Physics)
        } else {
            motor.apply(&mut node, MovementMode::Physics, previous)
        }
    }

    /// Moves a parent that is gliding for one tick.
    pub fn glide(&self, far: &FarBody, pose: Pose, velocity: Vec3, step: f32) {
        let mut node = MotorNode { body_node: &self.body_node, start: pose.transform };
        far.glide(&mut node, &pose.body, MoveIntent { velocity, turn: 0.0 }, step);
    }

    /// Returns how far a walker must rise to stand on the floor after `shift`.
    pub fn rise_onto_floor(&self, pose: Pose, shift: Vec3) -> Option<f32> {
        let feet = pose.body.capsule.feet + shift;
        let reach = Vec3::Y * FLOOR_REACH.max(1.5 * shift.length());
        self.rays().cast_ray(feet + reach, feet - reach).map(|hit| hit.position.y - feet.y)
    }

    pub fn place(&self, transform: Transform3D, shift: Vec3) {
        if shift != Vec3::ZERO {
            self.body_node.node.clone().set_global_position(transform.origin + shift.engine());
        }
    }

    pub fn rays(&self) -> ParentRays<'_> {
        ParentRays(&self.body_node)
    }
}

/// Scripts ask an agent from any thread and at any time. Where physics cannot answer, rays hit nothing.
pub struct ParentRays<'a>(&'a BodyNode);

impl RayCaster for ParentRays<'_> {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        let may_ask =
            is_main_thread() && (!physics::is_threaded() || Engine::singleton().is_in_physics_frame());
        may_ask.then(|| self.0.cast_ray(from, to))?
    }
}
