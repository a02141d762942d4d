//! Lakes and rivers that a designer has placed. They only shape the land, and the water then finds them by itself.

use glam::{DVec2, I64Vec2, USizeVec2};
use karst_base::Cancelled;

use super::settings::{DrawnRiver, PlacedLake};
use crate::channels::Selection;
use crate::geography::resampled;
use crate::math::smoothstep;
use crate::noise::Window;
use crate::plants::sin_cos_degrees;
use crate::raster::Workers;
use crate::sampler::Sampler;

/// The dug ground ends at this many radii.
const BOWL_REACH: f64 = 2.2;
/// A drawn river falls by at least this much from node to node, in metres.
const LEAST_FALL: f32 = 0.01;

/// Reads the height at a world cell on a level.
fn height_at(ground: &Sampler, level: u32, cell: DVec2, workers: Workers) -> Result<f32, Cancelled> {
    let place = (cell - ground.extent.origin.as_dvec2()) / f64::from(1 << level);
    let window = Window { first: place.floor().as_i64vec2(), size: USizeVec2::splat(2) };
    Ok(ground
        .sample(level, window, Selection::HEIGHTS, workers)?
        .heights
        .bilinear((place - place.floor()).as_vec2()))
}

/// The hollow of a placed lake. The land sinks smoothly and keeps its relief, so the shore follows its spurs and gullies.
pub struct Bowl {
    pub centre: DVec2,
    /// In cells.
    radius: f64,
    /// The lowest ground around it, up to which it will fill.
    rim: f32,
    depth: f32,
    /// How far the land sinks in the middle.
    sinking: f32,
}

impl Bowl {
    pub fn new(
        lake: &PlacedLake,
        ground: &Sampler,
        level: u32,
        stride: f64,
        workers: Workers,
    ) -> Result<Self, Cancelled> {
        let radius = f64::from(lake.radius / ground.cell_size).max(2.0 * stride);
        let ring = |share: f64| -> Result<Vec<f32>, Cancelled> {
            let at = |index: u32| {
                let (sin, cos) = sin_cos_degrees(7.5 * f64::from(index));
                height_at(
                    ground,
                    level,
                    lake.centre + DVec2::new(cos.into(), sin.into()) * radius * share,
                    workers,
                )
            };
            (0..48).map(at).collect()
        };
        let rim = ring(BOWL_REACH)?.into_iter().fold(f32::MAX, f32::min);
        let mut shore = ring(1.0)?;
        shore.sort_by(f32::total_cmp);
        // The marker gets under water, and so does about half of the ground at the radius.
        let middle = height_at(ground, level, lake.centre, workers)?;
        let sinking = (middle - rim + lake.depth).max((shore[shore.len() / 2] - rim) / sunk_share(1.0));
        Ok(Self { centre: lake.centre, radius, rim, depth: lake.depth, sinking: sinking.max(0.0) })
    }

    pub fn touches(&self, [low, high]: [DVec2; 2]) -> bool {
        self.centre.distance(self.centre.clamp(low, high)) < BOWL_REACH * self.radius
    }

    pub fn dig(&self, cell: DVec2, ground: f32) -> f32 {
        let outward = cell.distance(self.centre) / self.radius;
        if outward >= BOWL_REACH {
            return ground;
        }
        let sunk = ground - self.sinking * sunk_share(outward as f32);
        // Under water it levels out, so that the lake is little deeper than was asked.
        let below = (self.rim - sunk).max(0.0) / (1.3 * self.depth);
        ground.min(sunk.max(self.rim) - 1.3 * self.depth * below / (1.0 + below * below).sqrt())
    }
}

/// `outward` is counted in radii.
fn sunk_share(outward: f32) -> f32 {
    smoothstep(BOWL_REACH as f32, 0.0, outward)
}

/// A node of the drainage grid that a drawn river passes.
pub struct CourseNode {
    /// This is counted from the land's cell (0, 0).
    pub node: I64Vec2,
    /// The world cell that the river passes there.
    pub place: DVec2,
    /// Each is lower than the one before.
    pub height: f32,
    pub width: f32,
}

/// Lists the nodes of a drawn river, from its higher end on.
pub fn course_of(
    river: &DrawnRiver,
    bowls: &[Bowl],
    ground: &Sampler,
    level: u32,
    workers: Workers,
) -> Result<Vec<CourseNode>, Cancelled> {
    let stride = f64::from(1 << level);
    let origin = ground.extent.origin.as_dvec2();
    let [first, last] = ground.extent.limits;
    let mut course: Vec<CourseNode> = Vec::new();
    for place in resampled(&river.points, stride / 4.0) {
        let cell = place - origin;
        let node = (cell / stride).round().as_i64vec2();
        let gap = |place: DVec2| (place - origin).distance(node.as_dvec2() * stride);
        match course.last_mut().filter(|known| known.node == node) {
            Some(known) if gap(place) < gap(known.place) => known.place = place,
            None if cell == cell.clamp(first, last) => {
                course.push(CourseNode { node, place, height: 0.0, width: river.width })
            }
            _ => {}
        }
    }
    for node in &mut course {
        let on_lake = |height, bowl: &Bowl| bowl.dig(node.place, height).max(bowl.rim.min(height));
        node.height = bowls.iter().fold(height_at(ground, level, node.place, workers)?, on_lake);
    }
    if course.first().zip(course.last()).is_some_and(|(start, end)| start.height < end.height) {
        course.reverse();
    }
    // It cuts through hills, and is carried over dips that are lower than its end, where it must come out on the ground.
    let end = course.last().map_or(0.0, |end| end.height);
    let mut lowest = f32::MAX;
    for (nodes_left, node) in (0..course.len()).rev().zip(&mut course) {
        lowest = node.height.min(lowest - LEAST_FALL).max(end + LEAST_FALL * nodes_left as f32);
        node.height = lowest;
    }
    Ok(course)
}
