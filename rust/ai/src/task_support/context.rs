//! What a task or a condition can reach while it runs.

use std::cell::RefCell;
use std::sync::Mutex;

use glam::Vec3;
use karst_movement::{AgentBody, Crowd, ObjectId};

use crate::blackboard::{Blackboard, BlackboardKey, BlackboardValue};
use crate::brain_settings::BrainSettings;
use crate::brain_state::BrainState;
use crate::collector::rules::CollectorRules;
use crate::environment::{BrainEnvironment, ScriptCall, ScriptHook};
use crate::event::CharacterEvent;
use crate::senses::index::CrowdIndex;
use crate::senses::perceivable::Perceivable;
use crate::senses::perception::Perception;
use crate::states::TaskStatus;
use crate::steering::behavior::SteeringTarget;

/// All that a brain is given for one turn.
#[derive(Clone, Copy)]
pub struct ThinkInput<'a> {
    /// Tells this character from all others, even from one that acts for the same node.
    pub id: ObjectId,
    pub squad_name: crate::tag::NameTag,

    pub settings: &'a BrainSettings,
    /// This is `None` for a character that has no place in the world. Tasks that need one then fail.
    pub body: Option<&'a AgentBody>,
    pub perception: &'a RefCell<Perception>,
    pub crowd_index: &'a CrowdIndex,
    /// The bodies that it avoids. This is `None` for one whose tree never moves it, such as a door.
    pub crowd: Option<&'a Mutex<Crowd>>,
    pub events: &'a RefCell<Vec<CharacterEvent>>,
    /// The time of day, from 0 up to 24.
    pub hour: f32,
    /// The move will hold for this many seconds, which is above zero.
    pub step: f32,
}

/// No cell may be borrowed across a call that runs a script, since that script can use the character.
pub struct TaskContext<'a, W> {
    pub input: ThinkInput<'a>,
    pub world: &'a mut W,
    pub blackboard: &'a RefCell<Blackboard>,
    pub state: &'a RefCell<BrainState>,
    pub collector: Option<&'a RefCell<CollectorRules>>,
    /// The time on the character's own clock, in seconds.
    pub now: f64,
    /// The index of the node whose task is ticking.
    pub node: usize,
    /// This is added to the indices of the nodes of the tree that runs. It is not zero in the tree of a slot.
    pub node_base: usize,
}

/// Returns a random time within `deviation` of `seconds`. Without a deviation, nothing is drawn.
pub fn varied_time(seconds: f32, deviation: f32, draw: impl FnOnce() -> f32) -> f64 {
    if deviation > 0.0 { seconds + deviation * (2.0 * draw() - 1.0) } else { seconds }.into()
}

impl<W: BrainEnvironment> TaskContext<'_, W> {
    pub fn emit(&self, event: CharacterEvent) {
        self.input.events.borrow_mut().push(event);
    }

    /// Draws a uniform number from 0 up to 1.
    pub fn draw(&self) -> f32 {
        self.state.borrow_mut().random.choices.between(0.0, 1.0)
    }

    pub fn set_key(&self, key: BlackboardKey, value: BlackboardValue) {
        self.blackboard.borrow_mut().set(key, value);
    }

    /// Stores the result of a search. Without one, it clears the key and fails.
    pub fn store_point(&self, key: BlackboardKey, point: Option<Vec3>) -> TaskStatus {
        self.set_key(key, point.map_or(BlackboardValue::Unset, BlackboardValue::Vector));
        point.is_some().into()
    }

    /// Turns the body toward a level direction in this turn. With `None`, it faces the way it goes.
    pub fn face(&self, direction: Option<Vec3>) {
        self.state.borrow_mut().locomotion.facing = direction;
    }

    /// Finds the point or the node in a key. Of its target, the character knows only what it has sensed.
    pub fn locate(&mut self, key: BlackboardKey) -> Option<SteeringTarget> {
        let id = match *self.blackboard.borrow().get(key) {
            BlackboardValue::Vector(position) => return Some(SteeringTarget::at(position)),
            BlackboardValue::Object(id) => id,
            _ => return None,
        };
        let perception = self.input.perception.borrow();
        let (capsule, velocity) = match perception.target().filter(|target| target.id == id) {
            Some(target) if target.is_visible => (target.capsule, target.velocity),
            Some(target) => (target.predicted(perception.clock), Vec3::ZERO),
            None => self.measure(id).map(|other| (other.capsule, other.velocity))?,
        };
        Some(SteeringTarget { position: self.input.body?.goal_at(&capsule), velocity })
    }

    /// Finds where an object really is, whether or not the character has sensed it.
    pub fn measure(&mut self, id: ObjectId) -> Option<Perceivable> {
        self.input.crowd_index.get(id).copied().or_else(|| self.world.locate(id))
    }

    /// Checks whether its target is in view, and within this share of the catch distance.
    pub fn is_target_in_reach(&self, body: &AgentBody, share: f32) -> bool {
        let Some(rules) = self.collector else { return false };
        let perception = self.input.perception.borrow();
        let Some(target) = perception.target() else { return false };
        rules.borrow().catcher.is_in_reach(body, target, self.input.crowd_index, share)
    }

    /// Tells the designer of an error from the scene, and turns it into a failure.
    pub fn fail_on_error(&mut self, result: Result<TaskStatus, String>) -> TaskStatus {
        result.unwrap_or_else(|message| {
            self.world.report_error(message);
            TaskStatus::Failed
        })
    }

    pub fn run_script(&mut self, script: &ScriptCall, hook: ScriptHook) -> TaskStatus {
        let result = self.world.run_script(script, hook);
        self.fail_on_error(result)
    }
}
