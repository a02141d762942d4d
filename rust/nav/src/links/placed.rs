//! Links that a designer has placed, and the cells that their ends snap to.

use glam::{DVec3, IVec3};
use karst_movement::{LinkKind, ObjectId};

use super::CellLink;
use super::footing::safe_anchor;
use crate::floors::Floors;
use crate::geometry::ColliderScene;
use crate::snap::{is_buried, snap, snap_range};
use crate::{GridFrame, Octree};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedLink {
    pub id: ObjectId,
    /// The start and the end, in the world.
    pub ends: [DVec3; 2],
    pub is_bidirectional: bool,
    /// An agent takes the link only if it is on one of these layers.
    pub layers: u32,
    /// What taking the link costs, in metres of open space.
    pub enter_cost: f64,
    /// What a metre of the link costs, relative to one in open space.
    pub travel_cost: f64,
}

/// Why a link cannot be used. The number is 0 for its start, and 1 for its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LinkEndError {
    Outside(usize),
    InSolid(usize),
    /// It is in the open, but too far from any place where the agent fits.
    NoRoom(usize),
}

/// The two ends of a link, measured in cells. Both lie in free cells.
pub(crate) type SnappedEnds = Result<[DVec3; 2], LinkEndError>;

impl PlacedLink {
    /// Returns a link for each direction in which it can be taken.
    pub(crate) fn cell_links(
        &self,
        anchors: [DVec3; 2],
        frame: &GridFrame,
    ) -> impl Iterator<Item = CellLink> {
        let directed = |[from, to]: [DVec3; 2]| CellLink {
            from: from.as_ivec3(),
            to: to.as_ivec3(),
            anchors: [from, to],
            kind: LinkKind::Placed(self.id),
            enter_cost: self.enter_cost.max(0.0) / frame.cell.min_element(),
            travel_cost: self.travel_cost.max(0.0),
        };
        let back = self.is_bidirectional.then(|| directed([anchors[1], anchors[0]]));
        [directed(anchors)].into_iter().chain(back).filter(|link| link.from != link.to)
    }
}

/// Snaps the ends of links to the cells of one agent radius.
pub(crate) struct EndSnapper<'a> {
    pub tree: &'a Octree,
    pub scene: &'a ColliderScene,
    pub frame: &'a GridFrame,
    pub radius: f64,
    /// This is `None` for an agent that flies.
    pub floors: Option<Floors<'a>>,
    /// The solid cells of a map file have no colliders, so they count as solid space themselves.
    pub is_from_map: bool,
}

impl EndSnapper<'_> {
    /// The ends are in frame space.
    pub fn snap_ends(&self, ends: [DVec3; 2]) -> SnappedEnds {
        let anchors = [self.snap_end(ends, 0)?, self.snap_end(ends, 1)?];
        Ok(anchors
            .map(|anchor| self.floors.and_then(|floors| safe_anchor(&floors, anchor)).unwrap_or(anchor)))
    }

    fn height(&self) -> f64 {
        self.floors.map_or(0.0, |floors| floors.walking.height.into())
    }

    /// Returns how many cells away a change can still alter where an end snaps to.
    pub fn reach(&self) -> IVec3 {
        snap_range(self.frame, self.radius, self.height()).as_ivec3() + 4
    }

    /// Unlike the end of a path, that of a link never falls to the floor below, but goes to the nearest free cell.
    /// The top of a ladder may hang just beyond its ledge.
    fn snap_end(&self, ends: [DVec3; 2], end: usize) -> Result<DVec3, LinkEndError> {
        let size = self.frame.size().as_dvec3();
        let given = ends[end] / self.frame.cell;
        if !(given.cmpge(DVec3::splat(-1e-3)).all() && given.cmple(size + 1e-3).all()) {
            return Err(LinkEndError::Outside(end));
        }
        // Ends often lie on the borders of cells, where the rounding of an origin shift must not move them across.
        let point = (given + 2e-3).min(size - 1e-3);
        let cell = point.as_ivec3();
        if !self.tree.is_solid(cell) {
            return Ok(given.clamp(cell.as_dvec3() + 1e-6, point));
        }
        if self.is_from_map || is_buried(self.scene, self.frame, ends[end]) {
            return Err(LinkEndError::InSolid(end));
        }
        let snapped = snap(self.tree, self.scene, self.frame, (self.radius, self.height()), point, cell)
            .ok_or(LinkEndError::NoRoom(end))?
            .cell;
        let center = snapped.as_dvec3() + 0.5;
        Ok(if snapped.with_y(0) == cell.with_y(0) { point.with_y(center.y) } else { center })
    }
}
