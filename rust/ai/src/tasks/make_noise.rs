//! The `MakeNoise` task.

use karst_base::check_range;
use serde::Deserialize;

use crate::catalog::{CatalogField, FieldInput};
use crate::environment::BrainEnvironment;
use crate::event::CharacterEvent;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler, default_one};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MakeNoiseSyntax {
    #[serde(default = "default_one")]
    loudness: f32,
}

#[derive(Debug)]
pub struct MakeNoise {
    loudness: f32,
}

impl BuiltInTask for MakeNoise {
    type Syntax = MakeNoiseSyntax;

    const HELP: &str = "Makes a noise that others hear.";
    const FIELDS: &[CatalogField] = &[CatalogField::optional("loudness", FieldInput::Float, "1.0")];
    const CAN_BE_SERVICE: bool = true;

    fn compile(syntax: MakeNoiseSyntax, _: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(Self { loudness: check_range("loudness", syntax.loudness, 0.0..=1000.0)? })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        if context.input.body.is_none() {
            return TaskStatus::Failed;
        }
        context.emit(CharacterEvent::NoiseMade(self.loudness));
        TaskStatus::Succeeded
    }
}
