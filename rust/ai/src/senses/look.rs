//! One turn of a character's senses: those it knows, newcomers, reports, and then whom to go after.

use std::ops::ControlFlow;

use super::sight::{lines_of_sight, look_at};
use super::{
    Alarm, Attitude, Clue, Contact, MAX_CONTACTS, Perception, Presence, Roster, Sense, Tag, Trail, Verdict,
};
use crate::{AgentBody, Event, ObjectId, World};

/// Bodies never quite touch in physics, so this gap, in metres, counts as touching.
const TOUCH: f32 = 0.1;
/// Of newcomers in the field of view, the nearest few get rays in each turn, and as many others by turns.
const CANDIDATES: usize = 4;
/// Another takes over as the target when it is this many times as urgent.
const CLEARLY: f32 = 2.0;
/// How many allies it listens to in one turn.
const MAX_WITNESSES: usize = 4;

pub(super) struct Look<'a, W> {
    pub senses: &'a mut Perception,
    pub body: &'a AgentBody,
    pub roster: &'a Roster,
    pub world: &'a mut W,
    pub events: &'a mut Vec<Event>,
    elapsed: f32,
}

impl Perception {
    /// `elapsed` is the game time since the last call.
    pub fn look(
        &mut self,
        body: &AgentBody,
        roster: &Roster,
        world: &mut impl World,
        elapsed: f32,
        events: &mut Vec<Event>,
    ) {
        self.clock += f64::from(elapsed);
        let before = self.target().map(|target| (target.id, target.is_visible));
        let mut look = Look { senses: self, body, roster, world, events, elapsed };
        look.follow_contacts();
        look.scan();
        look.read_reports();
        look.listen_to_allies();
        look.choose_target(before);
        look.settle_stage();
    }
}

impl<W: World> Look<'_, W> {
    pub fn find(&mut self, id: ObjectId, beyond_the_roster: bool) -> Option<Presence> {
        let listed = self.roster.get(id).copied();
        let found = listed.or_else(|| beyond_the_roster.then(|| self.world.locate(id))?);
        found.filter(|presence| presence.world_id == self.body.world_id && id != self.body.id)
    }

    fn follow_contacts(&mut self) {
        for index in (0..self.senses.contacts.len()).rev() {
            let mut contact = self.senses.contacts[index];
            let presence = self.find(contact.id, contact.is_provoked);
            if presence.is_some_and(|presence| self.follow(&mut contact, &presence)) {
                self.senses.contacts[index] = contact;
            } else {
                self.senses.contacts.remove(index);
                self.events.push(Event::Forgotten(contact.id));
            }
        }
    }

    /// Returns whether it is still remembered.
    fn follow(&mut self, contact: &mut Contact, presence: &Presence) -> bool {
        let (now, attitude) =
            (self.senses.clock, self.senses.attitude_to(presence, Some(contact), self.roster));
        contact.attitude = attitude;
        // One who slips into a disguise unseen is still hunted where they were last seen.
        let settings = &self.senses.settings;
        let is_at_peace = attitude == Attitude::Friendly
            || contact.pardoned_until > now
            || attitude == Attitude::Neutral && !presence.heeds_zones
            || attitude == Attitude::Neutral
                && self.roster.zones.is_empty()
                && !settings.is_fooled(self.roster, presence);
        contact.is_alerted &= !is_at_peace || contact.is_provoked;
        match settings.notices(attitude).then(|| self.perceive(presence, Some(contact))).flatten() {
            Some(sense) => self.take_in(contact, presence, sense),
            None => self.miss(contact),
        }
        let is_fresh = now - contact.sensed_at < f64::from(self.senses.settings.memory_time);
        contact.is_visible || contact.is_alerted || is_fresh || contact.pardoned_until > now
    }

    fn is_touching(&self, presence: &Presence) -> bool {
        self.senses.settings.feels_touch && self.body.capsule.gap(&presence.capsule) <= TOUCH
    }

    fn perceive(&mut self, presence: &Presence, contact: Option<&Contact>) -> Option<Sense> {
        let is_unknown = contact.is_none_or(|contact| !contact.is_alerted);
        let is_seen =
            look_at(&self.senses.settings, self.body, presence, contact, self.world) == Verdict::Seen;
        let is_felt = (is_unknown && self.senses.settings.meter.is_on || !is_seen)
            && self.is_touching(presence)
            && self
                .world
                .occluder(self.body.capsule.middle(), presence.capsule.middle(), Some(presence.id))
                .is_none();
        is_felt.then_some(Sense::Touch).or(is_seen.then_some(Sense::Sight))
    }

    /// For one who is seen or felt right now.
    fn take_in(&mut self, contact: &mut Contact, presence: &Presence, sense: Sense) {
        if !std::mem::replace(&mut contact.is_visible, true) {
            self.events.push(Event::Sensed(contact.id, sense));
        }
        contact.note(presence, sense, self.senses.clock);
        let (settings, meter) = (&self.senses.settings, self.senses.settings.meter);
        if contact.attitude != Attitude::Hostile {
            return self.calm_down(contact);
        }
        if meter.is_on && sense == Sense::Sight && !contact.is_alerted {
            let distance = self.body.capsule.feet.distance(presence.capsule.feet);
            let nearness = 1.5 - (distance / settings.sight_range(presence, false)).min(1.0);
            let trespass = if self.roster.standing(presence).trespasses { 2.0 } else { 1.0 };
            let rate = nearness * trespass * presence.traits.visibility * presence.traits.conspicuousness;
            contact.suspicion += rate * self.elapsed / meter.fill_time;
            if contact.suspicion < 1.0 {
                // Once it is looking into something, any glimpse draws its eye.
                let is_worth_a_look = contact.suspicion >= meter.investigate_at || self.senses.clue.is_some();
                if is_worth_a_look && contact.suspicion > 0.0 {
                    let position = self.body.goal_at(&presence.capsule);
                    self.senses.clue = Some(Clue { position, found_at: self.senses.clock });
                }
                return;
            }
        }
        if !contact.is_alerted {
            let zone = self.roster.zone_at(self.body.world_id, self.body.capsule.middle());
            let zone = zone.filter(|zone| zone.alarm == Alarm::Raise);
            self.events.extend(zone.map(|zone| Event::AlarmRaised { zone: zone.id, target: contact.id }));
        }
        contact.alert();
    }

    fn miss(&mut self, contact: &mut Contact) {
        let (now, settings) = (self.senses.clock, &self.senses.settings);
        if std::mem::take(&mut contact.is_visible) {
            contact.sensed_at = now;
            contact.lose(settings, self.world);
        }
        if !contact.is_alerted {
            self.calm_down(contact);
        } else if now >= contact.gives_up_at(settings) {
            contact.is_alerted = false;
            if self.senses.target == Some(contact.id) {
                let until = now + f64::from(settings.search_time);
                self.senses.trail = Some(Trail { capsule: contact.predicted(f64::INFINITY), until });
                self.senses.escapes = self.senses.escapes.wrapping_add(1);
            }
            if contact.free_run > 0.0 {
                contact.sense = Sense::Prediction;
                self.events.push(Event::Sensed(contact.id, Sense::Prediction));
            }
            self.calm_down(contact);
        }
    }

    fn calm_down(&self, contact: &mut Contact) {
        let meter = self.senses.settings.meter;
        let drained = self.elapsed * (1.0 + 3.0 * contact.traits.charisma) / meter.drain_time;
        contact.suspicion = if meter.is_on { (contact.suspicion - drained).max(0.0) } else { 0.0 };
    }

    fn scan(&mut self) {
        let (body, roster, mut candidates) =
            (self.body, self.roster, std::mem::take(&mut self.senses.candidates));
        let (senses, settings) = (&*self.senses, &self.senses.settings);
        // Touch reaches those whom it could not see.
        let radius = settings.longest_sight().max(2.0 * body.capsule.radius + body.capsule.height + 1.0);
        for band in settings.bands() {
            roster.in_sight(band, body.capsule.feet, radius, |other| {
                if other.id != body.id
                    && other.world_id == body.world_id
                    && senses.contact(other.id).is_none()
                    && (lines_of_sight(settings, body, other, None).is_ok() || self.is_touching(other))
                {
                    let attitude = settings.attitude(roster, other);
                    let behind_all_foes =
                        if attitude == Attitude::Hostile { 0.0 } else { 2.0 * crate::MAX_DISTANCE };
                    let rank = body.capsule.feet.distance(other.capsule.feet) + behind_all_foes;
                    candidates.extend(settings.notices(attitude).then_some((rank, other.id)));
                }
            });
        }
        if !candidates.is_empty() {
            let nearest = CANDIDATES.min(candidates.len());
            candidates.select_nth_unstable_by(nearest - 1, |a, b| a.0.total_cmp(&b.0));
            let (near, far) = candidates.split_at_mut(nearest);
            // A steady order, so that the cursor gets to each.
            far.sort_unstable_by_key(|(_, id)| id.0);
            self.senses.cursor = (self.senses.cursor + CANDIDATES) % far.len().max(1);
            let by_turns = far.iter().cycle().skip(self.senses.cursor).take(CANDIDATES.min(far.len()));
            near.iter().chain(by_turns).for_each(|&(_, id)| self.meet(id));
            candidates.clear();
        }
        self.senses.candidates = candidates;
    }

    fn meet(&mut self, id: ObjectId) {
        let Some(presence) = self.find(id, false).filter(|_| self.senses.contact(id).is_none()) else {
            return;
        };
        let attitude = self.senses.settings.attitude(self.roster, &presence);
        let mut contact = Contact { id, attitude, is_visible: true, ..Contact::default() };
        contact.note(&presence, Sense::Sight, self.senses.clock);
        if self.place_for(&contact).is_some()
            && let Some(sense) = self.perceive(&presence, None)
        {
            contact.is_visible = false;
            self.take_in(&mut contact, &presence, sense);
            self.remember(contact);
        }
    }

    /// With a full memory, that of one who matters clearly less.
    fn place_for(&self, newcomer: &Contact) -> Option<usize> {
        let Perception { contacts, settings, target, .. } = &*self.senses;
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

    pub fn remember(&mut self, contact: Contact) {
        let Some(index) = self.place_for(&contact) else { return };
        match self.senses.contacts.get_mut(index) {
            Some(place) => {
                self.events.extend((place.id != contact.id).then_some(Event::Forgotten(place.id)));
                *place = contact;
            }
            None => self.senses.contacts.push(contact),
        }
    }

    fn listen_to_allies(&mut self) {
        let settings = &self.senses.settings;
        if settings.team == Tag::NONE && settings.friendly_teams.is_empty()
            || self.senses.target().is_some_and(|target| target.is_visible)
        {
            return;
        }
        let (mut heard, mut count) = ([None; MAX_WITNESSES], 0);
        self.roster.witnesses_near(
            self.body.world_id,
            self.body.capsule.feet,
            settings.ally_range,
            |team, sighting| {
                if settings.is_ally(team) {
                    (heard[count], count) = (Some(*sighting), count + 1);
                }
                if count == MAX_WITNESSES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        heard.into_iter().flatten().for_each(|sighting| self.believe(sighting));
    }

    fn choose_target(&mut self, before: Option<(ObjectId, bool)>) {
        let senses = &mut *self.senses;
        let urgency = |contact: &Contact| {
            contact.urgency(&senses.settings, self.body)
                * if senses.target == Some(contact.id) { CLEARLY } else { 1.0 }
        };
        let alerted = senses.contacts.iter().filter(|contact| contact.is_alerted);
        let chosen = alerted.max_by(|a, b| urgency(a).total_cmp(&urgency(b)));
        let after = chosen.map(|target| (target.id, target.is_visible));
        senses.target = after.map(|(id, _)| id);
        if before != after {
            self.events.extend(before.filter(|before| before.1).map(|(id, _)| Event::TargetLost(id)));
            self.events.extend(after.filter(|after| after.1).map(|(id, _)| Event::TargetSpotted(id)));
            let is_another = before.map(|(id, _)| id) != senses.target;
            self.events.extend(is_another.then_some(Event::TargetChanged(senses.target)));
        }
    }

    fn settle_stage(&mut self) {
        let senses = &mut *self.senses;
        let (now, is_free) = (senses.clock, senses.target.is_none());
        let memory_time = f64::from(senses.settings.memory_time);
        senses.clue = senses.clue.filter(|clue| is_free && now - clue.found_at <= memory_time);
        senses.trail = senses.trail.filter(|trail| is_free && now < trail.until);
        let stage = senses.due_stage();
        if std::mem::replace(&mut senses.stage, stage) != stage {
            self.events.push(Event::StageChanged(stage));
        }
    }
}
