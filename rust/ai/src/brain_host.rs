//! Connects the tree runner to the built-in tasks and conditions.

use crate::blackboard::{BlackboardKey, BlackboardValue, ValueType};
use crate::claims::TokenRule;
use crate::conditions::Condition;
use crate::environment::{BrainEnvironment, ScriptCall, ScriptHook};
use crate::states::TaskStatus;
use crate::task_support::context::TaskContext;
use crate::task_support::task::TaskMemory;
use crate::tasks::Task;
use crate::tree::runner::host::{NodeAttachment, TreeHost};

pub struct BrainHost<'a, W>(pub TaskContext<'a, W>);

impl<W: BrainEnvironment> TreeHost for BrainHost<'_, W> {
    fn now(&self) -> f64 {
        self.0.now
    }

    fn draw(&mut self) -> f32 {
        self.0.draw()
    }

    #[inline]
    fn holds(&mut self, condition: &Condition) -> bool {
        // Nearly every observer only tests a key, and is asked in every turn.
        match *condition {
            Condition::IsSet(key) => self.0.blackboard.borrow().get(key).is_set(),
            _ => condition.holds(&mut self.0),
        }
    }

    fn enter(&mut self, node: usize, task: &Task, memory: &mut TaskMemory) {
        self.0.node = self.0.node_base + node;
        task.enter(&mut self.0, memory);
    }

    fn tick(&mut self, node: usize, task: &Task, memory: &mut TaskMemory, elapsed: f32) -> TaskStatus {
        self.0.node = self.0.node_base + node;
        task.tick(&mut self.0, memory, elapsed)
    }

    fn exit(&mut self, node: usize, task: &Task) {
        let mut state = self.0.state.borrow_mut();
        state.locomotion.release(self.0.node_base + node);
        state.queries.take_run(self.0.node_base + node);
        drop(state);
        task.exit(&mut self.0);
    }

    fn serve(&mut self, task: &Task, elapsed: f32) {
        task.serve(&mut self.0, elapsed);
    }

    fn resume(&mut self, task: &Task) {
        task.resume(&mut self.0);
    }

    fn enter_attachment(&mut self, attachment: NodeAttachment) {
        match attachment {
            NodeAttachment::Condition(condition) => condition.notify(&mut self.0, ScriptHook::Enter),
            NodeAttachment::Service(task) => task.enter(&mut self.0, &mut TaskMemory::default()),
            NodeAttachment::Script(script) => {
                self.0.run_script(script, ScriptHook::Enter);
            }
        }
    }

    fn exit_attachment(&mut self, attachment: NodeAttachment) {
        match attachment {
            NodeAttachment::Condition(condition) => condition.notify(&mut self.0, ScriptHook::Exit),
            NodeAttachment::Service(task) => task.exit(&mut self.0),
            NodeAttachment::Script(script) => {
                self.0.run_script(script, ScriptHook::Exit);
            }
        }
    }

    fn release_claims(&mut self, node: usize) {
        self.0.release_claims(self.0.node_base + node);
    }

    /// A place counts as its distance, an array as its length, and any other key that is no number as 1 if it is set.
    fn measure(&mut self, key: BlackboardKey) -> Option<f32> {
        let blackboard = self.0.blackboard.borrow();
        match (blackboard.schema().kind(key), blackboard.get(key)) {
            (ValueType::Vector | ValueType::Object, _) => {
                Some(self.0.locate(key)?.position.distance(self.0.input.body?.position()))
            }
            (_, BlackboardValue::Array(items)) => Some(items.len() as f32),
            (_, value) => Some(value.number().map_or(value.is_set().into(), |number| number as f32)),
        }
    }

    fn load_item(&mut self, array: BlackboardKey, index: usize, item: BlackboardKey) -> Option<bool> {
        let mut blackboard = self.0.blackboard.borrow_mut();
        let BlackboardValue::Array(items) = blackboard.get(array) else { return None };
        let value = items.get(index)?.clone();
        let stored = blackboard.store(item, value);
        drop(blackboard);
        let status =
            stored.map(|()| TaskStatus::Succeeded).map_err(|cause| format!("ForEach: item {index}: {cause}"));
        Some(self.0.fail_on_error(status) == TaskStatus::Succeeded)
    }

    fn is_token_free(&mut self, rule: &TokenRule) -> bool {
        self.0.is_token_free(rule)
    }

    fn take_token(&mut self, node: usize, rule: &TokenRule) -> bool {
        self.0.take_token(self.0.node_base + node, rule)
    }

    fn run_script(&mut self, script: &ScriptCall, hook: ScriptHook) -> TaskStatus {
        self.0.run_script(script, hook)
    }

    fn is_interrupted(&self) -> bool {
        self.0.world.is_interrupted()
    }
}
