//! A layer that maps heights through a curve.

use karst_base::{Cancelled, SettingError, check_range};

use super::interface::{Dependence, LandBelow, LayerSettings, MAX_HEIGHT, Operation};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::fields::{Ranged, settings};
use crate::math::lerp;

/// This curve makes valleys wide and tops steep.
const DEFAULT_POINTS: [[f32; 4]; 2] = [[0.0, 0.0, 0.0, 0.15], [1.0, 1.0, 2.0, 0.0]];

settings! {
    /// Reshapes the heights by a curve.
    CurveLayer {
        /// It maps the old height, from left to right, to the new one. 0 is the bottom and 1 the top. Without
        /// one, valleys widen and tops steepen.
        curve: Vec<[f32; 4]> = Vec::new();
        /// The bottom and the top. While both are the same, those of the land are used.
        #[hint = "suffix:m"]
        height_range: [f32; 2] = [0.0; 2], -MAX_HEIGHT..=MAX_HEIGHT;
    }
}

impl CurveLayer {
    fn own_range(&self) -> Option<(f32, f32)> {
        Some(self.height_range.into()).filter(|(low, high)| low != high)
    }
}

impl LayerSettings for CurveLayer {
    fn prepare(&self, below: &dyn LandBelow) -> Result<Box<dyn Operation>, Cancelled> {
        let (low, high) = self.own_range().map_or_else(|| below.height_range(), Ok)?;
        let mut points = if self.curve.is_empty() { DEFAULT_POINTS.to_vec() } else { self.curve.clone() };
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        Ok(Box::new(PreparedCurve { points, low, high }))
    }

    fn dependence(&self) -> Dependence {
        if self.own_range().is_some() { Dependence::SameCell } else { Dependence::Everywhere }
    }

    fn check(&self, _cell_size: f32) -> Result<(), SettingError> {
        check_range("the number of the curve's points", self.curve.len(), 0..=1024)?;
        self.curve.iter().try_for_each(|point| point.check("a number of the curve", -1e6..=1e6))
    }
}

struct PreparedCurve {
    /// These are sorted from left to right.
    points: Vec<[f32; 4]>,
    low: f32,
    high: f32,
}

impl Operation for PreparedCurve {
    fn make(&self, canvas: &Canvas, below: &Raster) -> Result<Channels, Cancelled> {
        let Self { ref points, low, high } = *self;
        let heights = canvas.workers.cells(canvas.size(), |x, z| {
            if low == high {
                low
            } else {
                lerp(low, high, sample(points, (below.at(x, z) - low) / (high - low)))
            }
        })?;
        Ok(heights.into())
    }
}

/// Evaluates the cubic that Godot's `Curve` draws between its points.
fn sample(points: &[[f32; 4]], x: f32) -> f32 {
    let next = points.partition_point(|point| point[0] <= x);
    let [x0, y0, _, leaving] = points[next.saturating_sub(1)];
    let [x1, y1, arriving, _] = points[next.min(points.len() - 1)];
    if x0 == x1 {
        return y0;
    }
    let share = (x - x0) / (x1 - x0);
    let third = (x1 - x0) / 3.0;
    let first = y0 + leaving * third;
    let second = y1 - arriving * third;
    let middle = lerp(first, second, share);
    lerp(lerp(lerp(y0, first, share), middle, share), lerp(middle, lerp(second, y1, share), share), share)
}
