//! Six senses, and the memory that they feed.

mod contact;
mod look;
mod reports;
mod roster;
mod settings;
mod sight;
mod zone;

pub use contact::{Contact, Sense};
use glam::Vec3;
pub use reports::Noise;
use reports::Report;
pub use roster::{Band, Fellow, Presence, Roster, Sighting, Tag, Traits};
pub use settings::{Attitude, Meter, SenseSettings};
pub use sight::Verdict;
pub use zone::{Alarm, Zone};

use crate::{AgentBody, Event, ObjectId, UprightCapsule, World};

/// How many others a character keeps in mind.
pub(crate) const MAX_CONTACTS: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Calm,
    Investigating,
    Alerted,
}

/// Something worth a look.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clue {
    pub position: Vec3,
    pub found_at: f64,
}

/// Where a target that was given up on should be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trail {
    pub capsule: UprightCapsule,
    pub until: f64,
}

#[derive(Debug, Default)]
pub struct Perception {
    /// Its own game time, which stands still while it is paused.
    pub(crate) clock: f64,
    pub(crate) contacts: Vec<Contact>,
    pub(crate) target: Option<ObjectId>,
    pub(crate) clue: Option<Clue>,
    pub(crate) trail: Option<Trail>,
    /// Rises with each target that is given up on.
    pub(crate) escapes: u32,
    pub(crate) stage: Stage,
    inbox: Vec<Report>,
    /// Those in range and in the field of view, with their distances. Kept for its memory.
    candidates: Vec<(f32, ObjectId)>,
    /// Which of the further candidates get a ray next.
    cursor: usize,
    pub settings: SenseSettings,
}

impl Perception {
    pub fn now(&self) -> f64 {
        self.clock
    }

    /// The whole world has moved.
    pub fn shift(&mut self, by: Vec3) {
        let figures = self.contacts.iter_mut().map(|contact| &mut contact.capsule);
        let feet = figures
            .chain(self.trail.iter_mut().map(|trail| &mut trail.capsule))
            .map(|capsule| &mut capsule.feet);
        feet.chain(self.clue.iter_mut().map(|clue| &mut clue.position)).for_each(|position| *position += by);
    }

    pub fn contacts(&self) -> &[Contact] {
        &self.contacts
    }

    pub fn contact(&self, id: ObjectId) -> Option<&Contact> {
        self.contacts.iter().find(|contact| contact.id == id)
    }

    pub fn target(&self) -> Option<&Contact> {
        self.contact(self.target?)
    }

    pub fn stage(&self) -> Stage {
        self.stage
    }

    pub(crate) fn due_stage(&self) -> Stage {
        match (self.target, self.clue.is_some() || self.trail.is_some()) {
            (Some(_), _) => Stage::Alerted,
            (None, true) => Stage::Investigating,
            (None, false) => Stage::Calm,
        }
    }

    pub fn clue_position(&self) -> Option<Vec3> {
        self.clue.map(|clue| clue.position)
    }

    /// The highest of anyone, from 0 to 1.
    pub fn suspicion(&self) -> f32 {
        self.contacts.iter().fold(0.0, |highest, contact| contact.suspicion.max(highest))
    }

    /// Where the target, or else the one it is searching for, should be by now.
    pub fn predicted(&self) -> Option<UprightCapsule> {
        self.target().map(|target| target.predicted(self.clock)).or(self.trail.map(|trail| trail.capsule))
    }

    /// What it passes on to its allies: only what it sees itself, so that no rumour goes in circles.
    pub fn sighting(&self, body: &AgentBody, roster: &Roster) -> Option<Sighting> {
        let target = self.target().filter(|target| target.is_visible)?;
        let zone = roster.zone_at(body.world_id, body.capsule.middle());
        let sighting = Sighting { target: target.id, capsule: target.capsule, velocity: target.velocity };
        zone.is_none_or(|zone| zone.alarm != Alarm::Silent).then_some(sighting)
    }

    /// What is counting down, and the seconds left.
    pub fn timers(&self) -> impl Iterator<Item = (String, f64)> {
        let unseen = self.target().filter(|target| !target.is_visible);
        let giving_up = unseen.map(|target| ("Giving up", target.gives_up_at(&self.settings)));
        let timers = giving_up.into_iter().chain(self.trail.map(|trail| ("Searching", trail.until)));
        timers.map(|(name, until)| (name.to_owned(), (until - self.clock).max(0.0)))
    }

    /// The seconds until it has something to decide, whether or not it is its turn.
    pub fn time_to_next_deadline(&self) -> f64 {
        let unseen = self.target().filter(|target| !target.is_visible);
        let giving_up = unseen.map_or(f64::INFINITY, |target| target.gives_up_at(&self.settings));
        self.trail.map_or(giving_up, |trail| trail.until.min(giving_up)) - self.clock
    }

    /// Why it sees someone right now, or does not.
    pub fn explain(
        &self,
        body: &AgentBody,
        other: &Presence,
        roster: &Roster,
        world: &mut impl World,
    ) -> Verdict {
        let contact = self.contact(other.id);
        match sight::look_at(&self.settings, body, other, contact, world) {
            _ if other.world_id != body.world_id => Verdict::Ignored,
            Verdict::Seen if !self.settings.notices(self.attitude_to(other, contact, roster)) => {
                let is_hostile = self.settings.true_attitude(roster, other) == Attitude::Hostile;
                if is_hostile && self.settings.is_fooled(roster, other) {
                    Verdict::Disguised
                } else {
                    Verdict::Ignored
                }
            }
            verdict => verdict,
        }
    }

    /// A disguise does not fool one who watched it being put on.
    pub fn attitude_to(&self, other: &Presence, contact: Option<&Contact>, roster: &Roster) -> Attitude {
        match contact {
            Some(contact) if contact.is_provoked => Attitude::Hostile,
            Some(contact) if contact.pardoned_until > self.clock => Attitude::Neutral,
            // Nor does stepping out of a zone end the chase of a trespasser.
            Some(contact) if contact.is_alerted && contact.is_visible => {
                match self.settings.true_attitude(roster, other) {
                    Attitude::Neutral if other.heeds_zones && !roster.zones.is_empty() => Attitude::Hostile,
                    attitude => attitude,
                }
            }
            _ => self.settings.attitude(roster, other),
        }
    }

    /// Leaves someone alone for a while.
    pub(crate) fn pardon(&mut self, id: ObjectId, seconds: f32) {
        if let Some(contact) = self.contacts.iter_mut().find(|contact| contact.id == id) {
            (contact.suspicion, contact.is_provoked) = (0.0, false);
            contact.pardoned_until = self.clock + f64::from(seconds.max(1.0));
        }
    }

    /// Forgets all but its settings, and says so.
    pub fn forget(&mut self, events: &mut Vec<Event>) {
        events.extend((self.stage != Stage::Calm).then_some(Event::StageChanged(Stage::Calm)));
        *self = Self { settings: std::mem::take(&mut self.settings), ..Self::default() };
    }
}
