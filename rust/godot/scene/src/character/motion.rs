//! Carrying out an intent on a node.

use glam::Vec3;
use godot::classes::CharacterBody3D;
use godot::classes::character_body_3d::MotionMode;
use godot::prelude::*;
use karst_ai::{Body, Hit, Intent, MAX_DROP, STEP_HEIGHT};

use super::frame::Frame;
use crate::convert::{ToEngine, ToGlam};

/// In metres: how far up and down a snapping body looks for its floor.
const SNAP_REACH: f32 = 0.6;
/// How far it goes on the plane of the last floor that it found, before it looks again.
const SNAP_STRIDE: f32 = 0.12;
/// In metres a second.
const CLIMB_SPEED: f32 = 4.0;
const SLIDE_OFF_SPEED: f32 = 2.0;

pub const LOOSE_BODY: &str = "Its parent is a RigidBody3D, which would tumble. Freeze it, or set movement_mode to Manual and apply desired_velocity yourself.";

pub fn is_loose(node: &Gd<Node>) -> bool {
    node.clone().try_cast::<godot::classes::RigidBody3D>().is_ok_and(|body| !body.is_freeze_enabled())
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Movement {
    #[default]
    Physics,
    Snap,
    Manual,
}

impl Movement {
    pub const ALL: [Self; 3] = [Self::Physics, Self::Snap, Self::Manual];
}

/// What one move leaves for the next.
#[derive(Clone, Copy, Default)]
pub struct Gait {
    pub bump: Option<Vec3>,
    /// Whether it would stay where it is if left alone.
    pub is_settled: bool,
    /// The level metres a second that it really went.
    pub speed: f32,
    /// The height of the step that it is climbing, and the metres still to go until it is on it.
    climb: Option<(f32, f32)>,
    /// The way down from a character that it has landed on.
    slide_off: Vec3,
    floor: Option<Hit>,
    falling: f32,
}

pub struct Move<'a> {
    pub frame: &'a Frame,
    pub body: &'a Body,
    /// The node's, as `body` was measured from.
    pub transform: Transform3D,
    pub intent: Intent,
    pub step: f32,
    /// Whether to check what seldom changes: the floor under one who stands, and whom it stands on.
    pub is_thorough: bool,
}

/// Moves any character as a collector moves itself.
pub fn drive(character: Gd<CharacterBody3D>, velocity: Vec3, flies: bool, gait: Gait, step: f32) -> Gait {
    let (transform, frame) = (character.get_global_transform(), Frame::of(character.upcast()));
    let intent = Intent { velocity, turn: 0.0 };
    frame.body(transform, flies).map_or(gait, |body| {
        Move { frame: &frame, body: &body, transform, intent, step, is_thorough: true }
            .apply(Movement::Physics, gait)
    })
}

impl Move<'_> {
    /// A node that is no `CharacterBody3D` cannot slide, so it snaps.
    pub fn apply(&self, movement: Movement, gait: Gait) -> Gait {
        match (movement, &self.frame.character) {
            (Movement::Manual, _) => {
                self.place(Vec3::ZERO);
                Gait { is_settled: true, speed: self.intent.velocity.length(), ..Gait::default() }
            }
            (Movement::Physics, Some(character)) => {
                self.place(Vec3::ZERO);
                self.slide(character.clone(), gait)
            }
            _ => self.snap(gait),
        }
    }

    /// Turns and shifts the node in one call, and not at all if neither is needed.
    fn place(&self, shift: Vec3) {
        if self.intent.turn != 0.0 {
            let basis = Basis::from_axis_angle(Vector3::UP, self.intent.turn) * self.transform.basis;
            self.frame
                .node
                .clone()
                .set_global_transform(Transform3D::new(basis, self.transform.origin + shift.engine()));
        } else if shift.length_squared() > 1e-10 {
            self.frame.node.clone().set_global_transform(self.transform.translated(shift.engine()));
        }
    }

    fn ray(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        self.frame.ray(from, to, &mut 0)
    }

    fn snap(&self, gait: Gait) -> Gait {
        let (velocity, step) = (self.intent.velocity, self.step);
        let mut feet = self.body.figure.feet + velocity * step;
        let mut next = Gait { is_settled: true, speed: velocity.length(), ..Gait::default() };
        if !self.body.flies {
            let is_due = self.is_thorough && velocity == Vec3::ZERO;
            let known = gait.floor.filter(|floor| {
                !is_due && floor.normal.y > 0.5 && floor.position.distance(feet) < SNAP_STRIDE
            });
            let reach = Vec3::Y * SNAP_REACH.max(velocity.length() * step * 1.5);
            next.floor =
                known.or_else(|| self.ray(feet + reach, feet - reach + Vec3::Y * gait.falling * step * 2.0));
            match (next.floor, &self.frame.character) {
                (Some(Hit { position, normal }), _) => {
                    feet.y = position.y - normal.with_y(0.0).dot(feet - position) / normal.y.max(0.5);
                }
                (None, Some(character)) => {
                    next.falling = gait.falling + character.get_gravity().y * step;
                    (feet.y, next.is_settled) = (feet.y + next.falling * step, false);
                }
                // Without a body it has no weight either.
                (None, None) => {}
            }
        }
        if let Some(character) = self
            .frame
            .character
            .as_ref()
            .filter(|_| self.is_thorough || (next.speed - gait.speed).abs() > 0.01 || !next.is_settled)
        {
            character.clone().set_velocity((velocity + Vec3::Y * next.falling).engine());
        }
        self.place(feet - self.body.figure.feet);
        next
    }

    fn slide(&self, mut character: Gd<CharacterBody3D>, gait: Gait) -> Gait {
        let (body, velocity, step) = (self.body, self.intent.velocity, self.step);
        let was_on_floor = !body.flies && character.is_on_floor();
        let climb = gait.climb.filter(|&(_, left)| left > 0.0 && velocity != Vec3::ZERO);
        let falling = || character.get_velocity().y + character.get_gravity().y * step;
        let vertical = match climb {
            // Always a little upward, or it would be snapped back to the floor below.
            Some((top, _)) => ((top - body.figure.feet.y) / step).clamp(1e-3, CLIMB_SPEED),
            None if body.flies || was_on_floor && character.get_velocity().y <= 0.0 => 0.0,
            None if gait.climb.is_some() => falling().min(0.0),
            None => falling(),
        };
        if self.is_thorough {
            character.set_motion_mode(if body.flies { MotionMode::FLOATING } else { MotionMode::GROUNDED });
        }
        character.set_velocity((velocity + Vec3::Y * vertical + gait.slide_off).engine());
        character.move_and_slide();
        if was_on_floor && vertical == 0.0 && !character.is_on_floor() {
            self.keep_to_slope(&mut character);
        }

        let made = character.get_real_velocity().glam();
        let mut next = Gait {
            climb: climb.map(|(top, left)| (top, left - velocity.length() * step)),
            speed: if body.flies { made } else { made.with_y(0.0) }.length(),
            is_settled: made.length_squared() < 1e-4 && (body.flies || character.is_on_floor()),
            ..Gait::default()
        };
        let was_deflected =
            made.with_y(0.0).reject_from_normalized(velocity.normalize_or_zero()).length() > 0.2;
        if !body.flies && (self.is_thorough || was_deflected || gait.slide_off != Vec3::ZERO) {
            next.slide_off = way_off_a_character(&mut character, body);
        }
        if was_on_floor && was_deflected {
            self.keep_off_edge(&mut character, made);
        }
        if character.is_on_wall() && climb.is_none() {
            let normal = character.get_wall_normal().glam();
            if !body.flies && character.is_on_floor() && normal.dot(velocity) < 0.0 {
                next.climb = self.step_ahead(normal);
            }
            next.bump = next.climb.is_none().then_some(normal);
        }
        next
    }

    /// At a run, a slope falls away faster than the body's own snap reaches.
    fn keep_to_slope(&self, character: &mut Gd<CharacterBody3D>) {
        let own = character.get_floor_snap_length();
        character
            .set_floor_snap_length(own.max(STEP_HEIGHT + self.intent.velocity.length() * self.step * 1.2));
        character.apply_floor_snap();
        character.set_floor_snap_length(own);
    }

    /// Takes back a move in which another character pushed it over a drop.
    fn keep_off_edge(&self, character: &mut Gd<CharacterBody3D>, made: Vec3) {
        let was_pushed = (0..character.get_slide_collision_count()).any(|index| {
            let collider = character.get_slide_collision(index).and_then(|hit| hit.get_collider());
            collider.is_some_and(|collider| collider.try_cast::<CharacterBody3D>().is_ok())
        });
        let has_floor = |at: Vec3| self.ray(at + Vec3::Y * SNAP_REACH, at - Vec3::Y * MAX_DROP).is_some();
        let (feet, onward) = (self.body.figure.feet, made.with_y(0.0));
        let toes = feet + onward * self.step + onward.normalize_or_zero() * self.body.figure.radius / 2.0;
        if was_pushed && !has_floor(toes) && has_floor(feet) {
            character.set_global_position(self.transform.origin);
        }
    }

    fn step_ahead(&self, wall_normal: Vec3) -> Option<(f32, f32)> {
        let reach = self.body.figure.radius + 0.05;
        let ahead = self.body.figure.feet - wall_normal.with_y(0.0).try_normalize()? * reach;
        let top = self.ray(ahead + Vec3::Y * (STEP_HEIGHT + 0.01), ahead + Vec3::Y * 0.02)?;
        (top.normal.y >= self.body.least_floor_normal).then_some((top.position.y + 0.01, reach))
    }
}

fn way_off_a_character(character: &mut Gd<CharacterBody3D>, body: &Body) -> Vec3 {
    let hit = character.get_last_slide_collision().filter(|hit| hit.get_normal().y > 0.5);
    let Some(below) = hit.and_then(|hit| hit.get_collider()?.try_cast::<CharacterBody3D>().ok()) else {
        return Vec3::ZERO;
    };
    (body.figure.feet - below.get_global_position().glam()).with_y(0.0).normalize_or(-body.forward)
        * SLIDE_OFF_SPEED
}
