//! The `ReleaseSlot` task.

use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, NoFields, TaskMemory};

#[derive(Debug)]
pub struct ReleaseSlot;

impl BuiltInTask for ReleaseSlot {
    type Syntax = NoFields;

    const HELP: &str = "Gives up its claimed slot early.";
    const FIELDS: &[CatalogField] = &[];

    fn compile(_: NoFields, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        compiler.uses_slots = true;
        Ok(Self)
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        context.release_slot();
        TaskStatus::Succeeded
    }
}
