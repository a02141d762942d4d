//! A character as the host of its tree.

use std::cell::{RefCell, RefMut};

use super::{Character, Mind, Situation};
use crate::blackboard::{Blackboard, Key, Value};
use crate::steering::Mover;
use crate::tree::{Condition, Host, Memory, Task};
use crate::{ActionKind, Event, Hook, Outcome, World};

/// One tick of a character's tree.
pub(super) struct Actor<'a, W> {
    character: &'a Character,
    pub situation: Situation<'a>,
    pub world: &'a mut W,
    now: f64,
}

impl<'a, W: World> Actor<'a, W> {
    pub fn new(character: &'a Character, situation: Situation<'a>, world: &'a mut W) -> Self {
        Self { character, situation, world, now: character.mind.borrow().clock }
    }

    pub fn mind(&self) -> RefMut<'a, Mind> {
        self.character.mind.borrow_mut()
    }

    pub fn board(&self) -> &'a RefCell<Blackboard> {
        &self.character.board
    }

    pub fn tell(&self, event: Event) {
        self.situation.events.borrow_mut().push(event);
    }

    /// The point or the node in a key. Of someone whom it has sensed, it knows only what it sensed.
    pub fn locate(&mut self, key: Key) -> Option<Mover> {
        let id = match *self.board().borrow().get(key) {
            Value::Vector(position) => return Some(Mover::at(position)),
            Value::Object(id) => id,
            _ => return None,
        };
        let senses = self.situation.senses.borrow();
        let (capsule, velocity) = match senses.target().filter(|target| target.id == id) {
            Some(target) if target.is_visible => (target.capsule, target.velocity),
            Some(target) => (target.predicted(senses.clock), glam::Vec3::ZERO),
            None => {
                let presence = self.situation.roster.get(id).copied().or_else(|| self.world.locate(id))?;
                (presence.capsule, presence.velocity)
            }
        };
        Some(Mover { position: self.situation.body?.goal_at(&capsule), velocity })
    }

    pub fn act(&mut self, index: usize, hook: Hook) -> Outcome {
        let runner = self.character.runner.borrow();
        let action = &runner.tree().actions()[index];
        if let (ActionKind::EmitEvent { .. }, Hook::Tick(_) | Hook::Serve(_)) = (&action.kind, hook) {
            self.tell(Event::Emitted);
        }
        self.world.act(action, hook)
    }
}

impl<W: World> Host for Actor<'_, W> {
    fn now(&self) -> f64 {
        self.now
    }

    fn draw(&mut self) -> f32 {
        self.mind().dice.choices.between(0.0, 1.0)
    }

    #[inline]
    fn holds(&mut self, condition: &Condition) -> bool {
        match *condition {
            Condition::IsSet(key) => self.board().borrow().get(key).is_set(),
            _ => self.check(condition),
        }
    }

    fn enter(&mut self, task: &Task, memory: &mut Memory) {
        self.start(task, memory);
    }

    fn tick(&mut self, node: usize, task: &Task, memory: &mut Memory, elapsed: f32) -> Outcome {
        self.run(node, task, memory, elapsed)
    }

    fn exit(&mut self, node: usize, task: &Task) {
        self.mind().legs.release(node);
        if let Task::Act(action) = *task {
            self.act(action, Hook::Exit);
        }
    }

    fn serve(&mut self, task: &Task, elapsed: f32) {
        match *task {
            Task::Act(action) => self.act(action, Hook::Serve(elapsed)),
            _ => self.run(usize::MAX, task, &mut Memory::default(), elapsed),
        };
    }

    fn hook(&mut self, action: usize, hook: Hook) {
        self.act(action, hook);
    }

    fn is_interrupted(&self) -> bool {
        self.world.is_interrupted()
    }
}
