//! The `Investigate` task. It walks to the clue, looks around, and forgets the clue.
//!
//! Its memory has no deadline while it walks. From then on, it is used as `LookAround` uses it.

use karst_movement::is_on_floor_of;
use serde::Deserialize;

use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler, check_seconds};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};
use crate::task_support::travel::{Pace, go_to_point};
use crate::tasks::look_around::sweep_gaze;

/// This many metres from a clue is near enough to look around.
const CLUE_REACH: f32 = 1.0;
/// It keeps its eyes on a clue that is less than this many seconds old.
const FRESH_CLUE_TIME: f64 = 0.5;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InvestigateSyntax {
    seconds: f32,
    #[serde(default)]
    pace: Pace,
}

#[derive(Debug)]
pub struct Investigate {
    seconds: f32,
    pace: Pace,
}

impl BuiltInTask for Investigate {
    type Syntax = InvestigateSyntax;

    const HELP: &str = "Goes to the latest clue, and looks around.";
    const FIELDS: &[CatalogField] = &[CatalogField::SECONDS, CatalogField::PACE];
    const MOVES: bool = true;

    fn compile(syntax: InvestigateSyntax, _: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(Self { seconds: check_seconds("seconds", syntax.seconds, 0.0)?, pace: syntax.pace })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        memory: &mut TaskMemory,
        elapsed: f32,
    ) -> TaskStatus {
        let Some(body) = context.input.body else { return TaskStatus::Failed };
        let perception = context.input.perception;
        let Some(clue) = perception.borrow().clue else { return TaskStatus::Failed };
        let age = perception.borrow().clock - clue.found_at;
        let is_near = body.offset_to(clue.position).length() <= CLUE_REACH
            && is_on_floor_of(context.world, body, clue.position);
        // A new clue elsewhere starts the task again.
        if age < f64::from(elapsed) / 2.0 && !is_near {
            *memory = TaskMemory::default();
        }
        if memory.deadline == f64::INFINITY {
            if !is_near && go_to_point(context, body, clue.position, self.pace).is_moving() {
                return TaskStatus::Running;
            }
            memory.deadline = context.now + f64::from(self.seconds);
        }
        let status = sweep_gaze(context, body, memory, elapsed);
        if age < FRESH_CLUE_TIME {
            context.face(body.bearing_of(clue.position));
            return TaskStatus::Running;
        }
        if status == TaskStatus::Succeeded {
            perception.borrow_mut().clue = None;
        }
        status
    }
}
