//! Coordinate reference systems, as far as they decide the true size of a cell and the unit of a height.

pub mod epsg;
mod projection;
pub mod wkt;

use glam::DVec2;
pub use projection::{Method, Projection};

use super::FOOT;
use super::placement::Placement;
use crate::math::cos_degrees;

/// The Earth's mean radius, in metres.
const MEAN_RADIUS: f64 = 6_371_008.8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Crs {
    pub ground: Option<HorizontalCrs>,
    /// The size of the unit of height, in metres.
    pub height_unit: Option<f64>,
    /// Whether values grow downward.
    pub is_depth: bool,
    /// The radius in metres, for a body other than the Earth.
    pub radius: Option<f64>,
}

/// What a map's coordinates measure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HorizontalCrs {
    Geographic {
        degrees_per_unit: f64,
    },
    /// `projection` is `None` for a projection that stretches the land too little to need correcting.
    Projected {
        metres_per_unit: f64,
        projection: Option<Projection>,
    },
}

impl Crs {
    /// Ignores a radius near the Earth's, since its many ellipsoids are too alike to matter.
    pub fn set_radius(&mut self, metres: Option<f64>) {
        self.radius = metres.filter(|metres| *metres > 0.0 && (metres / MEAN_RADIUS - 1.0).abs() > 0.01);
    }
}

impl HorizontalCrs {
    pub const DEGREES: Self = Self::Geographic { degrees_per_unit: 1.0 };

    /// Keeps the projection of `stated`, if it has one.
    pub fn with_unit(stated: Option<Self>, metres_per_unit: f64) -> Self {
        let projection = match stated {
            Some(Self::Projected { projection, .. }) => projection,
            _ => None,
        };
        Self::Projected { metres_per_unit, projection }
    }

    pub fn is_in_feet(self) -> bool {
        matches!(self, Self::Projected { metres_per_unit, .. } if is_foot(metres_per_unit))
    }

    /// Returns the distance on the ground between samples at the middle of the grid, in metres.
    pub fn spacing(self, placement: &Placement, radius: Option<f64>) -> DVec2 {
        let step = placement.step.abs();
        match self {
            Self::Geographic { degrees_per_unit } => {
                // A WKT's radians have too few digits to give exactly one degree.
                let degrees = if (degrees_per_unit - 1.0).abs() < 1e-9 { 1.0 } else { degrees_per_unit };
                // A degree of longitude shrinks toward the poles.
                let shrink = cos_degrees((placement.middle.y * degrees).clamp(-89.5, 89.5));
                step * degrees * DVec2::new(shrink, 1.0) * radius.unwrap_or(MEAN_RADIUS).to_radians()
            }
            Self::Projected { metres_per_unit, projection } => {
                let metres = if is_foot(metres_per_unit) { FOOT.into() } else { metres_per_unit };
                let northing = placement.middle.y * metres;
                projection
                    .map_or(step * metres, |projection| projection.on_ground(step * metres, northing, radius))
            }
        }
    }
}

/// The feet of different countries' surveys differ by a centimetre in a kilometre at most.
pub fn is_foot(metres: f64) -> bool {
    (metres / 0.3048 - 1.0).abs() < 2e-5
}

/// Returns the size in metres of a unit that a file names in words.
pub fn parse_length_unit(name: &str) -> Option<f64> {
    let name = name.to_lowercase();
    name.split(|letter: char| !letter.is_alphabetic()).find_map(|word| match word.trim_end_matches('s') {
        "m" | "metre" | "meter" | "masl" => Some(1.0),
        "ft" | "ftu" | "usft" | "foot" | "feet" => Some(0.3048),
        "dm" | "decimetre" | "decimeter" => Some(0.1),
        "cm" | "centimetre" | "centimeter" => Some(0.01),
        "mm" | "millimetre" | "millimeter" => Some(0.001),
        "km" | "kilometre" | "kilometer" => Some(1000.0),
        "yd" | "yard" => Some(0.9144),
        "fathom" => Some(1.8288),
        _ => None,
    })
}
