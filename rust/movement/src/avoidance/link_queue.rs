//! Lets bodies onto a link one at a time, and only when nobody stands in the way.

use std::ops::ControlFlow;

use glam::Vec3;

use super::crowd::{Crowd, Role};
use super::give_way::{LANE_MARGIN, REQUEST_TIME, WayRequest};
use super::rank::Rank;
use crate::body::{AgentBody, UprightCapsule};

/// Two links whose ends are nearer than this, in metres, are in each other's way.
const SHARED_END_DISTANCE: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkState {
    Free,
    InUse,
    /// Someone stands in the way, and has been asked to leave.
    Obstructed,
}

pub fn check_link(crowd: &mut Crowd, body: &AgentBody, [entry, exit]: [Vec3; 2]) -> LinkState {
    let Some(own_index) = crowd.index_of(body.id) else { return LinkState::Free };
    let own = crowd.members[own_index];
    let now = crowd.now;
    let mut is_in_use = false;
    let mut in_the_way = None;
    crowd.for_each_near(own_index, entry.distance(exit) + SHARED_END_DISTANCE, |index, other| {
        let is_near_an_end = |end: &Vec3| end.distance(entry).min(end.distance(exit)) < SHARED_END_DISTANCE;
        if other.settings.layers & own.settings.mask != 0 {
            is_in_use |= other.link_ends.is_some_and(|ends| ends.iter().any(is_near_an_end));
            in_the_way = in_the_way.or(is_in_the_way(body, exit, &other.current(now).0).then_some(index));
        }
        ControlFlow::Continue(())
    });
    if is_in_use {
        return LinkState::InUse;
    }
    let Some(index) = in_the_way else { return LinkState::Free };
    let other = &mut crowd.members[index];
    // Of two who are in each other's way, the first to ask goes first.
    let is_asked =
        own.request.is_some_and(|request| request.rank == Rank::AT_LINK && request.expires_at > now);
    if is_asked && own.link_ends.is_none() {
        return LinkState::InUse;
    }
    other.request = Some(WayRequest {
        asker: body.id,
        rank: Rank::AT_LINK,
        origin: body.position(),
        heading: body.offset_to(exit).normalize_or(body.forward),
        clearance: body.capsule.radius + other.body.capsule.radius + 2.0 * LANE_MARGIN,
        speed: 1.0,
        only_lends_rank: false,
        expires_at: now + REQUEST_TIME,
    });
    if other.role == Role::Parked {
        crowd.asked.insert(other.body.id);
    }
    LinkState::Obstructed
}

/// Whatever its shape, a crossing keeps over the line between its ends, and is near the floor only at their heights.
fn is_in_the_way(body: &AgentBody, exit: Vec3, other: &UprightCapsule) -> bool {
    let along = exit - body.position();
    let share =
        (body.offset_to(other.feet).dot(along) / body.flatten(along).length_squared().max(1e-6)).min(1.0);
    let passed = along * share;
    let offsets = [along, passed.with_y(0.0), passed.with_y(along.y)];
    offsets[..if share > 0.0 { 3 } else { 1 }]
        .iter()
        .any(|&offset| body.capsule.translated(offset).gap(other) < 0.0)
}
