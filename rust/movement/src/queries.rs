//! The questions that movement asks of the engine's physics and navigation.

use glam::Vec3;

#[derive(Clone, Copy, Debug)]
pub struct RayHit {
    pub position: Vec3,
    pub normal: Vec3,
}

pub trait RayCaster {
    /// Finds the first thing on the line that the character would bump into. Other characters do not count,
    /// and neither does a solid that the line starts in.
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit>;
}

/// Where a straight move would take the middle of a body off its map, into a wall or over a drop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MapBorder {
    /// The move can go this far. For a walker, only the level part counts.
    pub distance: f32,
    /// This unit vector points back onto the map. For a walker it is level.
    pub normal: Vec3,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PathResult {
    /// There is nothing to plan on, so the character must find its way with rays.
    NoMap,
    Unreachable,
    /// The path ends as near to the goal as the map allows.
    Found(Vec<Vec3>),
}

/// A navmesh or a grid, if the character has one, together with the physics around it.
pub trait NavigationMap: RayCaster {
    fn find_path(&mut self, from: Vec3, to: Vec3) -> PathResult;

    /// Returns a number that changes whenever the map does.
    fn map_revision(&mut self) -> u64;
}
