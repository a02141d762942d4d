//! The `Steer` task.

use karst_base::check_range;
use serde::Deserialize;

use crate::blackboard::BlackboardKey;
use crate::brain_state::BrainState;
use crate::catalog::{CatalogField, FieldInput};
use crate::environment::BrainEnvironment;
use crate::states::TaskStatus;
use crate::steering::behavior::{BehaviorKind, MAX_BEHAVIORS, SteeringBehavior, SteeringGoal};
use crate::steering::steerer::{SteeringContext, SteeringLimits};
use crate::tag::NameTag;
use crate::task_support::compiler::{CompileResult, TaskCompiler, default_one};
use crate::task_support::context::{TaskContext, ThinkInput};
use crate::task_support::task::{BuiltInTask, TaskMemory};
use crate::task_support::travel::Pace;

/// The body reaches its full speed in this many seconds.
const ACCELERATION_TIME: f32 = 0.25;

const BEHAVIOR: CatalogField = CatalogField::required(
    "behavior",
    FieldInput::Choice(
        "Idle Wander Seek Flee Arrive Depart Pursuit Evasion Interpose Hide Separation Alignment Cohesion \
         AvoidObstacles Attraction Repulsion",
    ),
    "Wander",
);
const KEY: CatalogField = CatalogField::optional("key", FieldInput::PlaceKey, "None");
const OTHER: CatalogField = CatalogField::optional("other", FieldInput::PlaceKey, "None");
const DISTANCE: CatalogField = CatalogField::optional("distance", FieldInput::Float, "None");
const BLEND: FieldInput = FieldInput::Structs {
    fields: &[
        BEHAVIOR,
        KEY,
        OTHER,
        DISTANCE,
        CatalogField::optional("weight", FieldInput::Float, "1.0"),
        CatalogField::optional("priority", FieldInput::Int, "0"),
    ],
    new_entry: "(behavior: Separation)",
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SteerSyntax {
    behavior: BehaviorKind,
    key: Option<String>,
    other: Option<String>,
    distance: Option<f32>,
    #[serde(default)]
    pace: Pace,
    #[serde(default)]
    blend: Vec<BlendSyntax>,
}

#[derive(Deserialize)]
#[serde(rename = "Behavior", deny_unknown_fields)]
struct BlendSyntax {
    behavior: BehaviorKind,
    key: Option<String>,
    other: Option<String>,
    distance: Option<f32>,
    #[serde(default = "default_one")]
    weight: f32,
    #[serde(default)]
    priority: i64,
}

/// A steering behaviour, with the keys that hold its targets.
#[derive(Debug)]
struct BlendEntry {
    behavior: SteeringBehavior,
    key: Option<BlackboardKey>,
    other: Option<BlackboardKey>,
}

impl BlendEntry {
    fn compile(syntax: BlendSyntax, compiler: &TaskCompiler) -> CompileResult<Self> {
        let kind = syntax.behavior;
        let find_key = |field: &str, name: Option<String>, is_needed: bool| match (name, is_needed) {
            (Some(name), true) => compiler.place_key(&name).map(Some),
            (None, false) => Ok(None),
            (None, true) => Err(format!("{kind:?} needs a `{field}`").into()),
            (Some(_), false) => Err(format!("{kind:?} takes no `{field}`").into()),
        };
        let distance = syntax.distance.unwrap_or(kind.default_distance());
        Ok(Self {
            behavior: SteeringBehavior { kind, weight: syntax.weight, priority: syntax.priority, distance }
                .checked()?,
            key: find_key("key", syntax.key, kind.has_target())?,
            other: find_key("other", syntax.other, kind == BehaviorKind::Interpose)?,
        })
    }
}

#[derive(Debug)]
pub struct Steer {
    /// The first entry is the main behaviour, which ends the task.
    blend: Vec<BlendEntry>,
    pace: Pace,
}

impl BuiltInTask for Steer {
    type Syntax = SteerSyntax;

    const HELP: &str = "Wanders, flees, pursues, hides or flocks, without a map.";
    const FIELDS: &[CatalogField] =
        &[BEHAVIOR, KEY, OTHER, DISTANCE, CatalogField::PACE, CatalogField::optional("blend", BLEND, "[]")];
    const MOVES: bool = true;

    fn compile(syntax: SteerSyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        let SteerSyntax { behavior, key, other, distance, pace, blend } = syntax;
        check_range("the number of blended behaviours", blend.len(), 0..=MAX_BEHAVIORS - 1)?;
        let main = BlendSyntax { behavior, key, other, distance, weight: 1.0, priority: 0 };
        let entries = std::iter::once(main).chain(blend).map(|entry| BlendEntry::compile(entry, compiler));
        Ok(Self { blend: entries.collect::<CompileResult<_>>()?, pace })
    }

    fn tick(
        &self,
        context: &mut TaskContext<impl BrainEnvironment>,
        _: &mut TaskMemory,
        elapsed: f32,
    ) -> TaskStatus {
        let Some(body) = context.input.body else { return TaskStatus::Failed };
        context.state.borrow_mut().steering_goals.clear();
        for (index, entry) in self.blend.iter().enumerate() {
            let [target, other] = [entry.key, entry.other].map(|key| context.locate(key?));
            match SteeringGoal::new(entry.behavior, target, other) {
                Some(goal) => context.state.borrow_mut().steering_goals.push(goal),
                None if index == 0 => return TaskStatus::Failed,
                None => {}
            }
        }
        let BrainState { locomotion, steering_goals, random, home, .. } = &mut *context.state.borrow_mut();
        if !locomotion.claim(context.node) {
            return TaskStatus::Running;
        }
        let ThinkInput { settings, crowd_index, step, .. } = context.input;
        let speed = self.pace.speed(settings);
        let limits = SteeringLimits {
            speed,
            force: speed.max(1.0) / ACCELERATION_TIME,
            turn_speed: settings.turn_speed,
            smoothing: 0.0,
        };
        let mut steering = SteeringContext {
            body,
            home: home.unwrap_or(body.position()),
            flock: NameTag::NONE,
            crowd_index,
            world: &mut *context.world,
            random: &mut random.places,
        };
        if locomotion.steerer.steer(steering_goals, &limits, &mut steering, elapsed.max(step)) {
            return TaskStatus::Succeeded;
        }
        locomotion.coast(context.world, body, step);
        TaskStatus::Running
    }
}
