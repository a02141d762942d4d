//! The character motor, which carries out a [`MoveIntent`]: it falls, climbs steps and keeps to slopes.

mod steps;

use glam::Vec3;

use crate::body::AgentBody;
use crate::footing::MAX_DROP;
use crate::intent::MoveIntent;
use crate::queries::{RayCaster, RayHit};

/// A snapping body looks this far up and down for its floor.
const SNAP_REACH: f32 = 0.6;
/// A snapping body goes this far on the plane of the last floor that it found before it casts another ray.
const SNAP_STRIDE: f32 = 0.12;
const SLIDE_OFF_SPEED: f32 = 2.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MovementMode {
    /// The body collides and slides.
    #[default]
    Physics,
    /// The body passes through walls, and a ray keeps it on the ground.
    Snap,
    /// The motor only turns the body, and a script moves it.
    Manual,
}

impl MovementMode {
    pub const ALL: [Self; 3] = [Self::Physics, Self::Snap, Self::Manual];
}

/// Any node that the motor can move.
pub trait MovableNode: RayCaster {
    type Kinematic: KinematicBody;

    /// Returns `None` for a node that cannot collide and slide.
    fn kinematic_body(&self) -> Option<Self::Kinematic>;

    /// Turns the node about +Y and moves it, both from its pose at the start of the tick, without colliding.
    fn turn_and_translate(&mut self, turn: f32, offset: Vec3);

    /// Puts the node back at its position at the start of the tick.
    fn restore_position(&mut self);
}

/// A body that collides and slides, as Godot's `CharacterBody3D` does.
pub trait KinematicBody {
    fn velocity(&self) -> Vec3;

    fn set_velocity(&mut self, velocity: Vec3);

    /// Returns the upward part of gravity, which is normally negative.
    fn gravity(&self) -> f32;

    fn set_flying(&mut self, flies: bool);

    /// Moves by its velocity for one tick. The methods below report on the last such move.
    fn move_and_slide(&mut self);

    /// Moves down onto a floor that is within `min_reach`, or within the body's own snap length if that is longer.
    fn snap_to_floor(&mut self, min_reach: f32);

    /// Like [`Self::snap_to_floor`], but a contact counts as a floor however steep it is. A round body meets the edge
    /// of a step at such an angle.
    fn snap_to_edge(&mut self, min_reach: f32);

    /// Moves by `offset`, or until it meets something.
    fn push(&mut self, offset: Vec3);

    /// Returns the first result that `visit` gives for a contact of the last move.
    fn find_in_contacts<T>(&mut self, visit: impl FnMut(Contact) -> Option<T>) -> Option<T>;

    fn real_velocity(&self) -> Vec3;

    fn is_on_floor(&self) -> bool;

    fn wall_normal(&self) -> Option<Vec3>;

    fn has_hit_a_character(&mut self) -> bool;

    /// Returns the position of another character that this body has landed on.
    fn character_underfoot(&mut self) -> Option<Vec3>;
}

/// A point at which a body has run into something.
#[derive(Clone, Copy, Debug)]
pub struct Contact {
    pub position: Vec3,
    pub normal: Vec3,
}

/// What one move leaves for the next.
#[derive(Clone, Copy, Debug, Default)]
pub struct MotorState {
    /// The normal of the wall that stopped the body.
    pub wall_normal: Option<Vec3>,
    /// The body would stay where it is if the motor left it alone.
    pub is_settled: bool,
    /// The speed at which it really went. For a walker, only the level part counts.
    pub speed: f32,
    /// It has just been set down on the edge of a step.
    is_on_edge: bool,
    /// This velocity takes it off another character that it has landed on.
    slide_off: Vec3,
    /// The last floor that a snapping body found.
    floor: Option<RayHit>,
    /// The vertical velocity of a snapping body that has no floor.
    fall_velocity: f32,
}

impl MotorState {
    /// The state after a move that nothing could stop.
    pub fn unobstructed(speed: f32) -> Self {
        Self { is_settled: true, speed, ..Self::default() }
    }
}

/// One tick's move of one body.
pub struct Motor<'a> {
    pub body: &'a AgentBody,
    pub intent: MoveIntent,
    pub step: f32,
    /// Whether to also check what seldom changes: the floor under a body that stands, and whom it stands on.
    pub is_thorough: bool,
}

impl Motor<'_> {
    /// A node without a kinematic body cannot slide, so in [`MovementMode::Physics`] it snaps instead.
    pub fn apply(&self, node: &mut impl MovableNode, mode: MovementMode, previous: MotorState) -> MotorState {
        if mode == MovementMode::Manual {
            self.place(node, Vec3::ZERO);
            return self.unobstructed();
        }
        if mode == MovementMode::Physics
            && let Some(mut kinematic) = node.kinematic_body()
        {
            self.place(node, Vec3::ZERO);
            return self.slide(node, &mut kinematic, previous);
        }
        self.snap(node, previous)
    }

    fn unobstructed(&self) -> MotorState {
        MotorState::unobstructed(self.intent.velocity.length())
    }

    /// Setting a transform is costly, so a body at rest is not touched.
    fn place(&self, node: &mut impl MovableNode, offset: Vec3) {
        if self.intent.turn != 0.0 || offset.length_squared() > 1e-10 {
            node.turn_and_translate(self.intent.turn, offset);
        }
    }

    fn snap(&self, node: &mut impl MovableNode, previous: MotorState) -> MotorState {
        let velocity = self.intent.velocity;
        let mut feet = self.body.capsule.feet + velocity * self.step;
        let mut next = self.unobstructed();
        if !self.body.flies {
            next.floor = self.find_floor(node, feet, previous);
            if let Some(RayHit { position, normal }) = next.floor {
                feet.y = position.y - normal.with_y(0.0).dot(feet - position) / normal.y.max(0.5);
            } else if let Some(kinematic) = node.kinematic_body() {
                // Only a physics body has weight. Any other node keeps its height.
                next.fall_velocity = previous.fall_velocity + kinematic.gravity() * self.step;
                feet.y += next.fall_velocity * self.step;
                next.is_settled = false;
            }
        }
        // Scripts and animations read the velocity, although a snapping body does not move by it.
        let is_velocity_stale =
            self.is_thorough || (next.speed - previous.speed).abs() > 0.01 || !next.is_settled;
        if is_velocity_stale && let Some(mut kinematic) = node.kinematic_body() {
            kinematic.set_velocity(velocity + Vec3::Y * next.fall_velocity);
        }
        self.place(node, feet - self.body.capsule.feet);
        next
    }

    fn find_floor(&self, rays: &mut impl RayCaster, feet: Vec3, previous: MotorState) -> Option<RayHit> {
        let must_look_again = self.is_thorough && self.intent.velocity == Vec3::ZERO;
        let known = previous.floor.filter(|floor| {
            !must_look_again && floor.normal.y > 0.5 && floor.position.distance(feet) < SNAP_STRIDE
        });
        known.or_else(|| {
            let reach = Vec3::Y
                * SNAP_REACH
                    .max(self.body.step_height + 0.1)
                    .max(self.intent.velocity.length() * self.step * 1.5);
            rays.cast_ray(feet + reach, feet - reach + Vec3::Y * previous.fall_velocity * self.step * 2.0)
        })
    }

    fn slide(
        &self,
        node: &mut impl MovableNode,
        kinematic: &mut impl KinematicBody,
        previous: MotorState,
    ) -> MotorState {
        let body = self.body;
        let velocity = self.intent.velocity;
        let was_on_floor = !body.flies && kinematic.is_on_floor();
        let is_walking = was_on_floor && kinematic.velocity().y <= 0.0;
        let vertical = if body.flies || is_walking {
            0.0
        } else {
            kinematic.velocity().y + kinematic.gravity() * self.step
        };
        if self.is_thorough {
            kinematic.set_flying(body.flies);
        }
        if is_walking && previous.is_on_edge {
            // Setting it down left it slightly within the edge, and the engine would push it out and off the step.
            self.place(node, Vec3::Y * steps::CLEARANCE);
        }
        kinematic.set_velocity(velocity + Vec3::Y * vertical + previous.slide_off);
        kinematic.move_and_slide();
        let is_on_edge =
            is_walking && (self.climb_step(node, kinematic) || self.keep_to_floor(node, kinematic));

        let real_velocity = kinematic.real_velocity();
        let progress = real_velocity.dot(velocity) / velocity.length_squared().max(1e-6);
        // The engine takes a riser for a wall, even one that the body has only just reached.
        let is_taking_steps =
            is_walking && progress > if is_on_edge { 0.5 } else { 1.0 - steps::MIN_DEFLECTION };
        let mut next = MotorState {
            wall_normal: kinematic.wall_normal().filter(|_| !is_taking_steps),
            is_on_edge,
            speed: body.flatten(real_velocity).length(),
            is_settled: real_velocity.length_squared() < 1e-4 && (body.flies || kinematic.is_on_floor()),
            ..MotorState::default()
        };
        let sideways = real_velocity.with_y(0.0).reject_from_normalized(velocity.normalize_or_zero());
        let was_deflected = sideways.length() > 0.2;
        if !body.flies
            && (self.is_thorough || was_deflected || previous.slide_off != Vec3::ZERO)
            && let Some(other) = kinematic.character_underfoot()
        {
            next.slide_off =
                (body.capsule.feet - other).with_y(0.0).normalize_or(-body.forward) * SLIDE_OFF_SPEED;
        }
        if was_on_floor
            && was_deflected
            && kinematic.has_hit_a_character()
            && self.leads_over_an_edge(node, real_velocity)
        {
            node.restore_position();
        }
        next
    }

    fn leads_over_an_edge(&self, rays: &mut impl RayCaster, real_velocity: Vec3) -> bool {
        let mut has_floor =
            |point: Vec3| rays.cast_ray(point + Vec3::Y * SNAP_REACH, point - Vec3::Y * MAX_DROP).is_some();
        let feet = self.body.capsule.feet;
        let onward = real_velocity.with_y(0.0);
        let toes = feet + onward * self.step + onward.normalize_or_zero() * self.body.capsule.radius / 2.0;
        !has_floor(toes) && has_floor(feet)
    }
}

#[cfg(test)]
mod tests;
