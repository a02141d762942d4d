//! Decides what one character does in a tick.

use std::cell::Cell;

/// What seldom changes, such as a body's shape, is checked only once in this many turns.
const SLOW_CHECK_PERIOD: u32 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TickWork {
    /// The last move still holds, so the character costs nothing.
    Nothing,
    /// The character goes on with what its last turn decided.
    Move,
    /// The character has a turn: it senses, thinks and moves.
    Think,
}

/// All times are in seconds. The fields are cells, because a script can wake a character in the middle of its turn.
#[derive(Debug, Default)]
pub struct ThinkTimer {
    /// A timer of the tree or the senses wants the next turn this long after the last.
    wake_after: Cell<f64>,
    time_since_think: Cell<f32>,
    /// The last move holds for this long.
    steady_time: Cell<f32>,
    /// This much of the steady time has passed.
    skipped_time: Cell<f32>,
    /// The least time between two turns. With `None`, the character thinks in every tick, whatever the budget.
    interval: Cell<Option<f32>>,
    turn_count: Cell<u32>,
}

impl ThinkTimer {
    pub fn set_interval(&self, interval: Option<f32>) {
        self.interval.set(interval);
    }

    pub fn time_since_think(&self) -> f32 {
        self.time_since_think.get()
    }

    /// Returns the number of turns since [`Self::start`]. It never wraps round to zero.
    pub fn turn_count(&self) -> u32 {
        self.turn_count.get()
    }

    /// Each character should give another `offset`, so that they do not all check in the same tick.
    pub fn is_slow_check_due(&self, offset: u32) -> bool {
        self.turn_count.get().wrapping_add(offset).is_multiple_of(SLOW_CHECK_PERIOD)
    }

    /// Leaves the character alone until it is offered its first turn.
    pub fn start(&self) {
        self.steady_time.set(f32::INFINITY);
        self.wake_after.set(f64::INFINITY);
        self.turn_count.set(0);
    }

    /// Advances by one tick. A turn that the crowd offers is taken once the interval is over, or sooner if
    /// `has_new_settings`. A timer that has run out gets a turn without an offer.
    #[inline]
    pub fn advance(
        &self,
        step: f32,
        is_offered_turn: bool,
        has_new_settings: impl FnOnce() -> bool,
    ) -> TickWork {
        let waited = self.time_since_think.get() + step;
        self.time_since_think.set(waited);
        let Some(interval) = self.interval.get() else { return TickWork::Think };
        let wants_turn =
            || self.turn_count.get() == 0 || waited + step / 2.0 >= interval || has_new_settings();
        if f64::from(waited) >= self.wake_after.get() || is_offered_turn && wants_turn() {
            TickWork::Think
        } else if self.skipped_time.get() + 2.0 * step < self.steady_time.get() {
            self.skipped_time.set(self.skipped_time.get() + step);
            TickWork::Nothing
        } else {
            TickWork::Move
        }
    }

    /// Returns the time for which the character was left alone, which it must now account for.
    pub fn take_skipped_time(&self) -> f32 {
        self.skipped_time.take()
    }

    /// Returns the time since the last turn.
    pub fn begin_turn(&self) -> f32 {
        self.turn_count.set(self.turn_count.get().wrapping_add(1).max(1));
        self.time_since_think.take()
    }

    /// Forgets the time that has passed since the last turn, so that the next turn does not see it.
    pub fn discard_elapsed_time(&self) {
        self.time_since_think.set(0.0);
    }

    /// Asks for a turn this long after the last.
    pub fn wake_after(&self, seconds: f64) {
        self.wake_after.set(seconds);
    }

    pub fn wake_now(&self) {
        self.wake_after(0.0);
    }

    /// Says for how long the move just made holds.
    pub fn set_steady_time(&self, seconds: f32) {
        self.steady_time.set(seconds);
    }
}

#[cfg(test)]
mod tests {
    use super::TickWork::{Move, Nothing, Think};
    use super::*;

    const STEP: f32 = 0.125;

    fn after_first_turn(interval: Option<f32>) -> ThinkTimer {
        let timer = ThinkTimer::default();
        timer.set_interval(interval);
        timer.start();
        assert_eq!(timer.advance(STEP, true, || false), Think);
        timer.begin_turn();
        timer
    }

    fn ticks<const N: usize>(timer: &ThinkTimer, is_offered_turn: bool) -> [TickWork; N] {
        [(); N].map(|()| timer.advance(STEP, is_offered_turn, || false))
    }

    #[test]
    fn an_offered_turn_is_taken_after_the_interval_or_for_new_settings() {
        let timer = after_first_turn(Some(0.4));
        assert_eq!(ticks(&timer, true), [Nothing, Nothing, Think]);
        assert_eq!(timer.begin_turn(), 3.0 * STEP);
        assert_eq!(timer.advance(STEP, false, || true), Nothing);
        assert_eq!(timer.advance(STEP, true, || true), Think);
    }

    #[test]
    fn a_timer_that_runs_out_needs_no_offer() {
        let timer = after_first_turn(Some(99.0));
        timer.wake_after(0.3);
        assert_eq!(ticks(&timer, false), [Nothing, Nothing, Think]);
    }

    #[test]
    fn a_steady_move_is_skipped_until_shortly_before_it_ends() {
        let timer = after_first_turn(Some(99.0));
        timer.set_steady_time(0.5);
        assert_eq!(ticks(&timer, false), [Nothing, Nothing, Move]);
        assert_eq!(timer.take_skipped_time(), 2.0 * STEP);
    }

    #[test]
    fn without_an_interval_it_thinks_in_every_tick() {
        assert_eq!(ticks(&after_first_turn(None), false), [Think; 3]);
    }
}
