//! Questions about places that need no search.

use glam::{DVec3, IVec3};
use karst_base::Stream;

use super::NavQuery;
use super::paths::Endpoint;
use crate::SearchGrid;
use crate::sight_line::is_clear;

const RANDOM_TRIES: usize = 64;

impl NavQuery<'_> {
    pub(crate) fn grid(&self) -> &SearchGrid {
        &self.layer.grid
    }

    pub(crate) fn is_walking(&self) -> bool {
        self.volume.is_for_walking()
    }

    pub(crate) fn cell_size(&self) -> f64 {
        self.volume.frame.cell.min_element()
    }

    /// Returns where an agent in a free cell stands.
    pub(crate) fn cell_center(&self, cell: IVec3) -> DVec3 {
        self.world_position(cell.as_dvec3() + 0.5)
    }

    /// Returns the free cell that a position snaps to. A position outside the box is first clamped to it.
    pub(crate) fn cell_at(&self, position: DVec3) -> Option<IVec3> {
        let frame = &self.volume.frame;
        let inside = if frame.contains(position) { position } else { frame.clamp(position) };
        position.is_finite().then(|| self.endpoint(inside))?.map(|end| end.cell)
    }

    pub(super) fn endpoint_within_box(&self, position: DVec3) -> Option<Endpoint> {
        self.volume.frame.contains(position).then(|| self.endpoint(position))?
    }

    /// Returns the position itself if it is free. Near a wall, the result is on the same side of that wall.
    pub fn nearest_free_point(&self, position: DVec3) -> Option<DVec3> {
        let frame = &self.volume.frame;
        let grid = &self.layer.grid;
        let inside = if frame.contains(position) { position } else { frame.clamp(position) };
        let anchor = match self.endpoint_within_box(position.is_finite().then_some(inside)?) {
            Some(end) => end.anchor,
            None => {
                grid.nearest_free(frame.world_to_cell(inside).clamp(IVec3::ZERO, frame.size() - 1))?
                    .as_dvec3()
                    + 0.5
            }
        };
        Some(self.world_position(anchor))
    }

    pub fn is_reachable(&self, from: DVec3, to: DVec3) -> bool {
        self.endpoint_within_box(from)
            .zip(self.endpoint_within_box(to))
            .is_some_and(|(from, to)| self.connects(from.cell, to.cell))
    }

    /// Whether moves and links lead from one cell to the other.
    pub(crate) fn connects(&self, from: IVec3, to: IVec3) -> bool {
        let grid = &self.layer.grid;
        grid.are_connected(from, to) || self.links().is_some_and(|links| links.connects(grid, from, to))
    }

    /// Whether the agent can go straight from one position to the other. Its ends are snapped.
    pub fn has_line_of_sight(&self, from: DVec3, to: DVec3) -> bool {
        let ends = self.endpoint_within_box(from).zip(self.endpoint_within_box(to));
        ends.is_some_and(|(from, to)| is_clear(self.layer.grid.cells(), from.anchor, to.anchor))
    }

    /// Returns a random point within `radius` of `from` that a path leads to. In a cramped place, it may be
    /// the point that `from` snaps to.
    pub fn random_reachable_point(&self, from: DVec3, radius: f64, random: &mut Stream) -> Option<DVec3> {
        let frame = &self.volume.frame;
        let grid = &self.layer.grid;
        let origin = self.endpoint_within_box(from).filter(|_| radius >= 0.0)?;
        let mut reach = radius / frame.cell;
        for attempt in 1..=RANDOM_TRIES {
            let low = (origin.anchor - reach).max(DVec3::ZERO);
            let high = (origin.anchor + reach).min(frame.size().as_dvec3() - 1e-3);
            let candidate =
                low + (high - low) * DVec3::from_array([(); 3].map(|()| random.between(0.0, 1.0).into()));
            // Free cells are rare for a walker, so a candidate in the air moves to the nearest one.
            let point = match grid.cells().is_solid(candidate.as_ivec3()) {
                true if self.volume.is_for_walking() => {
                    grid.nearest_free(candidate.as_ivec3())?.as_dvec3() + 0.5
                }
                _ => candidate,
            };
            if self.connects(origin.cell, point.as_ivec3())
                && self.world_position(point).distance(from) <= radius
            {
                return Some(self.world_position(point));
            }
            if attempt % 8 == 0 && attempt >= RANDOM_TRIES / 4 {
                reach = reach.min(frame.size().as_dvec3()) / 2.0;
            }
        }
        Some(self.world_position(origin.anchor))
    }
}
