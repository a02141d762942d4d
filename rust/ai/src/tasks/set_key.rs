//! The `SetKey` task.

use serde::Deserialize;

use crate::blackboard::BlackboardKey;
use crate::catalog::{CatalogField, FieldInput};
use crate::environment::{BrainEnvironment, TaskArgument};
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler, ValueSyntax};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetKeySyntax {
    key: String,
    value: ValueSyntax,
}

#[derive(Debug)]
pub struct SetKey {
    key: BlackboardKey,
    value: TaskArgument,
}

impl BuiltInTask for SetKey {
    type Syntax = SetKeySyntax;

    const HELP: &str = "Stores a value in a key.";
    const FIELDS: &[CatalogField] =
        &[CatalogField::DECLARED_KEY, CatalogField::required("value", FieldInput::Value, "Unset")];
    const CAN_BE_SERVICE: bool = true;

    fn compile(syntax: SetKeySyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        let argument = compiler.argument(syntax.value)?;
        let schema = &compiler.schema;
        match argument {
            TaskArgument::Literal(value) => {
                let (key, value) = schema.fit(&syntax.key, value)?;
                Ok(Self { key, value: TaskArgument::Literal(value) })
            }
            TaskArgument::Key(source) => {
                let key = schema.find_writable(&syntax.key)?;
                Ok(Self {
                    key,
                    value: TaskArgument::Key(schema.find_of_kind(schema.name(source), schema.kind(key))?),
                })
            }
        }
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        let value = self.value.resolve(&context.blackboard.borrow()).clone();
        context.set_key(self.key, value);
        TaskStatus::Succeeded
    }
}
