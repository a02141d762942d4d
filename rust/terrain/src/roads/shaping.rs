//! What a road makes of the ground around it.

use glam::DVec2;

use super::{Road, RoadSettings};
use crate::math::{lerp, smoothstep};
use crate::segments::{nearest_on, steepened, weight_at};

/// The gradients of a cutting and of an embankment.
const CUT_GRADIENT: f32 = 0.9;
const FILL_GRADIENT: f32 = 0.65;
/// An embankment is steeper at water, so that it does not dam it.
const WET_FILL_GRADIENT: f32 = 2.0;
/// Those reach at least and at most this many cells from the level part.
const BANK_REACHES: [f32; 2] = [4.0, 128.0];

/// The ground is level for a cell beyond the road's edge, so that all triangles under the road are.
pub(super) fn level_half_width(settings: &RoadSettings, cell_size: f32) -> f32 {
    0.5 * settings.width / cell_size + 1.0
}

/// The nearest point of a road's centre line.
#[derive(Clone, Copy)]
pub struct RoadPoint {
    /// The metres to the road's edge, which are negative on it.
    pub to_edge: f32,
    pub height: f32,
    pub is_bridge: bool,
}

impl Road {
    fn bank_reach(&self, segment: usize) -> f32 {
        let deepest = self.profile.earthworks[segment].max(self.profile.earthworks[segment + 1]);
        (BANK_REACHES[0] + 3.5 * deepest / self.cell_size).min(BANK_REACHES[1])
    }

    /// How many cells from a segment it can change anything.
    pub(super) fn reach_of(&self, segment: usize) -> f32 {
        let cleared = self.settings.verge_width.max(self.settings.clearance) / self.cell_size;
        level_half_width(&self.settings, self.cell_size) + self.bank_reach(segment).max(cleared)
    }

    fn is_on_bridge(&self, segment: usize) -> bool {
        self.profile.is_bridge[segment] && self.profile.is_bridge[segment + 1]
    }

    fn height_on(&self, segment: usize, share: f32) -> f32 {
        lerp(self.profile.heights[segment], self.profile.heights[segment + 1], share)
    }

    /// Returns `None` for a world cell that is out of its reach.
    pub(crate) fn nearest_to(&self, cell: DVec2) -> Option<RoadPoint> {
        let place = (cell - self.origin.as_dvec2()).as_vec2();
        let near = self.index.near(place).map(|segment| (segment, nearest_on(self.ends_of(segment), place)));
        let (segment, (share, distance)) = near.min_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
        Some(RoadPoint {
            to_edge: distance * self.cell_size - 0.5 * self.settings.width,
            height: self.height_on(segment, share),
            is_bridge: self.is_on_bridge(segment),
        })
    }

    /// Returns the height of a world cell with the road. `depth` is that of the water, and negative above it.
    pub(crate) fn shape(&self, cell: DVec2, ground: f32, depth: f32) -> f32 {
        let place = (cell - self.origin.as_dvec2()).as_vec2();
        let half_width = level_half_width(&self.settings, self.cell_size);
        let fill_gradient = lerp(FILL_GRADIENT, WET_FILL_GRADIENT, smoothstep(-1.0, 0.0, depth));
        let (mut lowest, mut highest) = (f32::MIN, f32::MAX);
        let (mut sum, mut total) = (0.0, 0.0);
        for segment in self.index.near(place) {
            let (share, distance) = nearest_on(self.ends_of(segment), place);
            let away = (distance - half_width).max(0.0);
            let outward = away / self.bank_reach(segment);
            if outward >= 1.0 {
                continue;
            }
            let height = self.height_on(segment, share);
            let run = steepened(away * self.cell_size, outward);
            highest = highest.min(height + CUT_GRADIENT * run);
            if !self.is_on_bridge(segment) {
                lowest = lowest.max(height - fill_gradient * run);
            }
            let weight = weight_at(distance, outward);
            sum += (height - ground) * weight;
            total += weight;
        }
        if total == 0.0 {
            return ground;
        }
        // On the road, and between two legs whose banks overlap, the nearest part of it decides.
        let nearest = ground + sum / total;
        ground.clamp(lowest.min(nearest), highest.max(nearest))
    }
}
