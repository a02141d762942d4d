//! The `MoveTo` task.

use karst_base::check_range;
use karst_movement::{MAX_DISTANCE, TravelStatus};
use serde::Deserialize;

use crate::blackboard::BlackboardKey;
use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};
use crate::task_support::travel::{Pace, go_to_place};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MoveToSyntax {
    key: String,
    #[serde(default)]
    pace: Pace,
    #[serde(default)]
    distance: f32,
}

#[derive(Debug)]
pub struct MoveTo {
    key: BlackboardKey,
    pace: Pace,
    distance: f32,
}

impl BuiltInTask for MoveTo {
    type Syntax = MoveToSyntax;

    const HELP: &str = "Goes to a place, and fails if there is no way.";
    const FIELDS: &[CatalogField] = &[CatalogField::PLACE, CatalogField::PACE, CatalogField::DISTANCE];
    const MOVES: bool = true;

    fn compile(syntax: MoveToSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        let key = compiler.place_key(&syntax.key)?;
        Ok(Self {
            key,
            pace: syntax.pace,
            distance: check_range("distance", syntax.distance, 0.0..=MAX_DISTANCE)?,
        })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        match go_to_place(context, self.key, self.pace, self.distance) {
            Some(TravelStatus::Moving) => TaskStatus::Running,
            Some(TravelStatus::Arrived) => TaskStatus::Succeeded,
            Some(TravelStatus::Failed(_)) | None => TaskStatus::Failed,
        }
    }
}
