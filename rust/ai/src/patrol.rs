//! Chooses where to go next on a patrol: at random, or along a route.

use glam::Vec3;
use karst_base::Stream;
use karst_movement::{ARRIVAL_DISTANCE, AgentBody, NavigationMap, PathResult, walk_straight};

const MAX_TRIES: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PatrolOrder {
    #[default]
    Loop,
    BackAndForth,
    Random,
}

/// A point of a route.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PatrolStop {
    pub position: Vec3,
    /// The point is a bend of a curve, which is walked through without a halt.
    pub is_bend: bool,
    /// A character that is off the route joins it at the nearest such point, rather than cut across to its stop.
    pub is_on_road: bool,
    /// The character waits here for this many seconds, in place of its own `patrol_wait`.
    pub wait: Option<f32>,
    pub facing: Option<Vec3>,
}

/// Where a character is on its route.
#[derive(Clone, Debug, Default)]
pub struct PatrolProgress {
    pub stops: Vec<PatrolStop>,
    /// The stop that it is going to or waiting at.
    pub goal: Option<usize>,
    /// The point that it is heading for on the way there.
    pub heading_for: usize,
    pub is_reversed: bool,
    /// It is done with the goal. After a chase it is not, and goes there again.
    pub has_arrived: bool,
}

impl PatrolProgress {
    pub fn stop(&self) -> Option<&PatrolStop> {
        self.stops.get(self.goal?)
    }

    /// Chooses the next stop. The first is the nearest.
    pub fn advance(&mut self, order: PatrolOrder, position: Vec3, random: &mut Stream) -> Option<Vec3> {
        let real_stops = (0..self.stops.len()).filter(|&index| !self.stops[index].is_bend);
        let distance = |index: &usize| self.stops[*index].position.distance_squared(position);
        let last = self.goal.filter(|&goal| goal < self.stops.len());
        let goal = match last {
            None => real_stops.min_by(|a, b| distance(a).total_cmp(&distance(b)))?,
            Some(last) if !self.has_arrived => last,
            Some(last) if order == PatrolOrder::Random => {
                let mut others = real_stops.filter(|&index| index != last);
                let drawn = random.below(others.clone().count() as u64);
                let goal = others.nth(drawn as usize).unwrap_or(last);
                self.is_reversed = goal < last;
                goal
            }
            Some(last) => {
                let onward = real_stops.clone().find(|&index| index > last);
                let back = real_stops.clone().rfind(|&index| index < last);
                self.is_reversed = order == PatrolOrder::BackAndForth
                    && (onward.is_none() || self.is_reversed && back.is_some());
                if self.is_reversed { back } else { onward.or(real_stops.min()) }.unwrap_or(last)
            }
        };
        let set_off_from = last.filter(|&last| std::mem::take(&mut self.has_arrived) && last != goal);
        self.goal = Some(goal);
        self.heading_for = self.nearest_road_point(goal, position).or(set_off_from).unwrap_or(goal);
        self.pass_point();
        Some(self.stops[goal].position)
    }

    /// Looks along the stretch that leads to `goal` from the stop before it.
    fn nearest_road_point(&self, goal: usize, position: Vec3) -> Option<usize> {
        let count = self.stops.len();
        let before =
            |steps: usize| (if self.is_reversed { goal + steps } else { goal + count - steps }) % count;
        let length = (1..count).find(|&steps| !self.stops[before(steps)].is_bend)?;
        let distance = |index: &usize| self.stops[*index].position.distance_squared(position);
        let on_road = (0..=length).map(before).filter(|&index| self.stops[index].is_on_road);
        on_road.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Returns the bend to go through next on the way to `goal`, if that is its stop.
    pub fn bend_toward(&self, goal: Vec3) -> Option<Vec3> {
        let is_on_the_way = self.stop()?.position == goal && Some(self.heading_for) != self.goal;
        self.stops.get(self.heading_for).filter(|_| is_on_the_way).map(|bend| bend.position)
    }

    /// Heads for the next point. Markers on the way are left out, but a curve is kept to.
    pub fn pass_point(&mut self) {
        let Some(goal) = self.goal else { return };
        let count = self.stops.len();
        if self.heading_for != goal && count > 0 {
            self.heading_for = (self.heading_for + if self.is_reversed { count - 1 } else { 1 }) % count;
            if !self.stops.iter().any(|stop| stop.is_bend) {
                self.heading_for = goal;
            }
        }
    }
}

/// Returns a random reachable point within `radius` of `home`. Failing that, it returns home if the character
/// has strayed.
pub fn find_point(
    world: &mut impl NavigationMap,
    random: &mut Stream,
    body: &AgentBody,
    home: Vec3,
    radius: f32,
) -> Option<Vec3> {
    let from_home = |point: Vec3| (body.offset_to(point) - body.offset_to(home)).length();
    let min_distance = (radius / 4.0).clamp(ARRIVAL_DISTANCE * 1.5, 1.5);
    let is_good =
        |point: &Vec3| from_home(*point) <= radius && body.offset_to(*point).length() >= min_distance;
    for _ in 0..if radius > ARRIVAL_DISTANCE { MAX_TRIES } else { 0 } {
        // Flyers keep roughly to the height they were placed at.
        let spread = Vec3::new(1.0, if body.flies { 0.15 } else { 0.0 }, 1.0);
        let mut draws =
            std::iter::repeat_with(|| Vec3::from_array([(); 3].map(|()| random.between(-1.0, 1.0))) * spread);
        let candidate = home + draws.find(|draw| draw.length() <= 1.0)? * radius;
        let reached = match world.find_path_ends(body.position(), candidate) {
            PathResult::Found(path) => path.points.last().copied(),
            PathResult::Unreachable(_) | PathResult::Pending => None,
            PathResult::NoMap if body.flies => {
                world.cast_ray(body.position(), candidate).is_none().then_some(candidate)
            }
            PathResult::NoMap => walk_straight(world, body, candidate),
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
        let stop = |index| PatrolStop { position: Vec3::X * index as f32, ..PatrolStop::default() };
        let mut round = PatrolProgress { stops: (0..count).map(stop).collect(), ..PatrolProgress::default() };
        let mut random = Stream::new(1, "");
        let mut visit = |_| {
            let place = round.advance(order, Vec3::X * 1.2, &mut random).unwrap();
            round.has_arrived = true;
            place.x as usize
        };
        (0..9).map(&mut visit).collect()
    }

    #[test]
    fn a_road_is_joined_at_its_nearest_point_at_first_and_after_a_chase() {
        let point = |x: i32| PatrolStop {
            position: Vec3::X * x as f32,
            is_bend: x % 10 != 0,
            is_on_road: true,
            ..PatrolStop::default()
        };
        for (x, next_x) in [(3.0, 2.0), (7.0, 8.0)] {
            let stops = (0..10).chain((1..=10).rev()).map(point).collect();
            let mut round = PatrolProgress { stops, ..PatrolProgress::default() };
            let mut next_from = |x: f32| {
                let goal = round.advance(PatrolOrder::Loop, Vec3::new(x, 0.0, 5.0), &mut Stream::new(1, ""));
                round.bend_toward(goal.unwrap()).unwrap().x
            };
            assert_eq!([next_from(x), next_from(5.0)], [next_x, 5.0 + next_x - x]);
        }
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
