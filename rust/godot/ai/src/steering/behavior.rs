//! The `KarstSteeringBehavior` resource.

use godot::prelude::*;
use godot::register::info::PropertyInfo;
use karst_ai::{BehaviorKind, SteeringBehavior};
use karst_base::SettingError;
use karst_scene::convert::choose;

use crate::shared::hide_properties;

/// One behaviour of a `KarstSteering`. Any number of nodes can share it.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstSteeringBehavior {
    /// What it wants.
    #[export(enum = (
        Idle, Wander, Seek, Flee, Arrive, Depart, Pursuit, Evasion, Interpose, Hide, Separation, Alignment, Cohesion,
        AvoidObstacles, Attraction, Repulsion
    ))]
    #[var(set)]
    #[init(val = 1)]
    pub(super) kind: i64,
    /// Its share of the blend.
    #[export(range = (0.0, 10.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    pub(super) weight: f64,
    /// Higher ones get the force that they ask for first, and lower ones what is left of `max_force`.
    #[export(range = (-10.0, 10.0, 1.0, or_less, or_greater))]
    pub(super) priority: i64,
    /// The range that the kind's description names. At 0, the kind's default.
    #[export(range = (0.0, 50.0, 0.01, or_greater, suffix = "m"))]
    distance: f64,
    /// Makes it about the nearest `Node3D` of this group, instead of the steering's target. Attraction and
    /// repulsion are about every member.
    #[export]
    pub(super) group: StringName,
    base: Base<Resource>,
}

#[godot_api]
impl IResource for KarstSteeringBehavior {
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        if !self.checked().is_ok_and(|behavior| behavior.kind.has_target()) {
            hide_properties(property, &["group"]);
        }
    }
}

#[godot_api]
impl KarstSteeringBehavior {
    /// Brakes to a stand.
    #[constant]
    const KIND_IDLE: i64 = 0;
    /// Roams, within `distance` (10 m) of where it started.
    #[constant]
    const KIND_WANDER: i64 = 1;
    /// Runs straight at the target, and has reached it within `distance` (0.5 m).
    #[constant]
    const KIND_SEEK: i64 = 2;
    /// Runs straight away from the target while that is within `distance` (10 m).
    #[constant]
    const KIND_FLEE: i64 = 3;
    /// Goes to the target, slowing over the last `distance` (2.5 m), and stops there.
    #[constant]
    const KIND_ARRIVE: i64 = 4;
    /// Moves off, and slows to a stop `distance` (10 m) from the target.
    #[constant]
    const KIND_DEPART: i64 = 5;
    /// Runs to where it can first meet the target, and has reached it within `distance` (0.5 m).
    #[constant]
    const KIND_PURSUIT: i64 = 6;
    /// Runs from where the target is going to be, while that is within `distance` (10 m).
    #[constant]
    const KIND_EVASION: i64 = 7;
    /// Keeps halfway between the target and `other_target`, slowing over the last `distance` (2.5 m).
    #[constant]
    const KIND_INTERPOSE: i64 = 8;
    /// Gets an obstacle within `distance` (20 m) between itself and the target, or else flees.
    #[constant]
    const KIND_HIDE: i64 = 9;
    /// Keeps `distance` (1.5 m) from the others of its flock.
    #[constant]
    const KIND_SEPARATION: i64 = 10;
    /// Heads the way of its flock within `distance` (4 m).
    #[constant]
    const KIND_ALIGNMENT: i64 = 11;
    /// Makes for the middle of its flock within `distance` (4 m).
    #[constant]
    const KIND_COHESION: i64 = 12;
    /// Turns from colliders up to `distance` (2.5 m) ahead.
    #[constant]
    const KIND_AVOID_OBSTACLES: i64 = 13;
    /// A potential field that pulls toward the target from within `distance` (20 m).
    #[constant]
    const KIND_ATTRACTION: i64 = 14;
    /// A potential field that pushes from within `distance` (4 m), and harder the nearer it is.
    #[constant]
    const KIND_REPULSION: i64 = 15;

    #[func]
    fn set_kind(&mut self, kind: i64) {
        self.kind = kind;
        self.base_mut().notify_property_list_changed();
    }
}

impl KarstSteeringBehavior {
    pub(super) fn checked(&self) -> Result<SteeringBehavior, SettingError> {
        let kind = choose("kind", self.kind, &BehaviorKind::ALL)?;
        let distance = if self.distance == 0.0 { kind.default_distance() } else { self.distance as f32 };
        SteeringBehavior { kind, weight: self.weight as f32, priority: self.priority, distance }.checked()
    }
}
