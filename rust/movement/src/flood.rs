//! Path lengths from one place to many, from a single search that goes only as far as it is asked.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec2, Vec3};
use rustc_hash::FxHashMap;

use crate::body::AgentBody;
use crate::footing::{has_room, step_from};
use crate::queries::RayCaster;

/// The points of a [`RayFlood`] are this many metres apart.
const SPACING: f32 = 0.75;
/// Smoothing costs more for each further point, so the rest of a long way is left as it is.
const MAX_SMOOTHED_POINTS: usize = 24;
/// The way keeps this many metres more from walls than the body needs, since the body cuts corners a little.
const CLEARANCE: f32 = 0.08;
/// A walk that ends this many metres above or below its goal is on another floor.
const FLOOR_TOLERANCE: f32 = 0.6;
/// A goal that this many steps have not reached is checked for being shut in.
const STEPS_BEFORE_DOUBT: u32 = 12;
/// A goal counts as shut in if the way out of it ends within this many points.
const POCKET_POINTS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PathLength {
    Metres(f32),
    /// There is no path, or none within the limit.
    Unreachable,
    /// The budget has run out. Asking again goes on from there.
    Pending,
}

/// A flood through a map, which also knows where a body has room.
pub trait MapFlood {
    /// Lists where a walker can stand within `reach` metres above or below a point. A flyer gets the point if it is free.
    fn places_at(&self, point: Vec3, reach: f32) -> Vec<Vec3>;

    /// Takes the cells that it expands off `budget`.
    fn length_to(&mut self, goal: Vec3, limit: f32, budget: &mut u32) -> PathLength;
}

/// A step to a point of the lattice that has not been probed yet.
#[derive(Clone, Copy)]
struct Step {
    to: IVec2,
    from: IVec2,
    length: f32,
}

#[derive(Clone, Copy)]
struct Reached {
    place: Vec3,
    length: f32,
    /// The point before it on the way. The start has itself.
    from: IVec2,
}

/// A flood for a body without a map. It probes a lattice with rays, as A* does, and keeps what it has found for the next goal.
pub struct RayFlood {
    body: AgentBody,
    reached: FxHashMap<IVec2, Reached>,
    steps: Vec<Step>,
    /// The steps that are left, by the bits of their estimates, which are ordered as the estimates are.
    open: BinaryHeap<Reverse<(u32, usize)>>,
    goal: Vec3,
    steps_toward_goal: u32,
}

impl RayFlood {
    pub fn new(body: &AgentBody) -> Self {
        let capsule = crate::UprightCapsule { radius: body.capsule.radius + CLEARANCE, ..body.capsule };
        Self::around(AgentBody { capsule, ..*body })
    }

    fn around(body: AgentBody) -> Self {
        let mut flood = Self {
            body,
            steps_toward_goal: 0,
            reached: FxHashMap::default(),
            steps: Vec::new(),
            open: BinaryHeap::new(),
            goal: body.position(),
        };
        flood.reach(IVec2::ZERO, Reached { place: body.position(), length: 0.0, from: IVec2::ZERO });
        flood
    }

    /// Probes at most `max_steps` steps.
    pub fn length_to(
        &mut self,
        rays: &mut impl RayCaster,
        goal: Vec3,
        limit: f32,
        max_steps: u32,
    ) -> PathLength {
        if std::mem::replace(&mut self.goal, goal) != goal {
            self.steps_toward_goal = 0;
            let open = std::mem::take(&mut self.open);
            self.open = open.into_iter().map(|Reverse((_, index))| self.entry(index)).collect();
        }
        let corners = self.corners_around(goal);
        if let Some(length) = corners.iter().find_map(|&corner| self.finish_from(rays, corner, goal)) {
            return if length <= limit { PathLength::Metres(length) } else { PathLength::Unreachable };
        }
        let mut probed = 0;
        while let Some(&Reverse((estimate, index))) = self.open.peek() {
            if f32::from_bits(estimate) > limit {
                break;
            }
            if probed == max_steps {
                return PathLength::Pending;
            }
            if self.reached.contains_key(&self.steps[index].to) {
                self.open.pop();
                continue;
            }
            if self.steps_toward_goal == STEPS_BEFORE_DOUBT && self.is_shut_in(rays, goal) {
                break;
            }
            self.open.pop();
            probed += 1;
            self.steps_toward_goal += 1;
            let Some(to) = self.probe(rays, index) else { continue };
            if let Some(length) = corners.contains(&to).then(|| self.finish_from(rays, to, goal)).flatten() {
                return PathLength::Metres(length);
            }
        }
        PathLength::Unreachable
    }

    /// Takes a step if the body can, and returns the point that it leads to.
    fn probe(&mut self, rays: &mut impl RayCaster, index: usize) -> Option<IVec2> {
        let Step { to, from, length } = self.steps[index];
        let start = self.reached[&from].place;
        let place = step_from(rays, &self.body, start, self.level_place(to).with_y(start.y))?;
        self.reach(to, Reached { place, length, from });
        Some(to)
    }

    /// Finds from the goal's side that no way leads to it, as on top of a crate. From the start, that takes a flood of the whole level.
    fn is_shut_in(&self, rays: &mut impl RayCaster, goal: Vec3) -> bool {
        let capsule = self.body.capsule.translated(goal - self.body.position());
        if !self.body.flies && !has_room(rays, &self.body, goal, 4) {
            return true;
        }
        let mut pocket = Self::around(AgentBody { capsule, ..self.body });
        while pocket.reached.len() < POCKET_POINTS {
            let Some(Reverse((_, index))) = pocket.open.pop() else {
                // The start may be in the same small room.
                let holds_start = |point: &Reached| point.place.distance(self.body.position()) <= SPACING;
                return !pocket.reached.values().any(holds_start);
            };
            if !pocket.reached.contains_key(&pocket.steps[index].to) {
                pocket.probe(rays, index);
            }
        }
        false
    }

    /// Returns the corners of the way to a goal that [`Self::length_to`] has measured, from the start on.
    pub fn path_to(&self, rays: &mut impl RayCaster, goal: Vec3) -> Vec<Vec3> {
        let last = self
            .corners_around(goal)
            .into_iter()
            .filter_map(|corner| Some((self.finish_from(rays, corner, goal)?, corner)));
        let last = last.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, corner)| corner);
        let way_back =
            std::iter::successors(last, |point| Some(self.reached[point].from).filter(|from| from != point));
        let mut points: Vec<Vec3> =
            std::iter::once(goal).chain(way_back.map(|point| self.reached[&point].place)).collect();
        points.reverse();
        // A point is left out if the body can also go straight from the last corner to the point after it.
        let mut corners = vec![points[0]];
        for (index, pair) in points.windows(2).enumerate().skip(1) {
            let corner = corners[corners.len() - 1];
            let is_in_line =
                (pair[0] - corner).with_y(0.0).angle_between((pair[1] - corner).with_y(0.0)) < 1e-3;
            if !is_in_line && (index > MAX_SMOOTHED_POINTS || !self.is_straight_way(rays, corner, pair[1])) {
                corners.push(pair[0]);
            }
        }
        corners.push(goal);
        corners
    }

    fn is_straight_way(&self, rays: &mut impl RayCaster, from: Vec3, to: Vec3) -> bool {
        let count = (from.distance(to) / (2.0 * SPACING)).ceil();
        let step =
            |place: Vec3, index: u32| step_from(rays, &self.body, place, from.lerp(to, index as f32 / count));
        (1..=count as u32).try_fold(from, step).is_some_and(|end| (end.y - to.y).abs() <= FLOOR_TOLERANCE)
    }

    fn corners_around(&self, goal: Vec3) -> [IVec2; 4] {
        let offset = (goal - self.body.position()) / SPACING;
        let corner = IVec2::new(offset.x.floor() as i32, offset.z.floor() as i32);
        [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|step| corner.saturating_add(step))
    }

    fn level_place(&self, point: IVec2) -> Vec3 {
        self.body.position() + Vec3::new(point.x as f32, 0.0, point.y as f32) * SPACING
    }

    fn entry(&self, index: usize) -> Reverse<(u32, usize)> {
        let step = self.steps[index];
        let apart = (self.goal - self.level_place(step.to)).abs();
        let left = apart.x.max(apart.z) + (std::f32::consts::SQRT_2 - 1.0) * apart.x.min(apart.z);
        // A slight pull toward the goal spares the rays for all the other ways that are as short.
        Reverse(((step.length + 1.02 * left).to_bits(), index))
    }

    fn reach(&mut self, point: IVec2, reached: Reached) {
        self.reached.insert(point, reached);
        for offset in (0..9).map(|index| IVec2::new(index % 3, index / 3) - 1) {
            if !self.reached.contains_key(&(point + offset)) {
                let length = reached.length + offset.as_vec2().length() * SPACING;
                self.steps.push(Step { to: point + offset, from: point, length });
                self.open.push(self.entry(self.steps.len() - 1));
            }
        }
    }

    fn finish_from(&self, rays: &mut impl RayCaster, point: IVec2, goal: Vec3) -> Option<f32> {
        let &Reached { place, length, .. } = self.reached.get(&point)?;
        let end = step_from(rays, &self.body, place, goal)?;
        ((end.y - goal.y).abs() <= FLOOR_TOLERANCE).then(|| length + place.distance(goal))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_world::{BoxMap, walker_at};

    #[test]
    fn a_way_round_a_wall_is_measured_and_the_top_of_the_wall_is_out_of_reach() {
        let mut world = BoxMap::floor().with(Vec3::new(2.0, 0.0, -4.0), Vec3::new(3.0, 2.0, 4.0));
        let mut flood = RayFlood::new(&walker_at(Vec3::ZERO));
        let behind = Vec3::X * 5.0;
        assert_eq!(flood.length_to(&mut world, behind, 30.0, 3), PathLength::Pending);
        let PathLength::Metres(length) = flood.length_to(&mut world, behind, 30.0, u32::MAX) else {
            panic!()
        };
        assert!((10.0..13.0).contains(&length), "{length}");
        let path = flood.path_to(&mut world, behind);
        assert!(
            path.len() <= 5
                && path.windows(2).all(|leg| world.cast_ray(leg[0] + Vec3::Y, leg[1] + Vec3::Y).is_none()),
            "{path:?}"
        );
        assert_eq!(flood.length_to(&mut world, behind, 9.0, u32::MAX), PathLength::Unreachable);
        assert_eq!(
            flood.length_to(&mut world, Vec3::new(2.5, 2.0, 0.0), 15.0, u32::MAX),
            PathLength::Unreachable
        );
    }

    #[test]
    fn a_goal_on_a_crate_or_against_its_side_is_given_up_within_a_few_steps() {
        let mut world = BoxMap::floor().with(Vec3::new(4.0, 0.0, -1.0), Vec3::new(6.0, 1.5, 1.0));
        for goal in [Vec3::new(5.0, 1.5, 0.0), Vec3::new(6.1, 0.0, 0.0)] {
            let mut flood = RayFlood::new(&walker_at(Vec3::ZERO));
            assert_eq!(flood.length_to(&mut world, goal, 40.0, 20), PathLength::Unreachable, "{goal}");
        }
    }
}
