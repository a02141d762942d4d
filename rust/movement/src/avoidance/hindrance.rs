//! What keeps a body from going on, and how long that is worth waiting for.

use glam::Vec3;

use super::crowd::Role;
use super::neighbors::Neighbor;

/// A body stops this far behind the one ahead of it in a queue, in metres.
const QUEUE_GAP: f32 = 0.25;
/// Those who are ahead within this gap hinder a body.
const HINDERING_GAP: f32 = 0.6;
/// Below this speed, a neighbour stands.
const STANDING_SPEED: f32 = 0.3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hindrance {
    #[default]
    None,
    /// Those who stand on the goal and around it.
    Goal,
    /// Someone who does not make way.
    Obstacle,
    /// Someone who has nowhere to go, and has been asked to make way.
    Bystander,
    Traffic,
}

impl Hindrance {
    /// Returns the seconds without progress after which waiting is of no use.
    pub fn patience(self) -> f32 {
        match self {
            Self::None | Self::Goal => 0.0,
            Self::Obstacle => 1.5,
            Self::Bystander => 5.0,
            Self::Traffic => 90.0,
        }
    }

    /// Returns the hindrance ahead that is the least likely to go away.
    pub(super) fn ahead(neighbors: &[Neighbor], wanted: Vec3) -> Self {
        let ahead = neighbors
            .iter()
            .filter(|neighbor| neighbor.gap < HINDERING_GAP && neighbor.offset.dot(wanted) > 0.0);
        let hindrances = ahead.map(|neighbor| match neighbor.role {
            Role::Passive if neighbor.velocity.length() < STANDING_SPEED && !neighbor.is_on_link => {
                Self::Obstacle
            }
            Role::Parked => Self::Bystander,
            _ => Self::Traffic,
        });
        hindrances.min_by(|a, b| a.patience().total_cmp(&b.patience())).unwrap_or_default()
    }
}

/// Returns those who stand right in front of a body that wants this velocity.
pub(super) fn queue_ahead(neighbors: &[Neighbor], wanted: Vec3) -> impl Iterator<Item = &Neighbor> {
    let heading = wanted.normalize_or_zero();
    neighbors.iter().filter(move |neighbor| {
        neighbor.gap < QUEUE_GAP
            && neighbor.direction().dot(heading) > 0.3
            && neighbor.velocity.length() < STANDING_SPEED
    })
}

/// Checks whether a neighbour that stands in the way has as good a claim to the goal as the body has.
pub(super) fn keeps_goal(neighbor: &Neighbor, to_goal: Vec3, has_been_there: bool) -> bool {
    let stands_on_goal = neighbor.offset.distance(to_goal) < neighbor.both_radii;
    match neighbor.role {
        Role::Travelling => false,
        Role::Passive => stands_on_goal && !neighbor.is_on_link,
        Role::Parked | Role::Waiting => neighbor.shares_goal || stands_on_goal && has_been_there,
    }
}
