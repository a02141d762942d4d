//! What one character's senses know.

use glam::Vec3;
use karst_movement::{AgentBody, ObjectId, UprightCapsule};

use crate::event::CharacterEvent;
use crate::senses::contact::Contact;
use crate::senses::inbox::{NoiseEvent, Stimulus, StimulusInbox};
use crate::senses::index::CrowdIndex;
use crate::senses::perceivable::{Perceivable, SharedSighting};
use crate::senses::queries::SenseQueries;
use crate::senses::settings::{Attitude, SenseSettings};
use crate::senses::sight::{SightResult, look_at};
use crate::senses::zone::AlarmMode;
use crate::states::AlertStage;

/// A character keeps this many others in mind.
pub(crate) const MAX_CONTACTS: usize = 16;

/// Something worth a look.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clue {
    pub position: Vec3,
    pub found_at: f64,
}

/// Where a target that was given up on should be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SearchArea {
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
    pub(crate) search_area: Option<SearchArea>,
    /// This rises with each target that is given up on.
    pub(crate) escape_count: u32,
    pub(crate) stage: AlertStage,
    pub(super) inbox: StimulusInbox,
    /// Scratch space for the newcomers in view and their distances. It is a field so that a turn allocates nothing.
    pub(super) candidates: Vec<(f32, ObjectId)>,
    /// The next rays go to the further candidates from this index on.
    pub(super) cursor: usize,
    pub settings: SenseSettings,
}

impl Perception {
    pub fn now(&self) -> f64 {
        self.clock
    }

    /// Moves the positions that it remembers, after the whole world has moved.
    pub fn shift_origin(&mut self, by: Vec3) {
        let figures = self.contacts.iter_mut().map(|contact| &mut contact.capsule);
        let feet = figures
            .chain(self.search_area.iter_mut().map(|search_area| &mut search_area.capsule))
            .map(|capsule| &mut capsule.feet);
        feet.chain(self.clue.iter_mut().map(|clue| &mut clue.position)).for_each(|position| *position += by);
    }

    /// `ear` is where the character is now. Walls are looked for in its next turn.
    pub fn hear(&mut self, noise: NoiseEvent, ear: Vec3) {
        let faintness = noise.position.distance(ear) / (self.settings.hearing_range * noise.loudness);
        self.inbox.add_noise(noise, faintness);
    }

    pub fn report_damage(&mut self, source: Option<ObjectId>) {
        self.inbox.add(Stimulus::Damage(source));
    }

    /// Checks whether it would learn of damage to `victim` while it stands at `position`.
    pub fn notices_damage_to(&self, victim: &Perceivable, position: Vec3) -> bool {
        let settings = &self.settings;
        settings.notices_ally_damage
            && settings.is_ally(victim.team)
            && position.distance(victim.capsule.feet) <= settings.ally_range
    }

    pub fn report_ally_damage(&mut self, victim: &Perceivable, source: Option<ObjectId>) {
        self.inbox.add(Stimulus::AllyDamage { ally: victim.id, position: victim.capsule.feet, source });
    }

    pub fn hear_alarm(&mut self, sighting: SharedSighting) {
        self.inbox.add(Stimulus::Alarm(sighting));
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

    pub fn stage(&self) -> AlertStage {
        self.stage
    }

    pub(crate) fn derived_stage(&self) -> AlertStage {
        match (self.target, self.clue.is_some() || self.search_area.is_some()) {
            (Some(_), _) => AlertStage::Alerted,
            (None, true) => AlertStage::Investigating,
            (None, false) => AlertStage::Calm,
        }
    }

    pub fn clue_position(&self) -> Option<Vec3> {
        self.clue.map(|clue| clue.position)
    }

    /// Returns the highest suspicion of anyone, from 0 to 1.
    pub fn suspicion(&self) -> f32 {
        self.contacts.iter().fold(0.0, |highest, contact| contact.suspicion.max(highest))
    }

    /// Returns where the target, or else the one it is searching for, should be by now.
    pub fn predicted(&self) -> Option<UprightCapsule> {
        self.target()
            .map(|target| target.predicted(self.clock))
            .or(self.search_area.map(|search_area| search_area.capsule))
    }

    /// Returns what it tells its allies. That is only what it sees itself, so that no rumour goes in circles.
    pub fn sighting(&self, body: &AgentBody, crowd_index: &CrowdIndex) -> Option<SharedSighting> {
        let target = self.target().filter(|target| target.is_visible)?;
        let zone = crowd_index.zone_at(body.world_id, body.capsule.middle());
        let sighting =
            SharedSighting { target: target.id, capsule: target.capsule, velocity: target.velocity };
        zone.is_none_or(|zone| zone.alarm != AlarmMode::Silent).then_some(sighting)
    }

    /// Lists what is counting down, with the seconds left.
    pub fn timers(&self) -> impl Iterator<Item = (String, f64)> {
        let unseen = self.target().filter(|target| !target.is_visible);
        let giving_up = unseen.map(|target| ("Giving up", target.gives_up_at(&self.settings)));
        let timers =
            giving_up.into_iter().chain(self.search_area.map(|search_area| ("Searching", search_area.until)));
        timers.map(|(name, until)| (name.to_owned(), (until - self.clock).max(0.0)))
    }

    /// Returns the seconds until it has something to decide, whether or not that is in its turn.
    pub fn time_to_next_deadline(&self) -> f64 {
        let unseen = self.target().filter(|target| !target.is_visible);
        let giving_up = unseen.map_or(f64::INFINITY, |target| target.gives_up_at(&self.settings));
        self.search_area.map_or(giving_up, |search_area| search_area.until.min(giving_up)) - self.clock
    }

    /// Tells why it sees someone right now, or does not.
    pub fn explain(
        &self,
        body: &AgentBody,
        other: &Perceivable,
        crowd_index: &CrowdIndex,
        world: &mut impl SenseQueries,
    ) -> SightResult {
        let contact = self.contact(other.id);
        match look_at(&self.settings, body, other, contact, world) {
            _ if other.world_id != body.world_id => SightResult::Ignored,
            SightResult::Seen if !self.settings.notices(self.attitude_to(other, contact, crowd_index)) => {
                let is_hostile = self.settings.true_attitude(crowd_index, other) == Attitude::Hostile;
                if is_hostile && self.settings.is_fooled(crowd_index, other) {
                    SightResult::Disguised
                } else {
                    SightResult::Ignored
                }
            }
            sight_result => sight_result,
        }
    }

    /// A disguise does not fool one who watched it being put on.
    pub fn attitude_to(
        &self,
        other: &Perceivable,
        contact: Option<&Contact>,
        crowd_index: &CrowdIndex,
    ) -> Attitude {
        match contact {
            Some(contact) if contact.is_provoked => Attitude::Hostile,
            Some(contact) if contact.pardoned_until > self.clock => Attitude::Neutral,
            // Nor does stepping out of a zone end the chase of a trespasser.
            Some(contact) if contact.is_alerted && contact.is_visible => {
                match self.settings.true_attitude(crowd_index, other) {
                    Attitude::Neutral if other.is_subject_to_zones && !crowd_index.zones.is_empty() => {
                        Attitude::Hostile
                    }
                    attitude => attitude,
                }
            }
            _ => self.settings.attitude(crowd_index, other),
        }
    }

    /// Leaves someone alone for a while.
    pub(crate) fn ignore_for(&mut self, id: ObjectId, seconds: f32) {
        if let Some(contact) = self.contacts.iter_mut().find(|contact| contact.id == id) {
            contact.suspicion = 0.0;
            contact.is_provoked = false;
            contact.pardoned_until = self.clock + f64::from(seconds.max(1.0));
        }
    }

    /// Forgets all but its settings, and reports the change of stage.
    pub fn forget(&mut self, events: &mut Vec<CharacterEvent>) {
        events.extend(
            (self.stage != AlertStage::Calm).then_some(CharacterEvent::StageChanged(AlertStage::Calm)),
        );
        *self = Self { settings: std::mem::take(&mut self.settings), ..Self::default() };
    }
}
