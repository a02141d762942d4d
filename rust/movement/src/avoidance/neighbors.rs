//! The nearest others, as seen from one body.

use std::ops::ControlFlow;

use glam::Vec3;

use super::crowd::{Crowd, Role};
use crate::body::{AgentBody, ObjectId, UprightCapsule};

pub const MAX_NEIGHBORS: usize = 10;
/// Being ahead of another counts as this much of a lead in priority.
const LEAD_WEIGHT: f32 = 0.125;
/// Two bodies gain speed toward each other no faster than this, in metres a second squared.
const MAX_ACCELERATION: f32 = 30.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Neighbor {
    /// Its index among the members of the crowd.
    pub index: usize,
    pub id: ObjectId,
    pub role: Role,
    /// The vector from the body to it. For a walker, this and the velocity are level.
    pub offset: Vec3,
    pub velocity: Vec3,
    /// The sum of its radius and the body's.
    pub both_radii: f32,
    /// The distance between the two surfaces.
    pub gap: f32,
    /// How much of the avoiding it does, for each part that the body does.
    pub effort: f32,
    /// It is going where the body is, or has gone there.
    pub shares_goal: bool,
    pub is_on_link: bool,
}

impl Neighbor {
    pub fn direction(&self) -> Vec3 {
        self.offset / (self.gap + self.both_radii).max(1e-6)
    }

    /// Returns the seconds within which it cannot touch a body with this velocity, however the two steer.
    pub fn least_time_to_touch(&self, velocity: Vec3, max_closing_speed: f32) -> f32 {
        let closing = (velocity - self.velocity).dot(self.direction()).max(0.0);
        let accelerated = (closing * closing + 2.0 * MAX_ACCELERATION * self.gap.max(0.0)).sqrt();
        ((accelerated - closing) / MAX_ACCELERATION).max(self.gap / max_closing_speed)
    }

    /// Returns the seconds until a body with this velocity comes within `margin` of it, which may be infinite.
    pub fn time_to_collision(&self, velocity: Vec3, margin: f32) -> f32 {
        let relative = velocity - self.velocity;
        let closing = relative.dot(self.offset);
        let excess = self.offset.length_squared() - (self.both_radii + margin).powi(2);
        let discriminant = closing * closing - relative.length_squared() * excess;
        if closing <= 0.0 || discriminant <= 0.0 {
            return f32::INFINITY;
        }
        (excess / (closing + discriminant.sqrt())).max(0.0)
    }
}

/// Fills `found` with the nearest members within `max_gap` that the member at `own_index` avoids, nearest first.
pub fn find_neighbors(
    crowd: &mut Crowd,
    own_index: usize,
    body: &AgentBody,
    heading: Vec3,
    max_gap: f32,
    found: &mut Vec<Neighbor>,
) {
    let own = crowd.members[own_index].settings;
    let own_goal = crowd.members[own_index].goal;
    let now = crowd.now;
    found.clear();
    crowd.for_each_near(own_index, max_gap, |index, member| {
        let (capsule, velocity) = member.current(now);
        let is_avoided = member.settings.layers & own.mask != 0
            && member.physics_layers.is_none_or(|layers| layers & body.collision_mask != 0);
        // One that is carried along a link cannot stop, so its place at the far end is kept free.
        let at_exit = member
            .link_ends
            .map(|[_, exit]| UprightCapsule { feet: exit, ..capsule })
            .and_then(|at_exit| offset_between(body, &at_exit));
        let offsets = offset_between(body, &capsule).into_iter().chain(at_exit);
        let offset =
            offsets.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).filter(|_| is_avoided);
        let Some(offset) = offset else { return ControlFlow::Continue(()) };
        let both_radii = body.capsule.radius + capsule.radius;
        let gap = offset.length() - both_radii;
        // What is this deep inside the body rides on it, or carries it.
        let is_attached = !member.has_mover && gap < -0.6 * both_radii;
        if is_attached || gap > found.get(MAX_NEIGHBORS - 1).map_or(max_gap, |furthest| furthest.gap) {
            return ControlFlow::Continue(());
        }
        let role = if member.settings.mask & own.layers == 0 { Role::Passive } else { member.role };
        // Of two who go much the same way, the one behind does the avoiding.
        let lead = -offset.normalize_or_zero().dot(heading + member.heading) * LEAD_WEIGHT;
        let effort = if role == Role::Travelling {
            effort_ratio(own.priority - member.settings.priority + lead)
        } else {
            0.0
        };
        let velocity = body.flatten(velocity);
        let shares_goal =
            own_goal.zip(member.goal).is_some_and(|(own, other)| own.distance(other) < both_radii);
        found.truncate(MAX_NEIGHBORS - 1);
        let place = found.partition_point(|nearer| nearer.gap <= gap);
        found.insert(
            place,
            Neighbor {
                index,
                id: member.body.id,
                role,
                offset,
                velocity,
                both_radii,
                gap,
                effort,
                shares_goal,
                is_on_link: member.link_ends.is_some(),
            },
        );
        ControlFlow::Continue(())
    });
}

/// A lead of half the range of priorities leaves almost none of the work.
fn effort_ratio(lead: f32) -> f32 {
    let ratio = 1.0 + 32.0 * lead.abs();
    if lead > 0.0 { ratio } else { ratio.recip() }
}

/// Returns `None` for one that a walker passes over or under. A flyer meets the nearest point of the other's axis.
fn offset_between(body: &AgentBody, other: &UprightCapsule) -> Option<Vec3> {
    let own = &body.capsule;
    let offset = other.middle() - own.middle();
    if body.flies {
        let half_spine = |capsule: &UprightCapsule| (capsule.height / 2.0 - capsule.radius).max(0.0);
        let slack = half_spine(own) + half_spine(other);
        return Some(offset.with_y(offset.y - offset.y.clamp(-slack, slack)));
    }
    (offset.y.abs() < 0.45 * (own.height + other.height)).then_some(offset.with_y(0.0))
}
