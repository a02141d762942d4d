//! Which patches of a column beside a drop are safe to stand on.

use glam::{DVec3, IVec3};

use super::rims::AROUND;
use super::{Floor, Floors};
use crate::geometry::{Bounds, nudged};
use crate::octree::cells_between;
use crate::walkable::{FOOT_REACH, has_ground};

pub(super) const ALL_PATCHES: u64 = u64::MAX;
/// A column is divided into patches of at most this many metres a side, but into no more than 8×8.
const PATCH_SIDE: f64 = 0.151;
/// A floor that is at most this many patches wide keeps those at its edges, or a plank could not be crossed.
const PLANK_PATCHES: i32 = 3;

pub(super) fn patch_bit(patch: IVec3) -> u64 {
    1 << (patch.z * 8 + patch.x)
}

impl<'a> Floors<'a> {
    /// Returns how many patches lie along each side of a column.
    pub(super) fn patch_count(&self) -> i32 {
        ((self.frame.cell.x.max(self.frame.cell.z) / PATCH_SIDE) as i32).min(7) + 1
    }

    /// Returns the patch of a floor's column that is nearest to a point.
    pub(super) fn patch_at(&self, floor: Floor<'a>, point: DVec3) -> IVec3 {
        let count = self.patch_count();
        let patch = ((point - floor.cell.as_dvec3()) * f64::from(count)).as_ivec3();
        patch.clamp(IVec3::ZERO, IVec3::new(count - 1, 0, count - 1))
    }

    #[inline]
    pub(super) fn safe_patches(&self, floor: Floor<'a>) -> u64 {
        if self.neighbors(floor).missing == 0 {
            return ALL_PATCHES;
        }
        *self.measurements(floor).safe_patches.get_or_init(|| self.find_safe_patches(floor))
    }

    #[inline]
    pub fn is_safe(&self, floor: Floor<'a>, point: DVec3) -> bool {
        let patches = self.safe_patches(floor);
        patches == ALL_PATCHES || patches & patch_bit(self.patch_at(floor, point)) != 0
    }

    /// Whether a floor really reaches as far as a point of its column.
    pub fn has_ground_under(&self, floor: Floor<'a>, point: DVec3) -> bool {
        let point = (point * self.frame.cell).with_y(self.height(floor));
        let depth = f64::from(self.walking.step_height) + self.frame.cell.x / 2.0;
        has_ground(&self.scene.parts_near(Bounds::around(&[point]).grown(depth)), point, depth)
    }

    /// Returns the safe point of one floor's column that is nearest to `point`, at the height of `point`.
    pub fn nearest_safe_point_on(&self, floor: Floor<'a>, point: DVec3) -> Option<DVec3> {
        let patches = self.safe_patches(floor);
        let count = if patches == ALL_PATCHES { 1 } else { self.patch_count() };
        let side = f64::from(count).recip();
        let nearest_in = |patch: IVec3| {
            let low = floor.cell.as_dvec3() + patch.as_dvec3() * side;
            point.clamp(low + 1e-4, low + (side - 1e-4)).with_y(point.y)
        };
        cells_between(IVec3::ZERO, IVec3::new(count - 1, 0, count - 1))
            .filter(|&patch| patches & patch_bit(patch) != 0)
            .map(nearest_in)
            .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
    }

    /// A patch is safe if there is ground under its middle, and under those of the patches around it.
    #[cold]
    fn find_safe_patches(&self, floor: Floor<'a>) -> u64 {
        let height = self.height(floor);
        let count = self.patch_count();
        let side = self.frame.cell / f64::from(count);
        let corner = (floor.cell.as_dvec3() * self.frame.cell).with_y(height);
        let step_height = f64::from(self.walking.step_height).max(0.05) + 0.01;
        let margin = (side * f64::from(PLANK_PATCHES) + FOOT_REACH)
            .with_y(step_height + f64::from(self.walking.height) + 2.0 * self.frame.cell.y);
        let parts =
            self.scene.parts_near(Bounds { low: corner - margin, high: corner + self.frame.cell + margin });
        let point_of = |patch: DVec3| nudged(corner + ((patch + 0.5) * side).with_y(0.0), 1e-4 * side.x);
        // Most such columns are beside a wall.
        let middle = DVec3::splat(f64::from(count - 1) / 2.0);
        let is_surrounded = AROUND
            .into_iter()
            .all(|step| has_ground(&parts, point_of(middle + step.as_dvec3() * (middle + 1.0)), step_height));
        if is_surrounded {
            return ALL_PATCHES;
        }
        let rises = AROUND
            .into_iter()
            .filter_map(|step| Some((self.height(self.around(floor, step)?) - height).abs()));
        let depth = rises.fold(0.0, f64::max) + step_height;
        let has_foothold = |point: DVec3| {
            let is_bridged = |reach: DVec3| {
                has_ground(&parts, point + reach, depth) && has_ground(&parts, point - reach, depth)
            };
            has_ground(&parts, point, depth)
                || is_bridged(DVec3::X * FOOT_REACH)
                || is_bridged(DVec3::Z * FOOT_REACH)
        };
        // A column without any ground was made free by a script.
        if !has_foothold(point_of(middle)) {
            return ALL_PATCHES;
        }

        let mut known = [[None; 8 + 2 * PLANK_PATCHES as usize]; 8 + 2 * PLANK_PATCHES as usize];
        let mut is_ground = |patch: IVec3| {
            let index = (patch + PLANK_PATCHES).as_uvec3();
            *known[index.z as usize][index.x as usize]
                .get_or_insert_with(|| has_foothold(point_of(patch.as_dvec3())))
        };
        let mut patches = 0;
        for patch in cells_between(IVec3::ZERO, IVec3::new(count - 1, 0, count - 1)) {
            let mut is_beside_edge = |step: IVec3| {
                let mut is_edge = |patch: IVec3, step: IVec3| {
                    !is_ground(patch + step) && (1..=PLANK_PATCHES).all(|back| is_ground(patch - step * back))
                };
                match [step.with_z(0), step.with_x(0)] {
                    [IVec3::ZERO, _] | [_, IVec3::ZERO] => is_edge(patch, step),
                    // This leaves the patches at the end of a plank alone, whose corners are always over the drop.
                    [x, z] => is_edge(patch + x, z) && is_edge(patch + z, x),
                }
            };
            let is_safe = !AROUND.into_iter().any(&mut is_beside_edge) && is_ground(patch);
            if is_safe {
                patches |= patch_bit(patch);
            }
        }
        patches
    }
}
