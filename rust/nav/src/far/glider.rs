//! Moves a body over land that has no colliders.

use glam::Vec3;
use karst_movement::{RayCaster, RayHit};

use super::ground::{GroundPoint, GroundReader};
use super::land::Land;
use super::landing::{LandingSite, find_landing};
use super::probe::is_off_the_surface;
use super::traveller::Traveller;

/// A walker looks for a floor other than the terrain whenever it has gone this many metres.
const FLOOR_STRIDE: f32 = 0.25;
/// A walker looks for a floor within this many metres above and below its feet.
pub(super) const FLOOR_REACH: f32 = 0.6;
/// Landing needs full detail this many metres to each side, since colliders are built for so much.
const LANDING_REACH: f32 = 12.0;
/// A ray is compared with the ground at no more points than this.
const MAX_RAY_SAMPLES: f32 = 32.0;

/// The last look for a floor other than the terrain, such as a bridge.
#[derive(Clone, Copy)]
struct FloorCheck {
    position: Vec3,
    has_floor: bool,
}

/// Positions are global, and those of the body's feet.
#[derive(Default)]
pub struct Glider {
    ground: GroundReader,
    last_check: Option<FloorCheck>,
}

impl Glider {
    /// Returns where the body is after a move by `offset`. A walker stays where it is until the ground there is known.
    pub fn glide(
        &mut self,
        rays: &mut impl RayCaster,
        land: &Land,
        traveller: &Traveller,
        feet: Vec3,
        offset: Vec3,
    ) -> Vec3 {
        let next = feet + offset;
        let ground = self.ground.require(land, next, land.travel_level());
        if traveller.flies {
            let lowest = |ground: GroundPoint| ground.position.y - height_uncertainty(land, &ground);
            return next.with_y(ground.map_or(next.y, lowest).max(next.y));
        }
        let Some(ground) = ground else { return if land.covers(next) { feet } else { next } };
        if land.source.has_caves()
            && self.last_check.is_none()
            && feet.y < ground.position.y - traveller.height
        {
            // Only full detail tells whether the body is in a cave, and so must not be lifted.
            if self.ground.require(land, feet, 0).is_none() || self.is_in_cave(land, traveller, feet) {
                return feet;
            }
        }
        let recent = self.last_check.filter(|check| traveller.distance(check.position, next) < FLOOR_STRIDE);
        let check = recent.unwrap_or_else(|| {
            let surface = ground.position.y;
            // A new body may be anywhere, and one that has been on the terrain is there still.
            let height = if self.is_on_surface() { surface } else { feet.y };
            let hit = rays
                .cast_ray(next.with_y(height + FLOOR_REACH), next.with_y(surface.min(height - FLOOR_REACH)));
            let floor =
                hit.filter(|hit| traveller.can_stand_on(hit.normal) && is_off_the_surface(hit, surface));
            FloorCheck { position: floor.map_or(next, |floor| floor.position), has_floor: floor.is_some() }
        });
        self.last_check = Some(check);
        next.with_y(if check.has_floor { check.position.y } else { ground.position.y })
    }

    /// Takes finer heights, if somebody has computed them meanwhile.
    pub fn refine(&mut self, land: &Land) {
        self.ground.refine(land);
    }

    /// Tells the glider that something else has moved the body, perhaps up or down only.
    pub fn forget_floor(&mut self) {
        self.last_check = None;
    }

    pub fn shift_origin(&mut self, by: Vec3) {
        if let Some(check) = &mut self.last_check {
            check.position += by;
        }
    }

    /// A body in a cave cannot glide. This is false until the land there is known in full detail.
    pub fn is_in_cave(&mut self, land: &Land, traveller: &Traveller, feet: Vec3) -> bool {
        land.source.has_caves()
            && self.ground.at(land, feet).is_some_and(|ground| ground.level == 0)
            && land.source.is_in_cave(land.to_land(feet + Vec3::Y * traveller.height / 2.0))
    }

    /// Whether it has put the body on the terrain, and nothing else has moved that since.
    pub fn is_on_surface(&self) -> bool {
        self.last_check.is_some_and(|check| !check.has_floor)
    }

    /// Whether the body can land without waiting for heights. If not, a worker computes them.
    pub fn prepare_landing(&mut self, land: &Land, feet: Vec3) -> bool {
        let corners = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]]
            .map(|[x, z]| feet + Vec3::new(x, 0.0, z) * LANDING_REACH);
        corners
            .into_iter()
            .all(|corner| !land.covers(corner) || self.ground.require(land, corner, 0).is_some())
    }

    /// Returns the nearest place where physics can take the body over. It waits for any heights that are missing.
    pub fn land(
        &mut self,
        site: &mut impl LandingSite,
        land: &Land,
        traveller: &Traveller,
        feet: Vec3,
    ) -> Vec3 {
        self.ground.wait_for_detail(land, feet);
        site.load_colliders(feet);
        if self.is_in_cave(land, traveller, feet) && (traveller.flies || self.last_check.is_none()) {
            return feet;
        }
        let is_on_a_floor = !self.is_on_surface();
        find_landing(site, land, &mut self.ground, traveller, feet, is_on_a_floor)
    }

    /// Finds where a line meets the ground from above, as the terrain's collider would if it were there.
    pub fn cast_ray(&mut self, land: &Land, from: Vec3, to: Vec3) -> Option<RayHit> {
        let run = (to - from).with_y(0.0).length();
        let count = (2.0 * run / land.cell_size(0) as f32).ceil().clamp(1.0, MAX_RAY_SAMPLES);
        let mut before = (from, from.y - self.ground.at(land, from)?.position.y);
        for point in (1..=count as u32).map(|index| from.lerp(to, index as f32 / count)) {
            let ground = self.ground.at(land, point)?;
            let clearance = point.y - ground.position.y;
            if before.1 >= 0.0 && clearance < 0.0 {
                // The coarse route has judged the slopes of coarse ground, where one triangle means little.
                let is_trusted = ground.level > 0;
                let position = before.0.lerp(point, before.1 / (before.1 - clearance));
                return Some(RayHit { position, normal: if is_trusted { Vec3::Y } else { ground.normal } });
            }
            before = (point, clearance);
        }
        None
    }
}

/// By how many metres the true ground may lie lower.
fn height_uncertainty(land: &Land, ground: &GroundPoint) -> f32 {
    if ground.level > 0 { land.cell_size(ground.level) as f32 } else { 0.0 }
}
