//! Finds ways past obstacles.

use glam::Vec3;
use karst_movement::{AgentBody, RayCaster, STEP_HEIGHT};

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
