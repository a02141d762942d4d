//! Sends what a character shows to other peers, through a `MultiplayerSynchronizer`.

use godot::prelude::*;
use karst_ai::{AlertStage, BehaviorState, CharacterEvent};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::objects::{id_of, object_of};

use crate::character::Character;
use crate::character::readout::Readout;
use crate::crowd::peer_id;
use crate::systems::signals;

/// Returns the readout as values that any peer can decode. The target is a path from the node.
pub fn encode_state(character: &Character) -> VarArray {
    let readout = character.readout();
    let target = match (character.owner(), readout.target.and_then(object_of::<Node>)) {
        (Some(owner), Some(target)) if owner.is_inside_tree() && target.is_inside_tree() => {
            owner.get_path_to(&target)
        }
        _ => NodePath::default(),
    };
    let velocity = readout.desired_velocity.engine();
    let mut values = varray![
        readout.state as i64,
        readout.stage as i64,
        &target,
        readout.suspicion,
        readout.speed,
        velocity
    ];
    values.extend(character.own_state_name().map(|name| GString::from(&*name).to_variant()));
    values
}

/// Returns whether the values were taken. The authority takes none, and nobody takes malformed ones.
pub fn apply_remote_state(character: &Character, values: &VarArray) -> bool {
    let Some(now) = character.owner().filter(is_puppet).and_then(|owner| decode_state(&owner, values)) else {
        return false;
    };
    let before = character.readout();
    character.replication.remote.set(Some(now));
    let name =
        values.get(6).and_then(|name| name.try_to::<GString>().ok()).map(|name| name.to_string().into());
    let is_renamed =
        std::mem::replace(&mut *karst_base::lock(&character.replication.state_name), name.clone()) != name;
    let mut events = character.events.borrow_mut();
    events.extend(is_renamed.then_some(CharacterEvent::StateNameChanged));
    if character.parts.senses.is_some() {
        events.extend((before.target != now.target).then_some(CharacterEvent::TargetChanged(now.target)));
        events.extend((before.stage != now.stage).then_some(CharacterEvent::StageChanged(now.stage)));
    }
    events.extend(CharacterEvent::of_state_change(before.state, now.state, now.target));
    drop(events);
    signals::emit_pending(character);
    true
}

/// A node outside the tree counts as a puppet, since a spawner sets its state before adding it.
fn is_puppet(owner: &Gd<Node>) -> bool {
    let own_peer = owner.get_multiplayer().and_then(|multiplayer| peer_id(&multiplayer));
    !owner.is_inside_tree() || own_peer.is_some_and(|id| id != owner.get_multiplayer_authority())
}

fn decode_state(owner: &Gd<Node>, values: &VarArray) -> Option<Readout> {
    let index = |at: usize| usize::try_from(values.get(at)?.try_to::<i64>().ok()?).ok();
    let number = |at: usize| values.get(at)?.try_to::<f32>().ok().filter(|number| number.is_finite());
    let path =
        values.get(2)?.try_to::<NodePath>().ok().filter(|path| !path.is_empty() && owner.is_inside_tree());
    let velocity = values.get(5)?.try_to::<Vector3>().ok().filter(|velocity| velocity.is_finite())?;
    Some(Readout {
        state: *BehaviorState::ALL.get(index(0)?)?,
        stage: *AlertStage::ALL.get(index(1)?)?,
        target: path.and_then(|path| owner.try_get_node_as::<Node3D>(&path)).as_ref().map(id_of),
        suspicion: number(3)?,
        speed: number(4)?,
        desired_velocity: velocity.glam(),
    })
}
