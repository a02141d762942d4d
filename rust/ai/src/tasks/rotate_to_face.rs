//! The `RotateToFace` task.

use serde::Deserialize;

use crate::blackboard::BlackboardKey;
use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

/// Within this many radians, the body faces a point well enough to set off.
const TOLERANCE: f32 = 0.35;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RotateToFaceSyntax {
    key: String,
}

#[derive(Debug)]
pub struct RotateToFace {
    key: BlackboardKey,
}

impl BuiltInTask for RotateToFace {
    type Syntax = RotateToFaceSyntax;

    const HELP: &str = "Turns toward a place.";
    const FIELDS: &[CatalogField] = &[CatalogField::PLACE];

    fn compile(syntax: RotateToFaceSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(Self { key: compiler.place_key(&syntax.key)? })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        let Some(body) = context.input.body else { return TaskStatus::Failed };
        let Some(place) = context.locate(self.key) else { return TaskStatus::Failed };
        let bearing = body.bearing_of(place.position);
        context.face(bearing);
        match bearing {
            Some(bearing) if bearing.angle_between(body.forward) > TOLERANCE => TaskStatus::Running,
            _ => TaskStatus::Succeeded,
        }
    }
}
