//! Probes with rays whether a body can go a short way, for a character without a map.

use glam::Vec3;

use crate::body::AgentBody;
use crate::queries::{MapBorder, RayCaster, RayHit};

/// One probe looks this far ahead.
pub const STRIDE: f32 = 0.6;
/// A walker takes steps up to this high.
pub const STEP_HEIGHT: f32 = 0.3;
/// Obstacles are probed for at this height, just over what can be stepped onto.
const SHIN_HEIGHT: f32 = STEP_HEIGHT + 0.01;
/// A walker jumps down this far, but no further.
pub const MAX_DROP: f32 = 3.0;
/// A walker wades through water up to this deep, unless its grid sets another depth.
pub const MAX_WADE_DEPTH: f32 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blockage {
    Wall,
    Drop,
}

fn ground_under(rays: &mut impl RayCaster, point: Vec3, depth: f32) -> Option<RayHit> {
    rays.cast_ray(point + Vec3::Y * SHIN_HEIGHT, point - Vec3::Y * depth)
}

/// A walker that is already in deep water may go anywhere, or it could never leave.
fn enters_deep_water(rays: &mut impl RayCaster, from: Vec3, to: Vec3) -> bool {
    rays.water_depth(to) > MAX_WADE_DEPTH && rays.water_depth(from) <= MAX_WADE_DEPTH
}

/// Returns where a stride along the level vector `offset` ends. If `is_wide`, it also checks for room for the body.
fn probe_stride(
    rays: &mut impl RayCaster,
    body: &AgentBody,
    from: Vec3,
    offset: Vec3,
    max_drop: f32,
    is_wide: bool,
) -> Result<Vec3, Blockage> {
    let side = offset.normalize_or_zero().cross(Vec3::Y) * body.capsule.radius * 0.9;
    let shin = Vec3::Y * SHIN_HEIGHT;
    let chest = Vec3::Y * body.capsule.height * 0.8;
    for &start in &[shin, shin + side, shin - side, chest][..if is_wide { 4 } else { 1 }] {
        if rays
            .cast_ray(from + start, from + start + offset)
            .is_some_and(|hit| !body.can_stand_on(hit.normal))
        {
            return Err(Blockage::Wall);
        }
    }
    let max_rise = offset.length() * 1.2;
    match ground_under(rays, from + offset + Vec3::Y * max_rise, max_rise + max_drop) {
        // A walker follows a shore as it does a wall.
        Some(hit) if enters_deep_water(rays, from, hit.position) => Err(Blockage::Wall),
        Some(hit) if body.can_stand_on(hit.normal) || hit.position.y < from.y => Ok(hit.position),
        Some(_) => Err(Blockage::Wall),
        // A body with no ground under it, as when a script moves it, has no edge to fall from.
        None if ground_under(rays, from, MAX_DROP).is_none() => Ok(from + offset),
        None => Err(Blockage::Drop),
    }
}

/// Returns the ground at `goal`, if a straight walk gets there and ends with room to stand.
pub fn walk_straight(rays: &mut impl RayCaster, body: &AgentBody, goal: Vec3) -> Option<Vec3> {
    let offset = body.offset_to(goal);
    // The limit bounds the rays for a far goal, at the price of longer strides.
    let stride_count = (offset.length() / (2.0 * STRIDE)).ceil().clamp(1.0, 200.0);
    let stride = offset / stride_count;
    let max_drop = SHIN_HEIGHT + offset.length() / stride_count;
    let mut end = body.position();
    for _ in 0..stride_count as u32 {
        end = probe_stride(rays, body, end, stride, max_drop, false).ok()?;
    }
    probe_stride(rays, body, end, offset.normalize_or_zero() * body.capsule.radius, max_drop, true).ok()?;
    Some(end)
}

/// Returns where a short step toward `to` ends, if the body has room for it and could also step back.
pub fn step_from(rays: &mut impl RayCaster, body: &AgentBody, from: Vec3, to: Vec3) -> Option<Vec3> {
    if body.flies {
        return rays.cast_ray(from, to).is_none().then_some(to);
    }
    let offset = (to - from).with_y(0.0);
    let end = probe_stride(rays, body, from, offset, SHIN_HEIGHT + offset.length(), true).ok()?;
    // The rays of a stride run beside the body, and miss what is just ahead of it.
    has_room(rays, body, end, 4).then_some(end)
}

/// Checks that nothing reaches into a polygon around a walker's shins. Each corner costs a ray.
pub fn has_room(rays: &mut impl RayCaster, body: &AgentBody, feet: Vec3, corner_count: u8) -> bool {
    let corner = |index: u8| {
        let (z, x) = (std::f32::consts::TAU * f32::from(index) / f32::from(corner_count)).sin_cos();
        feet + Vec3::new(x, 0.0, z) * body.capsule.radius + Vec3::Y * SHIN_HEIGHT
    };
    (0..corner_count).all(|index| {
        rays.cast_ray(corner(index), corner(index + 1)).is_none_or(|hit| body.can_stand_on(hit.normal))
    })
}

/// Returns what keeps the body from moving by a short `offset` from where it is.
pub fn find_blockage(
    rays: &mut impl RayCaster,
    body: &AgentBody,
    offset: Vec3,
    is_wide: bool,
) -> Option<Blockage> {
    let from = body.position();
    if body.flies {
        rays.cast_ray(from, from + offset).map(|_| Blockage::Wall)
    } else {
        probe_stride(rays, body, from, offset, MAX_DROP, is_wide).err()
    }
}

/// Finds where a short straight move would meet a wall, or a drop of more than a step or a slope.
pub fn probe_border(rays: &mut impl RayCaster, body: &AgentBody, from: Vec3, to: Vec3) -> Option<MapBorder> {
    let (direction, length) = body.flatten(to - from).normalize_and_length();
    let radius = body.capsule.radius;
    let start = if body.flies { from } else { from + Vec3::Y * SHIN_HEIGHT };
    let hit = rays.cast_ray(start, start + direction * (length + 1.5 * radius));
    if let Some(hit) = hit.filter(|hit| body.flies || !body.can_stand_on(hit.normal)) {
        let normal = body.flatten(hit.normal).normalize_or(-direction);
        let distance =
            ((start - hit.position).dot(normal) - radius).max(0.0) / (-direction.dot(normal)).max(1e-3);
        if distance < length {
            return Some(MapBorder { distance, normal });
        }
    }
    let reach = length + radius / 2.0;
    let is_over_a_drop = !body.flies
        && ground_under(rays, from + direction * reach + Vec3::Y * reach, 2.0 * reach + SHIN_HEIGHT)
            .is_none()
        && ground_under(rays, from, 2.0 * SHIN_HEIGHT).is_some();
    is_over_a_drop.then_some(MapBorder { distance: 0.0, normal: -direction })
}

/// Checks whether the far end of `offset` is inside a solid. A ray that starts inside a solid does not hit it.
pub fn ends_in_a_solid(rays: &mut impl RayCaster, body: &AgentBody, offset: Vec3) -> bool {
    let from = body.position() + if body.flies { Vec3::ZERO } else { Vec3::Y * SHIN_HEIGHT };
    // Ground that rises toward the goal is no solid around it.
    let enters =
        rays.cast_ray(from, from + offset).is_some_and(|hit| body.flies || !body.can_stand_on(hit.normal));
    enters && rays.cast_ray(from + offset, from).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_world::{BoxMap, walker_at};

    #[test]
    fn a_step_and_a_short_drop_are_open_but_a_wall_and_a_cliff_are_not() {
        for (height, expected) in
            [(0.25, None), (-2.0, None), (0.5, Some(Blockage::Wall)), (-4.0, Some(Blockage::Drop))]
        {
            let mut world = BoxMap::default()
                .with(Vec3::splat(-9.0), Vec3::new(0.5, 0.0, 9.0))
                .with(Vec3::new(0.5, -9.0, -9.0), Vec3::new(9.0, height, 9.0));
            assert_eq!(
                find_blockage(&mut world, &walker_at(Vec3::ZERO), Vec3::X, true),
                expected,
                "{height}"
            );
        }
    }

    #[test]
    fn a_walker_wades_into_shallows_and_out_of_deep_water_but_not_into_that() {
        for (level, expected) in [(-0.5, None), (0.5, Some(Blockage::Wall)), (0.9, None)] {
            let mut world = BoxMap::default()
                .with(Vec3::splat(-9.0), Vec3::new(0.5, 0.0, 9.0))
                .with(Vec3::new(0.5, -9.0, -9.0), Vec3::new(9.0, -1.0, 9.0));
            world.water_level = Some(level);
            assert_eq!(find_blockage(&mut world, &walker_at(Vec3::ZERO), Vec3::X, true), expected, "{level}");
        }
    }
}
