//! What a character reports after a tick.

use glam::Vec3;

use crate::{ObjectId, Sense, Stage, State};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// Someone new, someone back in view, or someone known by another sense than before.
    Sensed(ObjectId, Sense),
    Forgotten(ObjectId),
    NoiseHeard(Vec3, Option<ObjectId>),
    TargetSpotted(ObjectId),
    TargetLost(ObjectId),
    TargetChanged(Option<ObjectId>),
    StageChanged(Stage),
    /// It saw a target from within this zone, which raises the alarm.
    AlarmRaised {
        zone: ObjectId,
        target: ObjectId,
    },
    ChaseStarted(Option<ObjectId>),
    ChaseAbandoned,
    TargetCaught(ObjectId),
    TargetLetOff(ObjectId),
    StateChanged(State),
    /// The target's own debt or the memory of escapes calls for another level of annoyance.
    MoodChanged,
    /// An `EmitEvent` task ran. The world was told which.
    Emitted,
    NoiseMade(f32),
}

impl Event {
    /// Those that tell of a change of state.
    pub fn of_change(before: State, now: State, target: Option<ObjectId>) -> impl Iterator<Item = Self> {
        let chase = match (before, now) {
            (_, State::Chase) => Some(Self::ChaseStarted(target)),
            (State::Chase, _) => Some(Self::ChaseAbandoned),
            _ => None,
        };
        std::iter::once(Self::StateChanged(now)).chain(chase).filter(move |_| before != now)
    }
}
