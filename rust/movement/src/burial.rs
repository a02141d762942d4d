//! Decides whether a body is buried under a terrain, and how far to lift it.

use glam::Vec3;

// All lengths are in metres.
/// Physics pushes a body out by itself when it is no deeper than this.
const TOLERATED_DEPTH: f32 = 0.01;
/// A body that was higher than this above the old ground only has to be this high above the new.
const MAX_KEPT_HEIGHT: f32 = 3.0;
/// A body is dropped onto changed ground from this height, since a collider is less exact than its heights.
const DROP_HEIGHT: f32 = 0.1;
const FLOOR_SEARCH_DEPTH: f32 = 100.0;
/// A body that is further than this above the floor of a cave, and not in its air, is in the rock above it.
const MAX_HEIGHT_OVER_CAVE_FLOOR: f32 = 2.0;

/// The questions that the rule asks of the terrain and of physics.
pub trait BurialProbe {
    /// The height of the terrain's surface above or below `point`, or NaN where there is no terrain.
    fn surface_height(&self, point: Vec3) -> f32;

    fn is_in_cave(&self, point: Vec3) -> bool;

    /// The first point between the two at which the body could stand.
    fn find_floor(&self, from: Vec3, to: Vec3) -> Option<Vec3>;
}

/// Why a body may be buried. That decides which bodies are rightly underground, and how high the others end up.
#[derive(Clone, Copy, Debug)]
pub enum BurialCause {
    /// Nothing is known of how the body got there, so it stays if it is in a cave or has a floor, as in a cellar.
    /// Its middle is `middle_height` above its feet, and it ends up `clearance` above the surface.
    Placement { middle_height: f32, clearance: f32 },
    /// The terrain has been generated again. The body was `previous_height` above the old surface.
    GroundChange { previous_height: f32 },
    /// The body has made one physics step, `step_length` long, before the collider under it was built.
    LateCollider { step_length: f32 },
}

/// How far up a body at `position` must move to be clear of the terrain, or `None` if it is not buried.
pub fn lift_distance(probe: &impl BurialProbe, position: Vec3, cause: BurialCause) -> Option<f32> {
    let (kept_height, clearance) = match cause {
        BurialCause::Placement { clearance, .. } => (0.0, clearance),
        BurialCause::GroundChange { previous_height } => (previous_height.min(MAX_KEPT_HEIGHT), DROP_HEIGHT),
        BurialCause::LateCollider { step_length } => (0.0, step_length),
    };
    let depth = probe.surface_height(position) + kept_height - position.y;
    let belongs_underground = || match cause {
        BurialCause::Placement { middle_height, .. } => {
            probe.is_in_cave(position + Vec3::Y * middle_height) || has_floor(probe, position, depth)
        }
        BurialCause::GroundChange { .. } => false,
        // One step cannot have taken the body this deep, so it was put there on purpose.
        BurialCause::LateCollider { step_length } => depth >= 2.0 * step_length || probe.is_in_cave(position),
    };
    (depth > TOLERATED_DEPTH && !belongs_underground()).then_some(depth + clearance)
}

fn has_floor(probe: &impl BurialProbe, feet: Vec3, depth: f32) -> bool {
    // The ray starts below the surface, so that it cannot take the terrain overhead for a floor.
    let start = feet + Vec3::Y * depth.min(0.2) / 2.0;
    probe.find_floor(start, feet - Vec3::Y * FLOOR_SEARCH_DEPTH).is_some_and(|floor| {
        feet.y - floor.y <= MAX_HEIGHT_OVER_CAVE_FLOOR || !probe.is_in_cave(floor + Vec3::Y * 0.5)
    })
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    const PLACED: BurialCause = BurialCause::Placement { middle_height: 1.0, clearance: 0.25 };

    /// Level land, whose surface is at a height of zero.
    #[derive(Default)]
    struct Plain {
        cave: Range<f32>,
        floor: Option<f32>,
    }

    impl BurialProbe for Plain {
        fn surface_height(&self, point: Vec3) -> f32 {
            if point.x < 100.0 { 0.0 } else { f32::NAN }
        }

        fn is_in_cave(&self, point: Vec3) -> bool {
            self.cave.contains(&point.y)
        }

        fn find_floor(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
            let mut floors = std::iter::once(0.0).chain(self.floor);
            floors.find(|height| (to.y..=from.y).contains(height)).map(|height| from.with_y(height))
        }
    }

    fn lift(land: &Plain, height: f32, cause: BurialCause) -> Option<f32> {
        lift_distance(land, Vec3::Y * height, cause)
    }

    #[test]
    fn a_body_under_the_surface_ends_up_its_clearance_above_it() {
        assert_eq!(lift(&Plain::default(), -5.0, PLACED), Some(5.25));
        assert_eq!(lift(&Plain::default(), -0.0625, PLACED), Some(0.3125));
    }

    #[test]
    fn a_body_on_the_surface_or_off_the_terrain_stays() {
        let changed = BurialCause::GroundChange { previous_height: 0.0 };
        for cause in [PLACED, changed, BurialCause::LateCollider { step_length: 1.0 }] {
            assert_eq!(lift(&Plain::default(), 4.0, cause), None);
            assert_eq!(lift(&Plain::default(), -0.005, cause), None);
            assert_eq!(lift_distance(&Plain::default(), Vec3::new(200.0, -0.5, 0.0), cause), None);
        }
    }

    #[test]
    fn a_body_in_a_cellar_or_a_cave_stays_but_one_in_the_rock_over_a_cave_does_not() {
        assert_eq!(lift(&Plain { floor: Some(-20.0), ..Plain::default() }, -5.0, PLACED), None);
        let land = Plain { cave: -20.0..-16.0, floor: Some(-20.0) };
        assert_eq!(lift(&land, -20.0, PLACED), None);
        assert_eq!(lift(&land, -5.0, PLACED), Some(5.25));
    }

    #[test]
    fn changed_ground_keeps_a_body_as_high_as_it_was_up_to_a_limit() {
        let land = Plain { floor: Some(-20.0), ..Plain::default() };
        let after = |previous_height| lift(&land, -2.0, BurialCause::GroundChange { previous_height });
        assert_eq!(after(1.0), Some(3.0 + DROP_HEIGHT));
        assert_eq!(after(50.0), Some(2.0 + MAX_KEPT_HEIGHT + DROP_HEIGHT));
    }

    #[test]
    fn a_late_collider_undoes_only_what_one_step_can_have_done() {
        let late = BurialCause::LateCollider { step_length: 0.5 };
        assert_eq!(lift(&Plain::default(), -0.25, late), Some(0.75));
        assert_eq!(lift(&Plain::default(), -3.0, late), None);
        assert_eq!(lift(&Plain { cave: -4.0..0.0, floor: None }, -0.25, late), None);
    }
}
