//! Finds the narrow stretches ahead on a path: doors, bridges, corridors and links.

use std::collections::VecDeque;

use glam::{Quat, Vec3};

use crate::body::AgentBody;
use crate::follower::PathFollower;
use crate::path::LinkKind;
use crate::queries::NavigationMap;

/// A path is measured at points this far apart, in metres.
const SAMPLE_SPACING: f32 = 0.4;
/// A passage is narrow if the middle of a body has less room across it than this many of its radii.
const NARROW_RADII: f32 = 2.0;
/// It is also narrow below this many metres of room, so that bodies of all sizes agree on what a door is.
const NARROW_WIDTH: f32 = 1.6;
/// A body learns of a passage from this far.
const LOOK_AHEAD: f32 = 9.0;
/// Narrow places with less than this between them are one passage, since nobody could wait there.
const MERGE_DISTANCE: f32 = 1.7;
/// A body holds a place until it is this far past it.
const CLEAR_DISTANCE: f32 = 0.5;
const MAX_SAMPLES: usize = 160;
/// The turns from the direction of the path along which the width is measured. A path may cross a door at a slant.
const CROSS_ANGLES: [f32; 3] = [1.57, 0.9, 2.24];

#[derive(Clone, Copy, Debug)]
pub struct NarrowPlace {
    pub middle: Vec3,
    /// The unit direction in which the body goes through.
    pub direction: Vec3,
    /// The room that the middle of a body has across it.
    pub width: f32,
    /// The length of the path from here to its end.
    pub distance_to_end: f32,
}

#[derive(Default)]
pub struct NarrowsScanner {
    places: VecDeque<NarrowPlace>,
    /// The path has been measured up to where this much of it is left.
    scanned_to: Option<f32>,
}

impl NarrowsScanner {
    pub fn reset(&mut self) {
        self.places.clear();
        self.scanned_to = None;
    }

    /// Measures what has come into range, for a body that has `distance_left` of its path to go.
    pub fn scan(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        follower: &PathFollower,
        distance_left: f32,
    ) {
        while self
            .places
            .pop_front_if(|place| place.distance_to_end > distance_left + CLEAR_DISTANCE)
            .is_some()
        {}
        let mut next =
            self.scanned_to.map_or(distance_left, |done| (done - SAMPLE_SPACING).min(distance_left));
        let mut leg_start_to_end = distance_left;
        let mut start = body.position();
        for (index, &end) in (follower.next_index()..).zip(follower.remaining()) {
            let length = body.flatten(end - start).length();
            let link = index.checked_sub(1).and_then(|index| follower.link_at(index));
            let leg_end_to_end = leg_start_to_end - length;
            let is_wanted = |places: &VecDeque<NarrowPlace>, at: f32| {
                let goes_on = places.back().is_some_and(|last| last.distance_to_end - at < MERGE_DISTANCE);
                (distance_left - at <= LOOK_AHEAD || goes_on) && places.len() < MAX_SAMPLES
            };
            if let Some(link) = link {
                if next > leg_end_to_end - SAMPLE_SPACING && is_wanted(&self.places, leg_start_to_end) {
                    // Nobody comes the other way up a drop.
                    if link.kind != LinkKind::Drop {
                        let direction = (link.exit - link.entry).normalize_or_zero();
                        let ends = [(link.entry, leg_start_to_end), (link.exit, leg_end_to_end)];
                        self.places.extend(ends.map(|(middle, distance_to_end)| NarrowPlace {
                            middle,
                            direction,
                            width: 0.0,
                            distance_to_end,
                        }));
                    }
                    self.scanned_to = Some(leg_end_to_end - 1e-3);
                    next = leg_end_to_end - SAMPLE_SPACING - 1e-3;
                }
            } else {
                while next >= leg_end_to_end && length > 1e-3 && is_wanted(&self.places, next) {
                    let point = start.lerp(end, (leg_start_to_end - next) / length);
                    self.places.extend(measure(map, body, point, body.flatten(end - start) / length, next));
                    self.scanned_to = Some(next);
                    next -= SAMPLE_SPACING;
                }
            }
            if !is_wanted(&self.places, next) {
                return;
            }
            leg_start_to_end = leg_end_to_end;
            start = end;
        }
    }

    /// Returns the places of the first passage that the body has not left yet.
    pub fn next_passage(&mut self) -> &[NarrowPlace] {
        let places = self.places.make_contiguous();
        let is_joined = |a: &NarrowPlace, b: &NarrowPlace| {
            a.distance_to_end - b.distance_to_end < MERGE_DISTANCE || a.width == 0.0 && b.width == 0.0
        };
        places.chunk_by(is_joined).next().unwrap_or_default()
    }
}

fn measure(
    map: &mut impl NavigationMap,
    body: &AgentBody,
    point: Vec3,
    heading: Vec3,
    distance_to_end: f32,
) -> Option<NarrowPlace> {
    let limit = NARROW_WIDTH.max(NARROW_RADII * body.capsule.radius);
    let sections = CROSS_ANGLES.into_iter().filter_map(|angle| {
        let across = Quat::from_rotation_y(angle) * heading;
        let left = map.find_border(body, point, point + across * limit)?;
        let right = map.find_border(body, point, point - across * (limit - left.distance))?;
        // Two walls that meet in a corner are no passage.
        let square = (right.normal - left.normal).normalize_or_zero();
        let direction = square.cross(Vec3::Y);
        (left.normal.dot(right.normal) < -0.5).then(|| NarrowPlace {
            middle: point + across * (left.distance - right.distance) / 2.0,
            direction: direction * direction.dot(heading).signum(),
            width: ((left.distance + right.distance) * across.dot(square).abs()).max(1e-3),
            distance_to_end,
        })
    });
    sections.min_by(|a, b| a.width.total_cmp(&b.width))
}
