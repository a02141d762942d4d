//! The `WaitAtStop` task. Its memory holds the time at which it ends.

use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::{TaskContext, varied_time};
use crate::task_support::task::{BuiltInTask, NoFields, TaskMemory};

#[derive(Debug)]
pub struct WaitAtStop;

impl BuiltInTask for WaitAtStop {
    type Syntax = NoFields;

    const HELP: &str = "Waits for as long as the patrol's stop says.";
    const FIELDS: &[CatalogField] = &[];

    fn compile(_: NoFields, _: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(Self)
    }

    fn enter(&self, context: &mut TaskContext<impl BrainEnvironment>, memory: &mut TaskMemory) {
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
        _: f32,
    ) -> TaskStatus {
        if context.input.body.is_none() {
            return TaskStatus::Failed;
        }
        let facing = context.state.borrow().patrol.stop().and_then(|stop| stop.facing);
        if facing.is_some() {
            context.face(facing);
        }
        memory.wait_status(context.now)
    }
}
