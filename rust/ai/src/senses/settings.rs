//! What a designer sets on a character's senses.

use super::{Band, Presence, Roster, Tag};
use crate::Annoyance;

/// That at which a target is spotted, and that at which it is lost.
type SightRadii = (f32, f32);

/// The suspicion meter's rates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Meter {
    pub is_on: bool,
    /// Seconds to fill it, for an ordinary target at half the range of sight.
    pub fill_time: f32,
    pub drain_time: f32,
    /// The level, from 0 to 1, at which it goes to look.
    pub investigate_at: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Attitude {
    Hostile,
    #[default]
    Neutral,
    Friendly,
}

/// Distances are in metres and times in seconds. Times may be infinite.
#[derive(Clone, Debug, PartialEq)]
pub struct SenseSettings {
    /// The radius within which it spots, and that beyond which it loses.
    pub sight: (f32, f32),
    /// For targets with a debt of their own: the debts at which levels begin, and the radii of each level.
    pub sight_by_debt: Option<([i64; 3], [SightRadii; 4])>,
    /// The whole angle, in degrees.
    pub field_of_view: f32,
    /// For a noise of loudness 1.
    pub hearing_range: f32,
    /// The share of a noise's range that each wall takes.
    pub wall_muffling: f32,
    pub feels_touch: bool,
    pub give_up_time: f32,
    pub memory_time: f32,
    pub prediction_time: f32,
    pub search_time: f32,
    pub target_group: Tag,
    pub team: Tag,
    pub hostile_teams: Vec<Tag>,
    pub friendly_teams: Vec<Tag>,
    pub notices_neutrals: bool,
    pub notices_friends: bool,
    pub ally_range: f32,
    pub known_disguises: Vec<Tag>,
    pub meter: Meter,
}

impl Default for SenseSettings {
    fn default() -> Self {
        Self {
            sight: (12.0, 15.0),
            sight_by_debt: None,
            field_of_view: 120.0,
            hearing_range: 15.0,
            wall_muffling: 0.5,
            feels_touch: true,
            give_up_time: 4.0,
            memory_time: 20.0,
            prediction_time: 2.0,
            search_time: 0.0,
            target_group: Tag::NONE,
            team: Tag::NONE,
            hostile_teams: Vec::new(),
            friendly_teams: Vec::new(),
            notices_neutrals: false,
            notices_friends: false,
            ally_range: 20.0,
            known_disguises: Vec::new(),
            meter: Meter { is_on: false, fill_time: 2.0, drain_time: 6.0, investigate_at: 0.4 },
        }
    }
}

impl SenseSettings {
    /// The parts of the roster that it looks through.
    pub fn bands(&self) -> impl Iterator<Item = Band> {
        let sees_all = self.notices_neutrals || self.notices_friends;
        let hostile = [Band::Group(self.target_group), Band::Trespassers];
        let hostile = hostile.into_iter().chain(self.hostile_teams.iter().map(|&team| Band::Team(team)));
        hostile.filter(move |_| !sees_all).chain(sees_all.then_some(Band::Everyone))
    }

    pub(super) fn is_ally(&self, team: Tag) -> bool {
        team != Tag::NONE && (team == self.team || self.friendly_teams.contains(&team))
    }

    /// What it would make of someone if it saw through any disguise.
    pub(super) fn true_attitude(&self, roster: &Roster, other: &Presence) -> Attitude {
        if self.is_ally(other.team) {
            Attitude::Friendly
        } else if roster.is_in(Band::Group(self.target_group), other.id)
            || self.hostile_teams.contains(&other.team)
            || roster.standing(other).trespasses
        {
            Attitude::Hostile
        } else {
            Attitude::Neutral
        }
    }

    pub(super) fn is_fooled(&self, roster: &Roster, other: &Presence) -> bool {
        let disguise = other.traits.disguise;
        disguise != Tag::NONE
            && !self.known_disguises.contains(&disguise)
            && roster.standing(other).disguise_holds
    }

    pub fn attitude(&self, roster: &Roster, other: &Presence) -> Attitude {
        match self.true_attitude(roster, other) {
            Attitude::Hostile if self.is_fooled(roster, other) => Attitude::Neutral,
            attitude => attitude,
        }
    }

    pub(super) fn notices(&self, attitude: Attitude) -> bool {
        [true, self.notices_neutrals, self.notices_friends][attitude as usize]
    }

    pub(super) fn sight_range(&self, other: &Presence, is_in_view: bool) -> f32 {
        let by_debt = other.traits.debt.zip(self.sight_by_debt.as_ref());
        let (spot, lose) = by_debt
            .map_or(self.sight, |(debt, (debts, radii))| radii[Annoyance::from_debt(debt, *debts) as usize]);
        other.traits.visibility * if is_in_view { lose.max(spot) } else { spot }
    }

    pub(super) fn longest_sight(&self) -> f32 {
        let by_debt = self.sight_by_debt.iter().flat_map(|(_, radii)| radii);
        by_debt.fold(self.sight.0, |longest, radii| longest.max(radii.0))
    }
}
