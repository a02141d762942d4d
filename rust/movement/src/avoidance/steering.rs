//! Turns the velocity that a body wants into one that keeps it clear of its neighbours and on its map.

use glam::Vec3;

use super::crowd::Role;
use super::neighbors::Neighbor;
use super::orca::{BORDER_HORIZON, COMFORT_GAP, MAX_BORDERS, VelocityProblem, keep_apart};
use crate::body::AgentBody;
use crate::queries::{MapBorder, NavigationMap};

/// The tangent of the widest swerve.
const MAX_SWERVE: f32 = 1.3;
/// These weigh the right-hand side, and the side that the body already moves to, against the side with more room.
const RIGHT_BIAS: f32 = 0.6;
const DRIFT_WEIGHT: f32 = 2.0;
/// A probe ends this many metres further from each border that is known.
const PROBE_INSET: f32 = 0.002;

/// The borders of the map that one tick's probes have met, with their distances along their normals.
#[derive(Default)]
pub struct Borders {
    found: [MapBorder; MAX_BORDERS],
    count: usize,
}

impl Borders {
    fn as_slice(&self) -> &[MapBorder] {
        &self.found[..self.count]
    }

    /// Asks `choose` for a velocity until `duration` of one meets no new border.
    fn fit(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        duration: f32,
        choose: impl Fn(&[MapBorder]) -> Vec3,
    ) -> Option<Vec3> {
        loop {
            let velocity = choose(self.as_slice());
            let from = body.position();
            // Rounding must not make a move along a border seem to cross it.
            let inward = self.as_slice().iter().map(|border| border.normal * PROBE_INSET).sum::<Vec3>();
            let border = (velocity.length_squared() > 1e-6)
                .then(|| map.find_border(body, from, from + velocity * duration + inward));
            let Some(border) = border.flatten() else { return Some(velocity) };
            if self.count == MAX_BORDERS
                || self.as_slice().iter().any(|known| known.normal.dot(border.normal) > 0.999)
            {
                return None;
            }
            let distance = border.distance * -velocity.normalize().dot(border.normal);
            self.found[self.count] = MapBorder { distance: distance.max(0.0), ..border };
            self.count += 1;
        }
    }

    /// Solves the problem within the borders.
    pub fn solve(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        problem: &VelocityProblem,
    ) -> Vec3 {
        let solution = self.fit(map, body, BORDER_HORIZON, |borders| problem.solve(borders));
        solution.unwrap_or_else(|| problem.solve(self.as_slice()))
    }

    /// Returns what is left of a velocity if one step of it may enter no neighbour, and `duration` may cross no border.
    pub fn confine(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        velocity: Vec3,
        neighbors: &[Neighbor],
        [step, duration]: [f32; 2],
    ) -> Vec3 {
        let duration = duration.max(step);
        self.fit(map, body, duration, |borders| keep_apart(velocity, neighbors, step, borders, duration))
            .unwrap_or_default()
    }
}

/// Bends a velocity round those whom it would run into within `horizon`. Returns `None` if there are none.
///
/// The solver alone would only slow down in front of someone who is straight ahead. Two who meet head-on both go to
/// their right, and each keeps to the side that it has begun to take.
pub fn swerve(wanted: Vec3, current: Vec3, neighbors: &[Neighbor], horizon: f32) -> Option<Vec3> {
    let (heading, speed) = wanted.normalize_and_length();
    let right = heading.cross(Vec3::Y).normalize_or(Vec3::X);
    let drift = current.reject_from_normalized(heading) / speed.max(1e-3);
    let mut turn = Vec3::ZERO;
    let mut is_threatened = false;
    for neighbor in neighbors {
        let time = neighbor.time_to_collision(wanted, COMFORT_GAP);
        is_threatened = is_threatened
            || time < horizon
            || neighbor.gap < 0.0
            || neighbor.time_to_collision(current, COMFORT_GAP) < horizon / 2.0;
        // Going round one who stands at the same goal would be circling that goal.
        if time >= horizon || neighbor.shares_goal && neighbor.role != Role::Travelling {
            continue;
        }
        let approach = (wanted - neighbor.velocity).normalize_or_zero();
        let miss = -neighbor.offset.reject_from_normalized(approach) / neighbor.both_radii;
        // Keeping right is of no help with one who crosses from the side.
        let crosswise =
            neighbor.velocity.reject_from_normalized(heading).length() / (neighbor.velocity.length() + 0.3);
        let bias = right * RIGHT_BIAS * (1.0 - 1.2 * crosswise).max(0.0);
        let side = (miss + drift * DRIFT_WEIGHT + bias).reject_from_normalized(heading).normalize_or_zero();
        let own_share = (2.0 / (1.0 + neighbor.effort)).min(1.0);
        turn += side * own_share * (1.0 - time / horizon) * (1.0 - miss.length()).max(0.0).sqrt();
    }
    is_threatened.then(|| (heading + turn.clamp_length_max(1.0) * MAX_SWERVE).normalize_or_zero() * speed)
}
