//! Finds valid ground for a body that has been gliding.

use glam::{IVec2, Vec2, Vec3};
use karst_movement::RayCaster;
use rustc_hash::FxHashSet;

use super::glider::FLOOR_REACH;
use super::ground::GroundReader;
use super::land::Land;
use super::probe::is_off_the_surface;
use super::traveller::Traveller;

/// Spots are tried along a spiral. This many reach about 60 m, and the first few lie half a metre apart.
const SPOT_COUNT: u32 = 1200;
/// Physics is asked about no more spots than this.
const MAX_ROOM_CHECKS: u32 = 200;
/// The ground must be walkable this many metres beyond the body's radius.
const CLIFF_MARGIN: f32 = 0.5;
/// Walkable ground with fewer lattice points than this is a ledge, from which no way may lead on.
const LEDGE_POINTS: usize = 400;
/// A body is put this many metres above its floor, since a collider is less exact than its heights.
const DROP_HEIGHT: f32 = 0.03;

/// The physics around a landing.
pub trait LandingSite: RayCaster {
    /// Builds the colliders of the terrain and its scatters around a position, now.
    fn load_colliders(&mut self, position: Vec3);

    /// Whether the body would overlap nothing above its knees, with its feet at a position.
    fn has_room(&mut self, feet: Vec3) -> bool;
}

/// `is_on_a_floor` says that the body's own height counts, since it may stand on something other than the terrain.
pub(super) fn find_landing(
    site: &mut impl LandingSite,
    land: &Land,
    ground: &mut GroundReader,
    traveller: &Traveller,
    feet: Vec3,
    is_on_a_floor: bool,
) -> Vec3 {
    let Some(own_ground) = ground.at(land, feet) else { return feet };
    if traveller.flies {
        let lowest = feet.y.max(own_ground.position.y + traveller.radius);
        let mut spots =
            (0..MAX_ROOM_CHECKS).map(|index| feet.with_y(lowest + index as f32 * traveller.height.max(0.5)));
        return spots.find(|&spot| site.has_room(spot)).unwrap_or(feet.with_y(lowest));
    }
    let mut terrain = WalkableTerrain { land, ground, traveller, origin: feet, ledges: FxHashSet::default() };
    let mut checks = 0;
    // The second round makes do with a ledge.
    for accepts_ledges in [false, true] {
        for spot in (0..SPOT_COUNT).map(|index| feet + spiral(index)) {
            let Some(surface) = terrain.ground.at(land, spot).filter(|surface| surface.level == 0) else {
                continue;
            };
            let height = if is_on_a_floor { feet.y } else { surface.position.y };
            let hit = site.cast_ray(
                spot.with_y(height + FLOOR_REACH),
                spot.with_y(surface.position.y.min(height - FLOOR_REACH)),
            );
            let floor = hit.filter(|hit| {
                traveller.can_stand_on(hit.normal) && is_off_the_surface(hit, surface.position.y)
            });
            if floor.is_none() && (!terrain.has_footing(spot) || !accepts_ledges && terrain.is_ledge(spot)) {
                continue;
            }
            let (position, normal) =
                floor.map_or((surface.position, surface.normal), |floor| (floor.position, floor.normal));
            // On a slope, a round foot touches the ground beside its lowest point.
            let position = position + Vec3::Y * (traveller.radius * (1.0 / normal.y - 1.0) + DROP_HEIGHT);
            checks += 1;
            if checks > MAX_ROOM_CHECKS {
                break;
            }
            site.load_colliders(position);
            if site.has_room(position) {
                return position;
            }
        }
    }
    own_ground.position + Vec3::Y * traveller.radius
}

/// The spots get sparser with distance.
fn spiral(index: u32) -> Vec3 {
    let golden_angle = std::f32::consts::PI * (3.0 - 5.0_f32.sqrt());
    let point = Vec2::from_angle(index as f32 * golden_angle) * 0.3 * (index as f32).powf(0.75);
    Vec3::new(point.x, 0.0, point.y)
}

struct WalkableTerrain<'a> {
    land: &'a Land,
    ground: &'a mut GroundReader,
    traveller: &'a Traveller,
    origin: Vec3,
    /// The lattice points that are known to lie on ledges.
    ledges: FxHashSet<IVec2>,
}

impl WalkableTerrain<'_> {
    fn is_walkable(&mut self, position: Vec3) -> bool {
        self.ground.at(self.land, position).is_some_and(|ground| {
            self.traveller.can_stand_on(ground.normal)
                && !self.land.source.is_near_mouth(self.land.to_land(ground.position))
        })
    }

    fn has_footing(&mut self, spot: Vec3) -> bool {
        let reach = self.traveller.radius + CLIFF_MARGIN;
        [Vec3::ZERO, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z]
            .into_iter()
            .all(|side| self.is_walkable(spot + side * reach))
    }

    fn is_ledge(&mut self, spot: Vec3) -> bool {
        let spacing = (self.land.cell_size(0) as f32 / 2.0).max(1.0);
        let offset = ((spot - self.origin) / spacing).round();
        let first = IVec2::new(offset.x as i32, offset.z as i32);
        if self.ledges.contains(&first) {
            return true;
        }
        let mut reached = FxHashSet::from_iter([first]);
        let mut waiting = vec![first];
        while let Some(place) = waiting.pop() {
            if reached.len() >= LEDGE_POINTS {
                return false;
            }
            for next in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|side| place + side) {
                let position = self.origin + Vec3::new(next.x as f32, 0.0, next.y as f32) * spacing;
                if !reached.contains(&next) && self.is_walkable(position) {
                    reached.insert(next);
                    waiting.push(next);
                }
            }
        }
        self.ledges.extend(reached);
        true
    }
}
