//! The `WaitAtStop` task. Its memory holds the time at which it ends.

use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::{TaskContext, varied_time};
use crate::task_support::task::{BuiltInTask, NoFields, TaskMemory};

use crate::task_support::travel::Pace;

#[derive(Debug)]
pub struct WaitAtStop;

impl BuiltInTask for WaitAtStop {
    type Syntax = NoFields;

    const HELP: &str =
        "Waits for as long as the patrol's stop says, or uses the slot that the schedule has sent it to.";
    const FIELDS: &[CatalogField] = &[];

    fn compile(_: NoFields, _: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(Self)
    }

    fn enter(&self, context: &mut TaskContext<impl BrainEnvironment>, memory: &mut TaskMemory) {
        if slot_entry(context).is_some() {
            return;
        }
        let settings = context.input.settings;
        let deviation = settings.patrol_wait_deviation.min(settings.patrol_wait);
        let wait_of_stop = context.state.borrow().patrol.stop().and_then(|stop| stop.wait);
        let seconds = match wait_of_stop {
            Some(seconds) => seconds.into(),
            None => varied_time(settings.patrol_wait, deviation, || context.draw()),
        };
        memory.deadline = context.now + seconds;
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        memory: &mut TaskMemory,
        elapsed: f32,
    ) -> TaskStatus {
        if let Some(entry) = slot_entry(context) {
            let is_over = context.state.borrow().schedule_entry != Some(entry);
            return if is_over {
                TaskStatus::Succeeded
            } else {
                context.use_slot(Pace::Patrol, None, memory, elapsed)
            };
        }
        // Its slot was not there any more when a game was loaded.
        if memory.deadline == f64::INFINITY
            && context.input.settings.schedule.iter().any(|entry| !entry.tag.is_empty())
        {
            self.enter(context, memory);
        }
        if context.input.body.is_none() {
            return TaskStatus::Failed;
        }
        let facing = context.state.borrow().patrol.stop().and_then(|stop| stop.facing);
        if facing.is_some() {
            context.face(facing);
        }
        memory.wait_status(context.now)
    }

    fn exit(&self, context: &mut TaskContext<impl BrainEnvironment>) {
        if slot_entry(context).is_some() {
            context.release_slot();
        }
    }
}

/// Returns the entry of the schedule for which the character holds a slot. In a slot's own tree there is none.
fn slot_entry(context: &TaskContext<impl BrainEnvironment>) -> Option<usize> {
    context.state.borrow().claims.slot.as_ref()?.schedule_entry.filter(|_| context.node_base == 0)
}
