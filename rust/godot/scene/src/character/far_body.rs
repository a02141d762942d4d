//! Takes a body off physics while it is far from every viewer, and puts it back when one comes.

use glam::Vec3;
use karst_movement::{AgentBody, MAX_DROP, MotorState, MovableNode, MoveIntent, RayHit, STEP_HEIGHT};
use karst_nav::far::{Glider, Land, Traveller};

use super::body_node::BodyNode;
use super::landing_site::EngineLandingSite;
use super::motor::MotorNode;
use crate::convert::ToEngine;
use crate::far_grounds::{BODY_GROUP, FarGround, GlidingMark, far_grounds};
use crate::teleport::teleport;

/// A body lands within the terrain's `collision_distance` of a viewer, or within this many metres if that is more.
const MIN_LANDING_DISTANCE: f32 = 32.0;
/// It begins to glide this many metres further out, so that it does not switch back and forth.
const GLIDING_MARGIN: f32 = 16.0;
/// So many metres from a viewer, it lands even if the frame has to wait for heights. The viewer needs the same ones.
const URGENT_DISTANCE: f32 = 24.0;
/// A body that is this many metres from where it was left has been moved by something else.
const MOVED_DISTANCE: f32 = 0.002;

struct Glide {
    glider: Glider,
    land: Land,
    /// Its feet were left here.
    feet: Vec3,
    _mark: GlidingMark,
}

#[derive(Default)]
pub struct FarBody {
    glide: Option<Box<Glide>>,
}

pub fn traveller_of(body: &AgentBody) -> Traveller {
    let normal_y = body.min_floor_normal_y.clamp(0.05, 1.0);
    Traveller {
        radius: body.capsule.radius,
        height: body.capsule.height,
        step_height: STEP_HEIGHT,
        max_grade: (1.0 - normal_y * normal_y).sqrt() / normal_y,
        flies: body.flies,
    }
}

impl FarBody {
    pub fn is_gliding(&self) -> bool {
        self.glide.is_some()
    }

    /// Whether a viewer has come near to where it was left, or its land has changed. This makes no engine call.
    pub fn is_update_urgent(&self, grounds: &[FarGround]) -> bool {
        self.glide.as_ref().is_some_and(|glide| {
            let ground = grounds.iter().find(|ground| ground.land.version == glide.land.version);
            ground.is_none_or(|ground| ground.distance_to_viewer(glide.feet) < landing_distance(ground))
        })
    }

    /// Begins or ends gliding, and keeps a body that stands on the best ground that is known.
    /// `is_beyond_box` says that its grid follows a node, and has left it outside.
    /// Returns whether it has begun or ended. Only the main thread may call it.
    pub fn update(&mut self, node: &BodyNode, body: &AgentBody, is_beyond_box: bool) -> bool {
        let feet = body.capsule.feet;
        let grounds = far_grounds().unwrap_or_default();
        let Some(ground) =
            grounds.iter().find(|ground| ground.is_solid_under(body.world_id, node.collision_mask(), feet))
        else {
            return self.glide.take().is_some();
        };
        let traveller = traveller_of(body);
        let distance = ground.distance_to_viewer(feet);
        let was_gliding = self.is_gliding();
        // Without colliders for all, a far walker glides where it would otherwise fall through the land.
        let would_fall = || {
            let has_floor =
                || node.cast_counted_ray(body.capsule.middle(), feet - Vec3::Y * MAX_DROP, &mut 0).is_some();
            !ground.supports_all_bodies
                && !body.flies
                && node.character.is_some()
                && (was_gliding || !has_floor())
        };
        let may_glide = || (is_beyond_box || would_fall()) && !node.node.is_in_group(BODY_GROUP);

        if !was_gliding && distance > landing_distance(ground) + GLIDING_MARGIN && may_glide() {
            let mut glider = Glider::default();
            if !glider.is_in_cave(&ground.land, &traveller, feet) {
                let mark = GlidingMark::new(node.node.instance_id());
                self.glide = Some(Box::new(Glide { glider, land: ground.land.clone(), feet, _mark: mark }));
            }
        }
        let Some(glide) = &mut self.glide else { return false };
        glide.land = ground.land.clone();
        glide.glider.refine(&glide.land);
        glide.notice_move(feet);
        let wants_physics = distance < landing_distance(ground)
            || !may_glide()
            || glide.glider.is_in_cave(&glide.land, &traveller, feet) && !glide.glider.is_on_surface();
        if wants_physics && (distance < URGENT_DISTANCE || glide.glider.prepare_landing(&glide.land, feet)) {
            self.land(node, body);
            return true;
        }
        let mut rays = node;
        glide.feet = glide.glider.glide(&mut rays, &glide.land, &traveller, feet, Vec3::ZERO);
        move_by(node, glide.feet - feet);
        !was_gliding
    }

    /// Hands the body to physics on valid ground, even if that has to wait for heights.
    pub fn land(&mut self, node: &BodyNode, body: &AgentBody) {
        let Some(mut glide) = self.glide.take() else { return };
        let feet = body.capsule.feet;
        glide.notice_move(feet);
        let traveller = traveller_of(body);
        let mut site = EngineLandingSite::new(node, &traveller);
        move_by(node, glide.glider.land(&mut site, &glide.land, &traveller, feet) - feet);
    }

    /// Stops gliding without moving the body, for one that has left the scene tree.
    pub fn forget(&mut self) {
        self.glide = None;
    }

    /// Whether something else has moved a gliding body.
    pub fn has_been_moved(&self, body: &AgentBody) -> bool {
        self.glide.as_ref().is_some_and(|glide| glide.is_moved(body.capsule.feet))
    }

    /// Makes one tick's move in place of the motor. Returns `None` unless the body is gliding.
    pub fn glide(
        &mut self,
        node: &mut MotorNode,
        body: &AgentBody,
        intent: MoveIntent,
        step: f32,
    ) -> Option<MotorState> {
        let glide = self.glide.as_mut()?;
        let feet = body.capsule.feet;
        glide.notice_move(feet);
        let mut rays = node.body_node;
        glide.feet =
            glide.glider.glide(&mut rays, &glide.land, &traveller_of(body), feet, intent.velocity * step);
        if intent.turn != 0.0 || glide.feet != feet {
            node.turn_and_translate(intent.turn, glide.feet - feet);
        }
        let velocity = body.flatten(glide.feet - feet) / step;
        // Scripts and animations read the velocity, although the body does not move by it.
        if let Some(mut character) = node.body_node.character.clone() {
            character.set_velocity(velocity.engine());
        }
        Some(MotorState::unobstructed(velocity.length()))
    }

    /// Completes a ray that physics has answered with `hit`, by the ground that has no collider.
    pub fn complete_ray(&mut self, from: Vec3, to: Vec3, hit: Option<RayHit>) -> Option<RayHit> {
        let Some(glide) = &mut self.glide else { return hit };
        glide.glider.cast_ray(&glide.land, from, hit.map_or(to, |hit| hit.position)).or(hit)
    }

    pub fn shift_origin(&mut self, by: Vec3) {
        if let Some(glide) = &mut self.glide {
            glide.feet += by;
            glide.land = glide.land.translated(by);
            glide.glider.shift_origin(by);
        }
    }
}

impl Glide {
    fn is_moved(&self, feet: Vec3) -> bool {
        // Far from the origin, positions are rounded by more than the distance.
        self.feet.distance(feet) > MOVED_DISTANCE + 4.0 * f32::EPSILON * feet.abs().max_element()
    }

    fn notice_move(&mut self, feet: Vec3) {
        if self.is_moved(feet) {
            self.glider.forget_floor();
        }
    }
}

fn landing_distance(ground: &FarGround) -> f32 {
    ground.collision_distance.max(MIN_LANDING_DISTANCE)
}

fn move_by(node: &BodyNode, offset: Vec3) {
    if offset.length() > MOVED_DISTANCE / 2.0 {
        teleport(node.node.clone(), node.node.get_global_transform().translated(offset.engine()));
    }
}
