//! The numbers of a saved game, which are checked as they are read.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// A time can be any number but NaN.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct SavedTime(pub f64);

impl TryFrom<f64> for SavedTime {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        if number.is_nan() { Err("a time cannot be NaN") } else { Ok(Self(number)) }
    }
}

impl From<SavedTime> for f64 {
    fn from(time: SavedTime) -> Self {
        time.0
    }
}

/// An amount is not negative, and is small enough to count on from.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct SavedAmount(pub f64);

impl TryFrom<f64> for SavedAmount {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        if (0.0..=1e12).contains(&number) {
            Ok(Self(number))
        } else {
            Err("this number must be from 0 to 1e12")
        }
    }
}

impl From<SavedAmount> for f64 {
    fn from(amount: SavedAmount) -> Self {
        amount.0
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "[f32; 3]", into = "[f32; 3]")]
pub struct SavedVector(pub Vec3);

impl TryFrom<[f32; 3]> for SavedVector {
    type Error = &'static str;

    fn try_from(parts: [f32; 3]) -> Result<Self, Self::Error> {
        Some(Vec3::from(parts)).filter(|point| point.is_finite()).map(Self).ok_or("a vector must be finite")
    }
}

impl From<SavedVector> for [f32; 3] {
    fn from(point: SavedVector) -> Self {
        point.0.into()
    }
}
