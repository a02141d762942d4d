//! Turns the drainage into smooth river courses.

use glam::Vec2;

use super::Water;
use super::drainage::Drainage;
use super::grid::NodeGrid;
use crate::math::{exp2, lerp};

/// A narrower bed could not be seen on the terrain's triangles.
const LEAST_HALF_WIDTH: f32 = 1.15;
/// Banks reach at least and at most this many cells from the water.
const BANK_REACHES: [f32; 2] = [7.0, 96.0];

/// A point of a river's centre line. Level lengths are in cells, and heights in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RiverPoint {
    pub place: Vec2,
    pub level: f32,
    pub half_width: f32,
    pub depth: f32,
    /// How far from the water the banks reach.
    pub reach: f32,
}

impl RiverPoint {
    pub fn lerp(&self, to: &Self, share: f32) -> Self {
        Self {
            place: self.place.lerp(to.place, share),
            level: lerp(self.level, to.level, share),
            half_width: lerp(self.half_width, to.half_width, share),
            depth: lerp(self.depth, to.depth, share),
            reach: lerp(self.reach, to.reach, share),
        }
    }
}

/// A straight piece of a river. One whose ends are the same is a pond.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RiverSegment {
    /// The water runs from the first to the second.
    pub ends: [RiverPoint; 2],
    /// In metres a second.
    pub velocity: Vec2,
}

impl RiverSegment {
    fn new(ends: [RiverPoint; 2], cell_size: f32) -> Self {
        let (direction, length) = (ends[1].place - ends[0].place).normalize_and_length();
        let gradient = (ends[0].level - ends[1].level).max(0.0) / (length * cell_size).max(1e-6);
        let speed = if length > 0.0 { (0.45 + 5.0 * gradient.sqrt()).min(4.0) } else { 0.0 };
        Self { ends, velocity: direction * speed }
    }
}

/// Returns the size of each node's river from 0 to 1, and 0 where there is none.
pub fn river_sizes(water: &Water, grid: &NodeGrid, drainage: &Drainage) -> Vec<f32> {
    let settings = &water.settings;
    let least = if settings.river_density > 0.0 { exp2(-9.0 * settings.river_density) } else { f32::MAX };
    let mut sizes = drainage.sizes(grid, water.full_area, water.full_length);
    // A drawn river goes on past its end, for as far as a tile can know of it.
    let mut drawn = vec![(0_u32, 0.0_f32); sizes.len()];
    for node in &grid.drawn {
        let share = (node.width / settings.river_width).min(1.0);
        drawn[node.index] = (water.full_length, drawn[node.index].1.max(share * share));
    }
    for (node, receiver) in drainage.links() {
        if drawn[node].0 > 1 {
            drawn[receiver] =
                (drawn[receiver].0.max(drawn[node].0 - 1), drawn[receiver].1.max(drawn[node].1));
        }
    }
    for (size, (nodes_left, drawn_size)) in sizes.iter_mut().zip(drawn) {
        *size = if nodes_left > 0 {
            size.max(drawn_size).max(1e-6)
        } else if *size >= least {
            *size
        } else {
            0.0
        };
    }
    sizes
}

pub struct RiverNetwork<'a> {
    pub water: &'a Water,
    pub grid: &'a NodeGrid,
    pub drainage: &'a Drainage,
    pub sizes: &'a [f32],
    /// The height of the water at each node.
    pub levels: &'a [f32],
    /// Rivers end at these nodes without a pond, since they run off the land or into still water.
    pub is_mouth: &'a dyn Fn(usize) -> bool,
}

impl RiverNetwork<'_> {
    pub fn segments(&self) -> Vec<RiverSegment> {
        let cell_size = self.water.ground.cell_size;
        let mut cuts = rustc_hash::FxHashMap::default();
        cuts.extend(self.grid.drawn.iter().map(|node| (node.index, node.cut)));
        let point = |node: usize| self.point(node, cuts.get(&node).copied().unwrap_or(0.0));
        let downstream = |node: usize| {
            Some(self.drainage.receivers[node] as usize)
                .filter(|&next| next != node && self.sizes[next] > 0.0)
        };
        let rivers = || (0..self.sizes.len()).filter(|&node| self.sizes[node] > 0.0);
        let mut is_fed = vec![false; self.sizes.len()];
        rivers().filter_map(downstream).for_each(|node| is_fed[node] = true);

        let mut segments = Vec::new();
        for node in rivers() {
            let own = point(node);
            let Some(next) = downstream(node) else {
                let pond =
                    RiverPoint { half_width: 2.0 * own.half_width + 1.0, depth: 1.3 * own.depth, ..own };
                segments.extend((!(self.is_mouth)(node)).then(|| RiverSegment::new([pond; 2], cell_size)));
                continue;
            };
            // A course runs from the middle of one link to that of the next, and bends toward the node between them.
            // A tributary keeps its own size until it has joined.
            let bend = point(next);
            let start = RiverPoint { half_width: own.half_width, depth: own.depth, ..own.lerp(&bend, 0.5) };
            let end = downstream(next).map_or(bend, |after| RiverPoint {
                half_width: bend.half_width,
                depth: bend.depth,
                ..bend.lerp(&point(after), 0.5)
            });
            let corner = RiverPoint {
                place: (start.place + end.place + 2.0 * bend.place) / 4.0,
                level: bend.level,
                ..start.lerp(&end, 0.5)
            };
            let spring = (!is_fed[node]).then_some(RiverPoint {
                half_width: LEAST_HALF_WIDTH,
                depth: 0.3 * own.depth,
                ..own
            });
            let course: Vec<_> = spring.into_iter().chain([start, corner, end]).collect();
            segments.extend(course.windows(2).map(|ends| RiverSegment::new([ends[0], ends[1]], cell_size)));
        }
        segments
    }

    fn point(&self, node: usize, cut: f32) -> RiverPoint {
        let settings = &self.water.settings;
        let cell_size = self.water.ground.cell_size;
        let share = self.sizes[node].sqrt();
        let half_width = (0.5 * settings.river_width * share / cell_size).max(LEAST_HALF_WIDTH);
        let reach = (1.5 * self.grid.stride).max(1.5 * half_width) + 1.8 * cut / cell_size;
        RiverPoint {
            place: self.grid.places[node],
            level: self.levels[node],
            half_width,
            depth: settings.river_depth * share.max(0.15),
            reach: reach.clamp(BANK_REACHES[0], BANK_REACHES[1]),
        }
    }
}
