//! The `EmitEvent` task. The signal follows after the turn, with the value that a key had when the task ran.

use serde::Deserialize;

use crate::catalog::{CatalogField, FieldInput};
use crate::environment::{BrainEnvironment, TaskArgument};
use crate::event::CharacterEvent;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler, ValueSyntax};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EmitEventSyntax {
    name: String,
    #[serde(default)]
    value: ValueSyntax,
}

#[derive(Debug)]
pub struct EmitEvent {
    name: String,
    value: TaskArgument,
}

impl BuiltInTask for EmitEvent {
    type Syntax = EmitEventSyntax;

    const HELP: &str = "Emits the signal event_emitted.";
    const FIELDS: &[CatalogField] = &[
        CatalogField::required("name", FieldInput::Text, r#""event""#),
        CatalogField::optional("value", FieldInput::Value, "Unset"),
    ];
    const CAN_BE_SERVICE: bool = true;
    const CALLS_SCENE: bool = true;

    fn compile(syntax: EmitEventSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(Self { name: syntax.name, value: compiler.argument(syntax.value)? })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        context.emit(CharacterEvent::Emitted);
        context.world.queue_event(&self.name, &self.value);
        TaskStatus::Succeeded
    }
}
