//! What a runner needs from whoever carries out the leaves of its tree.

use crate::blackboard::BlackboardKey;
use crate::claims::TokenRule;
use crate::conditions::Condition;
use crate::environment::{ScriptCall, ScriptHook};
use crate::states::TaskStatus;
use crate::task_support::context::varied_time;
use crate::task_support::task::TaskMemory;
use crate::tasks::Task;

/// Something that is entered and exited together with the node that it is on.
#[derive(Clone, Copy)]
pub enum NodeAttachment<'a> {
    Condition(&'a Condition),
    Service(&'a Task),
    Script(&'a ScriptCall),
}

/// Carries out tasks, conditions and services. Exactly one exit follows each enter.
pub trait TreeHost {
    /// Returns the game time in seconds.
    fn now(&self) -> f64;

    /// Draws a uniform number from 0 up to 1.
    fn draw(&mut self) -> f32;

    fn holds(&mut self, condition: &Condition) -> bool;

    fn enter(&mut self, node: usize, task: &Task, memory: &mut TaskMemory);

    /// `elapsed` is the time since the last tick of this task, and so zero on the first.
    fn tick(&mut self, node: usize, task: &Task, memory: &mut TaskMemory, elapsed: f32) -> TaskStatus;

    fn exit(&mut self, node: usize, task: &Task);

    fn serve(&mut self, task: &Task, elapsed: f32);

    /// Takes the place of `enter` for a task that was running when a game was saved.
    fn resume(&mut self, task: &Task);

    fn enter_attachment(&mut self, attachment: NodeAttachment);

    fn exit_attachment(&mut self, attachment: NodeAttachment);

    /// Releases what was claimed for as long as this node runs.
    fn release_claims(&mut self, node: usize);

    /// Returns what a utility selector's curve reads from a key, or `None` for a place that is not known.
    fn measure(&mut self, key: BlackboardKey) -> Option<f32>;

    /// Copies an item of an array into a key. Returns `None` beyond the array's end, and else whether the item fits.
    fn load_item(&mut self, array: BlackboardKey, index: usize, item: BlackboardKey) -> Option<bool>;

    fn is_token_free(&mut self, rule: &TokenRule) -> bool;

    /// Returns whether the node holds the token now. [`Self::release_claims`] gives it back.
    fn take_token(&mut self, node: usize, rule: &TokenRule) -> bool;

    fn run_script(&mut self, script: &ScriptCall, hook: ScriptHook) -> TaskStatus;

    /// Checks whether the run is about to be stopped, so that nothing more should start.
    fn is_interrupted(&self) -> bool;

    fn vary(&mut self, seconds: f32, deviation: f32) -> f64 {
        varied_time(seconds, deviation, || self.draw())
    }
}
