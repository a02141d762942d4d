//! Turns a character's events into signals.

use godot::prelude::*;
use karst_ai::CharacterEvent;
use karst_godot_nav::reached_link_details;
use karst_movement::ObjectId;
use karst_scene::convert::ToEngine;
use karst_scene::objects::{emit, object_of};

use crate::character::Character;
use crate::systems::stimuli;
use crate::values::node_variant;

/// Nothing of the character may be borrowed, since handlers can use it. This stops when a handler frees the node.
pub fn emit_pending(character: &Character) {
    character.share_readout();
    while let Some(event) = take_first_event(character) {
        let Some(owner) = character.owner().filter(|_| !character.lifecycle.is_gone.get()) else { return };
        emit_event(character, &owner, event);
    }
    if let Some(brain) = &character.parts.brain {
        brain.emit_blackboard_changes();
    }
}

fn take_first_event(character: &Character) -> Option<CharacterEvent> {
    let mut events = character.events.borrow_mut();
    (!events.is_empty()).then(|| events.remove(0))
}

fn emit_event(character: &Character, owner: &Gd<Node>, event: CharacterEvent) {
    use CharacterEvent as E;
    let node = |id: ObjectId| node_variant(Some(id));
    let send = |signal: &str, arguments: &[Variant]| {
        emit(owner, signal, arguments);
    };
    character.adapter.on_event(owner, event);
    match event {
        // These signals promise a node, which a handler of an earlier signal in this tick may have freed.
        E::Sensed(id, _)
        | E::TargetSpotted(id)
        | E::TargetCaught { target: id, .. }
        | E::TargetLetOff(id)
            if object_of::<Object>(id).is_none() => {}
        E::Sensed(id, sense) => send("sensed", vslice![node(id), sense as i64]),
        E::Forgotten(id) => send("forgotten", &[node(id)]),
        E::NoiseHeard(position, source) => {
            send("noise_heard", vslice![position.engine(), node_variant(source)])
        }
        E::TargetSpotted(id) => send("target_spotted", &[node(id)]),
        E::TargetLost(id) => send("target_lost", &[node(id)]),
        E::TargetChanged(id) => send("target_changed", &[node_variant(id)]),
        E::StageChanged(stage) => send("stage_changed", vslice![stage as i64]),
        E::ChaseStarted(id) => send("chase_started", &[node_variant(id)]),
        E::ChaseAbandoned => send("chase_abandoned", &[]),
        E::TargetLetOff(id) => send("target_let_off", &[node(id)]),
        E::TargetCaught { target, debt } => send("target_caught", vslice![node(target), debt]),
        E::StateChanged(state) => {
            send("state_changed", vslice![state as i64]);
            announce_state_name(character, owner);
        }
        E::StateNameChanged => announce_state_name(character, owner),
        E::AllyDamaged { ally, source } => send("ally_damaged", &[node(ally), node_variant(source)]),
        // The collector's adapter has dealt with this.
        E::AnnoyanceModifiersChanged => {}
        E::Emitted => {
            let arguments =
                character.parts.brain.as_ref().and_then(|part| part.queued_events.borrow_mut().pop_front());
            if let Some(arguments) = arguments {
                send("event_emitted", &arguments);
            }
        }
        E::LinkReached(link) => send("link_reached", vslice![reached_link_details(link)]),
        E::MoveFailed(failure) => send("move_failed", vslice![failure.message()]),
        E::NoiseMade(loudness) => stimuli::make_noise(character, loudness),
        E::AlarmRaised { zone, target } => {
            stimuli::raise_alarm(character, zone, target);
            if let Some(zone) = object_of::<Object>(zone) {
                emit(&zone, "alarm_raised", vslice![node(target), character.agent()]);
            }
        }
    }
}

/// The state and the tree's name for it often change together, and scripts hear of that once.
fn announce_state_name(character: &Character, owner: &Gd<Node>) {
    let Some(part) = character.parts.brain.as_ref().filter(|_| owner.is_instance_valid()) else { return };
    let own_name = character.own_state_name();
    *karst_base::lock(&character.replication.state_name) = own_name;
    let name = character.state_name();
    if part.announced_state_name.replace(Some(name.clone())).as_ref() != Some(&name) {
        emit(owner, "state_name_changed", vslice![name]);
    }
}
