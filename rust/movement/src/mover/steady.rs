//! Spares a mover the ticks in which it would only give its last move again.

use glam::Vec3;

use super::Mover;
use crate::body::AgentBody;
use crate::navigator::Trip;
use crate::steady_move::{MoveRequest, SteadyMove};

impl Mover {
    /// Returns the seconds for which the last move holds, if the order stays the same.
    pub fn steady_time(&self, body: &AgentBody) -> f32 {
        let avoids = self.settings.avoidance.is_enabled;
        match self.wish.goal {
            _ if self.is_unsettled() => 0.0,
            None if self.wish.max_speed == 0.0 && self.velocity == Vec3::ZERO => f32::INFINITY,
            Some(goal) if !self.settings.flight.apply_to(body) => {
                let distance =
                    self.navigator.straight_distance(Trip { body, goal, settings: &self.settings });
                let unwatched = if avoids { self.avoidance.unwatched_time() } else { f32::INFINITY };
                (distance / self.wish.max_speed).max(0.0).min(unwatched)
            }
            _ => 0.0,
        }
    }

    /// Accounts for seconds in which the body kept its velocity without a tick.
    pub fn skip(&mut self, seconds: f32) {
        self.displaced_time_left -= seconds;
        if self.wish.goal.is_some() {
            self.navigator.skip(seconds, self.wish.max_speed);
        }
    }

    /// Lets [`Self::repeat_move`] give the move that was just made for `request`, for as long as that holds.
    pub fn keep_move(&mut self, body: &AgentBody, request: MoveRequest) {
        self.steady_move = SteadyMove::new(request, self.velocity, body.flies, self.steady_time(body));
    }

    /// Returns the last velocity if that still holds. The mover then needs no other call in this tick.
    #[inline]
    pub fn repeat_move(&mut self, request: MoveRequest) -> Option<Vec3> {
        self.steady_move.as_mut()?.repeat(request)
    }

    #[inline]
    pub fn has_steady_move(&self) -> bool {
        self.steady_move.is_some()
    }

    pub(super) fn end_steady_move(&mut self) {
        if let Some(steady_move) = self.steady_move.take() {
            self.skip(steady_move.elapsed);
        }
    }
}
