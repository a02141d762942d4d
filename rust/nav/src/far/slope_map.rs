//! One level of the land as cells that cost more the steeper they are. It reads only the pages that a search touches.

use std::collections::hash_map::Entry;

use glam::{DVec2, DVec3, I64Vec2, Vec3Swizzles};
use karst_base::Progress;
use rustc_hash::FxHashMap;

use super::barriers::Barriers;
use super::land::{Land, VertexSquare, cell_of};
use super::traveller::Traveller;
use crate::{FootingSample, FootingSettings};

const PAGE_LEVEL: u32 = 5;
const PAGE_SIDE: usize = 1 << PAGE_LEVEL;
/// A cell at the steepest grade costs this much more than a level one, for the climb.
const CLIMB_COST: f64 = 3.0;
/// It costs this much more again, since a coarse cell near the limit often hides a cliff and so a long way back.
const RISK_COST: f64 = 5.0;

/// Heights were not cached, the work was cancelled, or it was too much for the thread that tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interrupted;

/// How a search gets its heights.
#[derive(Clone, Copy)]
pub(super) enum HeightAccess<'a> {
    /// It reads a few cached pages, which is quick enough for the main thread.
    Cached,
    Computing(&'a Progress),
}

impl HeightAccess<'_> {
    const MAX_CACHED_PAGES: usize = 12;
}

struct Page {
    heights: Vec<f32>,
    /// This is empty for land without water and roads.
    footing: Vec<FootingSample>,
}

pub(super) struct SlopeMap<'a> {
    pub land: &'a Land,
    pub level: u32,
    pub reading: HeightAccess<'a>,
    barriers: &'a Barriers,
    max_grade: f64,
    footing: FootingSettings,
    /// The cells that hold the start and the goal count as passable, since a part of them is.
    ends: [I64Vec2; 2],
    pages: FxHashMap<I64Vec2, Page>,
}

impl<'a> SlopeMap<'a> {
    pub fn new(
        land: &'a Land,
        level: u32,
        reading: HeightAccess<'a>,
        barriers: &'a Barriers,
        traveller: &Traveller,
        ends: [DVec3; 2],
    ) -> Self {
        let ends = ends.map(|end| cell_of(end, level));
        Self {
            land,
            level,
            reading,
            barriers,
            max_grade: traveller.max_grade.into(),
            footing: traveller.footing,
            ends,
            pages: FxHashMap::default(),
        }
    }

    /// The sides of a cell in metres.
    pub fn cell_size(&self) -> DVec2 {
        self.land.scale.xz() * f64::from(1 << self.level)
    }

    /// No metre costs less than this.
    pub fn least_weight(&self) -> f32 {
        if self.land.source.has_roads() { self.footing.road_weight.min(1.0) } else { 1.0 }
    }

    /// Returns the heights at a cell's corners, row by row.
    pub fn corners(&mut self, cell: I64Vec2) -> Result<[f64; 4], Interrupted> {
        let (page, indices) = self.page_of(cell)?;
        Ok(indices.map(|index| page.heights[index].into()))
    }

    /// Also returns the indices of the cell's corners.
    fn page_of(&mut self, cell: I64Vec2) -> Result<(&Page, [usize; 4]), Interrupted> {
        let place = cell >> PAGE_LEVEL;
        let within = (cell - (place << PAGE_LEVEL)).as_usizevec2();
        let indices =
            [0, 1, PAGE_SIDE + 1, PAGE_SIDE + 2].map(|offset| within.y * (PAGE_SIDE + 1) + within.x + offset);
        let is_full = self.pages.len() >= HeightAccess::MAX_CACHED_PAGES;
        let vacant = match self.pages.entry(place) {
            Entry::Occupied(known) => return Ok((known.into_mut(), indices)),
            Entry::Vacant(vacant) => vacant,
        };
        let square = VertexSquare { level: self.level, first: place << PAGE_LEVEL, side: PAGE_SIDE + 1 };
        let source = &self.land.source;
        let (heights, progress) = match self.reading {
            HeightAccess::Cached if is_full => return Err(Interrupted),
            HeightAccess::Cached => (source.cached_heights(square), None),
            HeightAccess::Computing(progress) => {
                (progress.check().and_then(|()| source.heights(square, progress)).ok(), Some(progress))
            }
        };
        let page = Page {
            heights: heights.ok_or(Interrupted)?,
            footing: source.footing(square, progress).map_err(|_| Interrupted)?,
        };
        Ok((vacant.insert(page), indices))
    }

    /// Returns the cost of a metre in a cell. It is 1 on level ground, and infinite where the cell is too steep, or its
    /// water too deep.
    pub fn weight(&mut self, cell: I64Vec2) -> Result<f32, Interrupted> {
        let [first, last] = self.land.source.limits();
        let middle = self.middle_of(cell).xz();
        let is_end = self.ends.contains(&cell);
        if !is_end && (middle.cmplt(first).any() || middle.cmpgt(last).any()) {
            return Ok(f32::INFINITY);
        }
        let (footing, metres_in_unit) = (self.footing, self.land.scale.y as f32);
        let (page, indices) = self.page_of(cell)?;
        let [corner, right, below, opposite] = indices.map(|index| f64::from(page.heights[index]));
        let samples = || indices.iter().filter_map(|&index| page.footing.get(index));
        if samples().filter(|sample| sample.road.is_some()).count() >= 2 {
            return Ok(footing.road_weight);
        }
        let depth = samples().map(|sample| sample.depth * metres_in_unit).fold(0.0, f32::max);
        if depth > footing.max_wade_depth && !is_end {
            return Ok(f32::INFINITY);
        }
        let by_water = if depth > 0.0 { footing.wade_weight } else { 1.0 };
        let scale = self.land.scale.y / self.cell_size();
        let grades =
            [DVec2::new(right, below) - corner, opposite - DVec2::new(below, right)].map(|rise| rise * scale);
        if !is_end && (grades[0] + grades[1]).length() / 2.0 > self.max_grade + 1e-3 {
            return Ok(f32::INFINITY);
        }
        let steepness =
            grades[0].length_squared().max(grades[1].length_squared()) / (self.max_grade + 1e-3).powi(2);
        let steepness = steepness.min(1.5).powi(2);
        Ok(by_water * (1.0 + CLIMB_COST * steepness + RISK_COST * steepness * steepness) as f32)
    }

    /// The two cells share a side.
    pub fn has_barrier(&self, from: I64Vec2, to: I64Vec2) -> bool {
        self.barriers.separate(self.level, from, to)
    }

    /// Returns a cell's middle in land space, at height 0.
    pub fn middle_of(&self, cell: I64Vec2) -> DVec3 {
        let middle = (cell.as_dvec2() + 0.5) * f64::from(1 << self.level);
        DVec3::new(middle.x, 0.0, middle.y)
    }

    /// Returns the cost of a straight line between two points of land space, which is infinite if it is blocked.
    pub fn line_cost(&mut self, ends: [DVec3; 2]) -> Result<f32, Interrupted> {
        let cells = cells_along(ends, self.level);
        if cells.windows(2).any(|pair| self.has_barrier(pair[0], pair[1])) {
            return Ok(f32::INFINITY);
        }
        let total: f32 = cells.iter().map(|&cell| self.weight(cell)).sum::<Result<_, _>>()?;
        let length = ((ends[1] - ends[0]) * self.land.scale).xz().length() as f32;
        Ok(total / cells.len() as f32 * length.max(1e-3))
    }
}

/// Lists the cells of a level that a line in land space passes through. Each shares a side with the one before.
pub(super) fn cells_along(ends: [DVec3; 2], level: u32) -> Vec<I64Vec2> {
    let [start, end] = ends.map(|end| end.xz() / f64::from(1 << level));
    let [mut cell, last] = ends.map(|end| cell_of(end, level));
    let step = (last - cell).signum();
    let mut cells = vec![cell];
    while cell != last {
        let next_border = (cell + step.max(I64Vec2::ZERO)).as_dvec2();
        let share = (next_border - start) / (end - start);
        if cell.y == last.y || cell.x != last.x && share.x < share.y {
            cell.x += step.x;
        } else {
            cell.y += step.y;
        }
        cells.push(cell);
    }
    cells
}
