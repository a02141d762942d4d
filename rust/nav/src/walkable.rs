//! Cells for an agent who walks.
//!
//! Free cells form a thin band over each floor on which the agent can stand. Bands join where a step
//! or slope can be taken, so every planner works on them unchanged.

use glam::{DVec3, IVec2, IVec3, Vec3Swizzles};
use karst_base::{SettingError, check_above_zero, check_range};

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
        let room = self.reach().with_y(self.walking.height.into());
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
        let mut floors = Vec::new();
        collider_parts
            .iter()
            .for_each(|collider_part| collider_part.add_floors(middle, -1e-3 * cell.y, &mut floors));
        floors.sort_by(|a, b| b.height.total_cmp(&a.height));
        floors.dedup_by(|lower, upper| upper.height - lower.height < f64::from(self.walking.height));

        let layer = |height: f64| (height / cell.y + 1e-3) as i32;
        let mut highest = top.y - 1;
        let mut bands = Vec::new();
        for floor in floors.into_iter().filter(|&floor| self.can_stand(collider_parts, middle, floor)) {
            let slope = (floor.normal.xz() * cell.xz()).abs().element_sum() / floor.normal.y;
            bands.push(layer(floor.height)..=layer(floor.height + self.step() + slope).min(highest));
            // A solid layer keeps storeys apart.
            highest = layer(floor.height) - 2;
        }
        bands
    }

    /// The step height is never quite zero, or the floor itself would be in the way.
    fn step(&self) -> f64 {
        f64::from(self.walking.step_height).max(0.02) + 1e-3
    }

    fn can_stand(&self, collider_parts: &[ColliderPart], column: DVec3, floor: FloorHit) -> bool {
        let steepest = f64::from(self.walking.max_slope).to_radians();
        if floor.normal.y < (steepest + 1e-3).cos() {
            return false;
        }
        // As far as the next columns, nothing may rise more than a step above the floor's plane. From
        // there the room that is needed widens as the steepest slope would, to the agent's radius.
        let inner = self.frame.cell * (1.0 + 1e-3);
        let outer = self.reach();
        let head = f64::from(self.walking.height) - 1e-3;
        let flare = (outer - inner).xz().max_element().max(0.0) * steepest.tan();
        let hull: [DVec3; 12] = std::array::from_fn(|index| {
            let signs = DVec3::new(
                if index & 1 == 0 { -1.0 } else { 1.0 },
                0.0,
                if index & 2 == 0 { -1.0 } else { 1.0 },
            );
            let (out, lift) = [(inner, self.step()), (outer, self.step() + flare), (outer, head)][index / 4];
            let ground = -floor.normal.dot(out * signs) / floor.normal.y;
            let lift = if index < 8 {
                (ground + lift).min(ground.max(0.0) + head)
            } else {
                lift.max(ground + self.step())
            };
            (column + out * signs).with_y(floor.height + lift)
        });
        let bounds = Bounds::around(&hull);
        !collider_parts.iter().any(|collider_part| collider_part.touches(&hull, bounds, 1e-5))
    }
}

/// The height of the floor whose band has its lowest cell at `layer`, under a point in frame space.
pub(crate) fn floor_height(scene: &ColliderScene, frame: &GridFrame, point: DVec3, layer: i32) -> f64 {
    let bottom = f64::from(layer) * frame.cell.y;
    let top = nudged(point, 1e-5).with_y(bottom + 1.5 * frame.cell.y);
    let mut floors = Vec::new();
    let line = Bounds { low: top.with_y(bottom - frame.cell.y), high: top };
    scene
        .parts_near(line)
        .iter()
        .for_each(|collider_part| collider_part.add_floors(top, line.low.y, &mut floors));
    floors.iter().map(|floor| floor.height).reduce(f64::max).unwrap_or(bottom)
}
