//! The trait that every built-in task implements.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;

/// What a running task keeps from tick to tick. It is fresh for each run, and is saved with the game.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TaskMemory {
    /// The character gets a turn at this time on its clock, however seldom it thinks otherwise.
    pub deadline: f64,
    /// Each task gives this its own meaning.
    pub counter: u32,
}

impl Default for TaskMemory {
    fn default() -> Self {
        Self { deadline: f64::INFINITY, counter: 0 }
    }
}

impl TaskMemory {
    /// Runs until the deadline, and then succeeds.
    pub fn wait_status(&self, now: f64) -> TaskStatus {
        if now < self.deadline { TaskStatus::Running } else { TaskStatus::Succeeded }
    }
}

/// The syntax of a task that is written without brackets.
#[derive(Deserialize)]
pub struct NoFields;

/// A task in its checked form. All characters that run the tree share it, so what changes goes into [`TaskMemory`].
///
/// The name of the type is the task's name in a file.
pub trait BuiltInTask: Sized {
    /// The task's fields, as they are written in a file.
    type Syntax: DeserializeOwned;

    /// The editor's palette shows this sentence.
    const HELP: &str;
    /// The editor's inspector shows these. They must be the fields of `Syntax`, which a test checks.
    const FIELDS: &[CatalogField];
    /// A task that always ends in its first tick can also be a service.
    const CAN_BE_SERVICE: bool = false;
    /// A behaviour player leaves its parent where it is unless its tree has a task that moves.
    const MOVES: bool = false;
    /// A task that uses [`SceneAccess`](crate::SceneAccess) might move or free the character, which is then measured again.
    const CALLS_SCENE: bool = false;

    /// Checks the fields, and looks up the keys and files that they name.
    fn compile(syntax: Self::Syntax, compiler: &mut TaskCompiler) -> CompileResult<Self>;

    /// Runs before the first tick. For a service, it runs when the service's node starts.
    fn enter(&self, _context: &mut TaskContext<impl BrainEnvironment>, _memory: &mut TaskMemory) {}

    /// `elapsed` is the time since the last tick of this task, and so zero on the first.
    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        memory: &mut TaskMemory,
        elapsed: f32,
    ) -> TaskStatus;

    /// Runs once after each `enter`, whether the task ended or was aborted.
    fn exit(&self, _context: &mut TaskContext<impl BrainEnvironment>) {}

    /// Runs in place of `tick` when the task is a service.
    fn serve(&self, context: &mut TaskContext<impl BrainEnvironment>, elapsed: f32) {
        self.tick(context, &mut TaskMemory::default(), elapsed);
    }

    /// Runs in place of `enter` when a game is loaded. The memory is restored, but nothing in the scene is.
    fn resume(&self, _context: &mut TaskContext<impl BrainEnvironment>) {}
}
