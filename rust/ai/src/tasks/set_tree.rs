//! The `SetTree` task.

use serde::Deserialize;

use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetTreeSyntax {
    path: String,
}

#[derive(Debug)]
pub struct SetTree {
    path: String,
}

impl BuiltInTask for SetTree {
    type Syntax = SetTreeSyntax;

    const HELP: &str = "Swaps the character's tree for another.";
    const FIELDS: &[CatalogField] = &[CatalogField::TREE_PATH];
    const CALLS_SCENE: bool = true;

    fn compile(syntax: SetTreeSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(Self { path: compiler.file_path(&syntax.path)? })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        let result = context.world.set_tree(&self.path);
        context.fail_on_error(result.map(|()| TaskStatus::Succeeded))
    }
}
