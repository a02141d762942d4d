//! Shares out the turns of a tick, when a crowd is too big for everyone to think.

/// No character waits longer than this for its turn, in seconds, whatever the budget.
const LONGEST_WAIT: f32 = 0.201;

/// Goes round the crowd, each tick from where the last one stopped.
#[derive(Debug, Default)]
pub struct TurnScheduler {
    next: usize,
    count: usize,
    /// The turns that must still be given in this tick.
    owed: usize,
    /// A turn costs one, and so does each ray cast in it.
    budget: i64,
}

impl TurnScheduler {
    /// Returns the index of every character once, starting with the one that has waited longest.
    pub fn begin(&mut self, count: usize, step: f32, budget: u32) -> impl Iterator<Item = usize> + use<> {
        let ticks = (LONGEST_WAIT / step).floor().max(1.0) as usize;
        let first = if self.next < count { self.next } else { 0 };
        *self = Self { next: first, count, owed: count.div_ceil(ticks), budget: budget.into() };
        (first..count).chain(0..first)
    }

    /// Decides whether the next character in that order gets a turn.
    pub fn grant(&mut self) -> bool {
        let is_granted = self.owed > 0 || self.budget > 0;
        if is_granted {
            self.owed = self.owed.saturating_sub(1);
            self.budget -= 1;
            self.next = (self.next + 1) % self.count;
        }
        is_granted
    }

    pub fn spend(&mut self, rays: u32) {
        self.budget -= i64::from(rays);
    }

    /// Keeps the place in the round when the character at `index` leaves the list.
    pub fn remove(&mut self, index: usize) {
        self.next -= usize::from(index < self.next);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the longest wait in ticks, and the most turns in one tick.
    fn run(count: usize, step: f32, rays: impl Fn(usize) -> u32) -> (usize, usize) {
        let mut turns = TurnScheduler::default();
        let mut last = vec![0; count];
        let mut worst = (0, 0);
        for tick in 1..200 {
            let mut granted = 0;
            for member in turns.begin(count, step, 64) {
                if turns.grant() {
                    turns.spend(rays(member));
                    last[member] = tick;
                    granted += 1;
                }
            }
            worst = (worst.0.max(tick + 1 - last.iter().min().unwrap()), worst.1.max(granted));
        }
        worst
    }

    #[test]
    fn a_few_characters_all_think_every_tick() {
        assert_eq!(run(20, 1.0 / 60.0, |_| 2), (1, 20));
    }

    #[test]
    fn nobody_in_a_crowd_waits_long_however_many_rays_the_others_cast() {
        assert_eq!(run(1000, 1.0 / 60.0, |member| if member < 10 { 500 } else { 0 }), (12, 84));
        assert_eq!(run(1000, 0.3, |_| 9), (1, 1000));
    }
}
