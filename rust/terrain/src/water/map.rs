//! The rivers and lakes of one square of land, and what they make of each cell.
//!
//! Each has a water table, which is level across it and falls away beyond its banks, always below the ground. The water's
//! surface is the highest table, wherever that is above the ground. It therefore has no edge that could hang in the air.

use glam::{I64Vec2, Vec2};
use karst_base::Cancelled;

use super::Water;
use super::drainage::Drainage;
use super::grid::NodeGrid;
use super::lakes::{self, Lake};
use super::rivers::{RiverNetwork, RiverSegment, river_sizes};
use crate::math::{lerp, smoothstep};
use crate::noise::Window;
use crate::raster::Workers;
use crate::segments::{NearIndex, nearest_on, steepened, weight_at};

/// A bank is at least this many metres above the water, from this many cells away to twice as far.
const CREST_HEIGHT: f32 = 0.2;
const CREST_CELLS: f32 = 1.5;
/// The gradients of a bank that is cut into the land, and of the back of one that is raised above it.
const CUT_GRADIENT: f32 = 0.5;
const FILL_GRADIENT: f32 = 0.25;

#[derive(Clone, Copy, Debug)]
pub struct WaterSample {
    /// The ground with its bed and its banks.
    pub ground: f32,
    /// The water table. It is minus infinity far from all water.
    pub level: f32,
    /// In metres a second.
    pub flow: Vec2,
    /// The cells from here to the nearest river's water, which are negative in it.
    pub to_river: f32,
    /// The depth in the middle of that river.
    pub river_depth: f32,
}

impl WaterSample {
    pub fn dry(ground: f32) -> Self {
        Self { ground, level: f32::NEG_INFINITY, flow: Vec2::ZERO, to_river: f32::INFINITY, river_depth: 0.0 }
    }
}

pub struct WaterMap {
    /// The world cell from which places are counted.
    pub origin: I64Vec2,
    pub segments: Vec<RiverSegment>,
    lakes: Vec<Lake>,
    segment_index: NearIndex,
    lake_index: NearIndex,
    stride: f32,
    cell_size: f32,
    sea: f32,
}

impl WaterMap {
    /// Only the nodes that are at least `margin` inside the window are sure to be right.
    pub fn new(water: &Water, window: Window, margin: usize, workers: Workers) -> Result<Self, Cancelled> {
        let grid = NodeGrid::read(water, window, workers)?;
        let sea = water.settings.sea().unwrap_or(f32::NEG_INFINITY);
        let is_outlet: Vec<bool> = (0..)
            .zip(&grid.heights.values)
            .map(|(node, &height)| grid.is_on_rim(node) || height < sea)
            .collect();
        let filling = super::hollows::fill(&grid, water.widest_lake, &is_outlet);
        workers.progress.check()?;
        let drainage = Drainage::of(&grid, &filling, &is_outlet, water.widest_lake.saturating_mul(3));
        let sizes = river_sizes(water, &grid, &drainage);
        workers.progress.check()?;
        // The water lies a little lower than the grid says, since the land between its nodes is not known.
        let freeboard = 0.2 + 0.03 * grid.stride * water.ground.cell_size;
        let levels: Vec<f32> = filling.levels.iter().map(|level| (level - freeboard).max(sea)).collect();
        let lakes = lakes::find(water, &grid, &levels, &sizes);
        let mut is_still = is_outlet;
        lakes.iter().flat_map(|lake| &lake.nodes).for_each(|&node| is_still[node] = true);
        let is_mouth = |node: usize| is_still[node];
        let network = RiverNetwork {
            water,
            grid: &grid,
            drainage: &drainage,
            sizes: &sizes,
            levels: &levels,
            is_mouth: &is_mouth,
        };

        let [low, high] = [Vec2::splat(margin as f32), window.size.as_vec2() - margin as f32]
            .map(|node| node * grid.stride);
        let is_near =
            |place: Vec2, reach: f32| place.distance(place.clamp(low, high)) <= reach + 2.0 * grid.stride;
        let reach_of = |segment: &RiverSegment| {
            segment.ends.iter().map(|end| end.half_width + end.reach).fold(0.0, f32::max)
        };
        let mut segments = network.segments();
        segments.retain(|segment| is_near(segment.ends[0].place, reach_of(segment)));
        let mut segment_index = NearIndex::default();
        for (index, segment) in segments.iter().enumerate() {
            segment_index.insert(index, segment.ends.map(|end| end.place), reach_of(segment));
        }
        let mut lake_index = NearIndex::default();
        for (index, lake) in lakes.iter().enumerate() {
            let nodes = lake.nodes.iter().map(|&node| grid.node_of(node).as_vec2());
            // This index counts in nodes, since lakes can be wide.
            nodes
                .filter(|&node| is_near(node * grid.stride, grid.stride))
                .for_each(|node| lake_index.insert(index, [node; 2], 3.0));
        }
        let cell_size = water.ground.cell_size;
        Ok(Self {
            origin: grid.origin,
            segments,
            lakes,
            segment_index,
            lake_index,
            stride: grid.stride,
            cell_size,
            sea,
        })
    }

    pub fn sample(&self, cell: I64Vec2, ground: f32) -> WaterSample {
        let place = (cell - self.origin).as_vec2();
        let mut sample = WaterSample { level: self.sea, ..WaterSample::dry(ground) };
        let in_lake = self.add_lakes(place / self.stride, &mut sample);
        self.add_rivers(place, in_lake, &mut sample);
        sample
    }

    /// Returns how far into a lake the place is, from 0 to 1.
    fn add_lakes(&self, node: Vec2, sample: &mut WaterSample) -> f32 {
        let mut deepest = 0.0_f32;
        for lake in self.lake_index.near(node).map(|index| &self.lakes[index]) {
            let inside = lake.inside_at(node);
            deepest = deepest.max(inside);
            let outward = inside.abs();
            let fall = if outward < 1.0 {
                steepened(FILL_GRADIENT * outward * self.stride * self.cell_size, outward)
            } else {
                f32::INFINITY
            };
            // The land around a lake is nearly always higher than this. It only closes a leak between the nodes.
            sample.ground = sample.ground.max(lake.level + CREST_HEIGHT - fall);
            sample.level = sample.level.max(if inside >= 0.0 { lake.level } else { lake.level - fall });
        }
        deepest
    }

    fn add_rivers(&self, place: Vec2, in_lake: f32, sample: &mut WaterSample) {
        let mut least_outward = 1.0_f32;
        let mut total = 0.0;
        // Levels are summed from the first one, so that a level river stays exactly level.
        let mut base = None;
        let mut sums = glam::Vec3::ZERO;
        let mut velocity = Vec2::ZERO;
        for segment in self.segment_index.near(place).map(|index| &self.segments[index]) {
            let (share, distance) = nearest_on(segment.ends.map(|end| end.place), place);
            let point = segment.ends[0].lerp(&segment.ends[1], share);
            let outward = (distance - point.half_width) / point.reach;
            if outward < 1.0 {
                let weight = weight_at(distance, outward);
                sample.to_river = sample.to_river.min(distance - point.half_width);
                least_outward = least_outward.min(outward);
                sums += glam::Vec3::new(
                    point.level - *base.get_or_insert(point.level),
                    point.half_width,
                    point.depth,
                ) * weight;
                velocity += segment.velocity * weight;
                total += weight;
            }
        }
        let Some(base) = base else { return };
        let [rise, half_width, depth] = (sums / total).to_array();
        let level = base + rise;
        let away = sample.to_river;
        // Still water needs no banks, and a river gives up its bed there where the ground is deeper.
        let still = (3.0 * in_lake).min(1.0).max(smoothstep(0.3, 0.0, level - self.sea));
        let fall =
            steepened(FILL_GRADIENT * (away - 2.0 * CREST_CELLS).max(0.0) * self.cell_size, least_outward);
        let across = (1.0 + away / half_width).clamp(0.0, 1.0);
        let (lowest, highest) = if away < 0.0 {
            let bed = level - depth * (1.0 - across * across);
            (bed, bed)
        } else {
            let bank = level + CREST_HEIGHT * (away / CREST_CELLS).min(1.0) - fall;
            (bank, level + steepened(CUT_GRADIENT * away * self.cell_size, least_outward))
        };
        let cut = sample.ground.min(highest);
        sample.ground = lerp(cut.max(lowest), cut, still);
        sample.level = sample.level.max(level - fall);
        sample.flow = velocity / total
            * (1.0 - 0.6 * across * across)
            * (1.0 - still)
            * smoothstep(1.0, 0.0, away.min(1.0));
        sample.river_depth = depth;
    }
}
