//! How a trip stands, and what a mover has to tell its owner.

use glam::Vec3;

use crate::path::LinkKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TravelStatus {
    Moving,
    Arrived,
    Failed(MoveFailure),
}

impl TravelStatus {
    pub fn is_moving(self) -> bool {
        self == Self::Moving
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveFailure {
    /// The map has no path, for this reason.
    NoPath(&'static str),
    /// The body is as near as the map allows, which is within [`OFF_MAP_REACH`](crate::OFF_MAP_REACH).
    GoalOffMap,
    GoalOutOfReach,
    GoalOnAnotherFloor,
    GoalOccupied,
    NoWayRound,
    Stuck,
    HeldUp,
    NotMoved,
    LinkNotCrossed,
}

impl MoveFailure {
    pub fn message(self) -> &'static str {
        match self {
            Self::NoPath(reason) => reason,
            Self::GoalOffMap => "the goal is nearer to a wall or an edge than the map allows",
            Self::GoalOutOfReach => "the path ends before the goal, and no way leads on from there",
            Self::GoalOnAnotherFloor => "the goal is on another floor, and no way leads there",
            Self::GoalOccupied => "others stand on the goal",
            Self::NoWayRound => "it has no map, and found no way round a wall or a drop",
            Self::Stuck => "it is stuck on something that its map does not know, and found no way round",
            Self::HeldUp => "others block the way, and do not make room",
            Self::NotMoved => "its script does not move the body, or does not take it up a step",
            Self::LinkNotCrossed => "the body did not get to the other end of a link",
        }
    }
}

/// A link, in the direction in which a body takes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReachedLink {
    pub kind: LinkKind,
    /// The index of `entry` among the points of the path.
    pub index: usize,
    pub entry: Vec3,
    pub exit: Vec3,
}

/// What has happened since the owner last looked.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MoverEvents {
    /// Something has come to block the path.
    pub is_path_cut: bool,
    pub has_new_path: bool,
    pub reached_link: Option<ReachedLink>,
}
