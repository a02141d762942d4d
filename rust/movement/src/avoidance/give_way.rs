//! Right of way between bodies that hold each other up.
//!
//! This is the rule of the team planner's PIBT, for bodies that are not on cells. The one with the better rank asks
//! whoever is in its way to leave. That one steps aside or backs off, and asks others in turn with the same rank.

use glam::Vec3;

use super::crowd::{Crowd, Role};
use super::neighbors::Neighbor;
use super::rank::{Rank, RankClass};
use crate::body::{AgentBody, ObjectId};
use crate::queries::NavigationMap;

/// A request holds for this many seconds after it was last made.
pub const REQUEST_TIME: f64 = 0.3;
/// A body asks those that are in its way within this many metres.
const LANE_LENGTH: f32 = 0.9;
/// One who makes way leaves this much room, in metres.
pub const LANE_MARGIN: f32 = 0.15;
/// A request is passed on no more often than this, so that it cannot go round in a circle for ever.
const MAX_DEPTH: u8 = 24;

#[derive(Clone, Copy, Debug)]
pub struct WayRequest {
    pub asker: ObjectId,
    pub rank: Rank,
    /// The lane to leave starts here, and runs along the unit vector `heading`.
    pub origin: Vec3,
    pub heading: Vec3,
    /// The middle of the one who is asked must get this far from the lane's axis.
    pub clearance: f32,
    pub speed: f32,
    /// The one who is asked is ahead in the same queue. It takes on the rank, and keeps its own way.
    pub only_lends_rank: bool,
    pub expires_at: f64,
}

impl WayRequest {
    /// Returns the velocity that takes a body out of the lane, which is zero once it is out.
    pub fn escape_velocity(
        &self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        neighbors: &[Neighbor],
    ) -> Vec3 {
        let position = body.position();
        let from_axis = (-body.offset_to(self.origin)).reject_from_normalized(self.heading);
        let missing = self.clearance - from_axis.length();
        if missing <= 0.0 {
            return Vec3::ZERO;
        }
        let left = Vec3::Y.cross(self.heading).normalize_or(Vec3::X);
        let near_side = from_axis.try_normalize().unwrap_or(left);
        let mut has_room = |side: Vec3, distance: f32| {
            let is_fixed_in_way = |neighbor: &Neighbor| {
                neighbor.role == Role::Passive
                    && neighbor.gap < distance
                    && neighbor.direction().dot(side) > 0.5
            };
            let needed = (distance - 0.8 * LANE_MARGIN).max(0.0);
            !neighbors.iter().any(is_fixed_in_way)
                && map.find_border(body, position, position + side * needed).is_none()
        };
        let direction = if has_room(near_side, missing) {
            near_side + 0.3 * self.heading
        } else if has_room(-near_side, self.clearance + from_axis.length()) {
            self.heading - near_side
        } else {
            self.heading + 0.3 * near_side
        };
        direction.normalize() * self.speed.min(0.4 + missing / 0.15)
    }
}

/// Asks the neighbours in front of the member at `own_index` to make way, if they rank below it.
pub fn ask_for_way(
    crowd: &mut Crowd,
    own_index: usize,
    body: &AgentBody,
    neighbors: &[Neighbor],
    speed: f32,
    distance: f32,
) {
    let own = crowd.members[own_index];
    if own.rank.depth >= MAX_DEPTH || own.heading == Vec3::ZERO {
        return;
    }
    let rank = own.rank.passed_on();
    let now = crowd.now;
    // One who only makes way needs little room for that.
    let lane_length = if own.rank.depth == 0 { LANE_LENGTH } else { 0.25 }.min(distance + LANE_MARGIN);
    for neighbor in neighbors.iter().take_while(|neighbor| neighbor.gap < lane_length) {
        let along = neighbor.offset.dot(own.heading);
        let aside = (neighbor.offset - own.heading * along).length();
        let member = &mut crowd.members[neighbor.index];
        let standing_request =
            member.request.filter(|request| request.expires_at > now && request.asker != body.id);
        let is_renewal =
            member.request.is_some_and(|request| request.expires_at > now && request.asker == body.id);
        let is_in_lane =
            along > 0.0 && aside < neighbor.both_radii + if is_renewal { LANE_MARGIN } else { 0.0 };
        let outranks =
            (is_renewal || rank < member.rank) && standing_request.is_none_or(|request| rank < request.rank);
        let has_got_there_first = neighbor.shares_goal
            && neighbor.role != Role::Travelling
            && own.rank.class != RankClass::Admitted
            && own.rank.depth == 0
            && own.role == Role::Travelling;
        if neighbor.role == Role::Passive || has_got_there_first || !is_in_lane || !outranks {
            continue;
        }
        let is_in_same_queue = member.heading.dot(own.heading) > 0.3
            && neighbor.role == Role::Travelling
            && member.request.is_none_or(|request| request.only_lends_rank || request.expires_at <= now)
            && neighbor.offset.dot(member.heading) > 0.0;
        if member.role == Role::Parked {
            crowd.asked.insert(neighbor.id);
        }
        member.request = Some(WayRequest {
            asker: body.id,
            rank,
            origin: body.position(),
            heading: own.heading,
            clearance: neighbor.both_radii + LANE_MARGIN,
            speed: speed.max(1.0),
            only_lends_rank: is_in_same_queue,
            expires_at: now + REQUEST_TIME,
        });
    }
}
