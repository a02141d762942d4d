//! Which team planner to run, and with what budget.

use karst_base::{SettingError, check_range};

/// One unit of effort may examine this many moves.
const WORK_PER_EFFORT: f64 = 30e6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TeamAlgorithm {
    #[default]
    Lacam,
    Windowed,
    LocalRepair,
    Replan,
    Learned,
    Switching,
}

impl TeamAlgorithm {
    /// Every algorithm, at the index that scenes store for it.
    pub const ALL: [Self; 6] =
        [Self::Lacam, Self::Windowed, Self::LocalRepair, Self::Replan, Self::Learned, Self::Switching];

    pub fn has_partial_sight(self) -> bool {
        matches!(self, Self::Replan | Self::Learned | Self::Switching)
    }

    pub fn needs_policy(self) -> bool {
        matches!(self, Self::Learned | Self::Switching)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TeamSettings {
    pub algorithm: TeamAlgorithm,
    pub diagonal_moves: bool,
    pub seed: u64,
    /// The factor on the work budget, from 0.01 to 100.
    pub effort: f64,
    /// How many steps `Windowed` reserves, from 2 to 64.
    pub window: u32,
    /// How many cells an agent with partial sight sees along each axis, from 3 to 32.
    pub sight_radius: i32,
    /// The step limit of every algorithm but `Lacam`. The default follows from the longest path and the
    /// number of agents.
    pub max_steps: Option<u32>,
}

impl Default for TeamSettings {
    fn default() -> Self {
        Self {
            algorithm: TeamAlgorithm::default(),
            diagonal_moves: true,
            seed: 0,
            effort: 1.0,
            window: 16,
            sight_radius: 5,
            max_steps: None,
        }
    }
}

impl TeamSettings {
    pub fn check(self) -> Result<Self, SettingError> {
        check_range("team_effort", self.effort, 0.01..=100.0)?;
        check_range("team_window", self.window, 2..=64)?;
        check_range("team_sight_radius", self.sight_radius, 3..=32)?;
        Ok(self)
    }

    pub(super) fn budget(&self) -> u64 {
        (self.effort * WORK_PER_EFFORT) as u64
    }
}
