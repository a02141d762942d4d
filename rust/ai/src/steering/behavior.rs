//! The kinds of steering behaviour, and what they are aimed at.

use glam::Vec3;
use karst_base::{SettingError, check_range};
use karst_movement::{AgentBody, MAX_DISTANCE};
use serde::Deserialize;

/// One blend holds at most this many behaviours.
pub const MAX_BEHAVIORS: usize = 32;
/// A target that is faster than this, in metres a second, was put there and did not run.
const TELEPORT_SPEED: f32 = 200.0;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename = "behavior")]
pub enum BehaviorKind {
    Idle,
    Wander,
    Seek,
    Flee,
    Arrive,
    Depart,
    Pursuit,
    Evasion,
    Interpose,
    Hide,
    Separation,
    Alignment,
    Cohesion,
    AvoidObstacles,
    Attraction,
    Repulsion,
}

impl BehaviorKind {
    pub const ALL: [Self; 16] = {
        use BehaviorKind::*;
        [
            Idle,
            Wander,
            Seek,
            Flee,
            Arrive,
            Depart,
            Pursuit,
            Evasion,
            Interpose,
            Hide,
            Separation,
            Alignment,
            Cohesion,
            AvoidObstacles,
            Attraction,
            Repulsion,
        ]
    };

    pub fn has_target(self) -> bool {
        use BehaviorKind::*;
        !matches!(self, Idle | Wander | Separation | Alignment | Cohesion | AvoidObstacles)
    }

    pub fn default_distance(self) -> f32 {
        use BehaviorKind::*;
        match self {
            Idle | Seek | Pursuit => 0.5,
            Separation => 1.5,
            Arrive | Interpose | AvoidObstacles => 2.5,
            Alignment | Cohesion | Repulsion => 4.0,
            Wander | Flee | Depart | Evasion => 10.0,
            Hide | Attraction => 20.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SteeringBehavior {
    pub kind: BehaviorKind,
    pub weight: f32,
    /// A behaviour of higher priority gets the force that it asks for first.
    pub priority: i64,
    /// This is in metres. What it measures depends on the kind.
    pub distance: f32,
}

impl SteeringBehavior {
    pub fn new(kind: BehaviorKind) -> Self {
        Self { kind, weight: 1.0, priority: 0, distance: kind.default_distance() }
    }

    pub fn checked(self) -> Result<Self, SettingError> {
        check_range("weight", self.weight, 0.0..=1000.0)?;
        check_range("distance", self.distance, 0.01..=MAX_DISTANCE)?;
        Ok(self)
    }
}

/// A point that a behaviour seeks, flees or keeps to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SteeringTarget {
    pub position: Vec3,
    pub velocity: Vec3,
}

impl SteeringTarget {
    pub fn at(position: Vec3) -> Self {
        Self { position, velocity: Vec3::ZERO }
    }

    /// Estimates the velocity of a target from how it has moved in one step, so that any node can be one.
    pub fn observed(previous: Option<Self>, position: Vec3, step: f32) -> Self {
        let velocity =
            previous.map(|previous| previous.velocity.lerp((position - previous.position) / step, 0.5));
        Self {
            position,
            velocity: velocity.filter(|velocity| velocity.length() < TELEPORT_SPEED).unwrap_or_default(),
        }
    }
}

/// A behaviour, together with its targets in this step.
#[derive(Clone, Copy, Debug)]
pub struct SteeringGoal {
    pub behavior: SteeringBehavior,
    pub target: SteeringTarget,
    /// Only `Interpose` has a second target.
    pub other: SteeringTarget,
}

impl SteeringGoal {
    /// Returns `None` if the behaviour lacks a target that it needs.
    pub fn new(
        behavior: SteeringBehavior,
        target: Option<SteeringTarget>,
        other: Option<SteeringTarget>,
    ) -> Option<Self> {
        let is_complete = (target.is_some() || !behavior.kind.has_target())
            && (other.is_some() || behavior.kind != BehaviorKind::Interpose);
        is_complete.then(|| Self {
            behavior,
            target: target.unwrap_or_default(),
            other: other.unwrap_or_default(),
        })
    }

    /// Aims a behaviour at a group. A potential field gets a goal for every member in range, and any other
    /// behaviour one for the nearest.
    pub fn add_for_group(
        goals: &mut Vec<Self>,
        behavior: SteeringBehavior,
        body: &AgentBody,
        members: impl Iterator<Item = SteeringTarget>,
        other: Option<SteeringTarget>,
    ) {
        let distance = |member: &SteeringTarget| body.offset_to(member.position).length();
        if matches!(behavior.kind, BehaviorKind::Attraction | BehaviorKind::Repulsion) {
            let in_range = members.filter(|member| distance(member) < behavior.distance);
            goals.extend(in_range.filter_map(|member| Self::new(behavior, Some(member), other)));
        } else {
            goals.extend(Self::new(
                behavior,
                members.min_by(|a, b| distance(a).total_cmp(&distance(b))),
                other,
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_heeds_every_member_in_range_and_a_seeker_only_the_nearest() {
        let body = AgentBody::new(Default::default(), Default::default(), Vec3::NEG_Z);
        for (kind, expected) in [(BehaviorKind::Repulsion, vec![3.0, 1.0]), (BehaviorKind::Seek, vec![1.0])] {
            let members = [3.0, 1.0, 9.0].into_iter().map(|x| SteeringTarget::at(Vec3::X * x));
            let mut goals = Vec::new();
            SteeringGoal::add_for_group(&mut goals, SteeringBehavior::new(kind), &body, members, None);
            assert_eq!(goals.iter().map(|goal| goal.target.position.x).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn a_teleported_target_has_no_velocity() {
        let previous = Some(SteeringTarget::at(Vec3::ZERO));
        assert_eq!(SteeringTarget::observed(previous, Vec3::X, 0.125).velocity, Vec3::X * 4.0);
        assert_eq!(SteeringTarget::observed(previous, Vec3::X * 99.0, 0.125).velocity, Vec3::ZERO);
    }
}
