//! Delivers noises, damage and alarms to the senses. Scripts can report the first two from any thread.

use godot::global::Error;
use godot::prelude::*;
use karst_ai::{NameTag, Neighbor, NoiseEvent, Perceivable, SharedSighting};
use karst_base::check_range;
use karst_movement::{ObjectId, WorldId};
use karst_scene::character::body_node::world_id_of;
use karst_scene::convert::ToGlam;
use karst_scene::objects::scene_tree;
use karst_scene::threads;

use crate::character::Character;
use crate::character::senses::SensesPart;
use crate::character::snapshot::CharacterSnapshot;
use crate::crowd::Crowd;

/// This tells in which world a noise is.
#[derive(Clone, Copy)]
pub enum NoiseOrigin {
    Unknown,
    World(InstanceId),
    Node(InstanceId),
}

pub fn report_noise(position: Vector3, loudness: f32, origin: NoiseOrigin) -> Error {
    if let Err(cause) = check_range("loudness", loudness, 0.0..=1000.0) {
        return refuse_noise(&cause.0);
    }
    if !position.is_finite() {
        return refuse_noise("its position is not finite");
    }
    threads::on_main_thread(move || {
        let Some(crowd) = Crowd::current() else { return };
        let (world_id, source) = match origin {
            NoiseOrigin::Unknown => (main_world_id(&crowd), None),
            NoiseOrigin::World(world) => (WorldId(world.to_i64()), None),
            NoiseOrigin::Node(id) => {
                // It may have left the tree since another thread reported it.
                let node = Gd::<Node3D>::try_from_instance_id(id).ok().filter(|node| node.is_inside_tree());
                (
                    node.map_or_else(|| main_world_id(&crowd), |node| world_id_of(&node)),
                    Some(ObjectId(id.to_i64())),
                )
            }
        };
        crowd.add_noise(NoiseEvent {
            world_id,
            position: position.glam(),
            loudness,
            source,
            is_footstep: false,
        });
    });
    Error::OK
}

/// A game that plays wholly in a `SubViewport` has no characters in the main world, so its noises go to every world.
fn main_world_id(crowd: &Crowd) -> WorldId {
    let world = scene_tree().and_then(|tree| tree.get_root()?.find_world_3d());
    let world_id = world.map(|world| WorldId(world.instance_id().to_i64()));
    world_id.filter(|&world_id| crowd.has_character_in(world_id)).unwrap_or_default()
}

pub fn refuse_noise(cause: &str) -> Error {
    godot::global::push_warning(vslice![format!("KarstPerception: cannot report the noise: {cause}")]);
    Error::ERR_INVALID_PARAMETER
}

pub fn report_damage(victim: Gd<Node>, source: Option<ObjectId>) -> Error {
    if threads::is_main() {
        return if deliver_damage(victim, source) { Error::OK } else { Error::ERR_DOES_NOT_EXIST };
    }
    let victim = victim.instance_id();
    threads::on_main_thread(move || {
        if let Ok(victim) = Gd::<Node>::try_from_instance_id(victim)
            && !deliver_damage(victim.clone(), source)
        {
            let name = victim.get_name();
            godot::global::push_warning(vslice![format!(
                "KarstPerception: {name} was hurt, but has no senses"
            )]);
        }
    });
    Error::OK
}

/// Returns whether the victim or one of its ancestors has senses. The first of those with a team has its allies told.
fn deliver_damage(victim: Gd<Node>, source: Option<ObjectId>) -> bool {
    let Some(crowd) = Crowd::current() else { return false };
    let mut ancestors = std::iter::successors(Some(victim), |node| node.get_parent());
    if let Some(member) = ancestors.clone().find_map(|node| team_member(&crowd, &node)) {
        tell_allies(&crowd, &member, source);
    }
    ancestors.any(|node| {
        let mut has_senses = false;
        crowd.for_each(|character| {
            if character.acts_for(&node) {
                // A character that is hurt does not wait for its turn, and neither does a brain that uses its senses.
                character.timer.wake_now();
                if let Some(senses) = &character.parts.senses {
                    senses.perception.borrow_mut().report_damage(source);
                    has_senses = true;
                }
            }
        });
        has_senses
    })
}

fn team_member(crowd: &Crowd, node: &Gd<Node>) -> Option<Perceivable> {
    let id = karst_scene::objects::id_of(node);
    let has_team = |member: &Perceivable| member.id == id && member.team != NameTag::NONE;
    let mut member = crowd.index().get(id).copied().filter(has_team);
    crowd.for_each(|character| {
        member = member
            .or_else(|| character.snapshot.get().map(|snapshot| snapshot.perceivable()).filter(has_team))
    });
    member
}

/// They are told at once, since the victim may be freed before their turns.
fn tell_allies(crowd: &Crowd, victim: &Perceivable, source: Option<ObjectId>) {
    crowd.for_each(|character| {
        let other = character.snapshot.get().map(|snapshot| snapshot.neighbor);
        let other = other.filter(|other| other.id != victim.id && other.world_id == victim.world_id);
        if let Some((other, perception)) = other.zip(character.perception())
            && perception.borrow().notices_damage_to(victim, other.position)
        {
            character.timer.wake_now();
            if character.parts.senses.is_some() {
                perception.borrow_mut().report_ally_damage(victim, source);
            }
        }
    });
}

/// Returns the character's senses and where it is, if it can hear anything right now.
fn listener(character: &Character) -> Option<(&SensesPart, CharacterSnapshot)> {
    character
        .parts
        .senses
        .as_ref()
        .filter(|_| character.lifecycle.is_awake.get())
        .zip(character.snapshot.get())
}

pub fn hear(character: &Character, noise: NoiseEvent) {
    if let Some((senses, snapshot)) = listener(character) {
        senses.perception.borrow_mut().hear(noise, snapshot.capsule.head());
    }
}

pub fn make_noise(character: &Character, loudness: f32) {
    if let Some((crowd, snapshot)) = Crowd::current().zip(character.snapshot.get()) {
        let Neighbor { id, world_id, position, .. } = snapshot.neighbor;
        crowd.add_noise(NoiseEvent { world_id, position, loudness, source: Some(id), is_footstep: false });
    }
}

/// Tells everyone in a zone what the witness knows of a target.
pub fn raise_alarm(witness: &Character, zone: ObjectId, target: ObjectId) {
    let contact =
        witness.parts.senses.as_ref().and_then(|senses| senses.perception.borrow().contact(target).copied());
    let Some((crowd, contact)) = Crowd::current().zip(contact) else { return };
    let index = crowd.index();
    let Some(zone) = index.zones.iter().find(|known| known.id == zone) else { return };
    let sighting = SharedSighting { target, capsule: contact.capsule, velocity: contact.velocity };
    crowd.for_each(|character| {
        if let Some((senses, snapshot)) = listener(character)
            && zone.contains(snapshot.neighbor.world_id, snapshot.capsule.middle())
        {
            senses.perception.borrow_mut().hear_alarm(sighting);
        }
    });
}
