//! What reaches a character between two turns: noises, damage and alarms.

use glam::Vec3;

use super::look::Look;
use super::{Attitude, Clue, Contact, Perception, Presence, Sense, Sighting};
use crate::{Event, ObjectId, World, WorldId};

/// Of each kind. Further noises replace the faintest.
const MAX_WAITING: usize = 8;
const MAX_WALLS: usize = 4;
/// A noise on the floor is taken to be this far above it, so that the floor does not muffle it.
const NOISE_LIFT: f32 = 0.25;
/// What a hostile noise adds to suspicion. Noise alone never fills the meter.
const NOISE_SUSPICION: f32 = 0.25;
const MOST_NOISE_SUSPICION: f32 = 0.75;
/// The speed, in metres a second, at which steps are as loud as `Traits::noise`.
const RUN: f32 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Noise {
    pub world_id: WorldId,
    pub position: Vec3,
    /// Scales the range at which it is heard.
    pub loudness: f32,
    pub source: Option<ObjectId>,
    /// The steps of someone who is not hostile are nothing to look into.
    pub is_footstep: bool,
}

impl Noise {
    /// The seconds from one footstep to the next.
    pub const STEP_INTERVAL: f32 = 0.4;

    pub fn footstep(walker: &Presence) -> Option<Self> {
        let loudness = walker.traits.noise * (walker.velocity.with_y(0.0).length() / RUN).min(2.0);
        let (world_id, position, source) = (walker.world_id, walker.capsule.feet, Some(walker.id));
        (loudness > 0.01).then_some(Self { world_id, position, loudness, source, is_footstep: true })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Report {
    /// With the share of its range that it has come.
    Noise(Noise, f32),
    Damage(Option<ObjectId>),
    Alarm(Sighting),
}

impl Perception {
    /// `ear` is where it is now. Walls are looked for in its next turn.
    pub fn hear(&mut self, noise: Noise, ear: Vec3) {
        let faintness = noise.position.distance(ear) / (self.settings.hearing_range * noise.loudness);
        if faintness > 1.0 || faintness.is_nan() {
            return;
        }
        let noises = self.inbox.iter().enumerate().filter_map(|(index, report)| match report {
            Report::Noise(_, faintness) => Some((index, *faintness)),
            _ => None,
        });
        if noises.clone().count() < MAX_WAITING {
            self.inbox.push(Report::Noise(noise, faintness));
        } else if let Some((index, _)) =
            noises.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|most| most.1 > faintness)
        {
            self.inbox[index] = Report::Noise(noise, faintness);
        }
    }

    pub fn suffer(&mut self, source: Option<ObjectId>) {
        self.post(Report::Damage(source));
    }

    pub fn hear_alarm(&mut self, sighting: Sighting) {
        self.post(Report::Alarm(sighting));
    }

    fn post(&mut self, report: Report) {
        let is_alike = |other: &&Report| std::mem::discriminant(*other) == std::mem::discriminant(&report);
        if self.inbox.iter().filter(is_alike).count() < MAX_WAITING {
            self.inbox.push(report);
        }
    }
}

impl<W: World> Look<'_, W> {
    pub fn read_reports(&mut self) {
        // The clearest noise comes last, so that it is the clue that stays.
        let faintness =
            |report: &Report| if let Report::Noise(_, faintness) = report { *faintness } else { 0.0 };
        self.senses.inbox.sort_unstable_by(|a, b| faintness(a).total_cmp(&faintness(b)));
        while let Some(report) = self.senses.inbox.pop() {
            match report {
                Report::Noise(noise, faintness) => self.listen(noise, faintness),
                Report::Damage(source) => self.feel_damage(source),
                Report::Alarm(sighting) => self.believe(sighting),
            }
        }
    }

    fn listen(&mut self, noise: Noise, faintness: f32) {
        let source = noise.source.and_then(|id| self.find(id, false));
        let attitude = source
            .map(|source| self.senses.attitude_to(&source, self.senses.contact(source.id), self.roster));
        let is_of_note = !noise.is_footstep || attitude == Some(Attitude::Hostile);
        if noise.source == Some(self.body.id) || !is_of_note || !self.carries(noise, faintness) {
            return;
        }
        self.events.push(Event::NoiseHeard(noise.position, noise.source));
        if let Some(source) = source.filter(|_| attitude == Some(Attitude::Hostile)) {
            let is_on = self.senses.settings.meter.is_on;
            self.learn(&source, Sense::Hearing, |contact| {
                let raised = (contact.suspicion + NOISE_SUSPICION).min(MOST_NOISE_SUSPICION);
                contact.suspicion = contact.suspicion.max(if is_on { raised } else { 0.0 });
            });
        }
        self.senses.clue = Some(Clue { position: noise.position, found_at: self.senses.clock });
    }

    fn carries(&mut self, noise: Noise, mut faintness: f32) -> bool {
        let (muffling, origin) = (self.senses.settings.wall_muffling, noise.position + Vec3::Y * NOISE_LIFT);
        let (mut from, onward) = (self.body.eye, (origin - self.body.eye).normalize_or_zero());
        // Stopping short leaves out the wall or the bell that the noise is on.
        let to = origin - onward * NOISE_LIFT;
        for _ in 0..if muffling > 0.0 { MAX_WALLS } else { 0 } {
            let wall = ((to - from).dot(onward) > 0.0).then(|| self.world.occluder(from, to, noise.source));
            let Some(wall) = wall.flatten() else { break };
            // Seen from inside, a solid is not there: this is the thing that made the noise.
            if self.world.occluder(origin, wall.position - onward * 0.05, noise.source).is_none() {
                break;
            }
            faintness /= 1.0 - muffling;
            if faintness > 1.0 {
                return false;
            }
            from = wall.position + onward * 0.05;
        }
        true
    }

    fn feel_damage(&mut self, source: Option<ObjectId>) {
        match source.and_then(|id| self.find(id, true)) {
            Some(source) if self.senses.settings.is_ally(source.team) => {}
            Some(source) => self.learn(&source, Sense::Damage, |contact| {
                (contact.is_provoked, contact.pardoned_until) = (true, 0.0);
                contact.alert();
            }),
            None => {
                self.senses.clue = Some(Clue { position: self.body.position(), found_at: self.senses.clock })
            }
        }
    }

    /// An ally's word also unmasks a disguise, but turns nobody against a friend.
    pub fn believe(&mut self, sighting: Sighting) {
        let Some(target) = self.find(sighting.target, false) else { return };
        let is_pardoned =
            self.senses.contact(target.id).is_some_and(|known| known.pardoned_until > self.senses.clock);
        if !is_pardoned && self.senses.settings.true_attitude(self.roster, &target) == Attitude::Hostile {
            let told = Presence { capsule: sighting.capsule, velocity: sighting.velocity, ..target };
            self.learn(&told, Sense::Team, Contact::alert);
        }
    }

    /// For news of someone hostile from any sense but sight and touch.
    fn learn(&mut self, presence: &Presence, sense: Sense, change: impl FnOnce(&mut Contact)) {
        let known = self.senses.contact(presence.id).copied();
        let mut contact = known.unwrap_or(Contact { id: presence.id, ..Contact::default() });
        if sense == Sense::Damage || !contact.is_visible && known.is_none_or(|known| known.sense != sense) {
            self.events.push(Event::Sensed(presence.id, sense));
        }
        if !contact.is_visible {
            contact.note(presence, sense, self.senses.clock);
        }
        contact.attitude = Attitude::Hostile;
        change(&mut contact);
        self.remember(contact);
    }
}
