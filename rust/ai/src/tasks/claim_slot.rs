//! The `ClaimSlot` task.

use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::slots::{SlotFilter, SlotFilterSyntax};
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

#[derive(Debug)]
pub struct ClaimSlot {
    filter: SlotFilter,
    scope: usize,
}

impl BuiltInTask for ClaimSlot {
    type Syntax = SlotFilterSyntax;

    const HELP: &str = "Claims the nearest free slot of a smart object, until its sequence ends.";
    const FIELDS: &[CatalogField] = &[SlotFilter::TAG, SlotFilter::AROUND, SlotFilter::RADIUS];

    fn compile(syntax: SlotFilterSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        compiler.uses_slots = true;
        Ok(Self { filter: SlotFilter::compile(syntax, compiler)?, scope: compiler.claim_scope.unwrap_or(0) })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        context.find_slot(&self.filter).is_some_and(|slot| context.claim_slot(&slot, self.scope)).into()
    }
}
