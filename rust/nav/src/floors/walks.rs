//! Straight walks that follow a floor from column to column.

use glam::{DVec3, IVec3};

use super::ledges::{ALL_PATCHES, patch_bit};
use super::{Floor, Floors};
use crate::cell_line::{CellLine, Crossing};

impl<'a> Floors<'a> {
    /// Walks from a point over `floor` by the level vector `along`. Returns the floor on which the walk ends, or
    /// where a wall or a drop stops it. A walk that leaves the box ends there. `may_enter` is asked about each
    /// floor after the first, with the part of the walk that lies before it.
    #[inline]
    pub fn walk(
        &self,
        mut floor: Floor<'a>,
        from: DVec3,
        along: DVec3,
        mut may_enter: impl FnMut(Floor<'a>, f64) -> bool,
    ) -> Result<Floor<'a>, Crossing> {
        let mut entry = None;
        let mut line = CellLine::new(floor.cell, from, along);
        loop {
            if self.safe_patches(floor) != ALL_PATCHES {
                self.cross_patches(floor, from, along, entry)?;
            }
            let Some(crossing) = line.next() else { return Ok(floor) };
            floor = match self.beside(floor, crossing.step) {
                Some(next) if may_enter(next, crossing.fraction) => next,
                _ if !self.grid.cells().contains(floor.cell + crossing.step) => return Ok(floor),
                _ => return Err(crossing),
            };
            entry = Some(crossing);
        }
    }

    /// Follows a walk through the patches of one column, which it came into at `entry` unless it began there.
    fn cross_patches(
        &self,
        floor: Floor<'a>,
        from: DVec3,
        along: DVec3,
        entry: Option<Crossing>,
    ) -> Result<(), Crossing> {
        let patches = self.safe_patches(floor);
        let count = self.patch_count();
        let before = entry.map_or(0.0, |entry| entry.fraction);
        let start = from + along * before;
        let mut patch = self.patch_at(floor, start);
        if let Some(entry) = entry.filter(|_| patches & patch_bit(patch) == 0) {
            return Err(entry);
        }
        let scale = f64::from(count);
        let rest = 1.0 - before;
        for crossing in CellLine::new(patch, (start - floor.cell.as_dvec3()) * scale, along * (rest * scale))
        {
            patch += crossing.step;
            if patch.cmplt(IVec3::ZERO).any() || patch.max_element() >= count {
                break;
            }
            if patches & patch_bit(patch) == 0 {
                return Err(Crossing { fraction: before + crossing.fraction * rest, ..crossing });
            }
        }
        Ok(())
    }
}
