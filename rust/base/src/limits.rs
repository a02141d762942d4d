//! Checks on what a designer typed, with messages that name the property and its limits.

use std::fmt::Debug;
use std::ops::RangeInclusive;

/// A property whose value cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SettingError(pub String);

/// Passes `value` on if it lies in `range`, which NaN never does.
pub fn check_range<T: PartialOrd + Debug>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T, SettingError> {
    if range.contains(&value) {
        return Ok(value);
    }
    let (low, high) = range.into_inner();
    Err(SettingError(format!("{name} is {value:?}, but must be from {low:?} to {high:?}")))
}

/// Passes `value` on if it is above zero and at most `max`.
pub fn check_above_zero(name: &str, value: f32, max: f32) -> Result<f32, SettingError> {
    if value > 0.0 && value <= max {
        return Ok(value);
    }
    Err(SettingError(format!("{name} is {value:?}, but must be above 0 and at most {max:?}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_message_names_property_value_and_limits() {
        let error = check_range("octaves", 100, 1..=16).unwrap_err();
        assert_eq!(error.to_string(), "octaves is 100, but must be from 1 to 16");
    }

    #[test]
    fn nan_and_infinity_are_refused() {
        for value in [f32::NAN, f32::INFINITY, -1.0] {
            assert!(check_range("size", value, 0.0..=9.0).is_err());
            assert!(check_above_zero("size", value, 9.0).is_err());
        }
        assert!(check_above_zero("size", 0.0, 9.0).is_err());
        assert_eq!(check_above_zero("size", 9.0, 9.0), Ok(9.0));
    }
}
