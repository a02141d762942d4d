//! One character's physics tick: it senses and thinks if it has a turn, moves, and only then tells scripts.

use godot::prelude::*;
use karst_ai::{Brain, ThinkInput, TickWork};
use karst_base::lock;
use karst_movement::{AvoidanceSettings, Motor, MoveIntent};
use karst_scene::character::body_node::BodyNode;
use karst_scene::character::crowd::CROWD;
use karst_scene::character::motor::MotorNode;
use karst_scene::objects::object_of;

use crate::character::body::MeasuredBody;
use crate::character::brain::BrainPart;
use crate::character::mover::MoverPart;
use crate::character::steering::SteeringTick;
use crate::character::{Character, CharacterParts, Lifecycle};
use crate::crowd::Crowd;
use crate::systems::environment::EngineEnvironment;
use crate::systems::{commands, inspection, placement, settings, signals, squads, starting_values};

/// Returns the number of rays that it cast.
#[inline]
pub fn tick(character: &Character, crowd: &Crowd, step: f32, is_offered_turn: bool) -> u32 {
    if !character.is_active() {
        // One that is off, or is not its own authority, is asked again in each of its turns.
        let Lifecycle { is_gone, is_awake, .. } = &character.lifecycle;
        if is_gone.get() || is_offered_turn && is_awake.get() {
            crowd.needs_review.set(true);
        }
        return 0;
    }
    match character.timer.advance(step, is_offered_turn, || character.settings.are_stale()) {
        TickWork::Nothing => 0,
        work => do_work(character, crowd, step, work),
    }
}

/// This is apart from `tick`, so that the loop over a crowd at rest stays small.
fn do_work(character: &Character, crowd: &Crowd, step: f32, work: TickWork) -> u32 {
    let skipped_time = character.timer.take_skipped_time();
    if skipped_time > 0.0
        && let Some(brain) = character.brain()
    {
        brain.skip(skipped_time);
    }
    if work == TickWork::Move && continue_moving(character, crowd, step) {
        return 0;
    }
    let ray_count = if prepare(character, crowd) { take_turn(character, crowd, step) } else { 0 };
    commands::carry_out(character);
    signals::emit_pending(character);
    ray_count
}

/// Brings the character's settings and body up to date. Returns whether it is to have a turn.
pub fn prepare(character: &Character, crowd: &Crowd) -> bool {
    let is_slow_check_due = character.timer.is_slow_check_due(character.owner_id.to_i64() as u32);
    if is_slow_check_due {
        // A script can keep one of the node's arrays, and change that without notice.
        character.settings.mark_stale();
    }
    settings::refresh(character, &crowd.scene_index.tags);
    let Some(owner) = character.owner().filter(|_| character.lifecycle.is_awake.get()) else { return false };
    let replication = &character.replication;
    if character.body.is_stale.take() {
        replication.multiplayer.set(owner.get_multiplayer().map(|multiplayer| multiplayer.instance_id()));
        let node = character.agent_as::<Node3D>().or_else(|| owner.clone().try_cast().ok());
        character.body.node.replace(node.map(BodyNode::new));
    }
    let own_peer = replication.multiplayer.get().and_then(|multiplayer| crowd.peer_id(multiplayer));
    if !character.settings.is_enabled.get()
        || own_peer.is_some_and(|id| id != owner.get_multiplayer_authority())
    {
        let exits = |part: &BrainPart| part.config.borrow().exits_when_disabled && part.brain.is_in_a_run();
        if !character.settings.is_enabled.get() && character.parts.brain.as_ref().is_some_and(exits) {
            commands::stop(character);
        }
        character.halt();
        character.withdraw();
        character.timer.wake_after(f64::INFINITY);
        character.timer.discard_elapsed_time();
        return false;
    }
    replication.remote.set(None);
    settings::seed_once(character, &owner);
    squads::keep_joined(character, crowd);
    starting_values::apply(character);
    if is_slow_check_due && let Some(body_node) = &mut *character.body.node.borrow_mut() {
        body_node.refresh();
    }
    if character.parts.mover.as_ref().is_some_and(MoverPart::update_flight) {
        character.adapter.on_flight_changed(&owner);
    }
    if !character.lifecycle.is_spawned.get() {
        character.with_body(|_, body| character.publish(body, None));
        character.lifecycle.is_ready_to_spawn.set(true);
    }
    true
}

/// Repeats the last turn's order. Returns false if that is done, so that the character has to think after all.
fn continue_moving(character: &Character, crowd: &Crowd, step: f32) -> bool {
    let body_node = character.body.node.borrow();
    let (Some(part), Some(body_node)) = (&character.parts.brain, body_node.as_ref()) else { return true };
    let Some(measured) = character.measure(body_node) else { return true };
    let mut environment = EngineEnvironment::new(character, crowd, Some(body_node));
    let bodies = character.parts.mover.as_ref().and_then(MoverPart::crowd);
    let intent = part.brain.continue_moving(
        &part.config.borrow().settings,
        &measured.body,
        &mut environment,
        bodies,
        step,
    );
    let Some(intent) = intent else { return false };
    let motor = Motor { body: &measured.body, intent, step, is_thorough: false };
    move_body(character, MotorNode { body_node, start: measured.transform }, &motor);
    if let Some(mut snapshot) = character.snapshot.get() {
        snapshot.capsule = measured.body.capsule;
        snapshot.neighbor.position = measured.body.position();
        snapshot.neighbor.velocity = intent.velocity;
        character.snapshot.set(Some(snapshot));
    }
    true
}

fn move_body(character: &Character, node: MotorNode, motor: &Motor) {
    let Some(mover) = &character.parts.mover else { return };
    let is_on_link = character.brain().is_some_and(|brain| brain.mover().crossing.is_some());
    let is_motor_idle = mover.apply(node, motor, is_on_link);
    character.replication.shared.store_motion(mover.motor_state.get().speed, motor.intent.velocity);
    let brain = character.brain().filter(|_| is_motor_idle);
    character.timer.set_steady_time(brain.map_or(0.0, |brain| brain.steady_time(motor.body, motor.intent)));
}

fn take_turn(character: &Character, crowd: &Crowd, step: f32) -> u32 {
    let CharacterParts { senses, brain, steering, mover } = &character.parts;
    let elapsed = character.timer.begin_turn();
    let body_node = character.body.node.borrow();
    let body_node = body_node.as_ref();
    let mut measured = None;
    if let Some(body_node) = body_node {
        if character.brain().is_none_or(|brain| brain.mover().crossing.is_none()) {
            placement::keep_clear(character, body_node);
        }
        measured = character.measure(body_node);
        if measured.is_none() {
            return 0;
        }
    } else if character.timer.turn_count() == 1
        && character.brain().is_some_and(|brain| brain.tree().has_moving_tasks())
    {
        character.report_message("its tree has tasks that move, but its parent is no Node3D".into());
    }
    let body = measured.as_ref().map(|measured| &measured.body);
    let crowd_index = crowd.index();
    let mut environment = EngineEnvironment::new(character, crowd, body_node);
    let mut intent = MoveIntent::default();
    let mut wake_after = f64::INFINITY;

    if let (Some(senses), Some(body)) = (senses, body) {
        // Looking at those whom a script has asked about leaves the answers in the cache.
        for other in senses.sight_cache.begin_turn().into_iter().filter_map(object_of) {
            inspection::explain_sight(character, &other);
        }
        let events = &mut character.events.borrow_mut();
        senses.perception.borrow_mut().update(body, &crowd_index, &mut environment, elapsed, events);
    }
    if let Some(part) = brain {
        let think = |input: ThinkInput| part.brain.think(input, &mut environment, elapsed);
        (intent, wake_after) = commands::with_running_tree(character, part, crowd, body, step, think);
    }
    if let (Some(part), Some(mover), Some(body)) = (steering, mover, body)
        && let Some(owner) = character.owner()
    {
        let flock = mover.config.borrow().flock;
        let rays = &mut environment.rays;
        intent = character
            .adapter
            .steer(owner, SteeringTick { part, body, flock, scene_index: &crowd.scene_index, rays, step });
        lock(&CROWD).report_unyielding(body, AvoidanceSettings::default(), intent.velocity);
    }
    if let Some(senses) = senses {
        wake_after = wake_after.min(senses.perception.borrow().time_to_next_deadline());
    }
    character.timer.wake_after(wake_after);

    // A script may have moved or freed the body meanwhile.
    if let Some(body_node) = body_node.filter(|_| character.is_active()) {
        if character.brain().is_some_and(Brain::tree_calls_scene) {
            measured = character.measure(body_node);
        }
        if let Some(MeasuredBody { body, transform }) = &measured {
            let motor = Motor { body, intent, step, is_thorough: true };
            move_body(character, MotorNode { body_node, start: *transform }, &motor);
            character.publish(body, Some(&crowd_index));
        }
    }
    environment.rays.count
}
