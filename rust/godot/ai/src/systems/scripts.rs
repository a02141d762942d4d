//! Runs the scripts that a tree names as tasks, conditions and services.

use godot::classes::{ResourceLoader, Script};
use godot::prelude::*;
use karst_ai::{ScriptCall, ScriptHook, TaskStatus};

use crate::character::Character;
use crate::character::brain::BrainPart;
use crate::values::to_variant;

/// An error is the cause of a failure that the designer should hear of.
pub fn run_hook(
    character: &Character,
    part: &BrainPart,
    script: &ScriptCall,
    hook: ScriptHook,
) -> Result<TaskStatus, String> {
    let path = &script.path;
    let mut instance = instance_of(character, part, script)?;
    let (method, arguments, base) = match hook {
        ScriptHook::Enter => ("_enter", None, "KarstTask"),
        ScriptHook::Exit => ("_exit", None, "KarstTask"),
        ScriptHook::Check => ("_check", None, "KarstCondition"),
        ScriptHook::Tick(elapsed) => ("_tick", Some(elapsed.to_variant()), "KarstTask"),
        ScriptHook::Watch(elapsed) => ("_tick", Some(elapsed.to_variant()), "KarstDecorator"),
        ScriptHook::Finish(status) => ("_finish", Some((status as i64).to_variant()), "KarstDecorator"),
        ScriptHook::Serve(elapsed) => ("_tick", Some(elapsed.to_variant()), "KarstService"),
    };
    let answer = instance.try_call(method, arguments.as_slice());
    let answer = answer.map_err(|_| format!("{path} has no fitting `{method}`; it should extend {base}"))?;
    match hook {
        ScriptHook::Check => answer
            .try_to::<bool>()
            .map(TaskStatus::from)
            .map_err(|_| format!("`_check` of {path} must return a bool")),
        ScriptHook::Tick(_) | ScriptHook::Watch(_) | ScriptHook::Finish(_) => {
            let status = answer.try_to::<i64>().ok().and_then(|status| usize::try_from(status).ok());
            let status = status.and_then(|status| {
                [TaskStatus::Running, TaskStatus::Succeeded, TaskStatus::Failed].get(status).copied()
            });
            status.ok_or_else(|| {
                format!("`{method}` of {path} must return RUNNING, SUCCESS or FAILURE, and cannot await")
            })
        }
        _ => Ok(TaskStatus::Succeeded),
    }
}

pub fn score_point(
    character: &Character,
    part: &BrainPart,
    script: &ScriptCall,
    point: Vector3,
) -> Result<f32, String> {
    let answer = instance_of(character, part, script)?.try_call("_score", vslice![point]).ok();
    let score = answer.and_then(|answer| answer.try_to_relaxed::<f64>().ok());
    score.map(|score| score as f32).ok_or_else(|| {
        format!("{} should extend KarstQueryTest, and its `_score` must return a float", script.path)
    })
}

fn instance_of(
    character: &Character,
    part: &BrainPart,
    script: &ScriptCall,
) -> Result<Gd<RefCounted>, String> {
    let known = part.scripts.borrow().get(&script.index).cloned();
    known.unwrap_or_else(|| {
        let instance = instantiate(character, part, script);
        part.scripts.borrow_mut().insert(script.index, instance.clone());
        instance
    })
}

fn instantiate(
    character: &Character,
    part: &BrainPart,
    ScriptCall { path, properties, .. }: &ScriptCall,
) -> Result<Gd<RefCounted>, String> {
    let mut loader = ResourceLoader::singleton();
    let script = loader.exists(path).then(|| loader.load(path)?.try_cast::<Script>().ok()).flatten();
    let mut script = script.ok_or_else(|| format!("its tree names the script {path}, which is not there"))?;
    let is_plain = script.can_instantiate() && script.get_instance_base_type() == "RefCounted";
    let instance =
        is_plain.then(|| script.try_call("new", &[]).ok()?.try_to::<Gd<RefCounted>>().ok()).flatten();
    let mut instance = instance.filter(|instance| instance.has_method("_enter")).ok_or_else(|| {
        format!("{path} must compile, extend KarstTask, KarstCondition, KarstService, KarstDecorator or KarstQueryTest, and need no arguments to `_init`")
    })?;
    instance.set("agent", &character.agent().to_variant());
    instance.set("blackboard", &part.blackboard_object(character.owner_id).to_variant());
    for (name, value) in properties {
        let value = to_variant(value);
        instance.set(name, &value);
        let is_taken = instance.get(name).evaluate(&value, godot::builtin::VariantOperator::EQUAL);
        let has_setter = instance.has_method(&format!("@{name}_setter"));
        if !is_taken.is_some_and(|is_taken| is_taken.booleanize()) && !has_setter {
            return Err(format!("{path} has no property `{name}` that can hold {value}"));
        }
    }
    Ok(instance)
}
