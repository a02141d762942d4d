//! How far a walker may drop and jump.

use karst_base::{SettingError, check_range};

/// All are in metres, and 0 turns that kind of link off.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct JumpSettings {
    /// How far below its start a drop or a jump may end, up to 1,000.
    pub max_drop: f64,
    /// How far above its start a jump may end, up to 100.
    pub max_jump_height: f64,
    /// The widest gap that a jump crosses, from edge to edge, up to 100.
    pub max_jump_distance: f64,
}

impl JumpSettings {
    /// Returns the settings with 0 for each that is out of its range, and an error for each of those.
    pub fn checked(self) -> (Self, Vec<SettingError>) {
        let mut errors = Vec::new();
        let mut check = |name: &str, value: f64, most: f64| {
            check_range(name, value, 0.0..=most).unwrap_or_else(|SettingError(cause)| {
                errors.push(SettingError(format!("{cause}; it counts as 0")));
                0.0
            })
        };
        let settings = Self {
            max_drop: check("max_drop", self.max_drop, 1000.0),
            max_jump_height: check("max_jump_height", self.max_jump_height, 100.0),
            max_jump_distance: check("max_jump_distance", self.max_jump_distance, 100.0),
        };
        (settings, errors)
    }

    pub(crate) fn is_off(&self) -> bool {
        *self == Self::default()
    }
}
