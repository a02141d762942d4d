//! Where a terrain has water and roads, and what a grid makes of them.

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use karst_base::{SettingError, check_range};
use karst_movement::MAX_WADE_DEPTH;

use super::Bounds;

/// A floor that is further under the ground than this many metres is that of a cave, and so is dry.
const CAVE_DEPTH: f64 = 1.5;
/// A cell is on a road if it is within this many metres of its height, and a cell more.
const ROAD_REACH: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FootingSettings {
    /// A walker keeps out of water that is deeper than this many metres.
    pub max_wade_depth: f32,
    /// The costs of a metre in shallow water and on a road, relative to one on open ground.
    pub wade_weight: f32,
    pub road_weight: f32,
    /// A flying grid has free cells only under water.
    pub is_confined_to_water: bool,
}

impl FootingSettings {
    pub const DEFAULT: Self = Self {
        max_wade_depth: MAX_WADE_DEPTH,
        wade_weight: 4.0,
        road_weight: 0.6,
        is_confined_to_water: false,
    };

    pub(crate) fn check(&self) -> Result<(), SettingError> {
        check_range("max_wade_depth", self.max_wade_depth, 0.0..=1e6)?;
        check_range("wade_weight", self.wade_weight, 0.001..=1000.0)?;
        check_range("road_weight", self.road_weight, 0.001..=1000.0).map(drop)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FootingSample {
    pub ground: f32,
    /// The depth of the water, which is negative on dry land.
    pub depth: f32,
    /// The height of the road or the bridge here.
    pub road: Option<f32>,
}

/// The samples of a [`Shape::Footing`](super::Shape::Footing) in frame space.
#[derive(Clone)]
pub(crate) struct FootingField {
    /// Maps frame space to the samples' columns along X and Z, and to their heights along Y.
    from_frame: DAffine3,
    /// The metres in a unit of those heights.
    height_scale: f64,
    width: usize,
    samples: Vec<FootingSample>,
    /// Once they are set, these stay so.
    pub has_water: bool,
    pub has_roads: bool,
}

impl FootingField {
    pub fn new(to_frame: DAffine3, width: usize, samples: Vec<FootingSample>) -> Option<Self> {
        let rows = samples.len().checked_div(width)?;
        let middle = DVec3::new(width as f64 - 1.0, 0.0, rows as f64 - 1.0) / 2.0;
        let from_frame = DAffine3::from_translation(middle) * to_frame.inverse();
        let has_water = samples.iter().any(|sample| sample.depth > 0.0);
        let has_roads = samples.iter().any(|sample| sample.road.is_some());
        let height_scale = to_frame.y_axis.length();
        (from_frame.is_finite() && width > 1 && rows > 1).then_some(Self {
            from_frame,
            height_scale,
            width,
            samples,
            has_water,
            has_roads,
        })
    }

    fn last(&self) -> DVec2 {
        DVec2::new(self.width as f64, (self.samples.len() / self.width) as f64) - 1.0
    }

    /// Returns the four samples around a point with their weights, and the point's own height.
    fn around(&self, point: DVec3) -> Option<([(FootingSample, f64); 4], f64)> {
        let own = self.from_frame.transform_point3(point);
        let place = Some(own.xz()).filter(|place| *place == place.clamp(DVec2::ZERO, self.last()))?;
        let quad = place.floor().min(self.last() - 1.0);
        let first = quad.y as usize * self.width + quad.x as usize;
        let DVec2 { x, y: z } = place - quad;
        let corners = [
            (0, (1.0 - x) * (1.0 - z)),
            (1, x * (1.0 - z)),
            (self.width, (1.0 - x) * z),
            (self.width + 1, x * z),
        ];
        Some((corners.map(|(offset, weight)| (self.samples[first + offset], weight)), own.y))
    }

    /// Returns how many metres a point is under water. It is negative above that, and in a cave.
    pub fn depth_at(&self, point: DVec3) -> f64 {
        let Some((corners, height)) = self.around(point) else { return f64::MIN };
        let mean = |of: fn(&FootingSample) -> f32| {
            corners.iter().map(|(sample, weight)| f64::from(of(sample)) * weight).sum::<f64>()
        };
        let ground = mean(|sample| sample.ground);
        let is_in_cave = (ground - height) * self.height_scale > CAVE_DEPTH;
        if is_in_cave {
            f64::MIN
        } else {
            (ground + mean(|sample| sample.depth) - height) * self.height_scale
        }
    }

    /// Returns the weight of a walker's cell, unless that is on plain ground. `cell_height` is in metres.
    pub fn weight_at(&self, middle: DVec3, cell_height: f64, settings: &FootingSettings) -> Option<f32> {
        let (corners, height) = self.around(middle)?;
        let (nearest, _) = corners.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let above = |other: f32| (height - f64::from(other)) * self.height_scale;
        if nearest.road.is_some_and(|road| above(road).abs() < ROAD_REACH + cell_height) {
            return Some(settings.road_weight);
        }
        let is_near_bed = above(nearest.ground) > -CAVE_DEPTH - cell_height
            && above(nearest.ground + nearest.depth) < 2.0 * cell_height;
        (nearest.depth > 0.0 && is_near_bed).then_some(settings.wade_weight)
    }

    /// Whether any sample under or over a box has water or a road.
    pub fn has_any_within(&self, bounds: Bounds) -> bool {
        let own = bounds.transformed(&self.from_frame);
        let [low, high] = [own.low.xz().floor(), own.high.xz().ceil()]
            .map(|corner| corner.clamp(DVec2::ZERO, self.last()).as_usizevec2());
        let mut near = (low.y..=high.y).flat_map(|z| &self.samples[z * self.width..][low.x..=high.x]);
        near.any(|sample| sample.depth > 0.0 || sample.road.is_some())
    }

    /// Takes the samples of a field on the same lattice, and returns a box around those that differ.
    pub fn overwrite(&mut self, new: &Self) -> Option<Bounds> {
        let offset = (self.from_frame * new.from_frame.inverse()).translation.xz().round();
        let mut changed = Bounds::NOTHING;
        for (index, sample) in new.samples.iter().enumerate() {
            let place = offset + DVec2::new((index % new.width) as f64, (index / new.width) as f64);
            if place == place.clamp(DVec2::ZERO, self.last()) {
                let old = std::mem::replace(
                    &mut self.samples[place.y as usize * self.width + place.x as usize],
                    *sample,
                );
                if old != *sample {
                    let heights = [old, *sample].map(|own| [own.ground, own.ground + own.depth.max(0.0)]);
                    let points: Vec<_> = heights
                        .as_flattened()
                        .iter()
                        .map(|&height| DVec3::new(place.x, height.into(), place.y))
                        .collect();
                    changed = changed.merged(Bounds::around(&points).grown(1.0));
                }
            }
        }
        self.has_water |= new.has_water;
        self.has_roads |= new.has_roads;
        changed.low.is_finite().then(|| changed.transformed(&self.from_frame.inverse()))
    }
}
