//! Runs one turn of a character's senses: those it knows, newcomers, stimuli, and then whom to go after.

use std::ops::ControlFlow;

use glam::Vec3;
use karst_movement::{AgentBody, MAX_DISTANCE, ObjectId};

use crate::event::CharacterEvent;
use crate::senses::contact::Contact;
use crate::senses::hearing::carries_through_walls;
use crate::senses::inbox::{NoiseEvent, Stimulus};
use crate::senses::index::CrowdIndex;
use crate::senses::perceivable::{Perceivable, SharedSighting};
use crate::senses::perception::{Clue, MAX_CONTACTS, Perception, SearchArea};
use crate::senses::queries::SenseQueries;
use crate::senses::settings::Attitude;
use crate::senses::sight::{SightResult, lines_of_sight, look_at};
use crate::senses::zone::AlarmMode;
use crate::states::Sense;
use crate::tag::NameTag;

/// Bodies never quite touch in physics, so this gap, in metres, counts as touching.
const TOUCH_GAP: f32 = 0.1;
/// In each turn, this many of the nearest newcomers get rays, and as many of the others by turns.
const RAYS_FOR_NEWCOMERS: usize = 4;
/// Another takes over as the target when it is this many times as urgent.
const TARGET_SWITCH_FACTOR: f32 = 2.0;
/// It listens to this many allies in one turn.
const MAX_WITNESSES: usize = 4;
/// A hostile noise adds this much to suspicion. Noise alone never fills the meter.
const NOISE_SUSPICION: f32 = 0.25;
const MAX_NOISE_SUSPICION: f32 = 0.75;

struct SenseUpdate<'a, W> {
    perception: &'a mut Perception,
    body: &'a AgentBody,
    crowd_index: &'a CrowdIndex,
    world: &'a mut W,
    events: &'a mut Vec<CharacterEvent>,
    elapsed: f32,
}

impl Perception {
    /// Senses the surroundings. `elapsed` is the game time since the last call.
    pub fn update(
        &mut self,
        body: &AgentBody,
        crowd_index: &CrowdIndex,
        world: &mut impl SenseQueries,
        elapsed: f32,
        events: &mut Vec<CharacterEvent>,
    ) {
        self.clock += f64::from(elapsed);
        let before = self.target().map(|target| (target.id, target.is_visible));
        let mut update = SenseUpdate { perception: self, body, crowd_index, world, events, elapsed };
        update.update_contacts();
        update.scan_for_newcomers();
        update.read_inbox();
        update.listen_to_allies();
        update.choose_target(before);
        update.update_stage();
    }
}

impl<W: SenseQueries> SenseUpdate<'_, W> {
    fn find(&mut self, id: ObjectId, may_be_unlisted: bool) -> Option<Perceivable> {
        let listed = self.crowd_index.get(id).copied();
        let found = listed.or_else(|| may_be_unlisted.then(|| self.world.locate(id))?);
        found.filter(|perceivable| perceivable.world_id == self.body.world_id && id != self.body.id)
    }

    fn update_contacts(&mut self) {
        for index in (0..self.perception.contacts.len()).rev() {
            let mut contact = self.perception.contacts[index];
            let perceivable = self.find(contact.id, contact.is_provoked);
            if perceivable.is_some_and(|perceivable| self.update_contact(&mut contact, &perceivable)) {
                self.perception.contacts[index] = contact;
            } else {
                self.perception.contacts.remove(index);
                self.events.push(CharacterEvent::Forgotten(contact.id));
            }
        }
    }

    /// Returns whether it is still remembered.
    fn update_contact(&mut self, contact: &mut Contact, perceivable: &Perceivable) -> bool {
        let now = self.perception.clock;
        let attitude = self.perception.attitude_to(perceivable, Some(contact), self.crowd_index);
        contact.attitude = attitude;
        // One who slips into a disguise unseen is still hunted where they were last seen.
        let settings = &self.perception.settings;
        let is_at_peace = attitude == Attitude::Friendly
            || contact.pardoned_until > now
            || attitude == Attitude::Neutral && !perceivable.is_subject_to_zones
            || attitude == Attitude::Neutral
                && self.crowd_index.zones.is_empty()
                && !settings.is_fooled(self.crowd_index, perceivable);
        contact.is_alerted &= !is_at_peace || contact.is_provoked;
        match settings.notices(attitude).then(|| self.perceive(perceivable, Some(contact))).flatten() {
            Some(sense) => self.on_perceived(contact, perceivable, sense),
            None => self.on_unperceived(contact),
        }
        let is_fresh = now - contact.sensed_at < f64::from(self.perception.settings.memory_time);
        contact.is_visible || contact.is_alerted || is_fresh || contact.pardoned_until > now
    }

    fn is_touching(&self, perceivable: &Perceivable) -> bool {
        self.perception.settings.feels_touch && self.body.capsule.gap(&perceivable.capsule) <= TOUCH_GAP
    }

    fn perceive(&mut self, perceivable: &Perceivable, contact: Option<&Contact>) -> Option<Sense> {
        let is_unknown = contact.is_none_or(|contact| !contact.is_alerted);
        let is_seen = look_at(&self.perception.settings, self.body, perceivable, contact, self.world)
            == SightResult::Seen;
        let is_felt = (is_unknown && self.perception.settings.meter.is_enabled || !is_seen)
            && self.is_touching(perceivable)
            && self
                .world
                .find_occluder(self.body.capsule.middle(), perceivable.capsule.middle(), Some(perceivable.id))
                .is_none();
        is_felt.then_some(Sense::Touch).or(is_seen.then_some(Sense::Sight))
    }

    /// Updates the contact of one who is seen or felt right now.
    fn on_perceived(&mut self, contact: &mut Contact, perceivable: &Perceivable, sense: Sense) {
        if !std::mem::replace(&mut contact.is_visible, true) {
            self.events.push(CharacterEvent::Sensed(contact.id, sense));
        }
        contact.record(perceivable, sense, self.perception.clock);
        let settings = &self.perception.settings;
        let meter = self.perception.settings.meter;
        if contact.attitude != Attitude::Hostile {
            return self.drain_suspicion(contact);
        }
        if meter.is_enabled && sense == Sense::Sight && !contact.is_alerted {
            let distance = self.body.capsule.feet.distance(perceivable.capsule.feet);
            let nearness = 1.5 - (distance / settings.sight_range(perceivable, false)).min(1.0);
            let trespass = if self.crowd_index.zone_status(perceivable).trespasses { 2.0 } else { 1.0 };
            let rate =
                nearness * trespass * perceivable.traits.visibility * perceivable.traits.conspicuousness;
            contact.suspicion += rate * self.elapsed / meter.fill_time;
            if contact.suspicion < 1.0 {
                // Once it is looking into something, any glimpse draws its eye.
                let is_worth_a_look =
                    contact.suspicion >= meter.investigate_at || self.perception.clue.is_some();
                if is_worth_a_look && contact.suspicion > 0.0 {
                    let position = self.body.goal_at(&perceivable.capsule);
                    self.perception.clue = Some(Clue { position, found_at: self.perception.clock });
                }
                return;
            }
        }
        if !contact.is_alerted {
            let zone = self.crowd_index.zone_at(self.body.world_id, self.body.capsule.middle());
            let zone = zone.filter(|zone| zone.alarm == AlarmMode::Raise);
            self.events
                .extend(zone.map(|zone| CharacterEvent::AlarmRaised { zone: zone.id, target: contact.id }));
        }
        contact.alert();
    }

    fn on_unperceived(&mut self, contact: &mut Contact) {
        let now = self.perception.clock;
        let settings = &self.perception.settings;
        if std::mem::take(&mut contact.is_visible) {
            contact.sensed_at = now;
            contact.predict_free_run(settings, self.world);
        }
        if !contact.is_alerted {
            self.drain_suspicion(contact);
        } else if now >= contact.gives_up_at(settings) {
            contact.is_alerted = false;
            if self.perception.target == Some(contact.id) {
                let until = now + f64::from(settings.search_time);
                self.perception.search_area =
                    Some(SearchArea { capsule: contact.predicted(f64::INFINITY), until });
                self.perception.escape_count = self.perception.escape_count.wrapping_add(1);
            }
            if contact.free_run_time > 0.0 {
                contact.sense = Sense::Prediction;
                self.events.push(CharacterEvent::Sensed(contact.id, Sense::Prediction));
            }
            self.drain_suspicion(contact);
        }
    }

    fn drain_suspicion(&self, contact: &mut Contact) {
        let meter = self.perception.settings.meter;
        let drained = self.elapsed * (1.0 + 3.0 * contact.traits.charisma) / meter.drain_time;
        contact.suspicion = if meter.is_enabled { (contact.suspicion - drained).max(0.0) } else { 0.0 };
    }

    fn scan_for_newcomers(&mut self) {
        let body = self.body;
        let crowd_index = self.crowd_index;
        let mut candidates = std::mem::take(&mut self.perception.candidates);
        let perception = &*self.perception;
        let settings = &self.perception.settings;
        // Touch reaches those whom it could not see.
        let radius = settings.longest_sight().max(2.0 * body.capsule.radius + body.capsule.height + 1.0);
        for filter in settings.filters() {
            crowd_index.in_sight(filter, body.capsule.feet, radius, |other| {
                if other.id != body.id
                    && other.world_id == body.world_id
                    && perception.contact(other.id).is_none()
                    && (lines_of_sight(settings, body, other, None).is_ok() || self.is_touching(other))
                {
                    let attitude = settings.attitude(crowd_index, other);
                    let behind_all_foes =
                        if attitude == Attitude::Hostile { 0.0 } else { 2.0 * MAX_DISTANCE };
                    let rank = body.capsule.feet.distance(other.capsule.feet) + behind_all_foes;
                    candidates.extend(settings.notices(attitude).then_some((rank, other.id)));
                }
            });
        }
        if !candidates.is_empty() {
            let nearest = RAYS_FOR_NEWCOMERS.min(candidates.len());
            candidates.select_nth_unstable_by(nearest - 1, |a, b| a.0.total_cmp(&b.0));
            let (near, far) = candidates.split_at_mut(nearest);
            // The order must be the same in each turn, so that the cursor gets to everyone.
            far.sort_unstable_by_key(|(_, id)| id.0);
            self.perception.cursor = (self.perception.cursor + RAYS_FOR_NEWCOMERS) % far.len().max(1);
            let by_turns =
                far.iter().cycle().skip(self.perception.cursor).take(RAYS_FOR_NEWCOMERS.min(far.len()));
            near.iter().chain(by_turns).for_each(|&(_, id)| self.look_at_newcomer(id));
            candidates.clear();
        }
        self.perception.candidates = candidates;
    }

    fn look_at_newcomer(&mut self, id: ObjectId) {
        let Some(perceivable) = self.find(id, false).filter(|_| self.perception.contact(id).is_none()) else {
            return;
        };
        let attitude = self.perception.settings.attitude(self.crowd_index, &perceivable);
        let mut contact = Contact { id, attitude, is_visible: true, ..Contact::default() };
        contact.record(&perceivable, Sense::Sight, self.perception.clock);
        if self.slot_for(&contact).is_some()
            && let Some(sense) = self.perceive(&perceivable, None)
        {
            contact.is_visible = false;
            self.on_perceived(&mut contact, &perceivable, sense);
            self.remember(contact);
        }
    }

    /// Returns where a contact can be stored. With a full memory, it replaces one who matters clearly less.
    fn slot_for(&self, newcomer: &Contact) -> Option<usize> {
        let Perception { contacts, settings, target, .. } = &*self.perception;
        let known = contacts.iter().position(|contact| contact.id == newcomer.id);
        if known.is_some() || contacts.len() < MAX_CONTACTS {
            return known.or(Some(contacts.len()));
        }
        let worth = |contact: &Contact| {
            let share = if contact.attitude == Attitude::Hostile { 1.0 } else { 1e-3 };
            contact.urgency(settings, self.body)
                * share
                * if contact.is_visible || contact.is_alerted { 1.0 } else { 0.1 }
        };
        let others = contacts.iter().enumerate().filter(|(_, contact)| Some(contact.id) != *target);
        let (index, least) = others.min_by(|a, b| worth(a.1).total_cmp(&worth(b.1)))?;
        (worth(newcomer) > 1.2 * worth(least)).then_some(index)
    }

    fn remember(&mut self, contact: Contact) {
        let Some(index) = self.slot_for(&contact) else { return };
        match self.perception.contacts.get_mut(index) {
            Some(place) => {
                self.events.extend((place.id != contact.id).then_some(CharacterEvent::Forgotten(place.id)));
                *place = contact;
            }
            None => self.perception.contacts.push(contact),
        }
    }

    fn listen_to_allies(&mut self) {
        let settings = &self.perception.settings;
        if settings.team == NameTag::NONE && settings.friendly_teams.is_empty()
            || self.perception.target().is_some_and(|target| target.is_visible)
        {
            return;
        }
        let mut heard = [None; MAX_WITNESSES];
        let mut count = 0;
        self.crowd_index.witnesses_near(
            self.body.world_id,
            self.body.capsule.feet,
            settings.ally_range,
            |team, sighting| {
                if settings.is_ally(team) {
                    heard[count] = Some(*sighting);
                    count += 1;
                }
                if count == MAX_WITNESSES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        heard.into_iter().flatten().for_each(|sighting| self.accept_sighting(sighting));
    }

    fn choose_target(&mut self, before: Option<(ObjectId, bool)>) {
        let perception = &mut *self.perception;
        let urgency = |contact: &Contact| {
            contact.urgency(&perception.settings, self.body)
                * if perception.target == Some(contact.id) { TARGET_SWITCH_FACTOR } else { 1.0 }
        };
        let alerted = perception.contacts.iter().filter(|contact| contact.is_alerted);
        let chosen = alerted.max_by(|a, b| urgency(a).total_cmp(&urgency(b)));
        let after = chosen.map(|target| (target.id, target.is_visible));
        perception.target = after.map(|(id, _)| id);
        if before != after {
            self.events
                .extend(before.filter(|before| before.1).map(|(id, _)| CharacterEvent::TargetLost(id)));
            self.events
                .extend(after.filter(|after| after.1).map(|(id, _)| CharacterEvent::TargetSpotted(id)));
            let is_another = before.map(|(id, _)| id) != perception.target;
            self.events.extend(is_another.then_some(CharacterEvent::TargetChanged(perception.target)));
        }
    }

    fn update_stage(&mut self) {
        let perception = &mut *self.perception;
        let now = perception.clock;
        let is_free = perception.target.is_none();
        let memory_time = f64::from(perception.settings.memory_time);
        perception.clue = perception.clue.filter(|clue| is_free && now - clue.found_at <= memory_time);
        perception.search_area =
            perception.search_area.filter(|search_area| is_free && now < search_area.until);
        let stage = perception.derived_stage();
        if std::mem::replace(&mut perception.stage, stage) != stage {
            self.events.push(CharacterEvent::StageChanged(stage));
        }
    }

    fn read_inbox(&mut self) {
        self.perception.inbox.sort();
        while let Some(report) = self.perception.inbox.pop() {
            match report {
                Stimulus::Noise(noise, faintness) => self.listen(noise, faintness),
                Stimulus::Damage(source) => self.react_to_damage(source, Sense::Damage, self.body.position()),
                Stimulus::AllyDamage { ally, position, source } => {
                    self.events.push(CharacterEvent::AllyDamaged { ally, source });
                    self.react_to_damage(source, Sense::Team, position);
                }
                Stimulus::Alarm(sighting) => self.accept_sighting(sighting),
            }
        }
    }

    fn listen(&mut self, noise: NoiseEvent, faintness: f32) {
        let source = noise.source.and_then(|id| self.find(id, false));
        let attitude = source.map(|source| {
            self.perception.attitude_to(&source, self.perception.contact(source.id), self.crowd_index)
        });
        let is_of_note = !noise.is_footstep || attitude == Some(Attitude::Hostile);
        let muffling = self.perception.settings.wall_muffling;
        if noise.source == Some(self.body.id)
            || !is_of_note
            || !carries_through_walls(self.world, self.body.eye, noise, faintness, muffling)
        {
            return;
        }
        self.events.push(CharacterEvent::NoiseHeard(noise.position, noise.source));
        if let Some(source) = source.filter(|_| attitude == Some(Attitude::Hostile)) {
            let is_enabled = self.perception.settings.meter.is_enabled;
            self.learn(&source, Sense::Hearing, |contact| {
                let raised = (contact.suspicion + NOISE_SUSPICION).min(MAX_NOISE_SUSPICION);
                contact.suspicion = contact.suspicion.max(if is_enabled { raised } else { 0.0 });
            });
        }
        self.perception.clue = Some(Clue { position: noise.position, found_at: self.perception.clock });
    }

    /// Without a source, it looks into the place where the victim stood.
    fn react_to_damage(&mut self, source: Option<ObjectId>, sense: Sense, position: Vec3) {
        match source.and_then(|id| self.find(id, true)) {
            Some(source) if self.perception.settings.is_ally(source.team) => {}
            Some(source) => self.learn(&source, sense, |contact| {
                contact.is_provoked = true;
                contact.pardoned_until = 0.0;
                contact.alert();
            }),
            None => self.perception.clue = Some(Clue { position, found_at: self.perception.clock }),
        }
    }

    /// An ally's word also unmasks a disguise, but turns nobody against a friend.
    fn accept_sighting(&mut self, sighting: SharedSighting) {
        let Some(target) = self.find(sighting.target, false) else { return };
        let is_pardoned = self
            .perception
            .contact(target.id)
            .is_some_and(|known| known.pardoned_until > self.perception.clock);
        if !is_pardoned
            && self.perception.settings.true_attitude(self.crowd_index, &target) == Attitude::Hostile
        {
            let told = Perceivable { capsule: sighting.capsule, velocity: sighting.velocity, ..target };
            self.learn(&told, Sense::Team, Contact::alert);
        }
    }

    /// Takes in news of someone hostile from any sense but sight and touch.
    fn learn(&mut self, perceivable: &Perceivable, sense: Sense, change: impl FnOnce(&mut Contact)) {
        let known = self.perception.contact(perceivable.id).copied();
        let mut contact = known.unwrap_or(Contact { id: perceivable.id, ..Contact::default() });
        if sense == Sense::Damage || !contact.is_visible && known.is_none_or(|known| known.sense != sense) {
            self.events.push(CharacterEvent::Sensed(perceivable.id, sense));
        }
        if !contact.is_visible {
            contact.record(perceivable, sense, self.perception.clock);
        }
        contact.attitude = Attitude::Hostile;
        change(&mut contact);
        self.remember(contact);
    }
}
