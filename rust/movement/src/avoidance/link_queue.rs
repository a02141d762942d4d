//! Lets bodies onto a link one at a time, and only when there is room at its far end.

use std::ops::ControlFlow;

use glam::Vec3;

use super::crowd::{Crowd, Role};
use super::give_way::{LANE_MARGIN, REQUEST_TIME, WayRequest};
use crate::body::AgentBody;
use crate::status::ReachedLink;

/// Two links whose ends are nearer than this, in metres, are in each other's way.
const SHARED_END_DISTANCE: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkState {
    Free,
    InUse,
    /// Someone stands at its far end, and has been asked to leave.
    ExitTaken,
}

pub fn check_link(crowd: &mut Crowd, body: &AgentBody, link: &ReachedLink) -> LinkState {
    let Some(own_index) = crowd.index_of(body.id) else { return LinkState::Free };
    let own = crowd.members[own_index];
    let at_exit = body.capsule.translated(link.exit - link.entry);
    let now = crowd.now;
    let mut is_in_use = false;
    let mut at_far_end = None;
    crowd.for_each_near(own_index, link.entry.distance(link.exit) + SHARED_END_DISTANCE, |index, other| {
        let is_near_an_end =
            |end: &Vec3| end.distance(link.entry).min(end.distance(link.exit)) < SHARED_END_DISTANCE;
        if other.settings.layers & own.settings.mask != 0 {
            is_in_use |= other.link_ends.is_some_and(|ends| ends.iter().any(is_near_an_end));
            at_far_end = at_far_end.or((other.current(now).0.gap(&at_exit) < 0.0).then_some(index));
        }
        ControlFlow::Continue(())
    });
    if is_in_use {
        return LinkState::InUse;
    }
    let Some(index) = at_far_end else { return LinkState::Free };
    let other = &mut crowd.members[index];
    other.request = Some(WayRequest {
        asker: body.id,
        rank: own.rank.passed_on(),
        origin: link.exit,
        heading: body.flatten(link.exit - link.entry).normalize_or(body.forward),
        clearance: body.capsule.radius + other.body.capsule.radius + 2.0 * LANE_MARGIN,
        speed: 1.0,
        only_lends_rank: false,
        expires_at: now + REQUEST_TIME,
    });
    if other.role == Role::Parked {
        crowd.asked.insert(other.body.id);
    }
    LinkState::ExitTaken
}
