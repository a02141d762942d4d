//! Finds a walker's way round trees, houses and crags where no grid is, a little in each frame.
//!
//! It is A* over a lattice whose moves are probed only when their turn comes. Next to a collider the lattice is
//! four times as fine, so that doors and stairs are found.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec2, Vec3};
use karst_movement::{OFF_MAP_REACH, RayCaster};
use rustc_hash::FxHashMap;

use super::probe::{Foothold, Probe, Refusal, STRIDE};

/// There are this many fine steps in a stride.
const FINE_STEPS: i32 = 4;
const FINE_STRIDE: f32 = STRIDE / FINE_STEPS as f32;
/// A fine step waits as if it were this many metres longer, so that a tree is passed in strides.
const FINE_STEP_DELAY: f32 = 3.0;
const MAX_REFINED_NODES: u32 = 3000;
/// The search strays this many metres beyond the circle that has its ends on it.
const MARGIN: f32 = 22.0;
const HEURISTIC_WEIGHT: f32 = 1.5;
/// A shortcut skips at most this many nodes.
const MAX_SHORTCUT: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(super) enum LocalTarget {
    /// Any spot within so many metres will do, at any height.
    Near(Vec3, f32),
    /// This very spot, which is on a floor.
    Goal(Vec3),
}

impl LocalTarget {
    pub fn position(self) -> Vec3 {
        let (Self::Near(position, _) | Self::Goal(position)) = self;
        position
    }
}

pub(super) enum LocalOutcome {
    Found(Vec<Foothold>),
    /// It must be called again.
    Unfinished,
    /// It has searched all that it can reach.
    Exhausted,
}

struct Node {
    place: IVec2,
    foothold: Foothold,
    cost: f32,
    parent: Option<usize>,
    is_refined: bool,
}

/// A move that has not been probed. The bits of a positive float sort as its value does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Move {
    priority: u32,
    from: usize,
    to: [i32; 2],
}

pub(super) struct LocalSearch {
    pub start: Vec3,
    pub target: LocalTarget,
    /// A way led to the rim of the circle that is searched.
    pub has_left_circle: bool,
    nodes: Vec<Node>,
    /// The heights of the floors that have been reached at each place.
    floors: FxHashMap<IVec2, Vec<f32>>,
    moves: BinaryHeap<Reverse<Move>>,
    refined_count: u32,
}

impl LocalSearch {
    pub fn new(start: Foothold, target: LocalTarget) -> Self {
        let mut search = Self {
            start: start.position,
            target,
            has_left_circle: false,
            nodes: Vec::new(),
            floors: FxHashMap::default(),
            moves: BinaryHeap::new(),
            refined_count: 0,
        };
        search.add(Node { place: IVec2::ZERO, foothold: start, cost: 0.0, parent: None, is_refined: false });
        search
    }

    pub fn reached(&self) -> impl Iterator<Item = Vec3> {
        self.nodes.iter().map(|node| node.foothold.position)
    }

    /// Whether a position is in the circle that is searched.
    pub fn covers(&self, position: Vec3) -> bool {
        let half = (self.target.position() - self.start).with_y(0.0) / 2.0;
        (position - self.start - half).with_y(0.0).length() <= half.length() + MARGIN
    }

    /// Whether a position is in the circle, and no stride has come as near to it as the lattice allows.
    pub fn has_missed(&self, position: Vec3) -> bool {
        self.covers(position)
            && self.reached().all(|reached| (reached - position).with_y(0.0).length() > 0.75 * STRIDE)
    }

    /// Takes one from `budget` for each move that it probes.
    pub fn advance(&mut self, probe: &mut Probe<impl RayCaster>, budget: &mut u32) -> LocalOutcome {
        while let Some(&Reverse(next)) = self.moves.peek() {
            let place = IVec2::from(next.to);
            let Node { foothold: from, cost, .. } = self.nodes[next.from];
            if self.has_floor_near(place, from.position.y, probe.traveller.height) {
                self.moves.pop();
                continue;
            }
            let Some(left) = budget.checked_sub(1) else { return LocalOutcome::Unfinished };
            *budget = left;
            let step = probe.step(from, self.position_of(place), 1.0);
            if matches!(step, Err(Refusal::Pending)) {
                return LocalOutcome::Unfinished;
            }
            self.moves.pop();
            match step {
                Ok(foothold) if !self.covers(foothold.position) => self.has_left_circle = true,
                Ok(foothold) if self.has_floor_near(place, foothold.position.y, probe.traveller.height) => {}
                Ok(foothold) => {
                    let cost = cost + from.position.distance(foothold.position);
                    self.add(Node { place, foothold, cost, parent: Some(next.from), is_refined: false });
                    if let Some(last_step) = self.arrive(probe, foothold) {
                        return LocalOutcome::Found(straighten(probe, &self.trace(last_step)));
                    }
                }
                Err(Refusal::Obstacle) => self.refine(next.from),
                Err(_) => {}
            }
        }
        LocalOutcome::Exhausted
    }

    fn has_floor_near(&self, place: IVec2, height: f32, tolerance: f32) -> bool {
        self.floors
            .get(&place)
            .is_some_and(|floors| floors.iter().any(|floor| (floor - height).abs() < tolerance))
    }

    fn position_of(&self, place: IVec2) -> Vec3 {
        self.start + Vec3::new(place.x as f32, 0.0, place.y as f32) * FINE_STRIDE
    }

    fn add(&mut self, node: Node) {
        self.floors.entry(node.place).or_default().push(node.foothold.position.y);
        let nearest_stride = (node.place + FINE_STEPS / 2).div_euclid(IVec2::splat(FINE_STEPS));
        self.nodes.push(node);
        self.offer(self.nodes.len() - 1, |step| (nearest_stride + step) * FINE_STEPS, 0.0);
    }

    fn refine(&mut self, index: usize) {
        if self.refined_count < MAX_REFINED_NODES
            && !std::mem::replace(&mut self.nodes[index].is_refined, true)
        {
            self.refined_count += 1;
            let place = self.nodes[index].place;
            self.offer(index, |step| place + step, FINE_STEP_DELAY);
        }
    }

    /// Queues the moves from a node to the nine places around some middle.
    fn offer(&mut self, from: usize, place_at: impl Fn(IVec2) -> IVec2, delay: f32) {
        let Node { place: own_place, foothold, cost, .. } = self.nodes[from];
        for place in (0..9)
            .map(|index| place_at(IVec2::new(index % 3, index / 3) - 1))
            .filter(|&place| place != own_place)
        {
            let position = self.position_of(place).with_y(foothold.position.y);
            let to_go = match self.target {
                LocalTarget::Near(target, _) => (target - position).with_y(0.0).length(),
                LocalTarget::Goal(goal) => goal.distance(position),
            };
            let priority = cost + foothold.position.distance(position) + delay + HEURISTIC_WEIGHT * to_go;
            self.moves.push(Reverse(Move { priority: priority.to_bits(), from, to: place.into() }));
        }
    }

    /// Returns where the way ends, if it can end with a foothold or one step from it.
    fn arrive(&self, probe: &mut Probe<impl RayCaster>, foothold: Foothold) -> Option<Foothold> {
        let distance = probe.traveller.distance(foothold.position, self.target.position());
        let goal = match self.target {
            LocalTarget::Near(_, tolerance) => return (distance <= tolerance).then_some(foothold),
            LocalTarget::Goal(goal) => goal,
        };
        let is_on_its_floor =
            |foothold: &Foothold| (foothold.position.y - goal.y).abs() < probe.traveller.height;
        if distance > OFF_MAP_REACH || !is_on_its_floor(&foothold) {
            return None;
        }
        // A ray misses the solid that it starts in. A goal in a solid is reached from outside, and one behind a wall is not.
        let [here, there] = [foothold.position, goal].map(|end| end + Vec3::Y * probe.traveller.height / 3.0);
        if probe.rays.cast_ray(here, there).is_some() && probe.rays.cast_ray(there, here).is_none() {
            return Some(foothold);
        }
        let height = probe.traveller.height;
        probe.step(foothold, goal, 0.0).ok().filter(|last| (last.position.y - goal.y).abs() < height)
    }

    /// Lists the footholds from the start to the newest node, and then `last`.
    fn trace(&self, last: Foothold) -> Vec<Foothold> {
        let indices = std::iter::successors(Some(self.nodes.len() - 1), |&index| self.nodes[index].parent);
        let mut footholds: Vec<_> =
            [last].into_iter().chain(indices.map(|index| self.nodes[index].foothold)).collect();
        footholds.reverse();
        footholds.dedup_by_key(|foothold| foothold.position);
        footholds
    }
}

/// Replaces the lattice's zigzags with straight lines, wherever those can be walked.
fn straighten(probe: &mut Probe<impl RayCaster>, footholds: &[Foothold]) -> Vec<Foothold> {
    let mut line = vec![footholds[0]];
    let mut from = 0;
    while from + 1 < footholds.len() {
        let mut skipped = MAX_SHORTCUT.min(footholds.len() - 1 - from);
        let shortcut = loop {
            let to = footholds[from + skipped];
            let ends_there = |steps: &Vec<Foothold>| {
                steps.last().is_some_and(|last| last.position.distance(to.position) < 0.1)
            };
            if skipped == 1 {
                break vec![to];
            }
            if let Some(steps) = probe.walk(footholds[from], to.position).ok().filter(ends_there) {
                break steps;
            }
            skipped /= 2;
        };
        line.extend(shortcut);
        from += skipped;
    }
    line
}
