//! The floors of a walking grid: which columns join, how high they are, and where it is safe to stand.
//!
//! Positions are in cells. A free cell only promises a floor under its middle, so beside a drop the colliders
//! are asked how far the floor really goes.

mod corners;
mod ledges;
mod legs;
mod rims;
mod spans;
mod walks;

use glam::{DVec3, IVec3};
pub(crate) use spans::SpanCache;
use spans::{Measurements, Span};

use crate::geometry::ColliderScene;
use crate::walkable::floor_height;
use crate::{GridFrame, SearchGrid, WalkSettings};

/// One floor in one column.
#[derive(Clone, Copy)]
pub(crate) struct Floor<'a> {
    /// The lowest free cell over it.
    pub cell: IVec3,
    span: &'a Span,
}

impl Floor<'_> {
    /// Moves a point of its column up or down into the free cells.
    fn clamp_to_layers(self, point: DVec3) -> DVec3 {
        point.with_y(point.y.clamp(f64::from(self.cell.y) + 0.02, f64::from(self.span.highest) + 0.98))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Floors<'a> {
    pub grid: &'a SearchGrid,
    pub scene: &'a ColliderScene,
    pub frame: &'a GridFrame,
    pub walking: WalkSettings,
    pub radius: f64,
}

impl<'a> Floors<'a> {
    #[inline(always)]
    fn in_column(&self, cell: IVec3) -> impl Iterator<Item = Floor<'a>> + use<'a> {
        let spans = self.grid.spans.column(self.grid.cells(), cell);
        spans.iter().map(move |span| Floor { cell: cell.with_y(span.lowest.into()), span })
    }

    /// Returns the floor that a free cell belongs to.
    #[inline(always)]
    pub fn under(&self, cell: IVec3) -> Option<Floor<'a>> {
        self.in_column(cell).find(|floor| (floor.cell.y..=floor.span.highest.into()).contains(&cell.y))
    }

    /// Returns the floor that a walker gets to by a level `step` to a neighbouring column.
    #[inline(always)]
    pub fn beside(&self, floor: Floor, step: IVec3) -> Option<Floor<'a>> {
        self.in_column(floor.cell + step)
            .find(|next| next.span.lowest <= floor.span.highest && floor.span.lowest <= next.span.highest)
    }

    fn measurements(&self, floor: Floor) -> &'a Measurements {
        self.grid.spans.measurements(self.grid.cells(), floor.cell)
    }

    /// Returns the height of a floor in the middle of its column, in metres above the bottom of the box.
    pub fn height(&self, floor: Floor) -> f64 {
        let bottom = f64::from(floor.cell.y) * self.frame.cell.y;
        let middle = (floor.cell.as_dvec3() + 0.5) * self.frame.cell;
        let measure = || (floor_height(self.scene, self.frame, middle, floor.cell.y) - bottom) as f32;
        bottom + f64::from(*self.measurements(floor).floor.get_or_init(measure))
    }

    /// Returns the safe point nearest to a walker's feet, and its floor, if there is one within about `reach`
    /// metres on the same storey. The point keeps the height of the feet.
    pub fn nearest_safe_point(&self, feet: DVec3, reach: f64) -> Option<(Floor<'a>, DVec3)> {
        let own = feet.floor().as_ivec3();
        // Feet on a floor that lies between two layers may be rounded to the lower one.
        if let Some(floor) = self.under(own.with_y((feet.y + 0.1).floor() as i32))
            && self.is_safe(floor, feet)
        {
            return Some((floor, feet));
        }
        let cell = self.frame.cell;
        let side = cell.x.min(cell.z);
        let mut best: Option<(f64, Floor, DVec3)> = None;
        for ring in 0..=(reach / side).ceil().clamp(1.0, 16.0) as i32 {
            let level_gap = |point: DVec3| ((point - feet) * cell).length();
            for column in ring_around(own, ring) {
                let is_beaten = |gap: f64| best.is_some_and(|(best_gap, ..)| best_gap <= gap);
                let corner = column.as_dvec3();
                if is_beaten(level_gap(feet.clamp(corner, corner + 1.0).with_y(feet.y))) {
                    continue;
                }
                for floor in self.in_column(column) {
                    let rise = (self.height(floor) - feet.y * cell.y).abs();
                    if rise > self.storey_tolerance() {
                        continue;
                    }
                    let Some(point) = self.nearest_safe_point_on(floor, feet) else { continue };
                    let gap = level_gap(point) + (rise - f64::from(self.walking.step_height) - side).max(0.0);
                    if best.is_none_or(|(best_gap, ..)| gap < best_gap) {
                        best = Some((gap, floor, point));
                    }
                }
            }
            if best.is_some_and(|(gap, ..)| gap <= f64::from(ring) * side) {
                break;
            }
        }
        best.map(|(_, floor, point)| (floor, point))
    }

    /// Feet that are more metres than this above or below the middle of a nearby floor are not on its storey.
    fn storey_tolerance(&self) -> f64 {
        f64::from(self.walking.step_height) + 0.4 + 0.8 * self.frame.cell.x.max(self.frame.cell.z)
    }
}

/// Yields the columns that are `ring` columns away from `center`.
fn ring_around(center: IVec3, ring: i32) -> impl Iterator<Item = IVec3> {
    (-ring..=ring).flat_map(move |z| {
        let stride = if z.abs() == ring { 1 } else { 2 * ring as usize };
        (-ring..=ring).step_by(stride).map(move |x| center + IVec3::new(x, 0, z))
    })
}
