//! What only a collector has: annoyance, and a look of its own.

use godot::prelude::*;
use karst_ai::{Annoyance, State};
use karst_base::check_range;

use super::DebtCollectorAI;
use crate::member::Reading;
use crate::placeholder;
use karst_scene::character::bounds::local_bounds;
use karst_scene::objects::emit;
use karst_scene::watched::{DISTANCES, SPEEDS};

macro_rules! named {
    ($node:ident: $($property:ident),*) => {
        [$((stringify!($property), *$node.$property)),*]
    };
}

impl DebtCollectorAI {
    fn debts(&self) -> [i64; 3] {
        [self.annoyed_debt, self.angry_debt, self.infuriated_debt]
    }

    pub(super) fn read(&self, reading: &mut Reading) {
        self.read_acting(reading);
        self.read_senses(reading);
        let Reading { config, senses, checks, .. } = reading;
        let (settings, current) = (&mut config.settings, Annoyance::ALL[self.annoyance_level as usize]);
        let tempers = [
            named!(self: normal_patrol_speed, normal_chase_speed, normal_sight_radius, normal_lose_sight_radius),
            named!(self: annoyed_patrol_speed, annoyed_chase_speed, annoyed_sight_radius, annoyed_lose_sight_radius),
            named!(self: angry_patrol_speed, angry_chase_speed, angry_sight_radius, angry_lose_sight_radius),
            named!(self: infuriated_patrol_speed, infuriated_chase_speed, infuriated_sight_radius, infuriated_lose_sight_radius),
        ];
        for (temper, [patrol, chase, sight, lose]) in config.tempers.0.iter_mut().zip(tempers) {
            checks.number(&mut temper.patrol_speed, patrol.0, patrol.1, SPEEDS);
            checks.number(&mut temper.chase_speed, chase.0, chase.1, SPEEDS);
            checks.number(&mut temper.sight_radius, sight.0, sight.1, DISTANCES);
            checks.number(&mut temper.lose_sight_radius, lose.0, lose.1, DISTANCES);
        }
        let radii = config.tempers.0.map(|temper| (temper.sight_radius, temper.lose_sight_radius));
        let (temper, grudge) = (config.tempers.0[current as usize], self.member.character.mood().grudge);
        let raised = Annoyance::ALL.map(|level| radii[level.raised(grudge) as usize]);
        senses.sight = radii[current as usize];
        senses.sight_by_debt = self.annoyance_from_debt.then_some((self.debts(), raised));
        (settings.patrol_speed, settings.chase_speed) = (temper.patrol_speed, temper.chase_speed);
        (settings.debt, settings.annoyance, config.is_enabled) = (self.player_debt, current, *self.enabled);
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
        if node.annoyance_from_debt {
            node.base_level = Annoyance::from_debt(node.player_debt, node.debts());
        }
        drop(node);
        Self::refresh_annoyance(this);
    }

    pub(crate) fn refresh_annoyance(this: Gd<Self>) {
        let node = this.bind();
        let mood = node.member.character.mood();
        let own_debt = mood.target_debt.filter(|_| node.annoyance_from_debt);
        let level = own_debt.map_or(node.base_level, |debt| Annoyance::from_debt(debt, node.debts()));
        node.member.reread();
        drop(node);
        Self::show_annoyance(this, level.raised(mood.grudge));
    }

    pub(super) fn show_annoyance(mut this: Gd<Self>, level: Annoyance) {
        if std::mem::replace(&mut this.bind_mut().annoyance_level, level as i64) != level as i64 {
            emit(&this, "annoyance_changed", vslice![level as i64]);
        }
    }

    fn flies(&self) -> bool {
        self.grid.is_some() && !self.get_nav_grid().is_some_and(|grid| grid.bind().is_for_walking())
    }

    pub(super) fn warnings(&self) -> PackedStringArray {
        let mut warnings = Reading::trial(|reading| self.read(reading)).warnings();
        let size = local_bounds(&self.to_gd().upcast()).size;
        let radius = size.x.max(size.z).max(if self.flies() { size.y } else { 0.0 }) / 2.0;
        if self.get_nav_grid().is_some_and(|grid| grid.bind().clearance() < radius) {
            warnings.push(&format!(
                "It is too big for its grid's paths. Raise the grid's agent_radius to {radius:.2}."
            ));
        }
        warnings
    }

    pub(super) fn grid_changed(&mut self) {
        self.queue_placeholders();
    }

    pub(super) fn queue_placeholders(&mut self) {
        if self.base().is_node_ready() && !std::mem::replace(&mut self.are_placeholders_due, true) {
            self.base_mut().call_deferred("_refresh_placeholders", &[]);
        }
    }

    pub(super) fn refresh_placeholders(mut this: Gd<Self>) {
        // Set while the stand-ins come and go, so that they do not ask for another round.
        this.bind_mut().are_placeholders_due = true;
        let flies = this.bind().flies();
        placeholder::refresh(&mut this.clone().upcast(), flies);
        Self::show_mood(&this);
        this.bind_mut().are_placeholders_due = false;
        this.bind().member.invalidate();
        this.update_configuration_warnings();
    }

    pub(crate) fn show_mood(this: &Gd<Self>) {
        let (flies, state) = (this.bind().flies(), this.bind().member.readout().state);
        placeholder::show_mood(this, flies, state == State::Chase);
    }
}
