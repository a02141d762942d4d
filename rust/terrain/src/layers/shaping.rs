//! Layers that reshape the heights so far: a curve, terraces, and an island.

use karst_base::{Cancelled, SettingError, check_range};

use super::{Canvas, MAX_HEIGHT};
use crate::Raster;
use crate::fields::{Ranged, settings};
use crate::math::{lerp, smoothstep};
use crate::noise::Recipe;

settings! {
    CurveLayer {
        curve: Vec<[f32; 4]> = Vec::new();
        height_range: [f32; 2] = [0.0; 2], -MAX_HEIGHT..=MAX_HEIGHT;
    }
}

impl CurveLayer {
    /// Wide valleys and steep tops.
    const DEFAULT_POINTS: [[f32; 4]; 2] = [[0.0, 0.0, 0.0, 0.15], [1.0, 1.0, 2.0, 0.0]];

    pub(super) fn check_points(&self) -> Result<(), SettingError> {
        check_range("the number of the curve's points", self.curve.len(), 0..=1024)?;
        self.curve.iter().try_for_each(|point| point.check("a number of the curve", -1e6..=1e6))
    }

    pub(super) fn make(&self, canvas: &Canvas, heights: &Raster) -> Result<Raster, Cancelled> {
        let (low, high) = match self.height_range {
            [low, high] if low != high => (low, high),
            _ => heights.without_rim().range(),
        };
        let mut points =
            if self.curve.is_empty() { Self::DEFAULT_POINTS.to_vec() } else { self.curve.clone() };
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        canvas.workers.cells(canvas.size(), |x, z| {
            if low == high {
                low
            } else {
                lerp(low, high, sample(&points, (heights.at(x, z) - low) / (high - low)))
            }
        })
    }
}

/// The cubic that Godot's `Curve` draws between its points.
fn sample(points: &[[f32; 4]], x: f32) -> f32 {
    let next = points.partition_point(|point| point[0] <= x);
    let ([x0, y0, _, leaving], [x1, y1, arriving, _]) =
        (points[next.saturating_sub(1)], points[next.min(points.len() - 1)]);
    if x0 == x1 {
        return y0;
    }
    let (share, third) = ((x - x0) / (x1 - x0), (x1 - x0) / 3.0);
    let (first, second) = (y0 + leaving * third, y1 - arriving * third);
    let middle = lerp(first, second, share);
    lerp(lerp(lerp(y0, first, share), middle, share), lerp(middle, lerp(second, y1, share), share), share)
}

settings! {
    TerraceLayer {
        step_height: f32 = 5.0, 0.001..=MAX_HEIGHT;
        flatness: f32 = 0.6, 0.0..=1.0;
    }
}

impl TerraceLayer {
    pub(super) fn make(&self, canvas: &Canvas, heights: &Raster) -> Result<Raster, Cancelled> {
        let (step, tread) = (self.step_height, self.flatness / 2.0);
        canvas.workers.cells(canvas.size(), |x, z| {
            let steps = heights.at(x, z) / step;
            (steps.floor() + smoothstep(tread, 1.0 - tread, steps - steps.floor())) * step
        })
    }
}

settings! {
    IslandLayer {
        rise: f32 = 15.0, -MAX_HEIGHT..=MAX_HEIGHT;
        sea_floor: f32 = -15.0, -MAX_HEIGHT..=MAX_HEIGHT;
        inland: f32 = 0.3, 0.0..=1.0;
        irregularity: f32 = 0.5, 0.0..=1.0;
    }
}

impl IslandLayer {
    pub(super) fn make(&self, canvas: &Canvas, heights: &Raster) -> Result<Raster, Cancelled> {
        let half = canvas.half_extent();
        let bays = canvas.noise(&Recipe::plain(2.0 / half.min_element(), 4), "coast", 0)?;
        canvas.workers.cells(canvas.size(), |x, z| {
            let outward = (canvas.place(x, z) / half).length();
            // Bays fade toward the rim, so that all of it lies on the sea floor.
            let outward = outward
                + bays.at(x, z) * self.irregularity * 1.6 * outward * (1.0 - outward).clamp(0.0, 0.5) * 2.0;
            lerp(self.sea_floor, heights.at(x, z) + self.rise, 1.0 - smoothstep(self.inland, 1.0, outward))
        })
    }
}
