//! What the crowd knows of a character between two of its turns.

use karst_ai::{CrowdIndex, NameTag, Neighbor, Perceivable, Perception, SharedSighting};
use karst_movement::{AgentBody, UprightCapsule};

#[derive(Clone, Copy, Default)]
pub struct CharacterSnapshot {
    pub neighbor: Neighbor,
    pub capsule: UprightCapsule,
    pub flock: NameTag,
    pub team: NameTag,
    pub target_group: NameTag,
    pub hearing_range: f32,
    pub looks_for_teams: bool,
    pub looks_for_everyone: bool,
    /// It tells its allies of this.
    pub sighting: Option<SharedSighting>,
}

impl CharacterSnapshot {
    /// Describes a character that senses nothing, and that nobody needs to avoid.
    pub fn at(body: &AgentBody) -> Self {
        let neighbor = Neighbor {
            id: body.id,
            world_id: body.world_id,
            position: body.position(),
            ..Neighbor::default()
        };
        Self { neighbor, capsule: body.capsule, ..Self::default() }
    }

    pub fn add_senses(
        &mut self,
        perception: &Perception,
        body: &AgentBody,
        crowd_index: Option<&CrowdIndex>,
    ) {
        let settings = &perception.settings;
        self.team = settings.team;
        self.target_group = settings.target_group;
        self.hearing_range = settings.hearing_range;
        self.looks_for_teams = !settings.hostile_teams.is_empty();
        self.looks_for_everyone = settings.notices_friends || settings.notices_neutrals;
        self.sighting = crowd_index
            .filter(|_| self.team != NameTag::NONE)
            .and_then(|index| perception.sighting(body, index));
    }

    pub fn perceivable(&self) -> Perceivable {
        let Neighbor { id, world_id, velocity, .. } = self.neighbor;
        Perceivable {
            id,
            world_id,
            capsule: self.capsule,
            velocity,
            team: self.team,
            ..Perceivable::default()
        }
    }
}
