//! The `LookAround` task.
//!
//! Its memory holds the time at which it ends, and the milliseconds before that at which it turns the other way.

use glam::Quat;
use karst_movement::AgentBody;
use serde::Deserialize;

use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler, check_seconds};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

/// The body turns at this many radians a second.
const LOOK_SPEED: f32 = 2.2;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LookAroundSyntax {
    seconds: f32,
}

#[derive(Debug)]
pub struct LookAround {
    seconds: f32,
}

impl BuiltInTask for LookAround {
    type Syntax = LookAroundSyntax;

    const HELP: &str = "Turns to one side and then the other.";
    const FIELDS: &[CatalogField] = &[CatalogField::SECONDS];

    fn compile(syntax: LookAroundSyntax, _: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(Self { seconds: check_seconds("seconds", syntax.seconds, 0.0)? })
    }

    fn enter(&self, context: &mut TaskContext<impl BrainEnvironment>, memory: &mut TaskMemory) {
        memory.deadline = context.now + f64::from(self.seconds);
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        memory: &mut TaskMemory,
        elapsed: f32,
    ) -> TaskStatus {
        let Some(body) = context.input.body else { return TaskStatus::Failed };
        sweep_gaze(context, body, memory, elapsed)
    }
}

/// Turns to one side for a third of the time until the deadline, and then round to the other.
pub fn sweep_gaze(
    context: &TaskContext<impl BrainEnvironment>,
    body: &AgentBody,
    memory: &mut TaskMemory,
    elapsed: f32,
) -> TaskStatus {
    let milliseconds_left = (memory.deadline - context.now) as f32 * 1000.0;
    if memory.counter == 0 {
        memory.counter = (milliseconds_left * 2.0 / 3.0) as u32 + 1;
    }
    let side = if milliseconds_left > memory.counter as f32 { 1.0 } else { -1.0 };
    let turn = (LOOK_SPEED * elapsed.max(context.input.step)).min(1.5);
    context.face(Some(Quat::from_rotation_y(side * turn) * body.forward));
    memory.wait_status(context.now)
}
