//! Noises and damage that a script reports to the senses, from any thread.

use godot::global::Error;
use godot::prelude::*;
use karst_ai::{Noise, ObjectId, WorldId};
use karst_base::check_range;

use super::crowd::Crowd;
use karst_scene::character::body_node::world_id_of;
use karst_scene::convert::ToGlam;
use karst_scene::objects::scene_tree;
use karst_scene::threads;

/// What tells the world of a noise.
#[derive(Clone, Copy)]
pub enum Origin {
    Unknown,
    World(InstanceId),
    Node(InstanceId),
}

pub fn report_noise(position: Vector3, loudness: f32, origin: Origin) -> Error {
    if let Err(cause) = check_range("loudness", loudness, 0.0..=1000.0) {
        return refuse_noise(&cause.0);
    }
    if !position.is_finite() {
        return refuse_noise("its position is not finite");
    }
    threads::on_main_thread(move || {
        let Some(crowd) = Crowd::current() else { return };
        let (world_id, source) = match origin {
            Origin::Unknown => (main_space(&crowd), None),
            Origin::World(world) => (WorldId(world.to_i64()), None),
            Origin::Node(id) => {
                // It may have left the tree since another thread reported it.
                let node = Gd::<Node3D>::try_from_instance_id(id).ok().filter(|node| node.is_inside_tree());
                (
                    node.map_or_else(|| main_space(&crowd), |node| world_id_of(&node)),
                    Some(ObjectId(id.to_i64())),
                )
            }
        };
        crowd.add_noise(Noise { world_id, position: position.glam(), loudness, source, is_footstep: false });
    });
    Error::OK
}

/// A game that plays wholly in a `SubViewport` has no characters in the main world. It gets the space that meets all others.
fn main_space(crowd: &Crowd) -> WorldId {
    let world = scene_tree().and_then(|tree| tree.get_root()?.find_world_3d());
    let world_id = world.map(|world| WorldId(world.instance_id().to_i64()));
    world_id.filter(|&world_id| crowd.has_member_in(world_id)).unwrap_or_default()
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

/// Returns whether the victim or one of its ancestors has senses.
fn deliver_damage(victim: Gd<Node>, source: Option<ObjectId>) -> bool {
    let Some(crowd) = Crowd::current() else { return false };
    std::iter::successors(Some(victim), |node| node.get_parent()).any(|node| {
        let mut has_senses = false;
        crowd.for_each(|member| {
            if member.acts_for(&node) {
                member.suffer(source);
                has_senses |= member.role.looks();
            }
        });
        has_senses
    })
}
