//! Whether a body has room to stand on a floor.
//!
//! Nothing within its radius may rise more than a step above the floor, unless further steps lead up to it
//! from the body's middle. So the body fits on stairs, but not against their side.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::{DVec3, Vec3Swizzles};

use super::WalkableBaker;
use crate::geometry::{Bounds, ColliderPart, FloorHit, separation};

const SIDES: usize = 16;
/// Treads are told apart if they are this many metres deep.
const RING_WIDTH: f64 = 0.1;
const MAX_RINGS: f64 = 32.0;
/// Stairs may rise by a whole step for each tread of this many metres, but no faster.
const MIN_TREAD: f64 = 0.2;

/// Returns the level direction to a corner of the polygon that stands in for the body's circle.
fn direction(corner: usize) -> DVec3 {
    const COSINES: [f64; 5] = [1.0, 0.923_879_532_511_286_7, FRAC_1_SQRT_2, 0.382_683_432_365_089_8, 0.0];
    let within_quarter = DVec3::new(COSINES[corner % 4], 0.0, COSINES[4 - corner % 4]);
    (0..corner / 4 % 4).fold(within_quarter, |turned, _| DVec3::new(-turned.z, 0.0, turned.x))
}

fn is_touched<const COUNT: usize>(parts: &[ColliderPart], hull: [DVec3; COUNT]) -> bool {
    let bounds = Bounds::around(&hull);
    parts.iter().any(|part| part.touches(&hull, bounds, 1e-5))
}

/// A body on one floor in the middle of one column.
pub(super) struct Stance<'a> {
    pub baker: &'a WalkableBaker<'a>,
    pub column: DVec3,
    pub floor: FloorHit,
}

impl Stance<'_> {
    /// Returns how far the floor's plane rises over a level offset.
    fn plane(&self, offset: DVec3) -> f64 {
        -self.floor.normal.dot(offset) / self.floor.normal.y
    }

    fn head(&self) -> f64 {
        f64::from(self.baker.walking.height) - 1e-3
    }

    /// Returns a corner of a hull's underside, `lift` above the floor's plane.
    fn underside(&self, offset: DVec3, lift: f64) -> DVec3 {
        let ground = self.plane(offset);
        (self.column + offset).with_y(self.floor.height + (ground + lift).min(ground.max(0.0) + self.head()))
    }

    fn top(&self, offset: DVec3) -> DVec3 {
        let lift = self.head().max(self.plane(offset) + self.baker.step());
        (self.column + offset).with_y(self.floor.height + lift)
    }

    /// The body reaches at least to the next columns, so that no wall can hide between two free cells.
    fn radius(&self) -> f64 {
        (self.baker.radius * (1.0 - 1e-3)).max(self.baker.frame.cell.xz().max_element() * (1.0 + 1e-3))
    }

    /// Terrain has neither steps nor doors, so the whole cell must have room. As far as the next columns, it may
    /// rise a step above the floor's plane. From there it may rise as the steepest slope does.
    pub fn fits_on_terrain(&self, terrains: &[ColliderPart]) -> bool {
        let step = self.baker.step();
        let inner = self.baker.frame.cell * (1.0 + 1e-3);
        let outer = self.baker.reach();
        let flare = (outer - inner).xz().max_element().max(0.0) * self.baker.steepest_rise();
        let hull: [DVec3; 12] = std::array::from_fn(|index| {
            let sign = |bit: usize| if index & bit == 0 { -1.0 } else { 1.0 };
            let signs = DVec3::new(sign(1), 0.0, sign(2));
            match index / 4 {
                0 => self.underside(inner * signs, step),
                1 => self.underside(outer * signs, step + flare),
                _ => self.top(outer * signs),
            }
        });
        // Most ground stays below the plane that the hull rests on, which is far quicker to test than the hull.
        let normal = self.floor.normal;
        let level = hull.iter().map(|corner| normal.dot(*corner)).fold(f64::MAX, f64::min) - 1e-3;
        let bounds = Bounds::around(&hull).grown(1e-5);
        let is_hit = |part: &ColliderPart| {
            let ColliderPart::HeightField(ground) = part else { return is_touched(&[*part], hull) };
            let mut is_hit = false;
            if !ground.is_below_plane(bounds, normal, level) {
                ground.for_each_prism(bounds, |prism| {
                    let rises = prism.iter().any(|corner| normal.dot(*corner) >= level);
                    is_hit = is_hit || rises && separation(&prism, &hull, 1e-5).is_none();
                });
            }
            is_hit
        };
        !terrains.iter().any(is_hit)
    }

    /// Returns `None` if the body has no room. Otherwise it returns how far stairs take it above the floor's plane
    /// on the way to the next columns, which is 0 where it meets none.
    pub fn climb_among(&self, parts: &[ColliderPart]) -> Option<f64> {
        let step = self.baker.step();
        let radius = self.radius();
        let lowest_plane = -self.floor.normal.xz().length() / self.floor.normal.y * radius;
        let around = Bounds {
            low: (self.column - radius).with_y(self.floor.height + lowest_plane + step),
            high: (self.column + radius).with_y(self.floor.height - lowest_plane + step + self.head()),
        };
        if !parts.iter().any(|part| part.may_overlap(around)) || !is_touched(parts, self.hull(radius, step)) {
            return Some(0.0);
        }
        // Whatever rises faster than any stairs, such as a wall, needs no closer look.
        let steepest = self.baker.steepest_rise().max(step / MIN_TREAD);
        let cone_radius = radius.min((self.head() - step).max(0.0) / steepest);
        let rim = self.hull(cone_radius, step + cone_radius * steepest);
        let cone: [DVec3; 2 * SIDES + 1] =
            std::array::from_fn(|index| rim.get(index).copied().unwrap_or(self.underside(DVec3::ZERO, step)));
        if is_touched(parts, cone) { None } else { self.climb_outward(parts) }
    }

    fn hull(&self, radius: f64, lift: f64) -> [DVec3; 2 * SIDES] {
        std::array::from_fn(|index| {
            let offset = direction(index) * radius;
            if index < SIDES { self.underside(offset, lift) } else { self.top(offset) }
        })
    }

    /// Goes outward ring by ring, and in each direction steps up onto whatever is low enough.
    fn climb_outward(&self, parts: &[ColliderPart]) -> Option<f64> {
        let step = self.baker.step();
        let radius = self.radius();
        let cell = self.baker.frame.cell.xz().max_element();
        let width = (cell / (cell / RING_WIDTH).ceil() * (1.0 + 1e-3)).max(radius / MAX_RINGS);
        let mut lifts = [0.0_f64; SIDES];
        let mut climb = 0.0;
        let mut floors = Vec::new();
        for ring in 0..(radius / width - 1e-6).ceil() as u32 {
            let inner = f64::from(ring) * width;
            let outer = (inner + width).min(radius);
            for side in 0..SIDES {
                let lift = lifts[side].max(lifts[(side + 1) % SIDES]) + step;
                let piece: [DVec3; 8] = std::array::from_fn(|index| {
                    let offset = direction(side + (index & 1)) * if index & 2 == 0 { inner } else { outer };
                    if index < 4 { self.underside(offset, lift) } else { self.top(offset) }
                });
                if is_touched(parts, piece) {
                    return None;
                }
            }
            for (side, lift) in lifts.iter_mut().enumerate() {
                let offset = direction(side) * outer;
                let ground = self.floor.height + self.plane(offset);
                let top = (self.column + offset).with_y(ground + *lift + step);
                floors.clear();
                parts.iter().for_each(|part| part.add_floors(top, ground + *lift, &mut floors));
                let treads = floors.iter().filter(|floor| self.baker.is_walkable(floor));
                *lift = treads.map(|floor| floor.height - ground).fold(*lift, f64::max);
            }
            if inner < cell {
                climb = lifts.into_iter().step_by(SIDES / 4).fold(0.0, f64::max);
            }
        }
        Some(climb)
    }
}
