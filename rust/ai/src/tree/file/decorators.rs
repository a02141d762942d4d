//! Checks the decorators of a tree's text.

use karst_base::check_range;

use crate::blackboard::{BlackboardValue, ValueType};
use crate::claims::TokenRule;
use crate::conditions::{Condition, Relation};
use crate::task_support::compiler::{CompileResult, TaskCompiler, ValueSyntax, check_seconds};
use crate::tree::definition::{AbortMode, DecoratorRule};
use crate::tree::file::syntax::{DecoratorSyntax, TestSyntax};

pub fn compile_decorator(
    compiler: &mut TaskCompiler,
    text: DecoratorSyntax,
) -> CompileResult<(DecoratorRule, AbortMode)> {
    let holds = |condition, negate, aborts| (DecoratorRule::Holds { condition, negate }, aborts);
    Ok(match text {
        DecoratorSyntax::Blackboard { key, test, aborts } => {
            let negate = matches!(test, TestSyntax::IsNotSet);
            holds(key_test(compiler, &key, test)?, negate, aborts)
        }
        DecoratorSyntax::Compare { key, test, other, aborts } => {
            holds(comparison(compiler, &key, test, Err(other))?, false, aborts)
        }
        DecoratorSyntax::InRange { key, min, max, negate, aborts } => {
            check_range("min", min, 0.0..=check_range("max", max, 0.0..=f32::INFINITY)?)?;
            holds(Condition::InRange { key: compiler.place_key(&key)?, min, max }, negate, aborts)
        }
        DecoratorSyntax::InCone { key, angle, negate, aborts } => {
            let min_cosine = (check_range("angle", angle, 0.0..=360.0)?.to_radians() / 2.0).cos() - 1e-6;
            holds(Condition::InCone { key: compiler.place_key(&key)?, min_cosine }, negate, aborts)
        }
        DecoratorSyntax::PathExists { key, negate, aborts } => {
            holds(Condition::PathExists { key: compiler.place_key(&key)? }, negate, aborts)
        }
        DecoratorSyntax::Script { path, properties, negate, aborts } => {
            holds(Condition::Script(compiler.script_call(&path, properties)?), negate, aborts)
        }
        DecoratorSyntax::Cooldown { aborts, .. } if aborts.own_branch() => {
            return Err("a Cooldown starts when its node ends, so it can only abort `LowerPriority`".into());
        }
        DecoratorSyntax::Cooldown { seconds, aborts } => {
            (DecoratorRule::Cooldown(check_range("seconds", seconds, 0.0..=f32::INFINITY)?), aborts)
        }
        DecoratorSyntax::TimeLimit { seconds } => {
            (DecoratorRule::TimeLimit(check_seconds("seconds", seconds, 0.0)?), AbortMode::None)
        }
        DecoratorSyntax::Chance { probability } => {
            (DecoratorRule::Chance(check_range("probability", probability, 0.0..=1.0)?), AbortMode::None)
        }
        DecoratorSyntax::Loop { times } => {
            (DecoratorRule::Loop(Some(check_range("times", times, 1..=u32::MAX)?)), AbortMode::None)
        }
        DecoratorSyntax::LoopForever => (DecoratorRule::Loop(None), AbortMode::None),
        DecoratorSyntax::ForEach { key, item } => {
            let array = compiler.schema.find_of_kind(&key, ValueType::Array)?;
            let item = compiler.schema.find_writable(&item)?;
            if compiler.schema.kind(item) == ValueType::Array {
                return Err("the `item` of a ForEach cannot be of type Array".into());
            }
            (DecoratorRule::ForEach { array, item }, AbortMode::None)
        }
        DecoratorSyntax::Token { aborts, .. } if aborts.own_branch() => {
            return Err("a Token is held while its node runs, so it can only abort `LowerPriority`".into());
        }
        DecoratorSyntax::Token { name, count, key, aborts } => {
            let about = key.map(|key| compiler.schema.find_of_kind(&key, ValueType::Object)).transpose()?;
            let count = check_range("count", count, 1..=10_000)?;
            (DecoratorRule::Token(TokenRule { name: name.into(), count, about }), aborts)
        }
        DecoratorSyntax::ScriptDecorator { path, properties } => {
            (DecoratorRule::Scripted(compiler.script_call(&path, properties)?), AbortMode::None)
        }
        DecoratorSyntax::Invert => (DecoratorRule::Invert, AbortMode::None),
        DecoratorSyntax::ForceSuccess => (DecoratorRule::ForceSuccess, AbortMode::None),
    })
}

fn key_test(compiler: &TaskCompiler, name: &str, test: TestSyntax) -> CompileResult<Condition> {
    let (relation, value) = match test {
        TestSyntax::IsSet | TestSyntax::IsNotSet => return Ok(Condition::IsSet(compiler.schema.find(name)?)),
        TestSyntax::Equals(value) => (Relation::Equals, value),
        TestSyntax::NotEquals(value) => (Relation::NotEquals, value),
        TestSyntax::Above(number) => (Relation::Above, ValueSyntax::Float(number)),
        TestSyntax::AtLeast(number) => (Relation::AtLeast, ValueSyntax::Float(number)),
        TestSyntax::Below(number) => (Relation::Below, ValueSyntax::Float(number)),
        TestSyntax::AtMost(number) => (Relation::AtMost, ValueSyntax::Float(number)),
    };
    comparison(compiler, name, relation, value.literal())
}

/// `right` is a value, or else the name of a key.
fn comparison(
    compiler: &TaskCompiler,
    name: &str,
    relation: Relation,
    right: Result<BlackboardValue, String>,
) -> CompileResult<Condition> {
    let key = compiler.schema.find(name)?;
    let kind = compiler.schema.kind(key);
    let is_number = |kind| matches!(kind, ValueType::Int | ValueType::Float);
    if !is_number(kind) && !matches!(relation, Relation::Equals | Relation::NotEquals) {
        return Err(format!("the key `{name}` is not a number, so it has no order").into());
    }
    let (other_kind, condition) = match right {
        Ok(value) => {
            check_range("the number to compare with", value.number().unwrap_or(0.0), f64::MIN..=f64::MAX)?;
            (value.kind().unwrap_or(kind), Condition::Test { key, relation, value })
        }
        Err(other) => {
            let other = compiler.schema.find(&other)?;
            (compiler.schema.kind(other), Condition::Compare { key, relation, other })
        }
    };
    if kind != other_kind && !(is_number(kind) && is_number(other_kind)) {
        return Err(
            format!("the key `{name}` is of type {kind:?}, and is compared with {other_kind:?}").into()
        );
    }
    Ok(condition)
}
