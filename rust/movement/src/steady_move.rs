//! A move that a body repeats for some ticks, without any planning or avoiding.

use glam::Vec3;

/// No move is repeated for longer than this, in seconds, so that a change of the map or a request for way is noticed.
const MAX_DURATION: f32 = 0.22;
/// The goal may move by this share of its distance.
const GOAL_TOLERANCE: f32 = 0.02;
/// A body that misses its step by this share has met something. Far from the origin, rounding adds to that.
const STEP_TOLERANCE: f32 = 0.1;
const ROUNDING_TOLERANCE: f32 = 0.002;

/// What a body is told in one tick.
#[derive(Clone, Copy, Debug)]
pub struct MoveRequest {
    /// Any point of the body, as long as it is always the same one.
    pub position: Vec3,
    pub goal: Vec3,
    pub speed: f32,
    pub step: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct SteadyMove {
    last: MoveRequest,
    velocity: Vec3,
    flies: bool,
    duration: f32,
    /// The seconds for which it has been repeated.
    pub elapsed: f32,
}

impl SteadyMove {
    /// Returns `None` unless `duration` has room for a second step.
    pub fn new(first: MoveRequest, velocity: Vec3, flies: bool, duration: f32) -> Option<Self> {
        let duration = duration.min(MAX_DURATION) - 0.999 * first.step;
        (duration >= first.step).then_some(Self { last: first, velocity, flies, duration, elapsed: 0.0 })
    }

    /// Returns the velocity, if it still answers the request.
    #[inline]
    pub fn repeat(&mut self, request: MoveRequest) -> Option<Vec3> {
        let MoveRequest { position, goal, speed, step } = self.last;
        let shift = self.velocity * step;
        let miss = request.position - position - shift;
        // A slope lifts or lowers a walker, but no faster than it walks.
        let miss = if self.flies { miss } else { miss.with_y((miss.y.abs() - speed * step).max(0.0)) };
        let holds = self.elapsed + step <= self.duration
            && (request.speed, request.step) == (speed, step)
            && miss.length() <= STEP_TOLERANCE * shift.length() + ROUNDING_TOLERANCE
            && request.goal.distance(goal) <= GOAL_TOLERANCE * position.distance(goal);
        holds.then(|| {
            self.last.position = request.position;
            self.elapsed += step;
            self.velocity
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: MoveRequest = MoveRequest { position: Vec3::ZERO, goal: Vec3::X, speed: 1.0, step: 0.05 };
    const SECOND: MoveRequest = MoveRequest { position: Vec3::new(0.05, 0.0, 0.0), ..FIRST };

    #[test]
    fn it_ends_with_its_time() {
        let mut steady = SteadyMove::new(FIRST, Vec3::X, false, 0.12).unwrap();
        assert_eq!(steady.repeat(SECOND), Some(Vec3::X));
        assert_eq!(steady.repeat(MoveRequest { position: Vec3::X * 0.1, ..FIRST }), None);
    }

    #[test]
    fn it_ends_when_the_body_is_stopped_or_falls_or_is_told_otherwise() {
        for request in [
            FIRST,
            MoveRequest { position: SECOND.position - Vec3::Y * 0.1, ..SECOND },
            MoveRequest { speed: 2.0, ..SECOND },
            MoveRequest { goal: Vec3::Z, ..SECOND },
            MoveRequest { goal: Vec3::NAN, ..SECOND },
        ] {
            assert_eq!(
                SteadyMove::new(FIRST, Vec3::X, false, 0.2).unwrap().repeat(request),
                None,
                "{request:?}"
            );
        }
    }
}
