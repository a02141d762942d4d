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
        self.floors()
            .map_or_else(|| is_clear(self.layer.grid.cells(), from, to), |floors| floors.joins(from, to))
    }

    /// Returns a point that is as near to an anchor as the agent's margins from walls and drops allow.
    pub(super) fn inner_point(&self, anchor: DVec3) -> DVec3 {
        self.floors().map_or(anchor, |floors| floors.away_from_rim(anchor))
    }

    /// Returns the inner points of two anchors, if a straight path leads from one anchor to the other through them.
    pub(super) fn find_straight_leg(&self, ends: [DVec3; 2]) -> Option<[DVec3; 2]> {
        let inner = ends.map(|end| self.inner_point(end));
        let is_reached =
            |end: usize| ends[end] == inner[end] || is_clear(self.layer.grid.cells(), ends[end], inner[end]);
        (self.joins(inner[0], inner[1]) && (0..2).all(is_reached)).then_some(inner)
    }

    /// Returns the anchors of a path over a leg that [`Self::find_straight_leg`] has found.
    pub(super) fn path_along(&self, inner: [DVec3; 2], ends: [DVec3; 2]) -> Vec<DVec3> {
        self.floors().map_or_else(|| ends.into(), |floors| floors.with_ends(inner.into(), ends))
    }

    pub(super) fn straight_path(&self, ends: [DVec3; 2]) -> Option<Vec<DVec3>> {
        self.find_straight_leg(ends).map(|inner| self.path_along(inner, ends))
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
