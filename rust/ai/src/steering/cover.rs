//! Finds ways past obstacles, and spots behind them.

use glam::{Quat, Vec3};
use karst_movement::{AgentBody, RayCaster, STEP_HEIGHT};

/// Cover is looked for in this many directions.
const COVER_RAYS: u8 = 24;

/// Returns a direction that leads past the nearest obstacle ahead, and how urgent that is, from 0 to 1.
pub fn direction_past_obstacle(
    rays: &mut impl RayCaster,
    body: &AgentBody,
    heading: Vec3,
    reach: f32,
) -> Option<(Vec3, f32)> {
    // A walker probes just above what it can step onto.
    let from = body.position() + if body.flies { Vec3::ZERO } else { Vec3::Y * (STEP_HEIGHT + 0.05) };
    let right = heading.cross(Vec3::Y).normalize_or(Vec3::X);
    let up = right.cross(heading);
    let width = body.capsule.radius * 1.2;
    let sides = [Vec3::ZERO, right, -right, up, -up];
    let hits = sides[..if body.flies { 5 } else { 3 }].iter().filter_map(|&side| {
        let start = from + side * body.capsule.radius * 0.8;
        let hit = rays.cast_ray(start, from + heading * reach + side * width * 1.5)?;
        (body.flies || hit.normal.y < body.min_floor_normal_y)
            .then_some((hit.position.distance(start), hit.normal))
    });
    let (distance, normal) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let normal = if body.flies { normal } else { normal.with_y(0.0).normalize_or(-heading) };
    // Exactly head-on, either side would do.
    let along = Some(heading.reject_from_normalized(normal)).filter(|along| along.length() > 0.01);
    let way = along.unwrap_or(right).normalize() + normal * 0.4;
    Some((way.normalize(), (1.3 * (1.0 - distance / reach)).clamp(0.0, 1.0)))
}

/// Returns the nearest point within `reach` that has an obstacle between it and the threat.
pub fn find_cover(rays: &mut impl RayCaster, body: &AgentBody, threat: Vec3, reach: f32) -> Option<Vec3> {
    let lift = body.capsule.chest() - body.position();
    let from = body.position() + lift;
    let gap = body.capsule.radius + 0.4;
    let lookout = if body.flies { threat } else { threat + lift };
    let spots = (0..COVER_RAYS).filter_map(|index| {
        let turn = Quat::from_rotation_y(f32::from(index) * std::f32::consts::TAU / f32::from(COVER_RAYS));
        let wall = rays.cast_ray(from, from + turn * Vec3::X * reach)?;
        // From beyond a point inside the obstacle, a ray toward the threat finds its sheltered side.
        let inside = wall.position - wall.normal * 0.1;
        let away = (inside - lookout).with_y(0.0).try_normalize()?;
        let beyond = [2.0, 6.0].into_iter().find_map(|depth| rays.cast_ray(inside + away * depth, inside))?;
        let spot = beyond.position + away * gap;
        let aside = away.cross(Vec3::Y) * body.capsule.radius;
        let is_sheltered = [aside, -aside].iter().all(|&side| rays.cast_ray(lookout, spot + side).is_some());
        is_sheltered.then_some(spot - lift)
    });
    spots.min_by(|a, b| body.offset_to(*a).length().total_cmp(&body.offset_to(*b).length()))
}
