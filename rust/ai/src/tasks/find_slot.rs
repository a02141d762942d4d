//! The `FindSlot` task.

use serde::Deserialize;

use crate::blackboard::{BlackboardKey, BlackboardValue, ValueType};
use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::slots::{SlotFilter, SlotFilterSyntax};
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FindSlotSyntax {
    key: String,
    #[serde(default)]
    tag: String,
    around: Option<String>,
    radius: Option<f32>,
}

#[derive(Debug)]
pub struct FindSlot {
    key: BlackboardKey,
    filter: SlotFilter,
}

impl BuiltInTask for FindSlot {
    type Syntax = FindSlotSyntax;

    const HELP: &str = "Stores the nearest free slot of a smart object in a key, without claiming it.";
    const FIELDS: &[CatalogField] =
        &[CatalogField::DECLARED_KEY, SlotFilter::TAG, SlotFilter::AROUND, SlotFilter::RADIUS];
    const CAN_BE_SERVICE: bool = true;

    fn compile(
        FindSlotSyntax { key, tag, around, radius }: FindSlotSyntax,
        compiler: &mut TaskCompiler,
    ) -> CompileResult<Self> {
        compiler.schema.find_writable(&key)?;
        let key = compiler.schema.find_of_kind(&key, ValueType::Object)?;
        Ok(Self { key, filter: SlotFilter::compile(SlotFilterSyntax { tag, around, radius }, compiler)? })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        let slot = context.find_slot(&self.filter).map(|slot| slot.id);
        context.set_key(self.key, slot.map_or(BlackboardValue::Unset, BlackboardValue::Object));
        slot.is_some().into()
    }
}
