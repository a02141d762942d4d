//! Tells a goal on another floor from one that only hangs in the air or lies under the ground.

use glam::Vec3;

use crate::body::AgentBody;
use crate::footing::walk_straight;
use crate::queries::RayCaster;

/// A ray for the floor starts this far above its point, which may be a little under that floor.
const PROBE_LIFT: f32 = 0.3;
/// The ray ends this far below the lower of the body and the goal.
const PROBE_DEPTH: f32 = 2.5;

/// Checks whether the floor under a goal nearby is the one that the body is on. For a flyer it always is.
pub fn is_on_floor_of(rays: &mut impl RayCaster, body: &AgentBody, goal: Vec3) -> bool {
    let feet = body.capsule.feet;
    let tolerance = (body.capsule.height / 2.0).max(0.5);
    if body.flies || (goal.y - feet.y).abs() <= tolerance {
        return true;
    }
    let bottom = goal.y.min(feet.y) - PROBE_DEPTH;
    let mut floor_under = |point: Vec3| {
        rays.cast_ray(point + Vec3::Y * PROBE_LIFT, point.with_y(bottom)).map(|hit| hit.position.y)
    };
    // A goal with no floor was placed without regard to height, as under hills that came later.
    let Some(goal_floor) = floor_under(goal) else { return true };
    let is_level = |height: f32| (height - goal_floor).abs() <= tolerance;
    is_level(feet.y)
        || body.is_scripted && floor_under(feet).is_some_and(is_level)
        || walk_straight(rays, body, goal).is_some_and(|end| is_level(end.y))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_world::{BoxMap, walker_at};

    #[test]
    fn only_a_goal_with_a_floor_of_its_own_is_on_another() {
        let mut world = BoxMap::floor().with(Vec3::new(-2.0, 2.8, -2.0), Vec3::new(2.0, 3.0, 2.0));
        for (feet, goal, expected) in [
            (Vec3::ZERO, Vec3::Y * 3.0, false),
            (Vec3::Y * 3.0, Vec3::ZERO, false),
            (Vec3::ZERO, Vec3::Y * 2.0, true),
            (Vec3::X * 9.0, Vec3::new(9.0, 20.0, 0.0), true),
            (Vec3::X * 9.0, Vec3::new(9.0, -20.0, 0.0), true),
        ] {
            assert_eq!(is_on_floor_of(&mut world, &walker_at(feet), goal), expected, "{feet} {goal}");
        }
    }
}
