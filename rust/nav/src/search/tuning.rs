//! The settings that only some planners read.

use karst_base::{SettingError, check_range};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Heuristic {
    /// The exact cost through open space.
    #[default]
    Octile,
    Euclidean,
    Manhattan,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlannerTuning {
    /// The estimate that A* uses.
    pub heuristic: Heuristic,
    /// The factor on A*'s estimate, from 0 to 100.
    pub heuristic_weight: f64,
    /// Focal search returns at most this many times the optimal cost, from 1 to 100.
    pub focal_bound: f64,
}

impl Default for PlannerTuning {
    fn default() -> Self {
        Self { heuristic: Heuristic::Octile, heuristic_weight: 1.0, focal_bound: 1.2 }
    }
}

impl PlannerTuning {
    pub(super) fn check(&self) -> Result<(), SettingError> {
        check_range("heuristic_weight", self.heuristic_weight, 0.0..=100.0)?;
        check_range("focal_bound", self.focal_bound, 1.0..=100.0)?;
        Ok(())
    }
}
