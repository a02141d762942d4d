//! What a runner needs from whoever carries out the leaves of its tree.

use crate::conditions::Condition;
use crate::states::TaskStatus;
use crate::task_support::context::varied_time;
use crate::task_support::task::TaskMemory;
use crate::tasks::Task;

/// Something that is entered and exited together with the node that it is on.
#[derive(Clone, Copy)]
pub enum NodeAttachment<'a> {
    Condition(&'a Condition),
    Service(&'a Task),
}

/// Carries out tasks, conditions and services. Exactly one exit follows each enter.
pub trait TreeHost {
    /// Returns the game time in seconds.
    fn now(&self) -> f64;

    /// Draws a uniform number from 0 up to 1.
    fn draw(&mut self) -> f32;

    fn holds(&mut self, condition: &Condition) -> bool;

    fn enter(&mut self, task: &Task, memory: &mut TaskMemory);

    /// `elapsed` is the time since the last tick of this task, and so zero on the first.
    fn tick(&mut self, node: usize, task: &Task, memory: &mut TaskMemory, elapsed: f32) -> TaskStatus;

    fn exit(&mut self, node: usize, task: &Task);

    fn serve(&mut self, task: &Task, elapsed: f32);

    /// Takes the place of `enter` for a task that was running when a game was saved.
    fn resume(&mut self, task: &Task);

    fn enter_attachment(&mut self, attachment: NodeAttachment);

    fn exit_attachment(&mut self, attachment: NodeAttachment);

    /// Checks whether the run is about to be stopped, so that nothing more should start.
    fn is_interrupted(&self) -> bool;

    fn vary(&mut self, seconds: f32, deviation: f32) -> f64 {
        varied_time(seconds, deviation, || self.draw())
    }
}
