//! The enums that scripts see as constants. Their order is released, and must not change.

use serde::{Deserialize, Serialize};

/// What a character shows to scripts while a branch of its tree runs.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename = "State")]
pub enum BehaviorState {
    #[default]
    Patrol,
    Chase,
    Idle,
    Investigate,
    Search,
}

impl BehaviorState {
    pub const ALL: [Self; 5] = [Self::Patrol, Self::Chase, Self::Idle, Self::Investigate, Self::Search];

    pub fn name(self) -> &'static str {
        ["patrol", "chase", "idle", "investigate", "search"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AlertStage {
    #[default]
    Calm,
    Investigating,
    Alerted,
}

impl AlertStage {
    pub const ALL: [Self; 3] = [Self::Calm, Self::Investigating, Self::Alerted];
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
pub enum Sense {
    #[default]
    Sight,
    Hearing,
    Touch,
    Damage,
    Team,
    Prediction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskStatus {
    Running,
    Succeeded,
    Failed,
}

impl From<bool> for TaskStatus {
    fn from(has_succeeded: bool) -> Self {
        if has_succeeded { Self::Succeeded } else { Self::Failed }
    }
}
