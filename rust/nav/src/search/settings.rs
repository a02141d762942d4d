//! Which search to run, and by what rules.

use karst_base::{SettingError, check_range};

use super::planners::Algorithm;
use super::tuning::PlannerTuning;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchSettings {
    pub algorithm: Algorithm,
    pub tuning: PlannerTuning,
    pub diagonal_moves: bool,
    /// The cost added for each cell that a move rises, from 0 to 1,000.
    pub climb_cost: f64,
    /// After this many expansions, a search settles for a partial path.
    pub max_expansions: Option<u64>,
    pub records_search: bool,
}

impl Default for SearchSettings {
    fn default() -> Self {
        Algorithm::Jps.into()
    }
}

impl From<Algorithm> for SearchSettings {
    fn from(algorithm: Algorithm) -> Self {
        Self {
            algorithm,
            tuning: PlannerTuning::default(),
            diagonal_moves: true,
            climb_cost: 0.0,
            max_expansions: None,
            records_search: false,
        }
    }
}

impl SearchSettings {
    pub fn check(self) -> Result<Self, SettingError> {
        self.tuning.check()?;
        check_range("climb_cost", self.climb_cost, 0.0..=1000.0)?;
        Ok(self)
    }
}
