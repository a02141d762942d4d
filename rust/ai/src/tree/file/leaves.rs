//! Checking the tasks, decorators and services of a tree's text.

use std::collections::BTreeMap;

use karst_base::{check_above_zero, check_range};

use super::syntax::{DecoratorText, KindText, ServiceText, SteerText, TestText, ValueText};
use super::{Checked, Reader};
use crate::MAX_DISTANCE;
use crate::blackboard::{Key, Kind, Value};
use crate::steering::{Behavior, BehaviorKind, MAX_BEHAVIORS};
use crate::tree::parts::Relation;
use crate::tree::{Aborts, Action, ActionKind, Argument, Condition, Rule, Service, Steer, Task};

const MAX_SECONDS: f32 = 1e6;

impl Reader<'_> {
    /// A key that names somewhere: a point, or a node.
    fn place_key(&self, name: &str) -> Checked<Key> {
        let key = self.schema.find(name)?;
        match self.schema.kind(key) {
            Kind::Vector | Kind::Object => Ok(key),
            kind => Err(format!("the key `{name}` is of type {kind:?}, not Vector or Object").into()),
        }
    }

    fn writable_point(&self, name: &str) -> Checked<Key> {
        self.schema.find_writable(name)?;
        Ok(self.schema.find_of_kind(name, Kind::Vector)?)
    }

    fn argument(&self, text: ValueText) -> Checked<Argument> {
        Ok(match text.literal() {
            Ok(value) => Argument::Value(value),
            Err(name) => Argument::Key(self.schema.find(&name)?),
        })
    }

    fn add_action(&mut self, kind: ActionKind) -> usize {
        let index = self.tree.actions.len();
        self.tree.actions.push(Action { index, kind });
        index
    }

    fn script(&mut self, path: &str, properties: BTreeMap<String, ValueText>) -> Checked<usize> {
        let literal = |(name, value): (String, ValueText)| match value.literal() {
            Ok(value) => Ok((name, value)),
            Err(_) => Err(format!("the property `{name}` needs a value; give a key's name as Text(\"…\")")),
        };
        let properties = properties.into_iter().map(literal).collect::<Result<_, _>>()?;
        let path = self.note_file(path)?;
        Ok(self.add_action(ActionKind::Script { path, properties }))
    }

    pub(super) fn task(&mut self, text: KindText) -> Checked<Task> {
        Ok(match text {
            KindText::Wait { seconds, deviation } => {
                Task::Wait { seconds: check_time("seconds", seconds, deviation)?, deviation }
            }
            KindText::WaitAtStop => Task::WaitAtStop,
            KindText::LookAround { seconds } => {
                Task::LookAround { seconds: check_time("seconds", seconds, 0.0)? }
            }
            KindText::MoveTo { key, pace, distance } => {
                Task::MoveTo { key: self.place_key(&key)?, pace, distance: check_distance(distance)? }
            }
            KindText::Follow { key, pace, distance } => {
                Task::Follow { key: self.place_key(&key)?, pace, distance: check_distance(distance)? }
            }
            KindText::RotateToFace { key } => Task::RotateToFace { key: self.place_key(&key)? },
            KindText::Investigate { seconds, pace } => {
                Task::Investigate { seconds: check_time("seconds", seconds, 0.0)?, pace }
            }
            KindText::Steer { behavior, key, other, distance, pace, blend } => {
                check_range("the number of blended behaviours", blend.len(), 0..=MAX_BEHAVIORS - 1)?;
                let main = SteerText { behavior, key, other, distance, weight: 1.0, priority: 0 };
                let blend = std::iter::once(main).chain(blend).map(|text| self.steer(text));
                Task::Steer { blend: blend.collect::<Checked<_>>()?, pace }
            }
            KindText::TileStep { key, way, tile_size, pace } => {
                let tile_size = check_above_zero("tile_size", tile_size, MAX_DISTANCE)?;
                Task::TileStep { key: self.place_key(&key)?, way, tile_size, pace }
            }
            KindText::FindPatrolPoint { key } => Task::FindPatrolPoint { key: self.writable_point(&key)? },
            KindText::FindPoint { key, around, radius } => Task::FindPoint {
                key: self.writable_point(&key)?,
                around: self.place_key(&around)?,
                radius: radius.map(|radius| check_above_zero("radius", radius, MAX_DISTANCE)).transpose()?,
            },
            KindText::SetKey { key, value } => self.set_key(&key, value)?,
            KindText::MakeNoise { loudness } => {
                Task::MakeNoise { loudness: check_range("loudness", loudness, 0.0..=1000.0)? }
            }
            KindText::CatchTarget => Task::CatchTarget,
            KindText::Script { path, properties } => Task::Act(self.script(&path, properties)?),
            other => {
                let kind = self.action(other)?;
                Task::Act(self.add_action(kind))
            }
        })
    }

    fn action(&mut self, text: KindText) -> Checked<ActionKind> {
        Ok(match text {
            KindText::PlayAnimation { name, player, wait } => {
                ActionKind::PlayAnimation { name, player, wait }
            }
            KindText::CallMethod { method, .. } if method.is_empty() => {
                return Err("it needs a `method`".into());
            }
            KindText::CallMethod { method, node, arguments, result } => ActionKind::CallMethod {
                method,
                node,
                arguments: arguments.into_iter().map(|text| self.argument(text)).collect::<Checked<_>>()?,
                result: result.map(|name| self.schema.find_writable(&name)).transpose()?,
            },
            KindText::EmitEvent { name, value } => {
                ActionKind::EmitEvent { name, value: self.argument(value)? }
            }
            KindText::SetTree { path } => ActionKind::SetTree { path: self.note_file(&path)? },
            other => return Err(format!("a {} is not a task", other.name()).into()),
        })
    }

    fn set_key(&self, name: &str, value: ValueText) -> Checked<Task> {
        Ok(match value.literal() {
            Ok(value) => self.schema.fit(name, value).map(|(key, value)| Task::SetKey { key, value })?,
            Err(from) => {
                let key = self.schema.find_writable(name)?;
                Task::CopyKey { key, from: self.schema.find_of_kind(&from, self.schema.kind(key))? }
            }
        })
    }

    fn steer(&self, text: SteerText) -> Checked<Steer> {
        let kind = text.behavior;
        let key = |field: &str, name: Option<String>, is_needed: bool| match (name, is_needed) {
            (Some(name), true) => self.place_key(&name).map(Some),
            (None, false) => Ok(None),
            (None, true) => Err(format!("{kind:?} needs a `{field}`").into()),
            (Some(_), false) => Err(format!("{kind:?} takes no `{field}`").into()),
        };
        let distance = text.distance.unwrap_or(kind.default_distance());
        Ok(Steer {
            behavior: Behavior { kind, weight: text.weight, priority: text.priority, distance }.checked()?,
            key: key("key", text.key, kind.has_target())?,
            other: key("other", text.other, kind == BehaviorKind::Interpose)?,
        })
    }

    pub(super) fn service(
        &mut self,
        ServiceText { kind, interval, deviation }: ServiceText,
    ) -> Checked<Service> {
        check_time("interval", interval, deviation)?;
        let is_instant = matches!(
            kind,
            KindText::CatchTarget
                | KindText::FindPatrolPoint { .. }
                | KindText::FindPoint { .. }
                | KindText::SetKey { .. }
                | KindText::MakeNoise { .. }
                | KindText::CallMethod { .. }
                | KindText::EmitEvent { .. }
                | KindText::Script { .. }
        );
        if !is_instant {
            let known =
                "CatchTarget, FindPatrolPoint, FindPoint, SetKey, MakeNoise, CallMethod, EmitEvent, Script";
            return Err(format!("{} cannot be a service; these can: {known}", kind.name()).into());
        }
        Ok(Service { task: self.task(kind)?, interval, deviation })
    }

    pub(super) fn rule(&mut self, text: DecoratorText) -> Checked<(Rule, Aborts)> {
        let holds = |condition, negate, aborts| (Rule::Holds { condition, negate }, aborts);
        Ok(match text {
            DecoratorText::Blackboard { key, test, aborts } => {
                let negate = matches!(test, TestText::IsNotSet);
                holds(self.test(&key, test)?, negate, aborts)
            }
            DecoratorText::Compare { key, test, other, aborts } => {
                holds(self.comparison(&key, test, Err(other))?, false, aborts)
            }
            DecoratorText::InRange { key, min, max, negate, aborts } => {
                check_range("min", min, 0.0..=check_range("max", max, 0.0..=f32::INFINITY)?)?;
                holds(Condition::InRange { key: self.place_key(&key)?, min, max }, negate, aborts)
            }
            DecoratorText::InCone { key, angle, negate, aborts } => {
                let least_cosine =
                    (check_range("angle", angle, 0.0..=360.0)?.to_radians() / 2.0).cos() - 1e-6;
                holds(Condition::InCone { key: self.place_key(&key)?, least_cosine }, negate, aborts)
            }
            DecoratorText::PathExists { key, negate, aborts } => {
                holds(Condition::PathExists { key: self.place_key(&key)? }, negate, aborts)
            }
            DecoratorText::Script { path, properties, negate, aborts } => {
                holds(Condition::Act(self.script(&path, properties)?), negate, aborts)
            }
            DecoratorText::Cooldown { aborts, .. } if aborts.own_branch() => {
                return Err(
                    "a Cooldown starts when its node ends, so it can only abort `LowerPriority`".into()
                );
            }
            DecoratorText::Cooldown { seconds, aborts } => {
                (Rule::Cooldown(check_range("seconds", seconds, 0.0..=f32::INFINITY)?), aborts)
            }
            DecoratorText::TimeLimit { seconds } => {
                (Rule::TimeLimit(check_time("seconds", seconds, 0.0)?), Aborts::None)
            }
            DecoratorText::Chance { probability } => {
                (Rule::Chance(check_range("probability", probability, 0.0..=1.0)?), Aborts::None)
            }
            DecoratorText::Loop { times } => {
                (Rule::Loop(Some(check_range("times", times, 1..=u32::MAX)?)), Aborts::None)
            }
            DecoratorText::LoopForever => (Rule::Loop(None), Aborts::None),
            DecoratorText::Invert => (Rule::Invert, Aborts::None),
            DecoratorText::ForceSuccess => (Rule::ForceSuccess, Aborts::None),
        })
    }

    fn test(&self, name: &str, test: TestText) -> Checked<Condition> {
        let (relation, value) = match test {
            TestText::IsSet | TestText::IsNotSet => return Ok(Condition::IsSet(self.schema.find(name)?)),
            TestText::Equals(value) => (Relation::Equals, value),
            TestText::NotEquals(value) => (Relation::NotEquals, value),
            TestText::Above(number) => (Relation::Above, ValueText::Float(number)),
            TestText::AtLeast(number) => (Relation::AtLeast, ValueText::Float(number)),
            TestText::Below(number) => (Relation::Below, ValueText::Float(number)),
            TestText::AtMost(number) => (Relation::AtMost, ValueText::Float(number)),
        };
        self.comparison(name, relation, value.literal())
    }

    /// `right` is a value, or else the name of a key.
    fn comparison(&self, name: &str, relation: Relation, right: Result<Value, String>) -> Checked<Condition> {
        let key = self.schema.find(name)?;
        let (kind, is_number) = (self.schema.kind(key), |kind| matches!(kind, Kind::Int | Kind::Float));
        if !is_number(kind) && !matches!(relation, Relation::Equals | Relation::NotEquals) {
            return Err(format!("the key `{name}` is not a number, so it has no order").into());
        }
        let (other_kind, condition) = match right {
            Ok(value) => {
                check_range(
                    "the number to compare with",
                    value.number().unwrap_or(0.0),
                    f64::MIN..=f64::MAX,
                )?;
                (value.kind().unwrap_or(kind), Condition::Test { key, relation, value })
            }
            Err(other) => {
                let other = self.schema.find(&other)?;
                (self.schema.kind(other), Condition::Compare { key, relation, other })
            }
        };
        if kind != other_kind && !(is_number(kind) && is_number(other_kind)) {
            return Err(
                format!("the key `{name}` is of type {kind:?}, and is compared with {other_kind:?}").into()
            );
        }
        Ok(condition)
    }
}

fn check_time(name: &str, seconds: f32, deviation: f32) -> Checked<f32> {
    check_range(name, seconds, 0.0..=MAX_SECONDS)?;
    check_range("deviation", deviation, 0.0..=seconds)?;
    Ok(seconds)
}

fn check_distance(distance: f32) -> Checked<f32> {
    Ok(check_range("distance", distance, 0.0..=MAX_DISTANCE)?)
}
