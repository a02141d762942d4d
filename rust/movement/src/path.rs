//! A planned path, and the stretches of it that are links.

use glam::Vec3;

use crate::body::ObjectId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    /// A designer has placed this `NavigationLink3D`.
    Placed(ObjectId),
    /// A walking grid has found that one can step off a ledge here.
    Drop,
    /// A walking grid has found that one can jump up or across here.
    Jump,
}

/// A stretch of a path that is not walked or flown as the others are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PathLink {
    /// The link leads from the path's point of this index to the next.
    pub start: usize,
    pub kind: LinkKind,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    /// A walker's points lie on the floor.
    pub points: Vec<Vec3>,
    /// These are in the order in which the path takes them.
    pub links: Vec<PathLink>,
    /// The path is only the first stretch of the way, so that another must be planned from its end.
    pub is_partial: bool,
    /// The goal is on a part of the map, above or below the path's end, that nothing leads to.
    pub is_cut_off: bool,
}

impl Path {
    pub fn length(&self) -> f32 {
        self.points.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
    }
}
