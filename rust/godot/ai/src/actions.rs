//! The tasks that call into the scene: scripts, methods, animations, events and other trees.

use godot::classes::{AnimationPlayer, ResourceLoader, Script};
use godot::prelude::*;
use karst_ai::{Action, ActionKind, Argument, Hook, Outcome, Value};

use super::member::Member;
use super::tree::KarstBehaviorTree;
use super::values::{from_variant, to_variant};

/// An error is the cause of a failure that the designer should hear of.
pub fn run(member: &Member, action: &Action, hook: Hook) -> Result<Outcome, String> {
    let argument = |argument: &Argument| match argument {
        Argument::Value(value) => to_variant(value),
        Argument::Key(key) => to_variant(member.character.blackboard().borrow().get(*key)),
    };
    match (&action.kind, hook) {
        (ActionKind::Script { path, properties }, _) => {
            run_script(member, action.index, path, properties, hook)
        }
        (ActionKind::PlayAnimation { name, player, wait }, _) => {
            animate(member, name, player.as_deref(), *wait, hook)
        }
        (_, Hook::Enter | Hook::Exit | Hook::Check) => Ok(Outcome::Succeeded),
        (ActionKind::EmitEvent { name, value }, _) => {
            member.queue_emission(name, argument(value));
            Ok(Outcome::Succeeded)
        }
        (ActionKind::SetTree { path }, _) => {
            let tree = KarstBehaviorTree::load_checked(path)?;
            member.owner().inspect(|owner| owner.clone().set("behavior_tree", &tree.to_variant()));
            Ok(Outcome::Succeeded)
        }
        (ActionKind::CallMethod { method, node, arguments, result }, _) => {
            let mut callee = find(member, node.as_deref().unwrap_or("."))?;
            if !callee.has_method(method) {
                return Err(format!("CallMethod: \"{}\" has no method `{method}`", callee.get_name()));
            }
            let arguments: Vec<Variant> = arguments.iter().map(argument).collect();
            let answer = callee.try_call(method, &arguments).map_err(|cause| {
                format!(
                    "CallMethod: `{method}`: {}",
                    cause.to_string().lines().last().unwrap_or_default().trim()
                )
            })?;
            let Some(key) = *result else { return Ok((answer != false.to_variant()).into()) };
            let stored = member.character.blackboard().borrow_mut().store(key, from_variant(&answer)?);
            stored
                .map(|()| Outcome::Succeeded)
                .map_err(|cause| format!("CallMethod: the result of `{method}`: {cause}"))
        }
    }
}

fn find(member: &Member, path: &str) -> Result<Gd<Node>, String> {
    let found = member.agent().and_then(|agent| agent.get_node_or_null(path));
    found.ok_or_else(|| format!("its tree names the node \"{path}\", which is not there"))
}

fn animate(
    member: &Member,
    name: &str,
    player: Option<&str>,
    wait: bool,
    hook: Hook,
) -> Result<Outcome, String> {
    if hook == Hook::Exit {
        return Ok(Outcome::Succeeded);
    }
    let found = match player {
        Some(path) => Some(find(member, path)?),
        None => find(member, ".")?.find_children_ex("*").type_("AnimationPlayer").owned(false).done().front(),
    };
    let found = found.and_then(|node| node.try_cast::<AnimationPlayer>().ok());
    let mut player = found.ok_or("PlayAnimation: it has no AnimationPlayer")?;
    if !player.has_animation(name) {
        return Err(format!("PlayAnimation: \"{}\" has no animation \"{name}\"", player.get_name()));
    }
    if hook == Hook::Enter {
        player.play_ex().name(name).done();
    }
    // The engine's own type for this changed between versions.
    let is_playing = player.is_instance_valid() && player.get("current_animation").stringify() == name;
    Ok(if wait && is_playing { Outcome::Running } else { Outcome::Succeeded })
}

fn run_script(
    member: &Member,
    index: usize,
    path: &str,
    properties: &[(String, Value)],
    hook: Hook,
) -> Result<Outcome, String> {
    let known = member.scripts.borrow().get(&index).cloned();
    let instance = known.unwrap_or_else(|| {
        let instance = instantiate(member, path, properties);
        member.scripts.borrow_mut().insert(index, instance.clone());
        instance
    });
    let mut instance = instance?;
    let (method, arguments, base) = match hook {
        Hook::Enter => ("_enter", None, "KarstTask"),
        Hook::Exit => ("_exit", None, "KarstTask"),
        Hook::Check => ("_check", None, "KarstCondition"),
        Hook::Tick(elapsed) => ("_tick", Some(elapsed.to_variant()), "KarstTask"),
        Hook::Serve(elapsed) => ("_tick", Some(elapsed.to_variant()), "KarstService"),
    };
    let answer = instance.try_call(method, arguments.as_slice());
    let answer = answer.map_err(|_| format!("{path} has no fitting `{method}`; it should extend {base}"))?;
    match hook {
        Hook::Check => answer
            .try_to::<bool>()
            .map(Outcome::from)
            .map_err(|_| format!("`_check` of {path} must return a bool")),
        Hook::Tick(_) => {
            let status = answer.try_to::<i64>().ok().and_then(|status| usize::try_from(status).ok());
            let outcome = status.and_then(|status| {
                [Outcome::Running, Outcome::Succeeded, Outcome::Failed].get(status).copied()
            });
            outcome.ok_or_else(|| {
                format!("`_tick` of {path} must return RUNNING, SUCCESS or FAILURE, and cannot await")
            })
        }
        _ => Ok(Outcome::Succeeded),
    }
}

fn instantiate(
    member: &Member,
    path: &str,
    properties: &[(String, Value)],
) -> Result<Gd<RefCounted>, String> {
    let mut loader = ResourceLoader::singleton();
    let script = loader.exists(path).then(|| loader.load(path)?.try_cast::<Script>().ok()).flatten();
    let mut script = script.ok_or_else(|| format!("its tree names the script {path}, which is not there"))?;
    let is_plain = script.can_instantiate() && script.get_instance_base_type() == "RefCounted";
    let instance =
        is_plain.then(|| script.try_call("new", &[]).ok()?.try_to::<Gd<RefCounted>>().ok()).flatten();
    let mut instance = instance.filter(|instance| instance.has_method("_enter")).ok_or_else(|| {
        format!("{path} must compile, extend KarstTask, KarstCondition or KarstService, and need no arguments to `_init`")
    })?;
    instance.set("agent", &member.agent().to_variant());
    instance.set("blackboard", &member.blackboard().to_variant());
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
