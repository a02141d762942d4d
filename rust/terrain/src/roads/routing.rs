//! Finds a road's way between its points.
//!
//! It is A* over a lattice of places and 16 headings, after Galin et al., 2010, so that no bend is too tight. Each state also
//! carries the height of the road, which follows the ground as closely as the grade allows. A way pays for the cutting and
//! filling that is left, which is how switchbacks come about, and for each metre over water.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec2, IVec2, Vec2};
use karst_base::Cancelled;

use super::RoadSettings;
use super::profile::DECK_CLEARANCE;
use crate::channels::{Channel, Selection};
use crate::math::smoothstep;
use crate::noise::Window;
use crate::raster::Workers;
use crate::{Landscape, Raster};

const HEADINGS: usize = 16;
const MAX_NODES: f64 = 150_000.0;
/// The search may stray this share of a leg's length from it, and at least this many metres.
const MARGIN_SHARE: f64 = 0.6;
const LEAST_MARGIN: f64 = 250.0;
/// Rounding the corners shortens the way, so it is searched for with this share of the grade.
const GRADE_SHARE: f32 = 0.85;
/// The estimate is inflated, since hardly any way is straight and free of earthworks.
const HEURISTIC_WEIGHT: f32 = 1.6;
/// These are the extra costs of a metre: for each square metre of its distance from the ground, on ground with a
/// gradient of 1, on a bank, and over water. A metre of an earlier road costs a share of one.
const EARTHWORK_COST: f32 = 0.3;
const HILLSIDE_COST: f32 = 2.5;
const BANK_COST: f32 = 2.0;
const BRIDGE_COST: f32 = 25.0;
const SHARED_ROAD_COST: f32 = 0.6;
/// The cost in nodes of a turn by none, one and two headings.
const TURN_COSTS: [f32; 3] = [0.0, 0.5, 2.5];
/// A way that ends on the ground is looked for until it would cost this many times as much as one that does not.
const PATIENCE: f32 = 1.2;
/// The way is kept from crossing itself within this many steps.
const LOOP_STEPS: usize = 14;

fn step_of(heading: usize) -> IVec2 {
    let first = [IVec2::X, IVec2::new(2, 1), IVec2::ONE, IVec2::new(1, 2)][heading % 4];
    (0..heading / 4).fold(first, |step, _| step.perp())
}

pub struct Route {
    /// World cells. There is at least one.
    pub corners: Vec<DVec2>,
    /// The index of the point from which no way led on.
    pub failed_leg: Option<usize>,
}

/// `waypoints` are world cells on the land.
pub fn find(
    settings: &RoadSettings,
    land: &Landscape,
    waypoints: &[DVec2],
    workers: Workers,
) -> Result<Route, Cancelled> {
    let origin = land.origin().as_dvec2();
    let mut corners = vec![waypoints[0]];
    let mut heading = None;
    for (leg, ends) in waypoints.windows(2).enumerate() {
        let lattice = Lattice::around(settings, land, [ends[0] - origin, ends[1] - origin], workers)?;
        let [start, goal] = [ends[0], ends[1]].map(|end| lattice.node_near(end - origin));
        let mut search = Search::new(settings, &lattice, goal);
        let (states, has_arrived) = search.run(start, heading, workers)?;
        let inner = states.iter().skip(1).take(states.len().saturating_sub(1 + usize::from(has_arrived)));
        corners.extend(inner.map(|state| lattice.cell_of(state / HEADINGS) + origin));
        if !has_arrived {
            return Ok(Route { corners, failed_leg: Some(leg) });
        }
        corners.push(ends[1]);
        heading = states.get(1..).and_then(<[_]>::last).map(|state| state % HEADINGS).or(heading);
    }
    Ok(Route { corners, failed_leg: None })
}

/// The land around one leg.
struct Lattice {
    window: Window,
    /// The cells and the metres from one node to the next.
    stride: f64,
    spacing: f32,
    /// The height that a road would like at each node, which over water is that of a deck.
    heights: Raster,
    /// The cost of a metre there without earthworks.
    costs: Raster,
}

impl Lattice {
    fn around(
        settings: &RoadSettings,
        land: &Landscape,
        [start, goal]: [DVec2; 2],
        workers: Workers,
    ) -> Result<Self, Cancelled> {
        let cell_size = f64::from(land.cell_size());
        let margin = (MARGIN_SHARE * start.distance(goal)).max(LEAST_MARGIN / cell_size).max(32.0);
        let low = (start.min(goal) - margin).max(land.limits()[0]);
        let high = (start.max(goal) + margin).min(land.limits()[1]);
        let least_stride = (f64::from(0.8 * settings.width).max(3.0) / cell_size)
            .max(((high - low).element_product() / MAX_NODES).sqrt());
        let level = (least_stride.ceil() as u64).next_power_of_two().ilog2();
        let stride = f64::from(1 << level);
        let first = (low / stride).ceil();
        let window = Window {
            first: first.as_i64vec2(),
            size: ((high / stride).floor() - first).max(DVec2::ZERO).as_usizevec2() + 1,
        };
        let channels = land.sampler.sample(level, window, Selection::Only(&[Channel::Water]), workers)?;
        let spacing = (stride * cell_size) as f32;
        let depth =
            |x: usize, z: usize| channels.get(Channel::Water).map_or(f32::MIN, |depths| depths.at(x, z));
        let road_at = |x: usize, z: usize| {
            let cell = (first + DVec2::new(x as f64, z as f64)) * stride + land.origin().as_dvec2();
            land.overlay().geography.road_height_at(cell, 0.0).map(|(height, _)| height)
        };
        let heights = workers.cells(window.size, |x, z| {
            road_at(x, z).unwrap_or(
                channels.heights.at(x, z)
                    + if depth(x, z) > 0.0 { depth(x, z) + DECK_CLEARANCE } else { 0.0 },
            )
        })?;
        let costs = workers.cells(window.size, |x, z| match channels.heights.gradient(x, z, spacing) {
            _ if road_at(x, z).is_some() => SHARED_ROAD_COST,
            _ if depth(x, z) > 0.0 => BRIDGE_COST,
            gradient => {
                1.0 + HILLSIDE_COST * gradient * gradient + BANK_COST * smoothstep(-1.0, 0.0, depth(x, z))
            }
        })?;
        Ok(Self { window, stride, spacing, heights, costs })
    }

    fn place_of(&self, node: usize) -> IVec2 {
        IVec2::new((node % self.window.size.x) as i32, (node / self.window.size.x) as i32)
    }

    fn node_at(&self, place: IVec2) -> Option<usize> {
        let place = place.as_usizevec2();
        place.cmplt(self.window.size).all().then(|| place.y * self.window.size.x + place.x)
    }

    fn node_near(&self, cell: DVec2) -> usize {
        let place = ((cell / self.stride).round() - self.window.first.as_dvec2())
            .as_usizevec2()
            .min(self.window.size - 1);
        place.y * self.window.size.x + place.x
    }

    fn cell_of(&self, node: usize) -> DVec2 {
        (self.place_of(node).as_dvec2() + self.window.first.as_dvec2()) * self.stride
    }
}

/// All zeros mean that a state has not been reached, so that untouched memory costs nothing.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Label {
    cost: f32,
    height: f32,
    /// The state before, plus one. A start has its own.
    parent: u32,
    is_expanded: bool,
}

/// A state is a node times [`HEADINGS`], plus the heading on which the way arrives there.
struct Search<'a> {
    settings: &'a RoadSettings,
    lattice: &'a Lattice,
    goal: usize,
    labels: Vec<Label>,
    /// The bits of a positive float sort as its value does.
    open: BinaryHeap<Reverse<u64>>,
}

impl<'a> Search<'a> {
    fn new(settings: &'a RoadSettings, lattice: &'a Lattice, goal: usize) -> Self {
        let labels = bytemuck::zeroed_vec(lattice.costs.values.len() * HEADINGS);
        Self { settings, lattice, goal, labels, open: BinaryHeap::new() }
    }

    /// Returns the states from the start to the goal, or else to the place nearest to it, and whether it has arrived.
    fn run(
        &mut self,
        start: usize,
        heading: Option<usize>,
        workers: Workers,
    ) -> Result<(Vec<usize>, bool), Cancelled> {
        let lattice = self.lattice;
        for own in 0..HEADINGS {
            // It turns round at a waypoint only if it must.
            let cost =
                if heading.is_none_or(|heading| heading == own) { 0.0 } else { 40.0 * lattice.spacing };
            let state = start * HEADINGS + own;
            self.offer(
                state,
                Label {
                    cost,
                    height: lattice.heights.values[start],
                    parent: state as u32 + 1,
                    is_expanded: false,
                },
            );
        }
        let mut nearest = (f32::MAX, start * HEADINGS);
        // An arrival above or below the goal's ground will do, if no better one is found soon.
        let mut rough_arrival: Option<usize> = None;
        while let Some(Reverse(entry)) = self.open.pop() {
            if rough_arrival.is_some_and(|state| {
                f32::from_bits((entry >> 32) as u32) > PATIENCE * self.labels[state].cost
            }) {
                break;
            }
            let state = entry as u32 as usize;
            if std::mem::replace(&mut self.labels[state].is_expanded, true) || self.closes_loop(state) {
                continue;
            }
            workers.progress.check()?;
            let node = state / HEADINGS;
            let is_on_ground =
                (self.labels[state].height - lattice.heights.values[node]).abs() < 0.25 * lattice.spacing;
            if is_on_ground && node == self.goal {
                return Ok((self.way_to(state), true));
            }
            rough_arrival = rough_arrival.or((node == self.goal).then_some(state));
            let left = (lattice.place_of(self.goal) - lattice.place_of(node)).as_vec2().length();
            if is_on_ground && left < nearest.0 {
                nearest = (left, state);
            }
            self.expand(state);
        }
        Ok((self.way_to(rough_arrival.unwrap_or(nearest.1)), rough_arrival.is_some()))
    }

    fn expand(&mut self, state: usize) {
        let lattice = self.lattice;
        let from = self.labels[state];
        let place = lattice.place_of(state / HEADINGS);
        for turn in -2..=2_isize {
            let heading = (state + HEADINGS).wrapping_add_signed(turn) % HEADINGS;
            let step = step_of(heading);
            let Some(node) = lattice.node_at(place + step) else { continue };
            let length = step.as_vec2().length() * lattice.spacing;
            let rise = length * self.settings.max_grade * GRADE_SHARE;
            let wanted = lattice.heights.values[node];
            let height = wanted.clamp(from.height - rise, from.height + rise);
            let middle = place.as_vec2() + step.as_vec2() * Vec2::splat(0.5);
            let gaps = [height - wanted, height.midpoint(from.height) - lattice.heights.bilinear(middle)];
            if gaps.iter().any(|gap| gap.abs() > self.settings.max_cut) {
                continue;
            }
            let ground_cost = lattice.costs.values[node].midpoint(lattice.costs.bilinear(middle));
            let metre_cost = ground_cost + EARTHWORK_COST * 0.5 * (gaps[0] * gaps[0] + gaps[1] * gaps[1]);
            let cost = from.cost
                + length * metre_cost
                + TURN_COSTS[turn.unsigned_abs()] * lattice.spacing * ground_cost;
            self.offer(
                node * HEADINGS + heading,
                Label { cost, height, parent: state as u32 + 1, is_expanded: false },
            );
        }
    }

    fn offer(&mut self, state: usize, label: Label) {
        let known = &mut self.labels[state];
        if known.parent == 0 || !known.is_expanded && label.cost < known.cost {
            *known = label;
            let lattice = self.lattice;
            let distance =
                (lattice.place_of(self.goal) - lattice.place_of(state / HEADINGS)).as_vec2().length()
                    * lattice.spacing;
            let climb = (lattice.heights.values[self.goal] - label.height).abs()
                / (self.settings.max_grade * GRADE_SHARE);
            let priority = label.cost + HEURISTIC_WEIGHT * distance.max(climb);
            self.open.push(Reverse(u64::from(priority.to_bits()) << 32 | state as u64));
        }
    }

    fn ancestors(&self, state: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(state), |&state| {
            Some(self.labels[state].parent as usize - 1).filter(|&parent| parent != state)
        })
    }

    fn closes_loop(&self, state: usize) -> bool {
        let place = self.lattice.place_of(state / HEADINGS);
        let is_near =
            |earlier: usize| (self.lattice.place_of(earlier / HEADINGS) - place).length_squared() < 8;
        self.ancestors(state).skip(4).take(LOOP_STEPS).any(is_near)
    }

    fn way_to(&self, state: usize) -> Vec<usize> {
        let mut states: Vec<_> = self.ancestors(state).collect();
        states.reverse();
        states
    }
}
