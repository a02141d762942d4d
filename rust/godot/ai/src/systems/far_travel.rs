//! Has characters glide while they are far from every viewer, and land when one comes.

use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use karst_movement::AgentBody;
use karst_scene::character::body_node::BodyNode;
use karst_scene::character::far_body::{GlideRule, UPDATE_PERIOD};
use karst_scene::far_grounds::{FarGround, far_grounds};

use crate::character::Character;
use crate::character::mover::MoverPart;
use crate::crowd::Crowd;
use crate::systems::settings;

/// Must run before the characters' turns, since some that stand get none.
pub fn update_all(characters: &[Rc<Character>]) {
    let grounds = far_grounds().unwrap_or_default();
    let frame = Engine::singleton().get_physics_frames();
    for (index, character) in (0..).zip(characters) {
        let Some(mover) = &character.parts.mover else { continue };
        let is_due = !grounds.is_empty() && (frame + index).is_multiple_of(UPDATE_PERIOD);
        // A new body would fall before its first update was due.
        let is_new = !grounds.is_empty() && character.timer.turn_count() == 0;
        if is_due || is_new || mover.far.is_update_urgent(&grounds) {
            update(character, mover, &grounds);
        }
    }
}

fn update(character: &Character, mover: &MoverPart, grounds: &[FarGround]) {
    let has_landed =
        character.with_body(|node, body| mover.far.update(grounds, node, body, rule(character, mover, body)));
    if has_landed == Some(true) {
        mover.motor_state.take();
        character.timer.set_steady_time(0.0);
    }
}

/// Spares a terrain the colliders under characters that have just been added far away.
pub fn prepare_newcomers() {
    let Some(crowd) = Crowd::current() else { return };
    let newcomers = crowd.newcomers.borrow().clone();
    for character in newcomers.iter().filter(|character| !character.lifecycle.is_gone.get()) {
        if character.parts.mover.is_some() {
            settings::refresh(character, &crowd.scene_index.tags);
            begin_if_far(character);
        }
    }
}

/// Has a character glide at once that has been put down beyond its grid's box. This may be called outside a physics frame.
pub fn begin_if_far(character: &Character) {
    let node = character.agent_as::<Node3D>().filter(|node| node.is_inside_tree());
    let (Some(mover), Some(node)) = (&character.parts.mover, node) else { return };
    let node = BodyNode::new(node);
    if let Some(measured) = character.measure(&node)
        && rule(character, mover, &measured.body) == GlideRule::Always
    {
        mover.far.begin_if_far(&far_grounds().unwrap_or_default(), &node, &measured.body, GlideRule::Always);
    }
}

/// Only a body that the character itself moves can glide.
fn rule(character: &Character, mover: &MoverPart, body: &AgentBody) -> GlideRule {
    let is_authority = character.owner().is_some_and(|owner| {
        owner
            .get_multiplayer()
            .is_none_or(|multiplayer| !multiplayer.has_multiplayer_peer() || owner.is_multiplayer_authority())
    });
    let is_on_link = character.brain().is_some_and(|brain| brain.mover().crossing.is_some());
    let is_stationary = mover.config.borrow().is_stationary;
    if !character.settings.is_enabled.get()
        || !is_authority
        || mover.is_manual()
        || is_on_link
        || is_stationary
    {
        return GlideRule::Never;
    }
    let grid = mover.config.borrow().grid();
    grid.map_or(GlideRule::RatherThanFall, |mut grid| grid.bind_mut().glide_rule(body.position()))
}
