//! Takes a body off physics while it is far from every viewer, and puts it back when one comes.

use std::cell::Cell;

use glam::Vec3;
use karst_movement::{AgentBody, MAX_DROP, MotorState, MovableNode, MoveIntent, RayHit};
use karst_nav::far::{Glider, Land, Traveller};

use super::body_node::BodyNode;
use super::landing_site::EngineLandingSite;
use super::motor::MotorNode;
use crate::convert::{ToEngine, ToGlam};
use crate::far_grounds::{BODY_GROUP, FarGround, GlidingMark};
use crate::teleport::teleport;

/// A body needs an update once in this many physics frames, unless one is urgent.
pub const UPDATE_PERIOD: u64 = 16;
/// A body lands within the terrain's `collision_distance` of a viewer, or within this many metres if that is more.
const MIN_LANDING_DISTANCE: f32 = 32.0;
/// It begins to glide this many metres further out, so that it does not switch back and forth.
const GLIDING_MARGIN: f32 = 16.0;
/// So many metres from a viewer, it lands even if the frame has to wait for heights. The viewer needs the same ones.
const URGENT_DISTANCE: f32 = 24.0;
/// A body that is this many metres from where it was left has been moved by something else.
const MOVED_DISTANCE: f32 = 0.002;

/// Whether a body that is far from every viewer glides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlideRule {
    Never,
    /// A walker does if the terrain would let it fall through.
    RatherThanFall,
    Always,
}

struct Glide {
    glider: Glider,
    land: Land,
    /// The node was left here.
    origin: Vec3,
    mark: GlidingMark,
}

/// Moving a node or building a collider can run a script. To such a script, the body is not gliding meanwhile.
#[derive(Default)]
pub struct FarBody(Cell<Option<Box<Glide>>>);

impl FarBody {
    fn with_glide<T>(&self, work: impl FnOnce(&mut Glide) -> T) -> Option<T> {
        let mut glide = self.0.take()?;
        let result = work(&mut glide);
        self.0.set(Some(glide));
        Some(result)
    }

    #[inline]
    pub fn is_gliding(&self) -> bool {
        self.with_glide(|_| ()).is_some()
    }

    /// Whether a viewer has come near to where it was left, or its land has changed. This makes no engine call.
    pub fn is_update_urgent(&self, grounds: &[FarGround]) -> bool {
        let is_urgent = |glide: &mut Glide| {
            let ground = grounds.iter().find(|ground| ground.land.version == glide.land.version);
            ground.is_none_or(|ground| ground.distance_to_viewer(glide.origin) < landing_distance(ground))
        };
        self.with_glide(is_urgent) == Some(true)
    }

    /// Begins to glide if the body is far enough, and does not move it. With [`GlideRule::Always`], it casts no ray.
    pub fn begin_if_far(&self, grounds: &[FarGround], node: &BodyNode, body: &AgentBody, rule: GlideRule) {
        let feet = body.capsule.feet;
        let is_far =
            |ground: &&FarGround| ground.distance_to_viewer(feet) > landing_distance(ground) + GLIDING_MARGIN;
        let Some(ground) = ground_under(grounds, node, body).filter(is_far) else { return };
        let has_floor =
            || node.cast_counted_ray(body.capsule.middle(), feet - Vec3::Y * MAX_DROP, &mut 0).is_some();
        if self.is_gliding()
            || !rule.allows(ground, node, body)
            || rule == GlideRule::RatherThanFall && has_floor()
        {
            return;
        }
        let mut glider = Glider::default();
        if !glider.is_in_cave(&ground.land, &traveller_of(body), feet) {
            let mark = GlidingMark::new(node.node.instance_id());
            self.0.set(Some(Box::new(Glide {
                glider,
                land: ground.land.clone(),
                origin: origin_of(node),
                mark,
            })));
        }
    }

    /// Begins or ends gliding, and keeps a body that stands on the best ground that is known. Returns whether physics
    /// has just taken the body over. Call it in a physics frame, on the main thread.
    pub fn update(&self, grounds: &[FarGround], node: &BodyNode, body: &AgentBody, rule: GlideRule) -> bool {
        self.begin_if_far(grounds, node, body, rule);
        let Some(mut glide) = self.0.take() else { return false };
        let ground = ground_under(grounds, node, body).filter(|_| glide.mark.is_for(node.node.instance_id()));
        let Some(ground) = ground else { return true };
        let feet = body.capsule.feet;
        let traveller = traveller_of(body);
        glide.land = ground.land.clone();
        glide.glider.refine(&glide.land);
        glide.notice_move(origin_of(node));
        let distance = ground.distance_to_viewer(feet);
        let wants_physics = distance < landing_distance(ground)
            || !rule.allows(ground, node, body)
            || !glide.glider.is_on_surface() && glide.glider.is_in_cave(&glide.land, &traveller, feet);
        if wants_physics && (distance < URGENT_DISTANCE || glide.glider.prepare_landing(&glide.land, feet)) {
            glide.land_body(node, body);
            return true;
        }
        let mut rays = node;
        let offset = glide.glider.glide(&mut rays, &glide.land, &traveller, feet, Vec3::ZERO) - feet;
        glide.origin += move_by(node, offset);
        self.0.set(Some(glide));
        false
    }

    /// Hands the body to physics on valid ground, even if that has to wait for heights.
    pub fn land(&self, node: &BodyNode, body: &AgentBody) {
        if let Some(mut glide) = self.0.take() {
            glide.land_body(node, body);
        }
    }

    /// Stops gliding without moving the body, for one that nothing leads any more.
    pub fn forget(&self) {
        self.0.take();
    }

    /// Returns how far something else has moved a gliding body, if it has.
    pub fn distance_moved(&self, node: &BodyNode) -> Option<f32> {
        self.with_glide(|glide| glide.distance_moved(origin_of(node)))?
    }

    /// Makes one tick's move in place of the motor. Returns `None` unless the body is gliding.
    pub fn glide(
        &self,
        node: &mut MotorNode,
        body: &AgentBody,
        intent: MoveIntent,
        step: f32,
    ) -> Option<MotorState> {
        let feet = body.capsule.feet;
        let offset = self.with_glide(|glide| {
            glide.notice_move(node.start.origin.glam());
            let mut rays = node.body_node;
            let offset =
                glide.glider.glide(&mut rays, &glide.land, &traveller_of(body), feet, intent.velocity * step)
                    - feet;
            glide.origin += offset;
            offset
        })?;
        let velocity = body.flatten(offset) / step;
        // Scripts and animations read the velocity, although the body does not move by it.
        if let Some(mut character) = node.body_node.character.clone() {
            character.set_velocity(velocity.engine());
        }
        if intent.turn != 0.0 || offset != Vec3::ZERO {
            node.turn_and_translate(intent.turn, offset);
        }
        Some(MotorState::unobstructed(velocity.length()))
    }

    /// Completes a ray that physics has answered with `hit`, by the ground that has no collider.
    pub fn complete_ray(&self, from: Vec3, to: Vec3, hit: Option<RayHit>) -> Option<RayHit> {
        let end = hit.map_or(to, |hit| hit.position);
        self.with_glide(|glide| glide.glider.cast_ray(&glide.land, from, end)).flatten().or(hit)
    }

    pub fn shift_origin(&self, by: Vec3) {
        self.with_glide(|glide| {
            glide.origin += by;
            glide.land = glide.land.translated(by);
            glide.glider.shift_origin(by);
        });
    }
}

impl GlideRule {
    fn allows(self, ground: &FarGround, node: &BodyNode, body: &AgentBody) -> bool {
        let is_wanted = match self {
            Self::Never => false,
            Self::RatherThanFall => !ground.supports_all_bodies && !body.flies && node.character.is_some(),
            Self::Always => true,
        };
        is_wanted && !node.node.is_in_group(BODY_GROUP)
    }
}

impl Glide {
    fn distance_moved(&self, origin: Vec3) -> Option<f32> {
        // Far from the world's origin, positions are rounded by more than the least distance.
        let rounding = 4.0 * f32::EPSILON * origin.abs().max_element();
        Some(self.origin.distance(origin)).filter(|&distance| distance > MOVED_DISTANCE + rounding)
    }

    fn notice_move(&mut self, origin: Vec3) {
        if self.distance_moved(origin).is_some() {
            self.glider.forget_floor();
        }
        self.origin = origin;
    }

    fn land_body(&mut self, node: &BodyNode, body: &AgentBody) {
        let feet = body.capsule.feet;
        let traveller = traveller_of(body);
        let mut site = EngineLandingSite::new(node, &traveller);
        move_by(node, self.glider.land(&mut site, &self.land, &traveller, feet) - feet);
    }
}

fn traveller_of(body: &AgentBody) -> Traveller {
    let normal_y = body.min_floor_normal_y.clamp(0.05, 1.0);
    Traveller {
        radius: body.capsule.radius,
        height: body.capsule.height,
        step_height: body.step_height,
        max_grade: (1.0 - normal_y * normal_y).sqrt() / normal_y,
        flies: body.flies,
        footing: karst_nav::FootingSettings::DEFAULT,
    }
}

fn ground_under<'a>(grounds: &'a [FarGround], node: &BodyNode, body: &AgentBody) -> Option<&'a FarGround> {
    grounds
        .iter()
        .find(|ground| ground.is_solid_under(body.world_id, node.collision_mask(), body.capsule.feet))
}

fn landing_distance(ground: &FarGround) -> f32 {
    ground.collision_distance.max(MIN_LANDING_DISTANCE)
}

fn origin_of(node: &BodyNode) -> Vec3 {
    node.node.get_global_position().glam()
}

/// Returns the move that it made, which is none if the offset is not worth one.
fn move_by(node: &BodyNode, offset: Vec3) -> Vec3 {
    if offset.length() < MOVED_DISTANCE || !node.is_in_tree() {
        return Vec3::ZERO;
    }
    teleport(node.node.clone(), node.node.get_global_transform().translated(offset.engine()));
    offset
}
