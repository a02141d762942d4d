//! Gaps in a floor: the narrow ones that a foot bridges, and the wide ones that can hide between two columns.

use glam::DVec3;

use super::WalkableBaker;
use crate::geometry::{Bounds, ColliderPart, FloorHit};

/// A foot finds ground this many metres to either side of its middle, as between the treads of open stairs.
pub(crate) const FOOT_REACH: f64 = 0.08;
/// The ground between two columns is probed at most this many metres apart.
const PROBE_SPACING: f64 = 0.2;
const MAX_PROBES: f64 = 16.0;

/// Whether there is ground within `depth` above or below a point.
pub(crate) fn has_ground(parts: &[ColliderPart], point: DVec3, depth: f64) -> bool {
    let line = [point - DVec3::Y * depth, point + DVec3::Y * depth];
    let bounds = Bounds { low: line[0], high: line[1] };
    parts.iter().any(|part| part.touches(&line, bounds, 1e-5))
}

impl WalkableBaker<'_> {
    /// Appends the floors that the line from `top` down to `bottom` lands on, and those whose gaps it falls through.
    pub(super) fn add_floors(
        &self,
        parts: &[ColliderPart],
        top: DVec3,
        bottom: f64,
        floors: &mut Vec<FloorHit>,
    ) {
        let reach = FOOT_REACH.min(self.radius / 2.0);
        let foot = Bounds { low: top.with_y(bottom), high: top }.grown(reach);
        let mut missed = Vec::new();
        for &part in parts.iter().filter(|part| part.may_overlap(foot)) {
            let count = floors.len();
            part.add_floors(top, bottom, floors);
            if !part.is_terrain() && !floors[count..].iter().any(|floor| self.is_walkable(floor)) {
                missed.push(part);
            }
        }
        if missed.len() < 2 {
            return;
        }
        let floors_at = |offset: DVec3| {
            let mut found = Vec::new();
            missed.iter().for_each(|part| part.add_floors(top + offset, bottom, &mut found));
            found.retain(|floor| self.is_walkable(floor));
            found
        };
        let is_level_with = |a: &FloorHit, b: &FloorHit| (a.height - b.height).abs() <= self.step();
        for axis in [DVec3::X, DVec3::Z] {
            for near in floors_at(axis * reach) {
                let is_known =
                    floors.iter().any(|floor| self.is_walkable(floor) && is_level_with(floor, &near));
                if !is_known
                    && let Some(far) = floors_at(axis * -reach).iter().find(|far| is_level_with(far, &near))
                {
                    let lower = if far.height < near.height { *far } else { near };
                    // A slanted riser or a rounded edge counts as a tread at its own height.
                    let heights = lower.height..=far.height.max(near.height);
                    match floors.iter_mut().find(|steep| heights.contains(&steep.height)) {
                        Some(steep) => steep.normal = lower.normal,
                        None => floors.push(lower),
                    }
                }
            }
        }
    }

    /// Whether a body could fall through the floor between this column and the next along +X or +Z.
    pub(super) fn has_hole_beside(&self, parts: &[ColliderPart], column: DVec3, floor: FloorHit) -> bool {
        [DVec3::X, DVec3::Z].into_iter().any(|axis| {
            let length = self.frame.cell.dot(axis);
            let count = (length / PROBE_SPACING).ceil().min(MAX_PROBES);
            let is_ground = |index: u32| {
                let distance = length * f64::from(index) / count;
                let depth = self.step() + distance * self.steepest_rise();
                has_ground(parts, (column + axis * distance).with_y(floor.height), depth)
            };
            // One probe alone may have gone through a crack.
            (2..count as u32).any(|index| !is_ground(index) && !is_ground(index - 1))
                && is_ground(count as u32)
        })
    }
}
