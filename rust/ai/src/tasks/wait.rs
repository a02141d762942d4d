//! The `Wait` task. Its memory holds the time at which it ends.

use serde::Deserialize;

use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler, check_seconds};
use crate::task_support::context::{TaskContext, varied_time};
use crate::task_support::task::{BuiltInTask, TaskMemory};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WaitSyntax {
    seconds: f32,
    #[serde(default)]
    deviation: f32,
}

#[derive(Debug)]
pub struct Wait {
    pub seconds: f32,
    deviation: f32,
}

impl BuiltInTask for Wait {
    type Syntax = WaitSyntax;

    const HELP: &str = "Does nothing for a time.";
    const FIELDS: &[CatalogField] = &[CatalogField::SECONDS, CatalogField::DEVIATION];

    fn compile(WaitSyntax { seconds, deviation }: WaitSyntax, _: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(Self { seconds: check_seconds("seconds", seconds, deviation)?, deviation })
    }

    fn enter(&self, context: &mut TaskContext<impl BrainEnvironment>, memory: &mut TaskMemory) {
        memory.deadline = context.now + varied_time(self.seconds, self.deviation, || context.draw());
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        memory: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        memory.wait_status(context.now)
    }
}
