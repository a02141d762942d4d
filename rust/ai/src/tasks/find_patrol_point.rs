//! The `FindPatrolPoint` task.

use glam::Vec3;
use karst_movement::AgentBody;
use serde::Deserialize;

use crate::blackboard::BlackboardKey;
use crate::brain_state::BrainState;
use crate::catalog::CatalogField;
use crate::environment::BrainEnvironment;
use crate::patrol::find_point;
use crate::states::TaskStatus;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;
use crate::task_support::task::{BuiltInTask, TaskMemory};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FindPatrolPointSyntax {
    key: String,
}

#[derive(Debug)]
pub struct FindPatrolPoint {
    key: BlackboardKey,
    /// A slot that the schedule has sent it to is held until this node ends.
    scope: Option<usize>,
}

impl BuiltInTask for FindPatrolPoint {
    type Syntax = FindPatrolPointSyntax;

    const HELP: &str = "Stores the next stop of the patrol in a key.";
    const FIELDS: &[CatalogField] = &[CatalogField::DECLARED_KEY];
    const CAN_BE_SERVICE: bool = true;

    fn compile(syntax: FindPatrolPointSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        Ok(Self { key: compiler.writable_point_key(&syntax.key)?, scope: compiler.claim_scope })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        _: f32,
    ) -> TaskStatus {
        let Some(body) = context.input.body else { return TaskStatus::Failed };
        let center = read_stops(context, body);
        let point =
            context.claim_scheduled_slot(center, self.scope).or_else(|| next_patrol_point(context, body));
        context.store_point(self.key, point)
    }
}

/// Returns the first stop, or else the character's home.
fn read_stops(context: &mut TaskContext<impl BrainEnvironment>, body: &AgentBody) -> Vec3 {
    let BrainState { patrol, schedule_entry, home, .. } = &mut *context.state.borrow_mut();
    patrol.stops.clear();
    context.world.read_patrol_stops(*schedule_entry, &mut patrol.stops);
    patrol.stops.first().map(|stop| stop.position).or(*home).unwrap_or(body.position())
}

/// A route is walked from stop to stop. Around its home, or around a single scheduled place, the character strolls.
fn next_patrol_point(context: &mut TaskContext<impl BrainEnvironment>, body: &AgentBody) -> Option<Vec3> {
    let settings = context.input.settings;
    let BrainState { patrol, schedule_entry, home, random, .. } = &mut *context.state.borrow_mut();

    let scheduled_radius =
        schedule_entry.and_then(|entry| settings.schedule.get(entry)).map(|entry| entry.radius);
    let (center, radius) = match (&patrol.stops[..], scheduled_radius) {
        ([], _) => (home.unwrap_or(body.position()), settings.patrol_radius),
        ([only], Some(radius)) if radius > 0.0 => (only.position, radius),
        _ => return patrol.advance(settings.patrol_order, body.position(), &mut random.places),
    };
    patrol.goal = None;
    find_point(context.world, &mut random.places, body, center, radius)
}
