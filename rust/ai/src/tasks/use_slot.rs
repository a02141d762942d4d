//! The `UseSlot` task.

use serde::Deserialize;

use crate::catalog::CatalogField;
use crate::catalog::FieldInput;
use crate::environment::BrainEnvironment;
use crate::slots::{SlotFilter, SlotFilterSyntax};
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};
use crate::task_support::travel::Pace;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UseSlotSyntax {
    #[serde(default)]
    tag: String,
    around: Option<String>,
    radius: Option<f32>,
    #[serde(default)]
    pace: Pace,
    seconds: Option<f32>,
}

#[derive(Debug)]
pub struct UseSlot {
    filter: SlotFilter,
    pace: Pace,
    seconds: Option<f32>,
}

impl BuiltInTask for UseSlot {
    type Syntax = UseSlotSyntax;

    const HELP: &str = "Walks to its claimed slot, or else to the nearest free one, uses it and releases it.";
    const FIELDS: &[CatalogField] = &[
        SlotFilter::TAG,
        SlotFilter::AROUND,
        SlotFilter::RADIUS,
        CatalogField::PACE,
        CatalogField::optional("seconds", FieldInput::Float, "None"),
    ];
    const MOVES: bool = true;
    const CALLS_SCENE: bool = true;

    fn compile(syntax: UseSlotSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        let UseSlotSyntax { tag, around, radius, pace, seconds } = syntax;
        let seconds = seconds
            .map(|seconds| karst_base::check_range("seconds", seconds, 0.0..=f32::INFINITY))
            .transpose()?;
        compiler.uses_slots = true;
        Ok(Self {
            filter: SlotFilter::compile(SlotFilterSyntax { tag, around, radius }, compiler)?,
            pace,
            seconds,
        })
    }

    fn enter(&self, context: &mut TaskContext<impl BrainEnvironment>, _: &mut TaskMemory) {
        if context.state.borrow().claims.slot.is_none()
            && let Some(slot) = context.find_slot(&self.filter)
        {
            context.claim_slot(&slot, context.node);
        }
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        memory: &mut TaskMemory,
        elapsed: f32,
    ) -> TaskStatus {
        context.use_slot(self.pace, self.seconds, memory, elapsed)
    }

    fn exit(&self, context: &mut TaskContext<impl BrainEnvironment>) {
        context.release_slot();
    }
}
