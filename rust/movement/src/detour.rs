//! Plans round spots at which a body got stuck. It needs only paths, so it works on any map.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};

use crate::body::AgentBody;
use crate::path::{Path, PathLink};
use crate::queries::{NavigationMap, PathResult};

/// Waypoints are tried on rings of these radii around the body, in metres, from the inside out.
const RING_RADII: [f32; 5] = [1.5, 3.0, 6.0, 12.0, 24.0];
const POINTS_PER_RING: u8 = 10;
/// A spot blocks paths that come this near to it, besides the body's radius.
const SPOT_RADIUS: f32 = 0.25;

#[derive(Default)]
pub struct Detour {
    blocked_spots: Vec<Vec3>,
    /// The shortest paths to this point and on from it avoid all the spots.
    waypoint: Option<Vec3>,
}

impl Detour {
    pub fn spot_count(&self) -> usize {
        self.blocked_spots.len()
    }

    /// Adds a spot, and looks for a way round all of them. Returns whether there is one.
    pub fn avoid(&mut self, map: &mut impl NavigationMap, body: &AgentBody, spot: Vec3, goal: Vec3) -> bool {
        self.blocked_spots.push(spot);
        let PathResult::Found(direct) = map.find_path(body.position(), goal) else { return false };
        self.waypoint = RING_RADII.into_iter().find_map(|radius| {
            let candidates = ring(body, radius).filter_map(|point| {
                let (path, waypoint) = path_through(map, body, point, goal)?;
                let ends_alike = path.points.last()?.distance(*direct.points.last()?) < 0.5;
                (ends_alike && !self.is_blocked(body, &path) && has_room(map, body, &path))
                    .then(|| (path.length(), waypoint))
            });
            candidates.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, waypoint)| waypoint)
        });
        self.waypoint.is_some()
    }

    /// Returns the way round, if `direct` cannot be taken.
    pub fn replace(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        direct: &Path,
        goal: Vec3,
    ) -> Option<Path> {
        let waypoint = self.waypoint?;
        if body.offset_to(waypoint).length() < 0.5
            || !self.is_blocked(body, direct) && has_room(map, body, direct)
        {
            self.waypoint = None;
        }
        path_through(map, body, self.waypoint?, goal).map(|(path, _)| path)
    }

    fn is_blocked(&self, body: &AgentBody, path: &Path) -> bool {
        let passes = |leg: &[Vec3], spot: Vec3| {
            let along = leg[1] - leg[0];
            let share = ((spot - leg[0]).dot(along) / along.length_squared().max(1e-12)).clamp(0.0, 1.0);
            let offset = leg[0] + along * share - spot;
            body.flatten(offset).length() < body.capsule.radius + SPOT_RADIUS
                && offset.y.abs() < body.capsule.height
        };
        path.points.windows(2).any(|leg| self.blocked_spots.iter().any(|&spot| passes(leg, spot)))
    }
}

/// A flyer also tries above and below.
fn ring(body: &AgentBody, radius: f32) -> impl Iterator<Item = Vec3> {
    let level = (0..POINTS_PER_RING).map(|index| {
        Quat::from_rotation_y(TAU * f32::from(index) / f32::from(POINTS_PER_RING)) * body.forward
    });
    let upright = [Vec3::Y, Vec3::NEG_Y].into_iter().filter(|_| body.flies);
    level.chain(upright).map(move |direction| body.position() + direction * radius)
}

/// Also returns the place on the map that stands for `point`.
fn path_through(
    map: &mut impl NavigationMap,
    body: &AgentBody,
    point: Vec3,
    goal: Vec3,
) -> Option<(Path, Vec3)> {
    let PathResult::Found(mut path) = map.find_path(body.position(), point) else { return None };
    let waypoint = path.points.pop()?;
    let PathResult::Found(rest) = map.find_path(waypoint, goal) else { return None };
    let first_count = path.points.len();
    path.links.extend(rest.links.iter().map(|&link| PathLink { start: link.start + first_count, ..link }));
    path.points.extend(rest.points);
    Some((Path { is_partial: rest.is_partial, is_cut_off: rest.is_cut_off, ..path }, waypoint))
}

/// The map does not know what stopped the body, but physics does.
fn has_room(map: &mut impl NavigationMap, body: &AgentBody, path: &Path) -> bool {
    let lift = if body.flies { Vec3::ZERO } else { Vec3::Y * body.capsule.height * 0.35 };
    let mut legs = path.points.windows(2).enumerate();
    legs.all(|(index, leg)| {
        let side = (leg[1] - leg[0]).cross(Vec3::Y).normalize_or_zero() * body.capsule.radius * 0.8;
        path.links.iter().any(|link| link.start == index)
            || [lift + side, lift - side].into_iter().all(|offset| {
                let hit = map.cast_ray(leg[0] + offset, leg[1] + offset);
                hit.is_none_or(|hit| !body.flies && body.can_stand_on(hit.normal))
            })
    })
}
