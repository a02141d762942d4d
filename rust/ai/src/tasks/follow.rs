//! The `Follow` task. The counter in its memory is 1 while it has caught up.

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

/// A follower who has caught up lets the other gain this many metres, or it would stop and start in every turn.
const SLACK: f32 = 0.5;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FollowSyntax {
    key: String,
    #[serde(default)]
    pace: Pace,
    #[serde(default)]
    distance: f32,
}

#[derive(Debug)]
pub struct Follow {
    key: BlackboardKey,
    pace: Pace,
    distance: f32,
}

impl BuiltInTask for Follow {
    type Syntax = FollowSyntax;

    const HELP: &str = "Stays with a place until it is aborted.";
    const FIELDS: &[CatalogField] = &[CatalogField::PLACE, CatalogField::PACE, CatalogField::DISTANCE];
    const MOVES: bool = true;

    fn compile(syntax: FollowSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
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
        memory: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        let slack = if memory.counter == 1 && self.distance > 0.0 { SLACK } else { 0.0 };
        let status = go_to_place(context, self.key, self.pace, self.distance + slack);
        memory.counter = u32::from(status == Some(TravelStatus::Arrived));
        if status.is_some() { TaskStatus::Running } else { TaskStatus::Failed }
    }
}
