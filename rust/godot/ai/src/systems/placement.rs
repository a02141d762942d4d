//! Puts a character right that is under the ground, or inside another.

use std::rc::Rc;

use glam::{Vec3, Vec3Swizzles};
use godot::classes::{CharacterBody3D, PhysicsBody3D};
use godot::prelude::*;
use karst_ai::{CrowdIndex, IndexFilter};
use karst_movement::SpawnSeparator;
use karst_scene::burial::{BurialCause, lift_onto_any_ground};
use karst_scene::changes::Region;
use karst_scene::character::body_node::BodyNode;
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::objects::{id_of, members_in_world_of, object_of};
use karst_scene::teleport::teleport;

use crate::character::Character;
use crate::character::body::MeasuredBody;

/// A flyer that is lifted out of a terrain ends this many metres above it.
const HOVER_HEIGHT: f32 = 2.5;
/// A body that falls faster than this, in metres a second, may be falling through the inside of a hill.
const SUSPICIOUS_FALL_SPEED: f32 = 8.0;
/// A target that is nearer than this, in metres, was spawned on the same spot.
const SAME_SPOT_DISTANCE: f32 = 0.5;
/// Physics takes this many turns to learn that a character has stepped clear of a target.
const TURNS_TO_STEP_CLEAR: u32 = 2;

/// Has a character checked for being buried in its next turn, if it is above or below one of the regions.
pub fn note_ground_change(character: &Character, regions: &[Region]) {
    let Some(mover) = character.parts.mover.as_ref().filter(|mover| mover.is_known_above_ground.get()) else {
        return;
    };
    let is_affected = character.with_body(|_, body| {
        let feet = body.capsule.feet.xz().as_dvec2();
        let margin = f64::from(body.capsule.radius);
        regions
            .iter()
            .any(|[low, high]| feet.cmpge(low.xz() - margin).all() && feet.cmple(high.xz() + margin).all())
    });
    // One that is out of the tree may come back anywhere.
    if is_affected.unwrap_or(true) {
        mover.is_known_above_ground.set(false);
    }
}

/// Lets a new character pass through targets on its spot, which may move before its own first tick.
pub fn ignore_overlapping_targets(character: &Character, mut body: Gd<CharacterBody3D>, group: &StringName) {
    let Some(mover) = &character.parts.mover else { return };
    for mut target in members_in_world_of::<PhysicsBody3D>(&body.clone().upcast(), &group.to_string()) {
        let distance =
            (target.get_global_position() - body.get_global_position()).glam().with_y(0.0).length();
        if distance < SAME_SPOT_DISTANCE
            && id_of(&target) != id_of(&body)
            && !body.get_collision_exceptions().contains(&target)
        {
            body.add_collision_exception_with(&target);
            target.add_collision_exception_with(&body);
            mover.ignored_targets.borrow_mut().push(id_of(&target));
        }
    }
}

/// Starts the characters that are ready, each on a spot of its own. It must run before any character moves.
pub fn spawn_all(characters: &[Rc<Character>], crowd_index: &CrowdIndex) {
    let mut separator = SpawnSeparator::default();
    for character in characters.iter().filter(|character| !character.is_waiting_to_spawn()) {
        if let Some(snapshot) = character.snapshot.get().filter(|snapshot| snapshot.neighbor.radius > 0.0) {
            separator.occupy(snapshot.neighbor.world_id, snapshot.capsule);
        }
    }
    for character in characters.iter().filter(|character| character.is_waiting_to_spawn()) {
        if character.lifecycle.is_ready_to_spawn.take() {
            character.lifecycle.is_spawned.set(true);
            character.timer.start();
            step_clear(character, crowd_index, &mut separator);
        }
    }
}

fn step_clear(character: &Character, crowd_index: &CrowdIndex, separator: &mut SpawnSeparator) {
    let mover = character.parts.mover.as_ref().filter(|mover| mover.separates_on_spawn && !mover.is_manual());
    let (Some(mover), Some(snapshot)) = (mover, character.snapshot.get()) else { return };
    character.with_body(|mut body_node, body| {
        let targets = crowd_index.matching(IndexFilter::Group(snapshot.target_group));
        let obstacles: Vec<_> = targets
            .filter(|target| target.id != body.id && target.world_id == body.world_id)
            .map(|target| {
                let mut capsule = target.capsule;
                // A target that was lifted from this spot onto a terrain is where this body will be lifted to.
                if mover.ignored_targets.borrow().contains(&target.id) {
                    capsule.feet.y = body.capsule.feet.y;
                }
                capsule
            })
            .collect();
        let offset = separator.place(&mut body_node, body, &obstacles);
        if offset != Vec3::ZERO {
            teleport(
                body_node.node.clone(),
                body_node.node.get_global_transform().translated(offset.engine()),
            );
        }
    });
}

/// Lifts a body out of the ground, and has it collide again with targets that it has stepped clear of.
///
/// Hills are not there yet when a designer places things, and they change with the next seed.
pub fn keep_clear(character: &Character, body_node: &BodyNode) {
    let mover = character.parts.mover.as_ref().filter(|mover| !mover.is_manual() && !mover.far.is_gliding());
    let (Some(mover), Some(physics_body)) = (mover, &body_node.character) else { return };
    let may_be_buried = !mover.is_known_above_ground.replace(true)
        || !mover.motor_state.get().is_settled && physics_body.get_velocity().y < -SUSPICIOUS_FALL_SPEED;
    if may_be_buried && let Some(MeasuredBody { body, .. }) = character.measure(body_node) {
        let clearance = if body.flies { HOVER_HEIGHT } else { body.capsule.radius / 2.0 };
        let cause = BurialCause::Placement { middle_height: body.capsule.height / 2.0, clearance };
        if lift_onto_any_ground(&body_node.node, body.capsule.feet, cause) {
            physics_body.clone().set_velocity(Vector3::ZERO);
        }
    }
    if character.timer.turn_count() > TURNS_TO_STEP_CLEAR {
        for mut target in mover.ignored_targets.borrow_mut().drain(..).filter_map(object_of::<PhysicsBody3D>)
        {
            physics_body.clone().remove_collision_exception_with(&target);
            target.remove_collision_exception_with(physics_body);
        }
    }
}
