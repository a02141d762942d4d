//! What a designer sets on a character's senses.

use crate::senses::index::{CrowdIndex, IndexFilter};
use crate::senses::perceivable::Perceivable;
use crate::tag::NameTag;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SightRadii {
    pub spot: f32,
    /// A target in view stays so up to this distance. If it is less than `spot`, that counts instead.
    pub lose: f32,
}

impl SightRadii {
    pub fn radius(self, is_in_view: bool) -> f32 {
        if is_in_view { self.lose.max(self.spot) } else { self.spot }
    }
}

/// Lets a character see further the more a target owes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SightByDebt {
    /// From the debt `thresholds[i]` on, `radii[i + 1]` applies.
    pub thresholds: [i64; 3],
    pub radii: [SightRadii; 4],
}

impl SightByDebt {
    fn radii_for(&self, debt: i64) -> SightRadii {
        self.radii[self.thresholds.iter().rposition(|&least| debt >= least).map_or(0, |index| index + 1)]
    }
}

/// The suspicion meter's rates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SuspicionSettings {
    pub is_enabled: bool,
    /// An ordinary target at half the range of sight fills the meter in this time.
    pub fill_time: f32,
    pub drain_time: f32,
    /// At this level, from 0 to 1, the character goes to look.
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
    pub sight: SightRadii,
    /// This replaces `sight` for targets that have a debt of their own.
    pub sight_by_debt: Option<SightByDebt>,
    /// This is the whole angle, in degrees.
    pub field_of_view: f32,
    /// A noise of loudness 1 is heard this far away.
    pub hearing_range: f32,
    /// Each wall takes this share of a noise's range.
    pub wall_muffling: f32,
    pub feels_touch: bool,
    pub give_up_time: f32,
    pub memory_time: f32,
    pub prediction_time: f32,
    pub search_time: f32,
    pub target_group: NameTag,
    pub team: NameTag,
    pub hostile_teams: Vec<NameTag>,
    pub friendly_teams: Vec<NameTag>,
    pub notices_neutrals: bool,
    pub notices_friends: bool,
    pub ally_range: f32,
    pub notices_ally_damage: bool,

    pub known_disguises: Vec<NameTag>,
    pub meter: SuspicionSettings,
}

impl Default for SenseSettings {
    fn default() -> Self {
        Self {
            sight: SightRadii { spot: 12.0, lose: 15.0 },
            sight_by_debt: None,
            field_of_view: 120.0,
            hearing_range: 15.0,
            wall_muffling: 0.5,
            feels_touch: true,
            give_up_time: 4.0,
            memory_time: 20.0,
            prediction_time: 2.0,
            search_time: 0.0,
            target_group: NameTag::NONE,
            team: NameTag::NONE,
            hostile_teams: Vec::new(),
            friendly_teams: Vec::new(),
            notices_neutrals: false,
            notices_friends: false,
            ally_range: 20.0,
            notices_ally_damage: false,
            known_disguises: Vec::new(),
            meter: SuspicionSettings {
                is_enabled: false,
                fill_time: 2.0,
                drain_time: 6.0,
                investigate_at: 0.4,
            },
        }
    }
}

impl SenseSettings {
    /// Returns the parts of the index that it looks through.
    pub fn filters(&self) -> impl Iterator<Item = IndexFilter> {
        let sees_all = self.notices_neutrals || self.notices_friends;
        let hostile = [IndexFilter::Group(self.target_group), IndexFilter::Trespassers];
        let hostile =
            hostile.into_iter().chain(self.hostile_teams.iter().map(|&team| IndexFilter::Team(team)));
        hostile.filter(move |_| !sees_all).chain(sees_all.then_some(IndexFilter::Everyone))
    }

    pub(super) fn is_ally(&self, team: NameTag) -> bool {
        team != NameTag::NONE && (team == self.team || self.friendly_teams.contains(&team))
    }

    /// Returns the attitude that it would have if it saw through any disguise.
    pub(super) fn true_attitude(&self, crowd_index: &CrowdIndex, other: &Perceivable) -> Attitude {
        if self.is_ally(other.team) {
            Attitude::Friendly
        } else if crowd_index.is_in(IndexFilter::Group(self.target_group), other.id)
            || self.hostile_teams.contains(&other.team)
            || crowd_index.zone_status(other).trespasses
        {
            Attitude::Hostile
        } else {
            Attitude::Neutral
        }
    }

    pub(super) fn is_fooled(&self, crowd_index: &CrowdIndex, other: &Perceivable) -> bool {
        let disguise = other.traits.disguise;
        disguise != NameTag::NONE
            && !self.known_disguises.contains(&disguise)
            && crowd_index.zone_status(other).disguise_holds
    }

    pub fn attitude(&self, crowd_index: &CrowdIndex, other: &Perceivable) -> Attitude {
        match self.true_attitude(crowd_index, other) {
            Attitude::Hostile if self.is_fooled(crowd_index, other) => Attitude::Neutral,
            attitude => attitude,
        }
    }

    pub(super) fn notices(&self, attitude: Attitude) -> bool {
        [true, self.notices_neutrals, self.notices_friends][attitude as usize]
    }

    pub(super) fn sight_range(&self, other: &Perceivable, is_in_view: bool) -> f32 {
        let by_debt = other.traits.debt.zip(self.sight_by_debt.as_ref());
        let radii = by_debt.map_or(self.sight, |(debt, by_debt)| by_debt.radii_for(debt));
        other.traits.visibility * radii.radius(is_in_view)
    }

    pub(super) fn longest_sight(&self) -> f32 {
        let by_debt = self.sight_by_debt.iter().flat_map(|by_debt| by_debt.radii);
        by_debt.fold(self.sight.spot, |longest, radii| longest.max(radii.spot))
    }
}
