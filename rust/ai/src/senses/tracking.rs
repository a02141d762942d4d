//! Follows a target from tick to tick, to find its velocity and its footsteps.

use karst_movement::UprightCapsule;

use crate::senses::inbox::NoiseEvent;
use crate::senses::perceivable::Perceivable;

/// A target that is faster than this, in metres a second, was put there and did not run.
const TELEPORT_SPEED: f32 = 50.0;
/// A velocity is averaged over this many seconds, since a node may move in some ticks and not in others.
const VELOCITY_SMOOTHING: f32 = 0.05;

#[derive(Debug, Default)]
pub struct TrackedTarget {
    pub perceivable: Perceivable,
    has_been_observed: bool,
    time_since_footstep: f32,
}

impl TrackedTarget {
    /// Records where the target is, `step` seconds after the last observation.
    pub fn observe(&mut self, capsule: UprightCapsule, step: f32) {
        let perceivable = &mut self.perceivable;
        let velocity = (capsule.feet - perceivable.capsule.feet) / step;
        if self.has_been_observed && velocity.length() < TELEPORT_SPEED {
            perceivable.velocity = perceivable.velocity.lerp(velocity, step / (step + VELOCITY_SMOOTHING));
        }
        perceivable.capsule = capsule;
        self.has_been_observed = true;
    }

    /// Advances by `step` seconds, and returns a footstep if one is due and can be heard.
    pub fn take_footstep(&mut self, step: f32) -> Option<NoiseEvent> {
        self.time_since_footstep += step;
        if self.time_since_footstep < NoiseEvent::STEP_INTERVAL {
            return None;
        }
        let footstep = NoiseEvent::footstep(&self.perceivable)?;
        self.time_since_footstep = 0.0;
        Some(footstep)
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    #[test]
    fn a_runner_has_a_velocity_and_footsteps_and_a_teleport_changes_neither() {
        let mut target = TrackedTarget::default();
        target.perceivable.traits.noise = 1.0;
        let mut footsteps = 0;
        for tick in 0..128 {
            let x = tick as f32 * 5.0 / 64.0 + if tick < 127 { 0.0 } else { 500.0 };
            target.observe(UprightCapsule { feet: Vec3::X * x, ..UprightCapsule::default() }, 1.0 / 64.0);
            footsteps += target.take_footstep(1.0 / 64.0).iter().count();
        }
        assert!(target.perceivable.velocity.abs_diff_eq(Vec3::X * 5.0, 1e-3));
        assert_eq!(footsteps, 4);
    }
}
