//! Where a grid lies on its map, in the map's own units.

use glam::{DVec2, USizeVec2};

use crate::Raster;

#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The distance from one column to the next toward the east, and from one row to the next toward the
    /// south.
    pub step: DVec2,
    /// The easting and northing of the grid's middle.
    pub middle: DVec2,
    /// Whether the rows do not run from west to east.
    pub is_rotated: bool,
}

impl Placement {
    /// `corner` is the easting and northing of the first sample's outer corner.
    pub fn from_corner(corner: DVec2, step: DVec2, size: USizeVec2) -> Self {
        let middle = corner + DVec2::new(step.x, -step.y) * size.as_dvec2() / 2.0;
        Self { step, middle, is_rotated: false }
    }

    /// `along_row` and `down_column` are the changes of easting and northing from one sample to the next.
    pub fn from_affine(corner: DVec2, along_row: DVec2, down_column: DVec2, size: USizeVec2) -> Self {
        if along_row.y == 0.0 && down_column.x == 0.0 {
            return Self::from_corner(corner, DVec2::new(along_row.x, -down_column.y), size);
        }
        // The sign keeps the land from being mirrored.
        let south = down_column.length().copysign(-along_row.perp_dot(down_column));
        Self {
            step: DVec2::new(along_row.length(), south),
            middle: corner + (along_row * size.x as f64 + down_column * size.y as f64) / 2.0,
            is_rotated: true,
        }
    }

    /// Puts the western column first.
    pub fn orient(&self, samples: &mut Raster, assumptions: &mut Vec<String>) {
        if self.step.x < 0.0 {
            let width = samples.size().x;
            samples.values.chunks_mut(width).for_each(<[f32]>::reverse);
        }
        if self.is_rotated {
            assumptions.push("its grid is rotated and stays so; gdalwarp turns it to the north".into());
        }
    }

    /// Guesses the unit of a file that names none. Small coordinates alone prove nothing, since local grids
    /// have them too.
    pub fn looks_like_degrees(&self, samples: &Raster) -> bool {
        let step = self.step.abs();
        let half = step * samples.size().as_dvec2() / 2.0;
        if !(self.middle.abs() + half).cmple(DVec2::new(361.0, 91.0)).all() {
            return false;
        }
        // In metres, cells of a degree or less would make real land a wall.
        let slope_in_metres = mean_rise(samples) / step.x;
        if step.y < 0.02 {
            let is_centimetre_survey = step.y >= 0.005 && slope_in_metres > 0.0 && slope_in_metres < 3.0;
            return !is_centimetre_survey;
        }
        let is_cornered_at_origin = (self.middle.abs() - half).abs().cmplt(step * 0.51).all();
        let spans_the_globe = (2.0 * half.x - 360.0).abs() <= step.x && half.y > 45.0;
        !is_cornered_at_origin && (spans_the_globe || slope_in_metres > 100.0)
    }
}

/// Returns the mean difference between neighbours in a row.
fn mean_rise(samples: &Raster) -> f64 {
    let pairs = samples.values.chunks(samples.size().x).flat_map(|row| row.windows(2));
    let rises = pairs.map(|pair| f64::from((pair[1] - pair[0]).abs())).filter(|rise| rise.is_finite());
    let (sum, count) = rises.fold((0.0, 0.0), |(sum, count), rise| (sum + rise, count + 1.0));
    sum / f64::max(count, 1.0)
}
