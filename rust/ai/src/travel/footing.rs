//! Feeling the way with rays, for a character without a map.

use glam::{Quat, Vec3};

use crate::{Body, World};

/// The length of one probing stride, in metres.
const STRIDE: f32 = 0.6;
/// A walker takes steps up to this high, in metres.
pub const STEP_HEIGHT: f32 = 0.3;
/// Obstacles are felt for at this height.
const SHIN: f32 = STEP_HEIGHT + 0.01;
/// A chaser jumps down this far, but no further.
pub const MAX_DROP: f32 = 3.0;
/// After this many metres along a wall it gives up, and next time tries the other way round.
const MAX_DETOUR: f32 = 60.0;

fn ground_under(world: &mut impl World, point: Vec3, depth: f32) -> Option<crate::Hit> {
    world.ray(point + Vec3::Y * SHIN, point - Vec3::Y * depth)
}

/// What ends a stride early.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Wall,
    Drop,
}

fn is_floor(body: &Body, normal: Vec3) -> bool {
    normal.y >= body.least_floor_normal
}

/// Where a stride along the level vector `way` ends. A `wide` one also feels for room for the body.
fn stride(
    world: &mut impl World,
    body: &Body,
    from: Vec3,
    way: Vec3,
    max_drop: f32,
    wide: bool,
) -> Result<Vec3, Obstacle> {
    let side = way.normalize_or_zero().cross(Vec3::Y) * body.figure.radius * 0.9;
    let (shin, chest) = (Vec3::Y * SHIN, Vec3::Y * body.figure.height * 0.8);
    for &offset in &[shin, shin + side, shin - side, chest][..if wide { 4 } else { 1 }] {
        if world.ray(from + offset, from + offset + way).is_some_and(|hit| !is_floor(body, hit.normal)) {
            return Err(Obstacle::Wall);
        }
    }
    let climb = way.length() * 1.2;
    match ground_under(world, from + way + Vec3::Y * climb, climb + max_drop) {
        Some(hit) if is_floor(body, hit.normal) || hit.position.y < from.y => Ok(hit.position),
        Some(_) => Err(Obstacle::Wall),
        // With no ground under it either, as when a script moves it, there is no edge to fall from.
        None if ground_under(world, from, MAX_DROP).is_none() => Ok(from + way),
        None => Err(Obstacle::Drop),
    }
}

/// The ground at `goal`, if a straight walk gets there with room to stand.
pub fn walk_straight(world: &mut impl World, body: &Body, goal: Vec3) -> Option<Vec3> {
    let way = body.way_to(goal);
    // Bounds the rays for a far goal, at the price of longer strides.
    let strides = (way.length() / (2.0 * STRIDE)).ceil().clamp(1.0, 200.0);
    let (each, max_drop) = (way / strides, SHIN + way.length() / strides);
    let mut onward = |at, _| stride(world, body, at, each, max_drop, false);
    let end = (0..strides as u32).try_fold(body.position(), &mut onward).ok()?;
    stride(world, body, end, way.normalize_or_zero() * body.figure.radius, max_drop, true).ok().map(|_| end)
}

/// What keeps the body from going a short way from where it is.
pub fn obstacle(world: &mut impl World, body: &Body, way: Vec3, wide: bool) -> Option<Obstacle> {
    let from = body.position();
    if body.flies {
        world.ray(from, from + way).map(|_| Obstacle::Wall)
    } else {
        stride(world, body, from, way, MAX_DROP, wide).err()
    }
}

/// Whether the far end of `way` is inside what it first meets. A ray from inside a solid meets nothing.
pub fn ends_in_a_solid(world: &mut impl World, body: &Body, way: Vec3) -> bool {
    let from = body.position() + if body.flies { Vec3::ZERO } else { Vec3::Y * SHIN };
    world.ray(from, from + way).is_some() && world.ray(from + way, from).is_none()
}

/// A direction that was felt to be open.
#[derive(Clone, Copy, Debug)]
struct Opening {
    wished: Vec3,
    direction: Vec3,
    /// The metres for which it stays good.
    left: f32,
}

/// Finds its way round obstacles, and along a wall until that ends.
#[derive(Clone, Copy, Debug, Default)]
pub struct Feeler {
    /// Keeping to one side of an obstacle avoids dithering in front of it.
    pub prefers_right: bool,
    opening: Option<Opening>,
    /// The metres that it has gone along a wall.
    detour: Option<f32>,
    /// The radians by which it has gone round its goal meanwhile.
    winding: f32,
}

impl Feeler {
    /// Forgets what it felt, but not its side.
    pub fn reset(&mut self) {
        *self = Self { prefers_right: self.prefers_right, ..Self::default() };
    }

    /// The metres that it can go without feeling again.
    pub fn free_ahead(&self) -> f32 {
        self.opening.map_or(f32::INFINITY, |opening| opening.left)
    }

    pub fn is_on_a_detour(&self) -> bool {
        self.detour.is_some()
    }

    pub fn advance(&mut self, travel: f32) {
        self.opening = self.opening.map(|opening| Opening { left: opening.left - travel, ..opening });
        self.detour = self.detour.map(|gone| gone + travel);
    }

    /// The open direction nearest to `way`, in which it will now go `travel` metres.
    pub fn direction(&mut self, world: &mut impl World, body: &Body, way: Vec3, travel: f32) -> Option<Vec3> {
        let ahead = way.try_normalize()?;
        let known = self.opening.filter(|opening| opening.left >= travel && opening.wished.dot(ahead) > 0.97);
        let opening = known.or_else(|| self.feel(world, body, ahead, way.length(), travel));
        self.winding = match (self.detour, self.opening, opening) {
            (Some(_), Some(before), Some(now)) => self.winding + before.wished.cross(now.wished).y,
            _ => 0.0,
        };
        self.opening = opening;
        self.advance(travel);
        if self.detour.is_some_and(|gone| gone > MAX_DETOUR) || self.winding.abs() > std::f32::consts::TAU {
            *self = Self { prefers_right: !self.prefers_right, ..Self::default() };
            return None;
        }
        opening.map(|opening| if opening.direction == opening.wished { ahead } else { opening.direction })
    }

    fn feel(
        &mut self,
        world: &mut impl World,
        body: &Body,
        ahead: Vec3,
        distance: f32,
        travel: f32,
    ) -> Option<Opening> {
        let near = body.figure.radius + STRIDE.max(travel);
        let opening = |direction, left| Some(Opening { wished: ahead, direction, left });
        let last = self.opening.map(|opening| opening.direction).filter(|_| self.detour.is_some());
        let mut probe =
            |direction: Vec3, reach: f32| obstacle(world, body, direction * reach.min(distance), true);
        if last.is_none() && probe(ahead, near + STRIDE).is_none() {
            return opening(ahead, 1.5 * STRIDE);
        }
        let turned = |from: Vec3, degrees: f32, right: bool| {
            Quat::from_rotation_y(degrees.to_radians() * if right { -1.0 } else { 1.0 }) * from
        };
        // Along a wall it turns back only as far as the wall lets it, so it also gets out of a corner.
        if let Some(last) = last {
            if last.dot(ahead) > 0.6 && probe(ahead, near).is_none() {
                self.detour = None;
                return opening(ahead, STRIDE / 2.0);
            }
            let mut fan = (-2..7).map(|index| turned(last, 25.0 * index as f32, self.prefers_right));
            return opening(fan.find(|&direction| probe(direction, near).is_none())?, STRIDE / 2.0);
        }
        let Some(obstacle) = probe(ahead, near) else { return opening(ahead, STRIDE / 2.0) };
        for right in [self.prefers_right, !self.prefers_right] {
            // It paces no edge to find a way down.
            let widest = if obstacle == Obstacle::Wall { 7 } else { 4 };
            let mut fan = (1..=widest).map(|index| turned(ahead, 25.0 * index as f32, right));
            if let Some(direction) = fan.find(|&direction| probe(direction, near).is_none()) {
                self.prefers_right = right;
                self.detour = (obstacle == Obstacle::Wall).then_some(0.0);
                return opening(direction, STRIDE / 2.0);
            }
        }
        None
    }
}
