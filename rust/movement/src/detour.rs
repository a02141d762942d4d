//! Plans round spots at which a body got stuck. It needs only paths and rays, so it works on any map.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};

use crate::body::AgentBody;
use crate::path::{Path, PathLink};
use crate::queries::{NavigationMap, PathResult};

/// Waypoints are tried on rings of these radii around the body, in metres, from the inside out.
const RING_RADII: [f32; 5] = [1.5, 3.0, 6.0, 12.0, 24.0];
const POINTS_PER_RING: u8 = 10;
/// A spot blocks paths that come this near to it, besides the body's radius.
const SPOT_RADIUS: f32 = 0.15;

#[derive(Default)]
pub struct Detour {
    blocked_spots: Vec<Vec3>,
    /// The shortest paths from each of these to the next avoid all the spots.
    waypoints: Vec<Vec3>,
}

/// A place that the body may go by.
struct Candidate {
    position: Vec3,
    /// The shortest open way from the body, as its length and its waypoints.
    way_here: Option<(f32, Vec<Vec3>)>,
    /// The length of the path on to the goal, if that is open.
    rest: Option<f32>,
}

impl Detour {
    pub fn spot_count(&self) -> usize {
        self.blocked_spots.len()
    }

    /// Adds a spot, and looks for a way round all of them. Returns whether there is one.
    pub fn avoid(&mut self, map: &mut impl NavigationMap, body: &AgentBody, spot: Vec3, goal: Vec3) -> bool {
        self.blocked_spots.push(spot);
        self.waypoints.clear();
        let Some((_, end)) = path_and_end(map, body.position(), goal) else { return false };
        let mut candidates = Vec::new();
        for radius in RING_RADII {
            candidates
                .extend(ring(body, radius).filter_map(|point| self.candidate(map, body, point, goal, end)));
            self.join_candidates(map, body, &mut candidates, radius);
            let ways = candidates.iter().filter_map(|each| {
                let (length, waypoints) = each.way_here.as_ref()?;
                Some((length + each.rest?, waypoints))
            });
            if let Some((_, waypoints)) = ways.min_by(|a, b| a.0.total_cmp(&b.0)) {
                self.waypoints.clone_from(waypoints);
                return true;
            }
        }
        false
    }

    /// `end` is where the direct path to the goal ends.
    fn candidate(
        &self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        point: Vec3,
        goal: Vec3,
        end: Vec3,
    ) -> Option<Candidate> {
        let (there, position) = path_and_end(map, body.position(), point)?;
        let (onward, onward_end) = path_and_end(map, position, goal)?;
        Some(Candidate {
            position,
            way_here: self.is_open(map, body, &there).then(|| (there.length(), vec![position])),
            rest: (onward_end.distance(end) < 0.5 && self.is_open(map, body, &onward))
                .then(|| onward.length()),
        })
    }

    /// Reaches more candidates by straight lines of about `spacing` from those that have been reached, as it takes to
    /// get out of a pocket.
    fn join_candidates(
        &self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        candidates: &mut [Candidate],
        spacing: f32,
    ) {
        let mut reached: Vec<usize> =
            (0..candidates.len()).filter(|&index| candidates[index].way_here.is_some()).collect();
        while let Some(index) = reached.pop() {
            let from = candidates[index].position;
            let Some((length, waypoints)) = candidates[index].way_here.clone() else { continue };
            for (other_index, other) in candidates.iter_mut().enumerate() {
                let line = Path { points: vec![from, other.position], ..Path::default() };
                if other.way_here.is_none()
                    && line.length() <= spacing
                    && map.find_border(body, from, other.position).is_none()
                    && self.is_open(map, body, &line)
                {
                    other.way_here =
                        Some((length + line.length(), [&waypoints[..], &[other.position]].concat()));
                    reached.push(other_index);
                }
            }
        }
    }

    /// Returns the way round, if `direct` cannot be taken.
    pub fn replace(
        &mut self,
        map: &mut impl NavigationMap,
        body: &AgentBody,
        direct: &Path,
        goal: Vec3,
    ) -> Option<Path> {
        if self.waypoints.is_empty() || self.is_open(map, body, direct) {
            self.waypoints.clear();
            return None;
        }
        let is_open_to = |&point: &Vec3| {
            path_and_end(map, body.position(), point).is_some_and(|(path, _)| self.is_open(map, body, &path))
        };
        let first = self.waypoints.iter().rposition(is_open_to).unwrap_or(0);
        let mut whole = Path { points: vec![body.position()], ..Path::default() };
        for &stop in self.waypoints[first..].iter().chain([&goal]) {
            let (part, _) = path_and_end(map, whole.points.pop()?, stop)?;
            let offset = whole.points.len();
            whole
                .links
                .extend(part.links.iter().map(|&link| PathLink { start: link.start + offset, ..link }));
            whole.points.extend(part.points);
            whole.is_partial = part.is_partial;
            whole.is_cut_off = part.is_cut_off;
        }
        Some(whole)
    }

    /// The map does not know what stopped the body, but physics does.
    fn is_open(&self, map: &mut impl NavigationMap, body: &AgentBody, path: &Path) -> bool {
        let lift = if body.flies { Vec3::ZERO } else { Vec3::Y * body.capsule.height * 0.35 };
        path.points.windows(2).enumerate().all(|(index, leg)| {
            let side = (leg[1] - leg[0]).cross(Vec3::Y).normalize_or_zero() * body.capsule.radius * 0.8;
            let has_room = |offset: Vec3| {
                let hit = map.cast_ray(leg[0] + offset, leg[1] + offset);
                hit.is_none_or(|hit| !body.flies && body.can_stand_on(hit.normal))
            };
            path.links.iter().any(|link| link.start == index)
                || !self.blocked_spots.iter().any(|&spot| runs_into(body, leg[0], leg[1], spot))
                    && [lift + side, lift - side].into_iter().all(has_room)
        })
    }
}

/// A leg that starts beside a spot and leads away from it does not.
fn runs_into(body: &AgentBody, start: Vec3, end: Vec3, spot: Vec3) -> bool {
    let along = end - start;
    let share = (spot - start).dot(along) / along.length_squared().max(1e-12);
    let offset = start + along * share.min(1.0) - spot;
    share > 0.0
        && body.flatten(offset).length() < body.capsule.radius + SPOT_RADIUS
        && offset.y.abs() < body.capsule.height
}

/// A flyer also tries above and below.
fn ring(body: &AgentBody, radius: f32) -> impl Iterator<Item = Vec3> {
    let level = (0..POINTS_PER_RING).map(|index| {
        Quat::from_rotation_y(TAU * f32::from(index) / f32::from(POINTS_PER_RING)) * body.forward
    });
    let upright = [Vec3::Y, Vec3::NEG_Y].into_iter().filter(|_| body.flies);
    level.chain(upright).map(move |direction| body.position() + direction * radius)
}

fn path_and_end(map: &mut impl NavigationMap, from: Vec3, to: Vec3) -> Option<(Path, Vec3)> {
    let PathResult::Found(path) = map.find_path(from, to) else { return None };
    let end = *path.points.last()?;
    Some((path, end))
}
