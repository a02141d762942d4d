//! Saves a character's state as text, and loads it again.

use std::sync::Arc;

use glam::Vec3;
use godot::classes::CharacterBody3D;
use godot::global::Error;
use godot::prelude::*;
use karst_ai::{NodeName, RestoredBrain, SavedPlacement, SavedState};
use karst_base::check_range;
use karst_movement::{MoveIntent, ObjectId};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::ground::origin_around;
use karst_scene::last_error::Failure;
use karst_scene::objects::{id_of, members_in_world_of, object_of};
use karst_scene::teleport::teleport;

use crate::character::Character;
use crate::character::brain::BrainPart;
use crate::crowd::Crowd;
use crate::systems::{commands, far_travel, settings, signals};
use crate::tree::KarstBehaviorTree;

const MAX_TEXT_BYTES: usize = 16 << 20;

/// `state` may hold what only the node knows. The text is empty after an error.
pub fn save(character: &Character, state: SavedState) -> GString {
    try_save(character, state).unwrap_or_else(|failure| {
        character.report(failure);
        GString::new()
    })
}

/// `apply` takes what only the node knows, once nothing can fail any more.
pub fn load(character: &Character, text: &GString, apply: impl FnOnce(&SavedState)) -> Error {
    match try_load(character, text, apply) {
        Ok(()) => Error::OK,
        Err(failure) => character.report(failure),
    }
}

/// Returns the character's node, if that is in the scene tree and not in the middle of a turn.
fn idle_owner(character: &Character, verb: &str) -> Result<Gd<Node>, Failure> {
    if character.is_tree_running() {
        let message = format!("cannot {verb} from within its own task; use call_deferred");
        return Err(Failure::new(Error::ERR_BUSY, message));
    }
    let owner = character.owner().filter(|owner| owner.is_inside_tree());
    owner
        .ok_or_else(|| Failure::new(Error::ERR_UNCONFIGURED, format!("cannot {verb} outside the scene tree")))
}

fn tree_resource_path(owner: &Gd<Node>) -> Option<String> {
    let tree: Gd<KarstBehaviorTree> = owner.get("behavior_tree").try_to().ok()?;
    Some(tree.get_path().to_string())
}

fn refresh_settings(character: &Character) {
    let crowd = Crowd::current().unwrap_or_default();
    settings::refresh(character, &crowd.scene_index.tags);
    super::squads::keep_joined(character, &crowd);
    super::starting_values::apply(character);
}

/// On land whose origin shifts, this records the current origin, and moves saved positions that knew another.
fn match_origin(character: &Character, owner: &Gd<Node>, state: &mut SavedState) -> Result<(), String> {
    let node = owner.clone().try_cast::<Node3D>().ok().or_else(|| character.agent_as());
    node.and_then(|node| origin_around(&node)).map_or(Ok(()), |origin| state.set_origin(origin))
}

fn try_save(character: &Character, mut state: SavedState) -> Result<GString, Failure> {
    let owner = idle_owner(character, "save")?;
    let name = |id: ObjectId| {
        let node = object_of::<Node>(id).filter(|node| node.is_inside_tree())?;
        Some(NodeName {
            relative: owner.get_path_to(&node).to_string(),
            absolute: node.get_path().to_string(),
        })
    };
    let time_since_think = character.timer.time_since_think();
    if let Some(senses) = &character.parts.senses {
        state.set_senses(&senses.perception.borrow(), time_since_think, &name);
    }
    if let Some(brain) = character.brain() {
        if !character.settings.is_seeded.get() {
            refresh_settings(character);
            settings::seed_once(character, &owner);
        }
        // A tree that is embedded in a scene has no file to be loaded from.
        let path = tree_resource_path(&owner).filter(|path| !path.is_empty() && !path.contains("::"));
        state.set_brain(brain, path, time_since_think, &name);
        if let Some(placement) = character.agent_as().and_then(placement_of) {
            state.set_placement(placement);
        }
    }
    let text = match_origin(character, &owner, &mut state).and_then(|()| state.text());
    text.map(|text| GString::from(&text)).map_err(|cause| Failure::new(Error::ERR_INVALID_DATA, cause))
}

fn invalid_state(cause: String) -> Failure {
    Failure::new(Error::ERR_INVALID_DATA, format!("cannot load the state: {cause}"))
}

fn try_load(character: &Character, text: &GString, apply: impl FnOnce(&SavedState)) -> Result<(), Failure> {
    let owner = idle_owner(character, "load")?;
    check_range("the length of the text", text.len(), 0..=MAX_TEXT_BYTES)?;
    let mut state = SavedState::parse(&text.to_string())
        .map_err(|cause| Failure::in_file(&"the saved state".into(), cause))?;
    match_origin(character, &owner, &mut state).map_err(invalid_state)?;
    if character.parts.senses.is_some() && !state.has_senses() {
        return Err(invalid_state("it was saved from a node without senses".into()));
    }
    let target_group = owner.get("target_group").stringify().to_string();
    let find = |name: &NodeName, is_target: bool| {
        let paths = [&name.relative, &name.absolute].into_iter().filter(|path| !path.is_empty());
        // A player who was spawned anew may have another name.
        let only_target = || {
            let mut targets = members_in_world_of::<Node>(&owner, &target_group);
            if is_target && targets.len() == 1 { targets.pop() } else { None }
        };
        paths
            .into_iter()
            .find_map(|path| owner.get_node_or_null(path))
            .or_else(only_target)
            .as_ref()
            .map(id_of)
    };
    let brain = character.parts.brain.as_ref();
    let restored =
        brain.map(|part| restore_brain(character, part, owner.clone(), &state, &find)).transpose()?;

    character.events.borrow_mut().clear();
    if let Some(senses) = &character.parts.senses {
        state.load_senses(&mut senses.perception.borrow_mut(), &find, &mut character.events.borrow_mut());
    }
    character.halt();
    character.timer.discard_elapsed_time();
    character.timer.wake_now();
    character.settings.is_seeded.set(true);
    character.replication.remote.set(None);
    if let Some(restored) = restored {
        if let Some((placement, node)) = state.placement().zip(character.agent_as()) {
            place(node, placement);
        }
        refresh_settings(character);
        far_travel::begin_if_far(character);
        let body = character
            .agent_as()
            .and_then(|node| character.measure(&karst_scene::character::body_node::BodyNode::new(node)));
        commands::between_turns(
            character,
            body.as_ref().map(|measured| &measured.body),
            |brain, input, environment| brain.load(restored, input, environment),
        );
    }
    apply(&state);
    commands::carry_out(character);
    signals::emit_pending(character);
    Ok(())
}

/// Checks the saved brain. If it is good, this stops the running tree, and gives the node the tree that was saved.
fn restore_brain(
    character: &Character,
    part: &BrainPart,
    mut owner: Gd<Node>,
    state: &SavedState,
    find: &dyn Fn(&NodeName, bool) -> Option<ObjectId>,
) -> Result<RestoredBrain, Failure> {
    let current_path = tree_resource_path(&owner);
    // Only a .ron file is loaded, since a saved game must not be able to name a resource with a script in it.
    let other_path = state
        .tree_path()
        .filter(|path| Some(*path) != current_path.as_deref() && path.to_lowercase().ends_with(".ron"));
    let other_resource = other_path.and_then(|path| KarstBehaviorTree::load_checked(path).ok());
    let ran_default_tree =
        other_resource.is_none() && state.ran_tree(&part.default_tree) && !state.ran_tree(&part.brain.tree());
    let tree = match other_resource.as_ref().and_then(|resource| resource.bind().tree()) {
        Some(tree) => tree,
        None if ran_default_tree => Arc::clone(&part.default_tree),
        None => part.brain.tree(),
    };
    let (restored, lost_keys) = state.restore_brain(&tree, find).map_err(invalid_state)?;
    if !lost_keys.is_empty() {
        character
            .report_message(format!("its tree has no place for these saved keys: {}", lost_keys.join(", ")));
    }
    commands::stop_tree(character);
    if owner.is_instance_valid() && (other_resource.is_some() || ran_default_tree) {
        owner.set("behavior_tree", &other_resource.to_variant());
    }
    Ok(restored)
}

fn placement_of(node: Gd<Node3D>) -> Option<SavedPlacement> {
    let Transform3D { basis, origin } = Some(node.get_global_transform()).filter(Transform3D::is_finite)?;
    let velocity = node.try_cast::<CharacterBody3D>().ok().map(|body| body.get_velocity());
    let velocity = velocity.filter(|velocity| velocity.is_finite()).unwrap_or_default();
    Some(SavedPlacement {
        position: origin.glam(),
        forward: -basis.col_c().glam(),
        velocity: velocity.glam(),
    })
}

/// The node is only turned about +Y, so it keeps its scale and its tilt.
fn place(node: Gd<Node3D>, placement: SavedPlacement) {
    if !node.is_inside_tree() {
        return;
    }
    let basis = node.get_global_transform().basis;
    let turn =
        MoveIntent::new(Vec3::ZERO, Some(placement.forward), -basis.col_c().glam(), f32::INFINITY).turn;
    let basis = Basis::from_axis_angle(Vector3::UP, turn) * basis;
    teleport(node.clone(), Transform3D::new(basis, placement.position.engine()));
    if let Ok(mut body) = node.try_cast::<CharacterBody3D>() {
        body.set_velocity(placement.velocity.engine());
    }
}
