//! Last touches to the corners of a walker's smoothed path.

use glam::{DVec3, Vec3Swizzles};

use super::Floors;
use super::ledges::ALL_PATCHES;
use super::rims::AROUND;

/// Corners keep this many metres more from a drop, where there is room.
const DROP_CLEARANCE: f64 = 0.3;

impl Floors<'_> {
    /// A body cuts corners and gets pushed, so those beside a drop are moved further in where there is room.
    pub(super) fn clear_of_drops(&self, corners: Vec<DVec3>) -> Vec<DVec3> {
        let mut moved = corners.clone();
        for corner in moved.iter_mut().take(corners.len() - 1).skip(1) {
            *corner = self.further_from_drops(*corner).unwrap_or(*corner);
        }
        let mut leg = 0;
        while leg + 1 < corners.len() {
            let ends = leg..leg + 2;
            if moved[ends.clone()] == corners[ends.clone()] || self.joins(moved[leg], moved[leg + 1]) {
                leg += 1;
            } else {
                // Putting a corner back changes the leg before it too.
                moved[ends.clone()].copy_from_slice(&corners[ends]);
                leg = leg.saturating_sub(1);
            }
        }
        moved
    }

    fn further_from_drops(&self, corner: DVec3) -> Option<DVec3> {
        let floor = self.under(corner.as_ivec3())?;
        let reach = DROP_CLEARANCE / self.frame.cell;
        let mut push = DVec3::ZERO;
        for direction in AROUND.map(|step| step.as_dvec3().normalize()) {
            let mut last = floor;
            let walk = self.walk(floor, corner, direction * reach, |next, _| {
                last = next;
                true
            });
            if let Err(crossing) = walk
                && self.safe_patches(last) != ALL_PATCHES
            {
                push -= direction * (1.0 - crossing.fraction);
            }
        }
        // Three of the directions meet a straight edge, and together they push about twice too far.
        let along = Some(push).filter(|push| push.length() > 0.1)?.clamp_length_max(2.0) / 2.0 * reach;
        let end = self.walk(floor, corner, along, |_, _| true).ok()?;
        let moved = end.clamp_to_layers(corner + along);
        self.grid.cells().contains(moved.floor().as_ivec3()).then_some(moved)
    }
}

/// A slanted passage that is one cell wide leaves a corner in each cell. This puts a line through their middle.
pub(super) fn without_zigzags(corners: Vec<DVec3>) -> Vec<DVec3> {
    let is_one_move = |from: DVec3, to: DVec3| {
        let along = (to - from).abs();
        along.y < 1e-9 && along.xz().min_element() < 1e-9 && (along.xz().max_element() - 1.0).abs() < 1e-9
    };
    let mut points = vec![corners[0]];
    let mut push = |point: DVec3| {
        if let [.., before, last] = points[..]
            && (last - before).cross(point - last).length_squared() < 1e-12
            && (last - before).dot(point - last) >= 0.0
        {
            points.pop();
        }
        points.push(point);
    };
    for three in corners.windows(3) {
        if is_one_move(three[0], three[1]) && is_one_move(three[1], three[2]) {
            push(three[0].midpoint(three[1]));
            push(three[1].midpoint(three[2]));
        } else {
            push(three[1]);
        }
    }
    points.push(corners[corners.len() - 1]);
    points
}
