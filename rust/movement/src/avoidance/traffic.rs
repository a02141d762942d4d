//! One body's way through narrow passages: it looks ahead, reserves, and waits clear of those who come out.

use std::ops::ControlFlow;

use glam::Vec3;

use super::crowd::{Crowd, Role};
use super::narrows::{NarrowPlace, NarrowsScanner};
use super::passages::Signal;
use crate::body::AgentBody;
use crate::follower::PathFollower;
use crate::queries::NavigationMap;

/// Passages are looked for this often, in seconds.
const INTERVAL: f32 = 0.2;
/// They matter only while someone within this many metres goes elsewhere than the body does.
const TRAFFIC_RANGE: f32 = 24.0;
const SAME_GOAL_DISTANCE: f32 = 2.0;
/// A body waits this many of its radii before a passage, and this many beside the lane that leads out of it.
const STOP_RADII: f32 = 6.0;
const ASIDE_RADII: f32 = 3.5;

#[derive(Default)]
pub struct Traffic {
    pub signal: Signal,
    pub distance_to_exit: f32,
    entry: Option<NarrowPlace>,
    /// It has taken its place in the queue, and keeps that until it is let through.
    has_stopped: bool,
    scanner: NarrowsScanner,
    path_count: u32,
    time_to_update: f32,
}

impl Traffic {
    pub fn leave(&mut self, crowd: &mut Crowd, body: &AgentBody) {
        if self.entry.take().is_some() {
            crowd.claims.release(body.id);
        }
        self.signal = Signal::Clear;
    }

    /// `path_count` changes with each new path.
    pub fn update(
        &mut self,
        map: &mut impl NavigationMap,
        crowd: &mut Crowd,
        own_index: usize,
        body: &AgentBody,
        (follower, path_count): (&PathFollower, u32),
        elapsed: f32,
    ) {
        self.time_to_update -= elapsed;
        if self.time_to_update > 0.0 {
            return;
        }
        self.time_to_update = INTERVAL;
        if std::mem::replace(&mut self.path_count, path_count) != path_count {
            self.scanner.reset();
        }
        if self.entry.is_none() && !has_cross_traffic(crowd, own_index) {
            self.time_to_update = 2.0 * INTERVAL;
            return;
        }
        let distance_left = follower.remaining_length(body);
        self.scanner.scan(map, body, follower, distance_left);
        let places = self.scanner.next_passage();
        self.entry = places.first().copied();
        let distance = self.entry.map_or(0.0, |entry| distance_left - entry.distance_to_end);
        self.distance_to_exit = places.last().map_or(0.0, |exit| distance_left - exit.distance_to_end);
        let priority = crowd.members[own_index].settings.priority;
        self.signal = crowd.claims.renew(body, priority, places, distance, crowd.now);
        self.has_stopped &= self.signal == Signal::Wait;
    }

    /// Returns the velocity of a body that must wait, or `None` while it may still come nearer.
    pub fn waiting_velocity(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        speed: f32,
        is_behind_queue: bool,
    ) -> Option<Vec3> {
        let entry = self.entry.filter(|_| self.signal == Signal::Wait)?;
        let radius = body.capsule.radius;
        let outward = -entry.direction.with_y(0.0).normalize_or(body.forward);
        let offset = -body.offset_to(entry.middle);
        let aside = offset.reject_from_normalized(outward);
        let stop_distance = STOP_RADII * radius;
        self.has_stopped |= is_behind_queue || offset.length() < stop_distance;
        if (self.has_stopped || offset.length() < 2.0 * stop_distance)
            && aside.length() < ASIDE_RADII * radius
        {
            self.has_stopped = true;
            let side = aside.normalize_or(Vec3::Y.cross(outward));
            let position = body.position();
            let has_room = map.find_border(body, position, position + side * 0.2).is_none();
            return Some(if has_room { side * speed.min(1.5) } else { Vec3::ZERO });
        }
        self.has_stopped.then_some(Vec3::ZERO)
    }
}

fn has_cross_traffic(crowd: &mut Crowd, own_index: usize) -> bool {
    let Some(own_goal) = crowd.members[own_index].goal else { return false };
    let mut has_found = false;
    crowd.for_each_near(own_index, TRAFFIC_RANGE, |_, other| {
        has_found = matches!(other.role, Role::Travelling | Role::Waiting)
            && other.goal.is_some_and(|goal| goal.distance(own_goal) > SAME_GOAL_DISTANCE);
        if has_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    has_found
}
