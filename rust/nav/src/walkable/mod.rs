//! Cells for an agent who walks.
//!
//! Free cells form a thin band over each floor on which the agent can stand. Bands join where a step
//! or slope can be taken, so every planner works on them unchanged.

mod gaps;
mod room;

pub(crate) use gaps::{FOOT_REACH, has_ground};
use glam::{DVec3, IVec2, IVec3, Vec3Swizzles};
use karst_base::{SettingError, check_above_zero, check_range};
use room::Stance;

use crate::GridFrame;
use crate::geometry::{Bounds, ColliderPart, ColliderScene, FloorHit, nudged};
use crate::octree::{Brick, FULL_BRICK, word_and_bit};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WalkSettings {
    /// The headroom that the agent needs, in metres: above 0, at most 1,000.
    pub height: f32,
    /// The highest step, from 0 metres to `height`.
    pub step_height: f32,
    /// The steepest floor, from 0 to 80 degrees.
    pub max_slope: f32,
}

impl WalkSettings {
    pub(crate) fn check(&self) -> Result<(), SettingError> {
        check_above_zero("agent_height", self.height, 1000.0)?;
        check_range("step_height", self.step_height, 0.0..=self.height)?;
        check_range("max_slope", self.max_slope, 0.0..=80.0).map(drop)
    }
}

pub(crate) struct WalkableBaker<'a> {
    pub scene: &'a ColliderScene,
    pub frame: &'a GridFrame,
    pub walking: WalkSettings,
    pub radius: f64,
    pub max_wade_depth: f64,
}

impl WalkableBaker<'_> {
    /// How far from the middle of a cell the agent needs room.
    pub fn reach(&self) -> DVec3 {
        (self.frame.cell / 2.0 + self.radius).max(self.frame.cell) * (1.0 - 1e-3)
    }

    /// The bricks with free cells in one tile of 8×8 columns, each with its block's Y.
    pub fn tile(&self, tile: IVec2) -> Vec<(i32, Brick)> {
        let cell = self.frame.cell;
        let size = self.frame.size();
        let first = IVec3::new(tile.x * 8, 0, tile.y * 8);
        let end = (first + 8).with_y(size.y).min(size);
        let room = (self.reach() + FOOT_REACH).with_y(self.walking.height.into());
        let collider_parts = self
            .scene
            .parts_near(Bounds { low: first.as_dvec3() * cell - room, high: end.as_dvec3() * cell + room });
        let mut bricks: Vec<(i32, Brick)> = Vec::new();
        for (x, z) in (first.z..end.z).flat_map(|z| (first.x..end.x).map(move |x| (x, z))) {
            for y in self.bands(&collider_parts, IVec3::new(x, size.y, z)).into_iter().flatten() {
                let index = bricks.iter().position(|(block, _)| *block == y >> 3).unwrap_or_else(|| {
                    bricks.push((y >> 3, FULL_BRICK));
                    bricks.len() - 1
                });
                let (word, bit) = word_and_bit(IVec3::new(x, y, z));
                bricks[index].1[word] &= !bit;
            }
        }
        bricks
    }

    /// The free layers of the column that ends below `top`.
    fn bands(&self, collider_parts: &[ColliderPart], top: IVec3) -> Vec<std::ops::RangeInclusive<i32>> {
        let cell = self.frame.cell;
        let middle = nudged(top.as_dvec3() + 0.5, 1e-4).with_y(top.y.into()) * cell;
        let around =
            Bounds { low: middle.with_y(0.0), high: middle }.grown(self.reach().max_element() + FOOT_REACH);
        let around =
            Bounds { low: around.low.with_y(f64::NEG_INFINITY), high: around.high.with_y(f64::INFINITY) };
        let mut parts: Vec<_> =
            collider_parts.iter().copied().filter(|part| part.may_overlap(around)).collect();
        parts.sort_by_key(|part| !part.is_terrain());
        let (terrains, others) = parts.split_at(parts.partition_point(|part| part.is_terrain()));

        let mut floors = Vec::new();
        self.add_floors(&parts, middle, -1e-3 * cell.y, &mut floors);
        floors.sort_by(|a, b| b.height.total_cmp(&a.height));
        floors.dedup_by(|lower, upper| upper.height - lower.height < f64::from(self.walking.height));

        let layer = |height: f64| (height / cell.y + 1e-3) as i32;
        let is_shallow =
            |floor: &FloorHit| self.scene.water_depth_at(middle.with_y(floor.height)) <= self.max_wade_depth;
        let mut highest = top.y - 1;
        let mut bands = Vec::new();
        for floor in floors.into_iter().filter(|floor| self.is_walkable(floor) && is_shallow(floor)) {
            let stance = Stance { baker: self, column: middle, floor };
            let Some(climb) = stance.climb_among(others) else { continue };
            if !stance.fits_on_terrain(terrains)
                || !others.is_empty() && self.has_hole_beside(&parts, middle, floor)
            {
                continue;
            }
            let slope = (floor.normal.xz() * cell.xz()).abs().element_sum() / floor.normal.y;
            bands.push(layer(floor.height)..=layer(floor.height + self.step() + slope + climb).min(highest));
            // A solid layer keeps storeys apart.
            highest = layer(floor.height) - 2;
        }
        bands
    }

    /// The step height is never quite zero, or the floor itself would be in the way.
    fn step(&self) -> f64 {
        f64::from(self.walking.step_height).max(0.02) + 1e-3
    }

    /// Returns how far the steepest floor rises in a metre.
    fn steepest_rise(&self) -> f64 {
        f64::from(self.walking.max_slope).to_radians().tan()
    }

    fn is_walkable(&self, floor: &FloorHit) -> bool {
        floor.normal.y >= (f64::from(self.walking.max_slope).to_radians() + 1e-3).cos()
    }
}

/// The height of the floor whose band has its lowest cell at `layer`, under a point in frame space.
pub(crate) fn floor_height(scene: &ColliderScene, frame: &GridFrame, point: DVec3, layer: i32) -> f64 {
    let bottom = f64::from(layer) * frame.cell.y;
    let top = nudged(point, 1e-5).with_y(bottom + 1.5 * frame.cell.y);
    let line = Bounds { low: top.with_y(bottom - frame.cell.y), high: top };
    let floors = scene.parts_near(line).into_iter().filter_map(|part| part.highest_floor(top, line.low.y));
    floors.reduce(f64::max).unwrap_or(bottom)
}
