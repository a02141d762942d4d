//! What a character reports after a tick.

use glam::Vec3;
use karst_movement::{MoveFailure, ObjectId, ReachedLink};

use crate::states::{AlertStage, BehaviorState, Sense};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CharacterEvent {
    /// It sensed someone new, someone back in view, or someone by another sense than before.
    Sensed(ObjectId, Sense),
    Forgotten(ObjectId),
    NoiseHeard(Vec3, Option<ObjectId>),
    TargetSpotted(ObjectId),
    TargetLost(ObjectId),
    TargetChanged(Option<ObjectId>),
    StageChanged(AlertStage),
    /// It saw a target from within this zone, which raises the alarm.
    AlarmRaised {
        zone: ObjectId,
        target: ObjectId,
    },
    ChaseStarted(Option<ObjectId>),
    ChaseAbandoned,
    TargetCaught {
        target: ObjectId,
        debt: i64,
    },
    TargetLetOff(ObjectId),
    StateChanged(BehaviorState),
    /// It shows another name for its state, which may be one of its tree's own.
    StateNameChanged,
    AllyDamaged {
        ally: ObjectId,
        source: Option<ObjectId>,
    },
    /// The target's own debt or the memory of escapes calls for another level of annoyance.
    AnnoyanceModifiersChanged,
    /// An `EmitEvent` task ran. The scene has queued its name and value.
    Emitted,
    NoiseMade(f32),
    LinkReached(ReachedLink),
    MoveFailed(MoveFailure),
}

impl CharacterEvent {
    /// Returns the events that tell of a change of state, which are none if the state is the same.
    pub fn of_state_change(
        before: BehaviorState,
        now: BehaviorState,
        target: Option<ObjectId>,
    ) -> impl Iterator<Item = Self> {
        let chase = match (before, now) {
            (_, BehaviorState::Chase) => Some(Self::ChaseStarted(target)),
            (BehaviorState::Chase, _) => Some(Self::ChaseAbandoned),
            _ => None,
        };
        std::iter::once(Self::StateChanged(now)).chain(chase).filter(move |_| before != now)
    }
}
