//! A terrain's water and roads. They are planned on the layers and the stamps, and lie under the edits.

use std::sync::Arc;

use glam::{DVec2, I64Vec2};
use karst_base::{Cancelled, SettingError, check_range};

use crate::evaluator::LandRecipe;
use crate::raster::Workers;
use crate::roads::{Road, RoadSettings};
use crate::water::{CacheMissPolicy, Water, WaterSample, WaterSettings};
use crate::{CellRect, Landscape, Overlay, Raster, Stamps};

pub const MAX_ROADS: usize = 256;
/// A shift of the origin rounds the positions of nodes. A point that is within this many metres has not moved.
const TOLERANCE: f64 = 0.02;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GeographySettings {
    pub water: Option<WaterSettings>,
    /// A later road meets the earlier ones at their heights.
    pub roads: Vec<RoadSettings>,
}

impl GeographySettings {
    pub(crate) fn check(&self, cell_size: f32) -> Result<(), SettingError> {
        check_range("the number of roads", self.roads.len(), 0..=MAX_ROADS)?;
        self.water.iter().try_for_each(|water| water.check(cell_size))?;
        self.roads.iter().try_for_each(|road| road.check(cell_size))
    }

    pub fn is_empty(&self) -> bool {
        self.water.is_none() && self.roads.is_empty()
    }

    /// Takes over the points of earlier settings that have not really moved, so that the two stay equal.
    pub fn keep_points_of(&mut self, earlier: &Self, cell_size: f32) {
        let keep = |own: &mut [DVec2], earlier: &[DVec2]| {
            let is_near = |(a, b): (&DVec2, &DVec2)| a.distance(*b) * f64::from(cell_size) < TOLERANCE;
            if own.len() == earlier.len() && own.iter().zip(earlier).all(is_near) {
                own.copy_from_slice(earlier);
            }
        };
        for road in &mut self.roads {
            let same = earlier.roads.iter().filter(|other| other.node == road.node);
            same.for_each(|other| keep(&mut road.points, &other.points));
        }
        if let Some((water, earlier)) = self.water.as_mut().zip(earlier.water.as_ref()) {
            water
                .rivers
                .iter_mut()
                .zip(&earlier.rivers)
                .for_each(|(own, other)| keep(&mut own.points, &other.points));
            for (own, other) in water.lakes.iter_mut().zip(&earlier.lakes) {
                keep(std::slice::from_mut(&mut own.centre), &[other.centre]);
            }
        }
    }
}

pub(crate) fn check_line(points: &[DVec2], longest: f64) -> Result<(), SettingError> {
    for part in points.iter().flat_map(DVec2::to_array) {
        check_range("a point's distance in cells", part, -1e10..=1e10)?;
    }
    let length: f64 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    check_range("its length in cells", length.round(), 0.0..=longest.round()).map(drop)
}

/// Returns points along a line that are evenly spaced, at most `spacing` apart, with both of its ends.
pub(crate) fn resampled(points: &[DVec2], spacing: f64) -> Vec<DVec2> {
    let length: f64 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    if length == 0.0 {
        return points.first().copied().into_iter().collect();
    }
    let count = (length / spacing).ceil();
    let mut even = Vec::new();
    let mut passed = 0.0;
    for pair in points.windows(2) {
        let own = pair[0].distance(pair[1]);
        while (even.len() as f64) < count && even.len() as f64 * length / count < passed + own {
            even.push(pair[0].lerp(pair[1], (even.len() as f64 * length / count - passed) / own));
        }
        passed += own;
    }
    even.extend(points.last());
    even
}

/// Clones share all that has been planned.
#[derive(Clone, Default)]
pub struct Geography {
    pub water: Option<Arc<Water>>,
    pub roads: Arc<[Arc<Road>]>,
    /// The land that it was planned on.
    basis: Option<(Arc<LandRecipe>, Stamps)>,
}

impl Geography {
    /// Plans on the land's layers and stamps, and takes over all of the land's own geography that still holds.
    pub(crate) fn plan(
        settings: &GeographySettings,
        land: &Landscape,
        workers: Workers,
    ) -> Result<Self, Cancelled> {
        if settings.is_empty() {
            return Ok(Self::default());
        }
        let Overlay { stamps, geography: earlier, .. } = land.overlay();
        let basis = Some((Arc::clone(&land.recipe), stamps.clone()));
        let under = |geography: &Self| {
            land.with_overlay(Overlay {
                stamps: stamps.clone(),
                geography: geography.clone(),
                ..Overlay::default()
            })
        };
        let is_same = earlier.basis == basis
            && earlier.water.as_ref().map(|water| &water.settings) == settings.water.as_ref();
        let mut planned = Self { basis, ..Self::default() };
        planned.water = match &settings.water {
            Some(water) if !is_same => Some(Arc::new(Water::new(water, under(&planned).sampler, workers)?)),
            _ => earlier.water.clone().filter(|_| is_same),
        };
        // A road is planned again only if one before it has changed near enough to matter.
        let mut changed: Vec<CellRect> = Vec::new();
        let mut unused: Vec<_> = earlier.roads.iter().collect();
        for road in &settings.roads {
            let known = unused.iter().position(|known| known.settings == *road).filter(|_| is_same);
            let skipped: Vec<_> = known.map(|index| unused.drain(..index).collect()).unwrap_or_default();
            changed.extend(skipped.iter().flat_map(|road| road.rectangles()));
            let known = known.map(|_| unused.remove(0));
            let is_touched = |known: &Road| {
                let touches = |[low, high]: CellRect| {
                    changed.iter().any(|other| low.cmple(other[1]).all() && other[0].cmple(high).all())
                };
                road.finds_route && !changed.is_empty() || known.rectangles().into_iter().any(touches)
            };
            let own = match known.filter(|known| !is_touched(known)) {
                Some(known) => Arc::clone(known),
                None => {
                    let own = Road::plan(road, &under(&planned), workers)?;
                    changed.extend(
                        own.rectangles()
                            .into_iter()
                            .chain(known.into_iter().flat_map(|known| known.rectangles())),
                    );
                    own
                }
            };
            planned = planned.with_road(own);
        }
        Ok(planned)
    }

    pub(crate) fn with_road(&self, road: Arc<Road>) -> Self {
        Self { roads: self.roads.iter().cloned().chain([road]).collect(), ..self.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.water.is_none() && self.roads.is_empty()
    }

    /// Estimates by how many metres it lowers the ground below the land's own range.
    pub(crate) fn deepest_change(&self) -> f32 {
        let deepest = |water: &Arc<Water>| {
            water
                .settings
                .lakes
                .iter()
                .map(|lake| lake.depth)
                .fold(2.0 * water.settings.river_depth, f32::max)
                + 2.0
        };
        self.water.as_ref().map_or(0.0, deepest)
    }

    pub fn has_same_water(&self, other: &Self) -> bool {
        self.water.as_ref().map(Arc::as_ptr) == other.water.as_ref().map(Arc::as_ptr)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.has_same_water(other)
            && self.roads.iter().map(Arc::as_ptr).eq(other.roads.iter().map(Arc::as_ptr))
    }

    /// Lists rectangles of world cells that hold all in which the roads of two differ.
    pub(crate) fn road_difference(&self, before: &Self) -> Vec<CellRect> {
        let only_in = |one: &Self, other: &Self| -> Vec<CellRect> {
            let lone =
                one.roads.iter().filter(|road| !other.roads.iter().any(|same| Arc::ptr_eq(road, same)));
            lone.flat_map(|road| road.rectangles()).collect()
        };
        if Arc::ptr_eq(&self.roads, &before.roads) {
            Vec::new()
        } else {
            [only_in(self, before), only_in(before, self)].concat()
        }
    }

    /// Returns the height of the first road that is within `margin` metres of a world cell, and whether it is a bridge there.
    pub(crate) fn road_height_at(&self, cell: DVec2, margin: f32) -> Option<(f32, bool)> {
        let mut points = self.roads.iter().filter_map(|road| road.nearest_to(cell));
        points.find(|point| point.to_edge <= margin).map(|point| (point.height, point.is_bridge))
    }

    /// Whether a world cell is within the clearance of any road.
    pub(crate) fn is_cleared(&self, cell: DVec2) -> bool {
        self.roads
            .iter()
            .any(|road| road.nearest_to(cell).is_some_and(|point| point.to_edge < road.settings.clearance))
    }

    /// Lists the roads that reach into a rectangle of world cells.
    pub(crate) fn roads_within(&self, [low, high]: CellRect) -> Vec<&Road> {
        let touches = |road: &&Road| road.bounds[0].cmple(high).all() && low.cmple(road.bounds[1]).all();
        self.roads.iter().map(Arc::as_ref).filter(touches).collect()
    }

    /// Changes a grid of a level with these rising columns and rows of world cells, and passes the water at each of its
    /// indices to `visit`.
    pub(crate) fn apply(
        &self,
        level: u32,
        [columns, rows]: [&[i64]; 2],
        heights: &mut Arc<Raster>,
        reading: CacheMissPolicy,
        mut visit: impl FnMut(usize, &WaterSample),
    ) -> Result<(), Cancelled> {
        let corners = [[columns[0], rows[0]], [columns[columns.len() - 1], rows[rows.len() - 1]]];
        let roads = self.roads_within(corners.map(|corner| I64Vec2::from(corner).as_dvec2()));
        if self.water.is_none() && roads.is_empty() {
            return Ok(());
        }
        let values = &mut Arc::make_mut(heights).values;
        let water = self.water.as_deref().filter(|water| level <= water.coarsest_level());
        let sea = self.water.as_ref().and_then(|water| water.settings.sea()).unwrap_or(f32::NEG_INFINITY);
        let mut last_map = None;
        for (z, &row) in rows.iter().enumerate() {
            for (index, &column) in (z * columns.len()..).zip(columns) {
                let cell = I64Vec2::new(column, row);
                let sample = match water {
                    None => WaterSample { level: sea, ..WaterSample::dry(values[index]) },
                    Some(water) => {
                        let tile = cell.map(|line| water.tile_of(line));
                        let known = last_map.take().filter(|(own, _)| *own == tile);
                        let own =
                            known.map_or_else(|| water.map(tile, reading).map(|map| (tile, map)), Ok)?;
                        water.sample(&last_map.insert(own).1, cell, values[index])
                    }
                };
                // The earliest road is shaped last, so that a junction leaves it as it is.
                let depth = sample.level - sample.ground;
                values[index] = roads
                    .iter()
                    .rev()
                    .fold(sample.ground, |ground, road| road.shape(cell.as_dvec2(), ground, depth));
                visit(index, &sample);
            }
        }
        Ok(())
    }
}
