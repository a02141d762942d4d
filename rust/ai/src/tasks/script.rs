//! The `Script` task. A saved game keeps nothing of the script, which is entered anew after loading.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::catalog::CatalogField;
use crate::environment::{BrainEnvironment, ScriptCall, ScriptHook};
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler, ValueSyntax};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptSyntax {
    path: String,
    #[serde(default)]
    properties: BTreeMap<String, ValueSyntax>,
}

#[derive(Debug)]
pub struct Script(pub ScriptCall);

impl BuiltInTask for Script {
    type Syntax = ScriptSyntax;

    const HELP: &str = "Runs a script of your own.";
    const FIELDS: &[CatalogField] = &[CatalogField::SCRIPT_PATH, CatalogField::PROPERTIES];
    const CAN_BE_SERVICE: bool = true;
    const CALLS_SCENE: bool = true;

    fn compile(syntax: ScriptSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        compiler.script_call(&syntax.path, syntax.properties).map(Self)
    }

    fn enter(&self, context: &mut TaskContext<impl BrainEnvironment>, _: &mut TaskMemory) {
        context.run_script(&self.0, ScriptHook::Enter);
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        elapsed: f32,
    ) -> TaskStatus {
        context.run_script(&self.0, ScriptHook::Tick(elapsed))
    }

    fn exit(&self, context: &mut TaskContext<impl BrainEnvironment>) {
        context.run_script(&self.0, ScriptHook::Exit);
    }

    fn serve(&self, context: &mut TaskContext<impl BrainEnvironment>, elapsed: f32) {
        context.run_script(&self.0, ScriptHook::Serve(elapsed));
    }

    fn resume(&self, context: &mut TaskContext<impl BrainEnvironment>) {
        context.run_script(&self.0, ScriptHook::Enter);
    }
}
