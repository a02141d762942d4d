//! What a walker's path needs beyond free cells: ground under it, and room beside it.

use glam::{DVec3, Vec3Swizzles};

use super::NavQuery;
use super::paths::Endpoint;
use crate::floors::Floors;
use crate::sight_line::is_clear;

impl<'a> NavQuery<'a> {
    /// Returns `None` on a grid for flyers.
    pub(crate) fn floors(&self) -> Option<Floors<'a>> {
        let volume = self.volume;
        Some(Floors {
            grid: &self.layer.grid,
            scene: &volume.scene,
            frame: &volume.frame,
            walking: volume.walking?,
            radius: self.layer.radius,
        })
    }

    /// Whether a smoothed path may lead straight from one point in a free cell to another.
    pub(super) fn joins(&self, from: DVec3, to: DVec3) -> bool {
        is_clear(self.layer.grid.cells(), from, to)
            && self.floors().is_none_or(|floors| floors.has_room_between(from, to))
    }

    /// Returns the path between two anchors that see each other, unless a walker would have no room on it.
    pub(super) fn straight_path(&self, ends: [DVec3; 2]) -> Option<Vec<DVec3>> {
        let Some(floors) = self.floors() else { return Some(ends.into()) };
        let inner = ends.map(|end| floors.away_from_rim(end));
        let is_open = inner == ends
            || is_clear(self.layer.grid.cells(), inner[0], inner[1])
                && (0..2).all(|end| is_clear(self.layer.grid.cells(), ends[end], inner[end]));
        (is_open && floors.has_room_between(inner[0], inner[1])).then(|| floors.with_ends(inner.into(), ends))
    }

    /// Like [`Self::endpoint`], but a walker's path never ends in the part of a cell that overhangs a drop.
    pub(super) fn endpoint_on_ground(&self, position: DVec3) -> Option<Endpoint> {
        let end = self.endpoint(position)?;
        let Some(floors) = self.floors() else { return Some(end) };
        let floor = floors.under(end.cell)?;
        let is_as_asked = || end.anchor.xz() == self.volume.frame.in_cells(position).xz();
        if floors.is_safe(floor, end.anchor) || is_as_asked() && floors.has_ground_under(floor, end.anchor) {
            return Some(end);
        }
        let anchor = floors.away_from_rim(end.anchor);
        Some(Endpoint { cell: anchor.as_ivec3(), anchor, ..end })
    }
}
