//! Carries out what stops a running tree: another tree, a reset, or the end of the node.
//!
//! A scripted task may ask for any of these. The command then waits until the turn is over.

use std::sync::Arc;

use karst_ai::{BehaviorTree, Brain, ThinkInput};
use karst_movement::AgentBody;

use crate::character::brain::BrainPart;
use crate::character::mover::MoverPart;
use crate::character::{Character, CharacterParts, PendingCommands};
use crate::clock::hour;
use crate::crowd::Crowd;
use crate::systems::environment::EngineEnvironment;
use crate::systems::signals;

/// Exit hooks that give a new command each time would otherwise never let this finish.
const MAX_ROUNDS: usize = 8;

/// Without a tree, the character goes back to its default one.
pub fn change_tree(character: &Character, tree: Option<Arc<BehaviorTree>>) {
    let Some(part) = &character.parts.brain else { return };
    let tree = tree.unwrap_or_else(|| Arc::clone(&part.default_tree));
    if !Arc::ptr_eq(&tree, &part.brain.tree()) || part.next_tree.borrow().is_some() {
        part.next_tree.replace(Some(tree));
        give(character, PendingCommands { changes_tree: true, ..character.commands.get() });
    }
}

pub fn reset(character: &Character) {
    give(character, PendingCommands { resets: true, ..character.commands.get() });
}

pub fn stop(character: &Character) {
    give(character, PendingCommands { stops: true, ..character.commands.get() });
}

/// Lets running scripts exit before the node goes.
pub fn retire(character: &Character) {
    character.fall_asleep();
    give(character, PendingCommands { retires: true, ..character.commands.get() });
}

fn give(character: &Character, commands: PendingCommands) {
    character.commands.set(commands);
    if !character.is_tree_running() {
        carry_out(character);
        signals::emit_pending(character);
    }
}

pub fn carry_out(character: &Character) {
    for _ in 0..MAX_ROUNDS {
        if !character.has_commands() {
            return;
        }
        stop_tree(character);
        let commands = character.commands.take();
        if let Some(part) = &character.parts.brain
            && let Some(tree) = part.next_tree.take()
        {
            part.brain.use_tree(tree);
            part.needs_starting_values.set(true);
        }
        if commands.resets {
            reset_now(character);
        }
        if commands.retires {
            character.events.borrow_mut().clear();
            character.lifecycle.is_gone.set(true);
        }
        character.timer.wake_now();
    }
}

/// Every use of a tree goes through this, so that commands which its scripts give are held back meanwhile.
pub fn with_running_tree<T>(
    character: &Character,
    part: &BrainPart,
    crowd: &Crowd,
    body: Option<&AgentBody>,
    step: f32,
    work: impl FnOnce(ThinkInput) -> T,
) -> T {
    let config = part.config.borrow();
    let perception = &part.perception();
    let events = &character.events;
    // A task's script may run a query, which comes here again.
    let was_running = part.is_running.replace(true);
    let result = work(ThinkInput {
        settings: &config.settings,
        body,
        perception,
        id: character.id(),
        squad_name: part.squad_name.get().unwrap_or_default(),

        crowd_index: &crowd.index(),
        crowd: character.parts.mover.as_ref().and_then(MoverPart::crowd),
        events,
        hour: hour(),
        step,
    });
    part.is_running.set(was_running);
    result
}

/// Runs `work` on the character's brain outside a turn, and so without rays.
pub fn between_turns(
    character: &Character,
    body: Option<&AgentBody>,
    work: impl FnOnce(&Brain, ThinkInput, &mut EngineEnvironment),
) {
    let Some(part) = &character.parts.brain else { return };
    let crowd = Crowd::current().unwrap_or_default();
    let mut environment = EngineEnvironment::new(character, &crowd, None);
    with_running_tree(character, part, &crowd, body, 1.0, |input| work(&part.brain, input, &mut environment));
}

pub fn stop_tree(character: &Character) {
    between_turns(character, None, |brain, input, environment| brain.stop(input, environment));
    if let Some(part) = &character.parts.brain {
        // The scripts are dropped outside the borrow, since one may act on its own end.
        drop(part.scripts.take());
    }
}

fn reset_now(character: &Character) {
    let CharacterParts { senses, brain, steering, mover } = &character.parts;
    let mut events = character.events.borrow_mut();
    events.clear();
    if let Some(part) = brain {
        part.queued_events.borrow_mut().clear();
        part.brain.reset(&mut events);
        part.needs_starting_values.set(true);
    }
    if let Some(senses) = senses {
        senses.perception.borrow_mut().forget(&mut events);
    }
    if let Some(steering) = steering {
        steering.reset();
    }
    if let Some(mover) = mover {
        mover.is_known_above_ground.set(false);
    }
    character.lifecycle.is_spawned.set(false);
    Crowd::request_review();
    character.timer.discard_elapsed_time();
    character.settings.is_seeded.set(false);
    character.replication.remote.set(None);
    character.invalidate();
    character.halt();
}
