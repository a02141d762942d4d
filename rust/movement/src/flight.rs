//! Keeps a flyer within its limits on acceleration and turning, on curves that stay clear.
//!
//! A flyer only ever takes a velocity from which it could brake to a stop in a straight line. When no other is safe,
//! it does that.

use glam::{Quat, Vec3};

use crate::body::AgentBody;
use crate::queries::NavigationMap;
use crate::settings::FlightLimits;

/// A flyer takes a corner slowly enough to swing out by no more than this many metres.
const CORNER_SWING: f32 = 0.6;
/// Speeds are planned with this share of the acceleration, which leaves the rest for steering.
const BRAKING_SHARE: f32 = 0.7;
/// Below this speed a flyer hovers, and may set off in any direction.
const HOVER_SPEED: f32 = 0.05;

impl FlightLimits {
    pub fn apply_to(&self, body: &AgentBody) -> bool {
        body.flies && *self != Self::default()
    }

    /// Returns the highest speed at which a flyer with this velocity can still take the points ahead.
    pub fn safe_speed(&self, position: Vec3, velocity: Vec3, points: &[Vec3]) -> f32 {
        let Some(to_next) = points.first().map(|&next| next - position) else { return 0.0 };
        let mut speed = f32::INFINITY;
        if velocity.length() > HOVER_SPEED && to_next != Vec3::ZERO {
            // It would circle a point that is inside its turn for ever.
            let angle = velocity.angle_between(to_next).min(std::f32::consts::FRAC_PI_2);
            speed = self.speed_on_circle(BRAKING_SHARE * to_next.length() / (2.0 * angle.sin()).max(1e-3));
        }
        if self.acceleration == 0.0 {
            return speed;
        }
        let mut leg = to_next;
        let mut distance = 0.0;
        for (index, &point) in points.iter().enumerate() {
            distance += leg.length();
            let next_leg = points.get(index + 1).map(|&next| next - point);
            let speed_there = next_leg.map_or(0.0, |next_leg| {
                let cosine = leg.normalize_or_zero().dot(next_leg.normalize_or(leg.normalize_or_zero()));
                self.speed_on_circle(CORNER_SWING / (1.0 - cosine).max(1e-4))
            });
            let braking = 2.0 * BRAKING_SHARE * self.acceleration * distance;
            speed = speed.min((speed_there * speed_there + braking).sqrt());
            leg = next_leg.unwrap_or_default();
        }
        speed
    }

    fn speed_on_circle(&self, radius: f32) -> f32 {
        let limit = |limit: f32, speed: f32| if limit > 0.0 { speed } else { f32::INFINITY };
        limit(self.acceleration, (self.acceleration * radius).sqrt())
            .min(limit(self.turn_rate, self.turn_rate * radius))
    }

    /// Returns the velocity nearest to `wanted` that follows from `current` within one step, and is safe.
    pub fn limit(
        &self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        current: Vec3,
        wanted: Vec3,
        step: f32,
    ) -> Vec3 {
        if !self.apply_to(body) {
            return wanted;
        }
        let max_change = if self.acceleration > 0.0 { self.acceleration * step } else { f32::INFINITY };
        let braked_speed = (current.length() - max_change).max(0.0);
        let mut is_safe = |velocity: Vec3| {
            let braking_time =
                if self.acceleration > 0.0 { velocity.length() / (2.0 * self.acceleration) } else { 0.0 };
            let end = body.position() + velocity * (step + braking_time);
            velocity == Vec3::ZERO || map.find_border(body, body.position(), end).is_none()
        };
        // The second choice turns as well, but slows down meanwhile.
        let slower = wanted.clamp_length_max((current.length() - 0.7 * max_change).max(2.0 * HOVER_SPEED));
        let choices =
            [wanted, slower].map(|aim| self.turned(current, current.move_towards(aim, max_change), step));
        choices.into_iter().find(|&choice| is_safe(choice)).unwrap_or_else(|| {
            // One that has come to rest against the border creeps along it.
            if braked_speed > 0.0 { current.clamp_length_max(braked_speed) } else { choices[1] }
        })
    }

    /// Turning keeps the part of `next` that lies along the new direction, so it never adds to the acceleration.
    fn turned(&self, current: Vec3, next: Vec3, step: f32) -> Vec3 {
        let max_angle = self.turn_rate * step;
        if max_angle == 0.0
            || current.length() <= HOVER_SPEED
            || next == Vec3::ZERO
            || current.angle_between(next) <= max_angle
        {
            return next;
        }
        let direction =
            Quat::from_axis_angle(current.cross(next).normalize_or(Vec3::Y), max_angle) * current.normalize();
        direction * direction.dot(next).max(0.0)
    }
}
