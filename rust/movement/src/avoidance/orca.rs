//! Chooses a velocity among neighbours and borders, by optimal reciprocal collision avoidance (van den Berg, Guy,
//! Lin and Manocha, 2011).

use std::borrow::Cow;

use glam::{Vec3, Vec3Swizzles};

use super::neighbors::{MAX_NEIGHBORS, Neighbor};
use crate::queries::MapBorder;

pub const MAX_BORDERS: usize = 3;
/// Bodies try to keep this many metres between them.
pub const COMFORT_GAP: f32 = 0.06;
/// A body comes no nearer to a border than it could go in this many seconds.
pub const BORDER_HORIZON: f32 = 0.15;
/// Bodies that are too near each other part within this many seconds.
const PARTING_TIME: f32 = 0.2;
/// The solver has no walls in three dimensions, so a border stands in it as a ball of this radius.
const BORDER_RADIUS: f32 = 40.0;
/// Of the gap to a neighbour, a body closes at most this share in a step. The neighbour may close as much.
const CLOSING_SHARE: f32 = 0.45;

/// A disc or a ball, relative to the body. Its radius includes the body's.
#[derive(Clone, Copy, Default)]
struct Obstacle {
    offset: Vec3,
    velocity: Vec3,
    radius: f32,
    effort: f32,
}

pub struct VelocityProblem<'a> {
    pub flies: bool,
    pub current: Vec3,
    pub wanted: Vec3,
    pub max_speed: f32,
    /// Collisions are avoided for this many seconds ahead.
    pub horizon: f32,
    pub neighbors: &'a [Neighbor],
}

/// The two crates have the same interface, in vectors of another version of `glam` than ours.
macro_rules! solve_with {
    ($dodgy:ident, $vector:expr, $problem:ident, $obstacles:ident, [$($walls:expr)?], $options:expr) => {{
        let agent = |obstacle: Obstacle| $dodgy::Agent {
            position: $vector(obstacle.offset).into(),
            velocity: $vector(obstacle.velocity).into(),
            radius: obstacle.radius,
            avoidance_responsibility: obstacle.effort,
        };
        let others: [_; MAX_NEIGHBORS + MAX_BORDERS] =
            std::array::from_fn(|index| Cow::Owned(agent($obstacles.get(index).copied().unwrap_or_default())));
        agent(Obstacle { velocity: $problem.current, effort: 1.0, ..Obstacle::default() }).compute_avoiding_velocity(
            &others[..$obstacles.len()],
            $($walls,)?
            $vector($problem.wanted).into(),
            $problem.max_speed,
            PARTING_TIME,
            &$options,
        )
    }};
}

impl VelocityProblem<'_> {
    /// The borders' distances are measured along their normals.
    pub fn solve(&self, borders: &[MapBorder]) -> Vec3 {
        let walls = borders.iter().map(|border| Obstacle {
            offset: -border.normal * (BORDER_RADIUS + 1e-3 + border.distance * self.horizon / BORDER_HORIZON),
            radius: BORDER_RADIUS,
            ..Obstacle::default()
        });
        let others = self.neighbors.iter().map(|neighbor| Obstacle {
            // The solver would draw a random side for two who are exactly in line. This makes both keep right.
            offset: neighbor.offset + Vec3::Y.cross(neighbor.offset) * 1e-3 + Vec3::X * 1e-5,
            velocity: neighbor.velocity,
            radius: neighbor.both_radii + COMFORT_GAP,
            effort: neighbor.effort,
        });
        let mut storage = [Obstacle::default(); MAX_NEIGHBORS + MAX_BORDERS];
        let count =
            storage.iter_mut().zip(walls.chain(others)).map(|(slot, obstacle)| *slot = obstacle).count();
        let obstacles = &storage[..count];
        let time_horizon = self.horizon;
        let velocity = if self.flies {
            let options = dodgy_3d::AvoidanceOptions { time_horizon };
            Vec3::from_array(solve_with!(dodgy_3d, <[f32; 3]>::from, self, obstacles, [], options).into())
        } else {
            let options = dodgy_2d::AvoidanceOptions {
                time_horizon,
                obstacle_margin: 0.0,
                obstacle_time_horizon: time_horizon,
            };
            let level = |vector: Vec3| vector.xz().to_array();
            let velocity = solve_with!(dodgy_2d, level, self, obstacles, [&[]], options);
            Vec3::new(velocity.x, 0.0, velocity.y)
        };
        if velocity.is_finite() { velocity } else { Vec3::ZERO }
    }
}

/// Cuts a velocity down so that one step of it enters no neighbour, and `duration` seconds cross no border.
///
/// In a tight crowd no velocity is free of collisions, and the solver then picks the least bad. Standing still meets
/// all the limits here, so they always hold.
pub fn keep_apart(
    mut velocity: Vec3,
    neighbors: &[Neighbor],
    step: f32,
    borders: &[MapBorder],
    duration: f32,
) -> Vec3 {
    let reach = velocity.length() * step / CLOSING_SHARE;
    let limits = || {
        let touching = neighbors.iter().take_while(|neighbor| neighbor.gap < reach);
        let of_bodies =
            touching.map(|neighbor| (neighbor.direction(), neighbor.gap.max(0.0) * CLOSING_SHARE / step));
        of_bodies.chain(borders.iter().map(|border| (-border.normal, 0.9 * border.distance / duration)))
    };
    for _ in 0..3 {
        for (direction, max_speed) in limits() {
            velocity -= direction * (velocity.dot(direction) - max_speed).max(0.0);
        }
    }
    let shares =
        limits().map(|(direction, max_speed)| (max_speed + 1e-4) / velocity.dot(direction).max(1e-9));
    velocity * shares.fold(1.0, f32::min)
}
