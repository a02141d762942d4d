//! Reads a node's properties into its character.

use godot::prelude::*;
use karst_base::derive_seed;
use karst_scene::watched::{SettingChecks, Subscription};

use crate::character::{Character, SettingsReader};
use crate::systems::commands;
use crate::tags::TagTable;

/// Reads the properties if any may have changed. It must not be called while the tree is running.
pub fn refresh(character: &Character, tags: &TagTable) {
    let settings = &character.settings;
    if !settings.are_stale() {
        return;
    }
    let Some(owner) = character.owner() else { return };
    let mut reader = SettingsReader { character, tags, checks: SettingChecks::default(), tree: None };
    let subscription = Subscription::record(|| character.adapter.read_settings(owner, &mut reader));
    settings.subscription.replace(Some(subscription));
    // Steering has no order to repeat between turns, so it thinks in every tick.
    character.timer.set_interval(character.parts.steering.is_none().then(|| settings.think_interval.get()));
    let had_mistake = settings.has_mistake.replace(reader.checks.mistake.is_some());
    if let Some(mistake) = reader.checks.mistake {
        character.report(mistake.into());
    } else if had_mistake {
        character.last_error.clear();
    }
    if let Some(tree) = reader.tree {
        commands::change_tree(character, Some(tree));
    }
}

/// Finds the mistakes in a node's properties without changing its character, by reading them into a spare one.
pub fn find_mistakes(character: &Character, read: impl FnOnce(&mut SettingsReader)) -> SettingChecks {
    let spare = Character::new(character.adapter, character.owner_id);
    let mut reader = SettingsReader {
        character: &spare,
        tags: &TagTable::default(),
        checks: SettingChecks::default(),
        tree: None,
    };
    read(&mut reader);
    reader.checks
}

pub fn read_think_interval(reader: &mut SettingsReader, value: f64) {
    let setting = &reader.character.settings.think_interval;
    let mut interval = setting.get();
    reader.checks.number(&mut interval, "think_interval", value, 0.0..=3600.0);
    setting.set(interval);
}

/// The node's path is part of the seed, so that copies of one scene do not all act alike.
pub fn seed_once(character: &Character, owner: &Node) {
    if character.settings.is_seeded.replace(true) {
        return;
    }
    let seed = derive_seed(character.settings.seed.get() as u64, &owner.get_path().to_string());
    if let Some(brain) = character.brain() {
        brain.reseed(seed);
    }
    if let Some(steering) = &character.parts.steering {
        steering.reseed(seed);
    }
}
