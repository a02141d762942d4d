//! All that a brain remembers besides its blackboard and its place in the tree.

use std::sync::Arc;

use glam::Vec3;
use karst_base::Stream;
use karst_movement::{ARRIVAL_DISTANCE, AgentBody};

use crate::brain_settings::BrainSettings;
use crate::claims::Claims;
use crate::locomotion::{Locomotion, LocomotionOrder};
use crate::patrol::PatrolProgress;
use crate::query::asking::QueryState;
use crate::slots::SlotMemory;
use crate::states::BehaviorState;
use crate::steering::behavior::SteeringGoal;

/// The name of the random stream from which places to go are drawn. Changing it would change every seeded patrol.
pub const PLACES_STREAM: &str = "patrol places";

/// A character has one stream for each purpose, so that drawing for one does not change the other.
pub struct RandomStreams {
    pub seed: u64,
    pub places: Stream,
    pub choices: Stream,
}

impl RandomStreams {
    /// The streams are large and seldom used, so they are kept apart from what every tick reads.
    pub fn boxed(seed: u64) -> Box<Self> {
        Box::new(Self {
            seed,
            places: Stream::new(seed, PLACES_STREAM),
            choices: Stream::new(seed, "tree times"),
        })
    }
}

pub struct BrainState {
    /// The character's own game time, as of its last turn.
    pub clock: f64,
    pub behavior: BehaviorState,
    /// The tree's own name for the state.
    pub state_name: Option<Arc<str>>,
    pub claims: Claims,
    pub queries: Box<QueryState>,
    pub slot_memory: SlotMemory,
    pub locomotion: Locomotion,
    /// Unless a script sets it, this is where the character stood in its first turn.
    pub home: Option<Vec3>,
    /// A guard faced this way before it left its post.
    pub guard_facing: Option<Vec3>,
    /// The entry of the schedule that it follows.
    pub schedule_entry: Option<usize>,
    pub patrol: PatrolProgress,
    /// Scratch space for the `Steer` task. It is a field so that a turn allocates nothing.
    pub steering_goals: Vec<SteeringGoal>,
    pub random: Box<RandomStreams>,
}

impl BrainState {
    pub fn new(seed: u64) -> Self {
        Self {
            clock: 0.0,
            behavior: BehaviorState::default(),
            state_name: None,
            claims: Claims::default(),
            queries: Box::default(),
            slot_memory: SlotMemory::default(),
            locomotion: Locomotion::default(),
            home: None,
            guard_facing: None,
            schedule_entry: None,
            patrol: PatrolProgress::default(),
            steering_goals: Vec::new(),
            random: RandomStreams::boxed(seed),
        }
    }

    /// Returns whether the character has been sent to another post. Its very first entry is no change.
    pub fn follow_schedule(&mut self, entry: Option<usize>) -> bool {
        let has_changed = self.schedule_entry != entry && self.home.is_some();
        self.schedule_entry = entry;
        if has_changed {
            self.patrol.goal = None;
            self.guard_facing = None;
        }
        has_changed
    }

    /// Returns its home. A walker may have been placed above the ground, and its home comes down with it.
    pub fn settle_home(&mut self, body: &AgentBody) -> Vec3 {
        let home = self.home.get_or_insert(body.position());
        if !body.flies && body.offset_to(*home).length() < 0.01 {
            home.y = body.position().y;
        }
        *home
    }

    /// Turns a guard who is back at its post the way it stood before, unless a task has other plans.
    pub fn restore_guard_facing(&mut self, settings: &BrainSettings, body: &AgentBody) {
        let is_idle = self.locomotion.facing.is_none() && self.locomotion.order == LocomotionOrder::Stand;
        if !is_idle || self.behavior != BehaviorState::Patrol {
            self.guard_facing.get_or_insert(body.forward);
            return;
        }
        let is_home = self.home.is_some_and(|home| body.offset_to(home).length() <= 2.0 * ARRIVAL_DISTANCE);
        if settings.patrol_radius <= 0.0 && is_home && self.patrol.stops.is_empty() {
            self.guard_facing = self.guard_facing.filter(|facing| facing.distance(body.forward) > 2e-3);
            self.locomotion.facing = self.guard_facing;
        }
    }

    pub fn shift_origin(&mut self, by: Vec3) {
        if let Some(home) = &mut self.home {
            *home += by;
        }
        for stop in &mut self.patrol.stops {
            stop.position += by;
        }
        self.locomotion.shift_origin(by);
        self.claims.shift_origin(by);
        self.queries.shift_origin();
    }
}
