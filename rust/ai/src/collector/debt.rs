//! Tracks what a collector is owed, and the grudge that it bears for escapes.

use crate::collector::annoyance::{Annoyance, AnnoyanceProfile};
use crate::senses::perception::Perception;
use crate::senses::settings::SightByDebt;

#[derive(Clone, Debug, PartialEq)]
pub struct DebtSettings {
    /// A target without a debt of its own owes this much.
    pub debt: i64,
    /// The level that is in force, with its modifiers applied.
    pub annoyance: Annoyance,
    /// Each level of annoyance has a profile.
    pub profiles: [AnnoyanceProfile; 4],
    /// This many remembered escapes raise annoyance by a level. At zero, escapes never do.
    pub escapes_per_level: u32,
    /// Each escape is remembered for this many seconds.
    pub escape_memory_time: f32,
}

impl Default for DebtSettings {
    fn default() -> Self {
        Self {
            debt: 0,
            annoyance: Annoyance::Normal,
            profiles: Annoyance::ALL.map(Annoyance::default_profile),
            escapes_per_level: 0,
            escape_memory_time: 60.0,
        }
    }
}

impl DebtSettings {
    pub fn profile(&self) -> AnnoyanceProfile {
        self.profiles[self.annoyance as usize]
    }

    /// A target with a debt of its own is seen from as far as the level of that debt, raised by the grudge, allows.
    pub fn sight_by_debt(&self, thresholds: [i64; 3], grudge: u32) -> SightByDebt {
        let radii = Annoyance::ALL.map(|level| self.profiles[level.raised(grudge) as usize].sight());
        SightByDebt { thresholds, radii }
    }
}

/// These move annoyance away from the level that the collector's own settings give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AnnoyanceModifiers {
    pub target_debt: Option<i64>,
    /// The escapes that it remembers raise annoyance by this many levels.
    pub grudge: u32,
}

impl AnnoyanceModifiers {
    /// If annoyance follows debt, `thresholds` are the debts at which its levels begin.
    pub fn apply(self, base: Annoyance, thresholds: Option<[i64; 3]>) -> Annoyance {
        let by_target =
            self.target_debt.zip(thresholds).map(|(debt, thresholds)| Annoyance::from_debt(debt, thresholds));
        by_target.unwrap_or(base).raised(self.grudge)
    }
}

#[derive(Debug, Default)]
pub struct DebtTracker {
    pub settings: DebtSettings,
    pub(crate) modifiers: AnnoyanceModifiers,
    /// A fraction stands for an escape that is fading.
    pub(crate) remembered_escapes: f64,
    /// The senses' count of escapes, as far as it has been dealt with.
    pub(crate) counted_escapes: u32,
}

impl DebtTracker {
    pub fn modifiers(&self) -> AnnoyanceModifiers {
        self.modifiers
    }

    /// Returns whether the modifiers have changed. One who was just caught, and then put elsewhere, did not escape.
    pub(crate) fn update(&mut self, perception: &Perception, elapsed: f32, has_just_caught: bool) -> bool {
        let has_escaped = self.counted_escapes != perception.escape_count
            && perception.escape_count > 0
            && !has_just_caught;
        self.counted_escapes = perception.escape_count;
        if self.remembered_escapes > 0.0 || has_escaped {
            let limit = 3.0 * f64::from(self.settings.escapes_per_level);
            let faded =
                (self.remembered_escapes - f64::from(elapsed / self.settings.escape_memory_time)).max(0.0);
            self.remembered_escapes = if has_escaped { faded.ceil() + 1.0 } else { faded }.min(limit);
        }
        let modifiers = AnnoyanceModifiers {
            target_debt: perception.target().and_then(|target| target.traits.debt),
            grudge: (self.remembered_escapes.ceil() as u32)
                .checked_div(self.settings.escapes_per_level)
                .unwrap_or(0),
        };
        std::mem::replace(&mut self.modifiers, modifiers) != modifiers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_targets_own_debt_counts_only_while_annoyance_follows_debt() {
        let modifiers = AnnoyanceModifiers { target_debt: Some(500), grudge: 1 };
        assert_eq!(modifiers.apply(Annoyance::Normal, Some(Annoyance::DEFAULT_DEBTS)), Annoyance::Infuriated);
        assert_eq!(modifiers.apply(Annoyance::Normal, None), Annoyance::Annoyed);
    }
}
