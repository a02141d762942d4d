//! Choosing where to go next: at random, or along a route.

use glam::Vec3;
use karst_base::Stream;

use crate::{AgentBody, PathResult, World};
use karst_movement::{ARRIVAL_DISTANCE, walk_straight};

const TRIES: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PatrolOrder {
    #[default]
    Loop,
    BackAndForth,
    Random,
}

/// A point of a route.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stop {
    pub position: Vec3,
    /// A bend of a curve, which is walked through without a halt.
    pub is_bend: bool,
    /// Seconds, in place of the character's own.
    pub wait: Option<f32>,
    pub facing: Option<Vec3>,
}

/// Where a character is on its route.
#[derive(Clone, Debug, Default)]
pub struct Round {
    pub stops: Vec<Stop>,
    /// The stop that it is going to or waiting at.
    pub goal: Option<usize>,
    /// The point that it is heading for on the way there.
    pub heading_for: usize,
    pub is_reversed: bool,
    /// Whether it is done with the goal. After a chase it is not, and goes there again.
    pub has_arrived: bool,
}

impl Round {
    pub fn stop(&self) -> Option<&Stop> {
        self.stops.get(self.goal?)
    }

    /// Chooses the next stop. The first is the nearest.
    pub fn advance(&mut self, order: PatrolOrder, position: Vec3, random: &mut Stream) -> Option<Vec3> {
        let halts = (0..self.stops.len()).filter(|&index| !self.stops[index].is_bend);
        let distance = |index: &usize| self.stops[*index].position.distance_squared(position);
        let last = self.goal.filter(|&goal| goal < self.stops.len());
        let goal = match last {
            None => halts.min_by(|a, b| distance(a).total_cmp(&distance(b)))?,
            Some(last) if !self.has_arrived => last,
            Some(last) if order == PatrolOrder::Random => {
                let mut others = halts.filter(|&index| index != last);
                let drawn = random.below(others.clone().count() as u64);
                let goal = others.nth(drawn as usize).unwrap_or(last);
                self.is_reversed = goal < last;
                goal
            }
            Some(last) => {
                let (onward, back) =
                    (halts.clone().find(|&index| index > last), halts.clone().rfind(|&index| index < last));
                self.is_reversed = order == PatrolOrder::BackAndForth
                    && (onward.is_none() || self.is_reversed && back.is_some());
                if self.is_reversed { back } else { onward.or(halts.min()) }.unwrap_or(last)
            }
        };
        let set_off_from = last.filter(|&last| std::mem::take(&mut self.has_arrived) && last != goal);
        (self.goal, self.heading_for) = (Some(goal), set_off_from.unwrap_or(goal));
        self.pass_point();
        Some(self.stops[goal].position)
    }

    /// The bend to go through next on the way to `goal`, if that is its stop.
    pub fn bend_toward(&self, goal: Vec3) -> Option<Vec3> {
        let is_on_the_way = self.stop()?.position == goal && Some(self.heading_for) != self.goal;
        self.stops.get(self.heading_for).filter(|_| is_on_the_way).map(|bend| bend.position)
    }

    /// Markers that lie between are left out, but a curve is kept to.
    pub fn pass_point(&mut self) {
        let (Some(goal), count) = (self.goal, self.stops.len()) else { return };
        if self.heading_for != goal && count > 0 {
            self.heading_for = (self.heading_for + if self.is_reversed { count - 1 } else { 1 }) % count;
            if !self.stops.iter().any(|stop| stop.is_bend) {
                self.heading_for = goal;
            }
        }
    }
}

/// A random reachable point within `radius` of `home`. Failing that, home itself if the character
/// has strayed.
pub fn find_point(
    world: &mut impl World,
    random: &mut Stream,
    body: &AgentBody,
    home: Vec3,
    radius: f32,
) -> Option<Vec3> {
    let from_home = |point: Vec3| (body.offset_to(point) - body.offset_to(home)).length();
    let least_walk = (radius / 4.0).clamp(ARRIVAL_DISTANCE * 1.5, 1.5);
    let is_good = |point: &Vec3| from_home(*point) <= radius && body.offset_to(*point).length() >= least_walk;
    for _ in 0..if radius > ARRIVAL_DISTANCE { TRIES } else { 0 } {
        // Flyers keep roughly to the height they were placed at.
        let spread = Vec3::new(1.0, if body.flies { 0.15 } else { 0.0 }, 1.0);
        let mut draws =
            std::iter::repeat_with(|| Vec3::from_array([(); 3].map(|()| random.between(-1.0, 1.0))) * spread);
        let wish = home + draws.find(|draw| draw.length() <= 1.0)? * radius;
        let reached = match world.find_path(body.position(), wish) {
            PathResult::Found(points) => points.last().copied(),
            PathResult::Unreachable => None,
            PathResult::NoMap if body.flies => {
                world.cast_ray(body.position(), wish).is_none().then_some(wish)
            }
            PathResult::NoMap => walk_straight(world, body, wish),
        };
        if let Some(point) = reached.filter(is_good) {
            return Some(point);
        }
    }
    (body.offset_to(home).length() > radius + 2.0 * ARRIVAL_DISTANCE).then_some(home)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn visits(order: PatrolOrder, count: usize) -> Vec<usize> {
        let stop = |index| Stop { position: Vec3::X * index as f32, ..Stop::default() };
        let (mut round, mut random) =
            (Round { stops: (0..count).map(stop).collect(), ..Round::default() }, Stream::new(1, ""));
        let mut visit = |_| {
            let place = round.advance(order, Vec3::X * 1.2, &mut random).unwrap();
            round.has_arrived = true;
            place.x as usize
        };
        (0..9).map(&mut visit).collect()
    }

    #[test]
    fn each_order_starts_at_the_nearest_stop() {
        assert_eq!(visits(PatrolOrder::Loop, 4), [1, 2, 3, 0, 1, 2, 3, 0, 1]);
        assert_eq!(visits(PatrolOrder::BackAndForth, 4), [1, 2, 3, 2, 1, 0, 1, 2, 3]);
        let random = visits(PatrolOrder::Random, 4);
        assert!(random.windows(2).all(|pair| pair[0] != pair[1]) && random != visits(PatrolOrder::Loop, 4));
        for order in [PatrolOrder::Loop, PatrolOrder::BackAndForth, PatrolOrder::Random] {
            assert_eq!(visits(order, 1), [0; 9]);
        }
    }
}
