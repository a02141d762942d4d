//! The ways in which the number of a level affects what is generated.

use karst_base::{SettingError, check_range, mix};

pub const MAX_LEVEL: i64 = 1_000_000;

pub fn check_level(level: i64) -> Result<i64, SettingError> {
    check_range("level", level, 0..=MAX_LEVEL)
}

/// Derives an independent seed for each level from the one seed of a run.
pub fn level_seed(seed: i64, level: i64) -> u64 {
    mix(mix(seed as u64) ^ level as u64)
}

/// Returns `base` on levels 0 and 1, and adds `per_level` for each level after that.
pub fn scale_with_level(base: f32, per_level: f32, level: i64) -> f32 {
    base + per_level * (level - 1).max(0) as f32
}
