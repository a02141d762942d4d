//! Turns the target's debt into the collector's annoyance, speeds and sight.

use std::cell::RefCell;

use godot::prelude::*;
use karst_ai::{Annoyance, Brain, DebtSettings, DebtTracker};
use karst_base::check_range;
use karst_scene::objects::emit;
use karst_scene::watched::{DISTANCES, SPEEDS, SettingChecks};

use super::DebtCollectorAI;
use crate::character::SettingsReader;

/// Pairs the value of each property with its name.
macro_rules! named {
    ($node:ident: $($property:ident),*) => {
        [$((stringify!($property), *$node.$property)),*]
    };
}

impl DebtCollectorAI {
    /// Returns the debts at which the levels begin, if annoyance follows debt.
    pub(super) fn debt_thresholds(&self) -> Option<[i64; 3]> {
        self.annoyance_from_debt.then_some([self.annoyed_debt, self.angry_debt, self.infuriated_debt])
    }

    pub(super) fn read_settings(&self, reader: &mut SettingsReader) {
        self.read_acting(reader);
        self.read_senses(reader);
        let SettingsReader { character, checks, .. } = reader;
        let (Some(part), Some(senses)) = (&character.parts.brain, &character.parts.senses) else { return };
        let Some(mut rules) = part.brain.collector_rules().map(RefCell::borrow_mut) else { return };
        let Some(tracker) = &mut rules.debt else { return };
        character.settings.is_enabled.set(*self.enabled);
        self.read_debt(&mut tracker.settings, checks);

        let profile = tracker.settings.profile();
        let brain_settings = &mut part.config.borrow_mut().settings;
        brain_settings.patrol_speed = profile.patrol_speed;
        brain_settings.chase_speed = profile.chase_speed;
        let sense_settings = &mut senses.perception.borrow_mut().settings;
        let grudge = tracker.modifiers().grudge;
        sense_settings.sight = profile.sight();
        sense_settings.sight_by_debt =
            self.debt_thresholds().map(|thresholds| tracker.settings.sight_by_debt(thresholds, grudge));
    }

    fn read_debt(&self, settings: &mut DebtSettings, checks: &mut SettingChecks) {
        let levels = [
            named!(self: normal_patrol_speed, normal_chase_speed, normal_sight_radius, normal_lose_sight_radius),
            named!(self: annoyed_patrol_speed, annoyed_chase_speed, annoyed_sight_radius, annoyed_lose_sight_radius),
            named!(self: angry_patrol_speed, angry_chase_speed, angry_sight_radius, angry_lose_sight_radius),
            named!(self: infuriated_patrol_speed, infuriated_chase_speed, infuriated_sight_radius, infuriated_lose_sight_radius),
        ];
        for (profile, [patrol, chase, sight, lose]) in settings.profiles.iter_mut().zip(levels) {
            checks.number(&mut profile.patrol_speed, patrol.0, patrol.1, SPEEDS);
            checks.number(&mut profile.chase_speed, chase.0, chase.1, SPEEDS);
            checks.number(&mut profile.sight_radius, sight.0, sight.1, DISTANCES);
            checks.number(&mut profile.lose_sight_radius, lose.0, lose.1, DISTANCES);
        }
        settings.debt = self.player_debt;
        settings.annoyance = Annoyance::ALL[self.annoyance_level as usize];
        let escapes = check_range("escapes_per_level", *self.escapes_per_level, 0..=1000);
        checks.keep(&mut settings.escapes_per_level, escapes.map(|count| count as u32));
        checks.number(
            &mut settings.escape_memory_time,
            "escape_memory_time",
            *self.escape_memory_time,
            0.001..=f32::INFINITY,
        );
    }

    pub(super) fn follow_debt(mut this: Gd<Self>) {
        let mut node = this.bind_mut();
        if let Some(thresholds) = node.debt_thresholds() {
            node.base_level = Annoyance::from_debt(node.player_debt, thresholds);
        }
        drop(node);
        Self::refresh_annoyance(this);
    }

    pub(super) fn refresh_annoyance(this: Gd<Self>) {
        let node = this.bind();
        let rules = node.character.brain().and_then(Brain::collector_rules);
        let modifiers = rules.and_then(|rules| rules.borrow().debt.as_ref().map(DebtTracker::modifiers));
        let level = modifiers.unwrap_or_default().apply(node.base_level, node.debt_thresholds());
        node.character.settings.mark_stale();
        drop(node);
        Self::set_current_annoyance(this, level);
    }

    pub(super) fn set_current_annoyance(mut this: Gd<Self>, level: Annoyance) {
        if std::mem::replace(&mut this.bind_mut().annoyance_level, level as i64) != level as i64 {
            emit(&this, "annoyance_changed", vslice![level as i64]);
        }
    }
}
