//! Who has the right of way where bodies jam.

use crate::body::ObjectId;

/// A body that has been held up for this many seconds asks for way.
const PATIENCE: f32 = 0.8;
const MAX_HELD_UP_TIME: f32 = 4.0;
/// A body whose right of way has got it nowhere for this many seconds gives that up for as long.
const MAX_STALLED_TIME: f32 = 1.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum RankClass {
    /// It has reserved the passage ahead, or is in it.
    Admitted,
    Travelling,
    Waiting,
    #[default]
    Standing,
}

/// The lesser of two ranks has the right of way.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Rank {
    pub class: RankClass,
    negated_priority: f32,
    /// In a passage, the one nearest to the exit goes first, and elsewhere the one who has been held up longest.
    order: f64,
    id: i64,
    /// How often the rank has been passed on.
    pub depth: u8,
}

impl Rank {
    /// One who stands at the start of a link goes before all others.
    pub const AT_LINK: Self =
        Self { class: RankClass::Admitted, negated_priority: -2.0, order: 0.0, id: 0, depth: 1 };

    pub fn passed_on(self) -> Self {
        Self { depth: self.depth.saturating_add(1), ..self }
    }
}

/// How long a body has made little way among others.
#[derive(Default)]
pub struct Delay {
    /// This rises while it is held up, and falls half as fast otherwise.
    held_up_time: f32,
    held_up_since: Option<f64>,
    /// It has had the right of way for this long without moving.
    stalled_time: f32,
}

impl Delay {
    pub fn is_out_of_patience(&self) -> bool {
        self.held_up_time > PATIENCE
    }

    /// `is_stalled` says that it asks for way, is asked by nobody, and still does not move.
    pub fn update(&mut self, is_held_up: bool, is_stalled: bool, now: f64, elapsed: f32) {
        let change = if is_held_up { elapsed } else { -elapsed / 2.0 };
        self.held_up_time = (self.held_up_time + change).clamp(0.0, MAX_HELD_UP_TIME);
        self.stalled_time = if is_stalled || self.is_demoted() {
            (self.stalled_time + elapsed) % (2.0 * MAX_STALLED_TIME)
        } else {
            (self.stalled_time - elapsed).max(0.0)
        };
        if self.held_up_time == 0.0 || self.is_demoted() {
            self.held_up_since = None;
        } else if self.is_out_of_patience() {
            self.held_up_since.get_or_insert(now);
        }
    }

    fn is_demoted(&self) -> bool {
        self.stalled_time > MAX_STALLED_TIME
    }

    pub fn rank(&self, class: RankClass, priority: f32, distance_to_exit: f32, id: ObjectId) -> Rank {
        let order = match class {
            RankClass::Admitted if !self.is_demoted() => distance_to_exit.into(),
            _ => self.held_up_since.unwrap_or(f64::INFINITY),
        };
        let class = if self.is_demoted() { class.max(RankClass::Waiting) } else { class };
        Rank { class, negated_priority: -priority, order, id: id.0, depth: 0 }
    }
}
