//! The `CallMethod` task.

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
pub struct CallMethodSyntax {
    method: String,
    node: Option<String>,
    #[serde(default)]
    arguments: Vec<ValueSyntax>,
    result: Option<String>,
}

#[derive(Debug)]
pub struct CallMethod {
    method: String,
    node: String,
    arguments: Vec<TaskArgument>,
    /// The return value goes into this key. Without one, `false` fails the task.
    result: Option<BlackboardKey>,
}

impl BuiltInTask for CallMethod {
    type Syntax = CallMethodSyntax;

    const HELP: &str = "Calls a method of the character or another node.";
    const FIELDS: &[CatalogField] = &[
        CatalogField::required("method", FieldInput::Text, r#""""#),
        CatalogField::optional("node", FieldInput::Text, "None"),
        CatalogField::optional("arguments", FieldInput::Values, "[]"),
        CatalogField::optional("result", FieldInput::DeclaredKey, "None"),
    ];
    const CAN_BE_SERVICE: bool = true;
    const CALLS_SCENE: bool = true;

    fn compile(syntax: CallMethodSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        if syntax.method.is_empty() {
            return Err("it needs a `method`".into());
        }
        let arguments = syntax.arguments.into_iter().map(|argument| compiler.argument(argument));
        Ok(Self {
            method: syntax.method,
            node: syntax.node.unwrap_or_else(|| ".".into()),
            arguments: arguments.collect::<CompileResult<_>>()?,
            result: syntax.result.map(|name| compiler.schema.find_writable(&name)).transpose()?,
        })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        let returned =
            context.world.call_method(&self.node, &self.method, &self.arguments, self.result.is_some());
        let status = returned.and_then(|value| {
            let Some(key) = self.result else { return Ok(value.is_set().into()) };
            match context.blackboard.borrow_mut().store(key, value) {
                Ok(()) => Ok(TaskStatus::Succeeded),
                Err(cause) => Err(format!("CallMethod: the result of `{}`: {cause}", self.method)),
            }
        });
        context.fail_on_error(status)
    }
}
