//! Has a parent that `move_parent()` moves glide while it is far from every viewer.

use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use karst_scene::character::far_body::{GlideRule, UPDATE_PERIOD};
use karst_scene::far_grounds::far_grounds;

use super::KarstNavAgent;

/// A script that moves a gliding parent by less than this many metres moves it along, and by more teleports it.
const TELEPORT_DISTANCE: f32 = 2.0;

impl KarstNavAgent {
    /// Runs at the start of each physics frame. A script may free the agent meanwhile.
    pub(super) fn update_gliding(this: &Gd<Self>) {
        let mut handle = this.clone();
        let mut agent = handle.bind_mut();
        if !agent.moves_parent && !agent.far.is_gliding() {
            return;
        }
        let grounds = far_grounds().unwrap_or_default();
        let turn = Engine::singleton().get_physics_frames().wrapping_add(this.instance_id().to_i64() as u64);
        let moved = agent.parent_body.as_ref().and_then(|parent| agent.far.distance_moved(&parent.body_node));
        // A script that moves the body itself needs ground under it, from now on.
        let is_taken_over = moved.is_some_and(|distance| distance < TELEPORT_DISTANCE);
        agent.needs_colliders |= is_taken_over;
        let is_due = !grounds.is_empty() && turn.is_multiple_of(UPDATE_PERIOD);
        if !(is_due || moved.is_some() || agent.far.is_update_urgent(&grounds)) {
            return;
        }
        let Some(situation) = agent.situation() else { return };
        let body = &situation.pose.body;
        let rule = match situation.grid.clone() {
            _ if agent.needs_colliders || agent.uses_convoy() || agent.is_on_link() => GlideRule::Never,
            Some(mut grid) => grid.bind_mut().glide_rule(body.position()),
            None => GlideRule::RatherThanFall,
        };
        let far = Rc::clone(&agent.far);
        drop(agent);
        if is_taken_over {
            far.land(&situation.parent.body_node, body);
        } else {
            far.update(&grounds, &situation.parent.body_node, body, rule);
        }
    }
}
