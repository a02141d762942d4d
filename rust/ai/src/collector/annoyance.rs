//! Turns debt into a level of annoyance, and that into speed and sight.

use crate::senses::settings::SightRadii;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Annoyance {
    #[default]
    Normal,
    Annoyed,
    Angry,
    Infuriated,
}

/// What one level of annoyance sets, in metres and seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AnnoyanceProfile {
    pub patrol_speed: f32,
    pub chase_speed: f32,
    pub sight_radius: f32,
    pub lose_sight_radius: f32,
}

impl AnnoyanceProfile {
    pub fn sight(&self) -> SightRadii {
        SightRadii { spot: self.sight_radius, lose: self.lose_sight_radius }
    }
}

impl Annoyance {
    pub const ALL: [Self; 4] = [Self::Normal, Self::Annoyed, Self::Angry, Self::Infuriated];
    /// The debts at which the three levels above normal begin.
    pub const DEFAULT_DEBTS: [i64; 3] = [100, 500, 1000];

    /// Returns the highest level whose debt is reached.
    pub fn from_debt(debt: i64, debts: [i64; 3]) -> Self {
        Self::ALL[debts.iter().rposition(|&least| debt >= least).map_or(0, |index| index + 1)]
    }

    pub fn raised(self, levels: u32) -> Self {
        Self::ALL[(self as usize + levels.min(3) as usize).min(3)]
    }

    pub fn name(self) -> &'static str {
        ["normal", "annoyed", "angry", "infuriated"][self as usize]
    }

    pub fn default_profile(self) -> AnnoyanceProfile {
        let (patrol_speed, chase_speed, sight_radius, lose_sight_radius) = match self {
            Self::Normal => (1.2, 2.3, 12.0, 15.0),
            Self::Annoyed => (1.5, 3.3, 15.0, 19.0),
            Self::Angry => (1.9, 4.9, 19.0, 24.0),
            Self::Infuriated => (2.3, 5.9, 24.0, 30.0),
        };
        AnnoyanceProfile { patrol_speed, chase_speed, sight_radius, lose_sight_radius }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_level_begins_at_its_debt() {
        let levels = [i64::MIN, 99, 100, 499, 500, 999, 1000, i64::MAX]
            .map(|debt| Annoyance::from_debt(debt, Annoyance::DEFAULT_DEBTS) as usize);
        assert_eq!(levels, [0, 0, 1, 1, 2, 2, 3, 3]);
    }
}
