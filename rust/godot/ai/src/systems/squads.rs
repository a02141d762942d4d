//! Keeps each brain in the squad that its node names.

use karst_ai::{NameTag, Squad};
use karst_scene::objects::world_of;

use crate::character::Character;
use crate::crowd::Crowd;

/// Without a name, its squad is that of its team. All who have neither are one squad too.
#[inline]
pub fn keep_joined(character: &Character, crowd: &Crowd) {
    let Some(part) = &character.parts.brain else { return };
    let mut name = part.config.borrow().squad;
    if name == NameTag::NONE {
        name = part.perception().borrow().settings.team;
    }
    if part.squad_name.replace(Some(name)) != Some(name) {
        join(character, crowd, name);
    }
}

fn join(character: &Character, crowd: &Crowd, name: NameTag) {
    let (Some(brain), Some(owner)) = (character.brain(), character.owner()) else { return };
    let key = (world_of(&owner), name);
    let mut squads = crowd.squads.borrow_mut();
    if !squads.get(&key).is_some_and(Squad::has_members) {
        squads.retain(|_, squad| squad.has_members());
    }
    brain.join(squads.entry(key).or_default().clone());
}
