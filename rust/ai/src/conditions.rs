//! The questions that a tree's decorators can ask.

use glam::Vec3;
use karst_movement::{AgentBody, NavigationMap, OFF_MAP_REACH, PathResult, walk_straight};
use serde::Deserialize;

use crate::blackboard::{BlackboardKey, BlackboardValue};
use crate::environment::{BrainEnvironment, ScriptCall, ScriptHook};
use crate::states::TaskStatus;
use crate::task_support::context::TaskContext;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
pub enum Relation {
    Equals,
    NotEquals,
    Above,
    AtLeast,
    Below,
    AtMost,
}

impl Relation {
    pub fn holds(self, left: &BlackboardValue, right: &BlackboardValue) -> bool {
        let order = || left.number()?.partial_cmp(&right.number()?);
        match self {
            Self::Equals => left.equals(right),
            Self::NotEquals => !left.equals(right),
            Self::Above => order().is_some_and(|order| order.is_gt()),
            Self::AtLeast => order().is_some_and(|order| order.is_ge()),
            Self::Below => order().is_some_and(|order| order.is_lt()),
            Self::AtMost => order().is_some_and(|order| order.is_le()),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Condition {
    IsSet(BlackboardKey),
    Test { key: BlackboardKey, relation: Relation, value: BlackboardValue },
    Compare { key: BlackboardKey, relation: Relation, other: BlackboardKey },
    InRange { key: BlackboardKey, min: f32, max: f32 },
    InCone { key: BlackboardKey, min_cosine: f32 },
    PathExists { key: BlackboardKey },
    Script(ScriptCall),
}

impl Condition {
    pub fn holds(&self, context: &mut TaskContext<impl BrainEnvironment>) -> bool {
        let blackboard = context.blackboard;
        match *self {
            Self::IsSet(key) => blackboard.borrow().get(key).is_set(),
            Self::Test { key, relation, ref value } => relation.holds(blackboard.borrow().get(key), value),
            Self::Compare { key, relation, other } => {
                relation.holds(blackboard.borrow().get(key), blackboard.borrow().get(other))
            }
            Self::InRange { key, min, max } => body_and_place(context, key)
                .is_some_and(|(body, place)| (min..=max).contains(&body.position().distance(place))),
            Self::InCone { key, min_cosine } => body_and_place(context, key).is_some_and(|(body, place)| {
                body.bearing_of(place).is_none_or(|bearing| bearing.dot(body.forward) >= min_cosine)
            }),
            Self::PathExists { key } => body_and_place(context, key)
                .is_some_and(|(body, place)| is_reachable(context.world, body, place)),
            Self::Script(ref script) => {
                context.run_script(script, ScriptHook::Check) == TaskStatus::Succeeded
            }
        }
    }

    /// Tells a scripted condition that its node has started or ended. Other conditions keep no state.
    pub fn notify(&self, context: &mut TaskContext<impl BrainEnvironment>, hook: ScriptHook) {
        if let Self::Script(script) = self {
            context.run_script(script, hook);
        }
    }
}

fn body_and_place<'a>(
    context: &mut TaskContext<'a, impl BrainEnvironment>,
    key: BlackboardKey,
) -> Option<(&'a AgentBody, Vec3)> {
    Some((context.input.body?, context.locate(key)?.position))
}

pub fn path_arrives(path: &karst_movement::Path, place: Vec3) -> bool {
    !path.is_cut_off && path.points.last().is_some_and(|end| end.distance(place) <= OFF_MAP_REACH)
}

fn is_reachable(map: &mut impl NavigationMap, body: &AgentBody, place: Vec3) -> bool {
    match map.find_path_ends(body.position(), place) {
        PathResult::Found(path) => path_arrives(&path, place),
        PathResult::Unreachable(_) | PathResult::Pending => false,
        PathResult::NoMap if body.flies => map.cast_ray(body.position(), place).is_none(),
        PathResult::NoMap => walk_straight(map, body, place).is_some(),
    }
}
