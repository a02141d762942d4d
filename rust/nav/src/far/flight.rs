//! A flyer's way over the land, and over what stands on it.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use karst_movement::RayCaster;

use super::land::cell_of;
use super::slope_map::{Interrupted, SlopeMap};
use super::traveller::Traveller;

/// A route keeps this many metres between the flyer and the ground.
const CLEARANCE: f64 = 4.0;
/// These are the metres by which a blocked flyer tries to climb or to swerve.
const DETOURS: [f32; 6] = [2.0, 4.0, 8.0, 16.0, 32.0, 64.0];

/// Returns the corners of the shortest line that stays above the land straight between two points of land space.
pub(super) fn over_the_land(
    map: &mut SlopeMap,
    [start, goal]: [DVec3; 2],
    traveller: &Traveller,
) -> Result<Vec<DVec3>, Interrupted> {
    // A coarse level misses peaks between its vertices.
    let uncertainty = if map.level > 0 { map.cell_size().max_element() / 2.0 } else { 0.0 };
    let clearance = (CLEARANCE + f64::from(traveller.height) / 2.0 + uncertainty) / map.land.scale.y;
    let count = (2.0 * start.xz().distance(goal.xz()) / f64::from(1 << map.level)).ceil().max(1.0) as u32;
    // The line is the upper convex hull of the profile, whose points are a share of the way and a height.
    let mut hull = vec![DVec2::new(0.0, start.y)];
    for share in (1..=count).map(|index| f64::from(index) / f64::from(count)) {
        let height = if share == 1.0 {
            goal.y
        } else if map.land.is_flat() {
            continue;
        } else {
            map.corners(cell_of(start.lerp(goal, share), map.level))?.into_iter().fold(f64::MIN, f64::max)
                + clearance
        };
        let point = DVec2::new(share, height);
        while let [.., before, last] = hull[..]
            && (last - before).perp_dot(point - last) >= 0.0
        {
            hull.pop();
        }
        hull.push(point);
    }
    Ok(hull.into_iter().map(|point| start.lerp(goal, point.x).with_y(point.y)).collect())
}

/// Finds a clear line to `to`, or to a point above or beside it. If `must_arrive`, the line goes on from there to `to`.
pub(super) fn past_obstacles(
    rays: &mut impl RayCaster,
    traveller: &Traveller,
    [from, to]: [Vec3; 2],
    must_arrive: bool,
) -> Option<Vec<Vec3>> {
    let mut is_clear = |line: &[Vec3]| {
        line.windows(2).all(|ends| {
            let (side, up) = (ends[1] - ends[0]).normalize_or(Vec3::X).any_orthonormal_pair();
            // A goal may lie close to a wall, so only the middle ray goes all the way to it.
            let spread = if must_arrive && ends[1] == to { 0.0 } else { 1.0 };
            [Vec3::ZERO, side, -side, up, -up].into_iter().all(|direction| {
                let offset = direction * traveller.radius * 0.9;
                rays.cast_ray(ends[0] + offset, ends[1] + offset * spread).is_none()
            })
        })
    };
    let side = Vec3::Y.cross(to - from).normalize_or(Vec3::X);
    let offsets =
        DETOURS.into_iter().flat_map(|distance| [Vec3::Y, side, -side].map(|direction| direction * distance));
    let detours = offsets.map(|offset| {
        [from, from + offset, to + offset].into_iter().chain(must_arrive.then_some(to)).collect()
    });
    std::iter::once(vec![from, to]).chain(detours).find(|line| is_clear(line))
}
