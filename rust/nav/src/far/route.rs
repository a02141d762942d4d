//! A coarse route, and how far along it its traveller has come.

use glam::{DVec3, Vec3};

use super::land::Land;
use super::traveller::Traveller;

/// A traveller that has not been sent anywhere yet is looked for this many metres along the route.
const FIRST_HORIZON: f32 = 64.0;

pub(super) struct CoarseRoute {
    /// These are in land space. A walker's heights mean nothing.
    corners: Vec<DVec3>,
    pub level: u32,
    /// The corners before this index, but for the last of them, have been passed.
    next_corner: usize,
    /// The point of the route that is nearest to the traveller.
    position: DVec3,
    /// The last leg ended so many metres further on, at a point that it had to come so near to.
    leg_length: f32,
    leg_tolerance: f32,
}

/// What is left of a route, in global positions.
pub(super) struct RouteAhead {
    pub points: Vec<Vec3>,
    traveller: Traveller,
}

impl CoarseRoute {
    /// There must be at least two corners.
    pub fn new(corners: Vec<DVec3>, level: u32) -> Self {
        Self {
            position: corners[0],
            corners,
            level,
            next_corner: 1,
            leg_length: FIRST_HORIZON,
            leg_tolerance: 0.0,
        }
    }

    /// Notes where the traveller has been sent.
    pub fn start_leg(&mut self, length: f32, tolerance: f32) {
        self.leg_length = length;
        self.leg_tolerance = tolerance;
    }

    /// Moves on to the point that is nearest to `from`. Only the last leg is searched, so a hairpin is never skipped.
    pub fn advance(&mut self, land: &Land, traveller: Traveller, from: Vec3, goal: Vec3) -> RouteAhead {
        let corners = self.corners[self.next_corner..self.corners.len() - 1].iter();
        let points = [&self.position].into_iter().chain(corners).map(|&point| land.to_world(point));
        let mut ahead = RouteAhead { points: points.chain([goal]).collect(), traveller };
        let has_finished_leg =
            traveller.distance(from, ahead.point_at(self.leg_length).0) <= self.leg_tolerance;
        let progress =
            if has_finished_leg { self.leg_length } else { ahead.nearest_to(from, self.leg_length) };
        let (point, passed) = ahead.point_at(progress);
        ahead.points.splice(..=passed, [point]);
        self.next_corner += passed;
        self.position = land.to_land(point);
        self.leg_length -= progress;
        ahead
    }
}

impl RouteAhead {
    pub fn straight(traveller: Traveller, from: Vec3, goal: Vec3) -> Self {
        Self { points: vec![from, goal], traveller }
    }

    fn lengths(&self) -> impl Iterator<Item = f32> {
        self.points.windows(2).map(|ends| self.traveller.distance(ends[0], ends[1]))
    }

    pub fn length(&self) -> f32 {
        self.lengths().sum()
    }

    /// Returns the point that is so many metres ahead, and how many corners lie before it.
    pub fn point_at(&self, mut distance: f32) -> (Vec3, usize) {
        for (index, length) in self.lengths().enumerate() {
            if distance < length {
                return (self.points[index].lerp(self.points[index + 1], distance / length), index);
            }
            distance -= length;
        }
        (self.points[self.points.len() - 1], self.points.len() - 2)
    }

    /// Returns the route up to so many metres ahead.
    pub fn up_to(&self, distance: f32) -> Vec<Vec3> {
        let (end, passed) = self.point_at(distance);
        self.points[..=passed].iter().copied().chain([end]).collect()
    }

    /// Returns how far it is to the first corner that is further than `beyond`.
    pub fn distance_to_corner(&self, beyond: f32) -> f32 {
        let mut distance = 0.0;
        for length in self.lengths() {
            distance += length;
            if distance > beyond {
                break;
            }
        }
        distance
    }

    /// Returns how far ahead the nearest point to `position` is, among those up to `limit` metres ahead.
    fn nearest_to(&self, position: Vec3, limit: f32) -> f32 {
        let flatten = |point: Vec3| if self.traveller.flies { point } else { point.with_y(0.0) };
        let mut best = (f32::INFINITY, 0.0);
        let mut passed = 0.0;
        for ends in self.up_to(limit).windows(2) {
            let (direction, length) = flatten(ends[1] - ends[0]).normalize_and_length();
            let offset = flatten(position - ends[0]);
            let along = offset.dot(direction).clamp(0.0, length);
            let distance = offset.distance(direction * along);
            if distance < best.0 {
                best = (distance, passed + along);
            }
            passed += length;
        }
        best.1
    }
}
