//! Connects the tree runner to the built-in tasks and conditions.

use crate::conditions::Condition;
use crate::environment::{BrainEnvironment, ScriptHook};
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

    fn enter(&mut self, task: &Task, memory: &mut TaskMemory) {
        task.enter(&mut self.0, memory);
    }

    fn tick(&mut self, node: usize, task: &Task, memory: &mut TaskMemory, elapsed: f32) -> TaskStatus {
        self.0.node = node;
        task.tick(&mut self.0, memory, elapsed)
    }

    fn exit(&mut self, node: usize, task: &Task) {
        self.0.state.borrow_mut().locomotion.release(node);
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
        }
    }

    fn exit_attachment(&mut self, attachment: NodeAttachment) {
        match attachment {
            NodeAttachment::Condition(condition) => condition.notify(&mut self.0, ScriptHook::Exit),
            NodeAttachment::Service(task) => task.exit(&mut self.0),
        }
    }

    fn is_interrupted(&self) -> bool {
        self.0.world.is_interrupted()
    }
}
