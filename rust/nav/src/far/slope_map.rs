//! One level of the land as cells that cost more the steeper they are. It reads only the pages that a search touches.

use glam::{DVec2, DVec3, I64Vec2, Vec3Swizzles};
use karst_base::Progress;
use rustc_hash::FxHashMap;

use super::barriers::Barriers;
use super::land::{Land, VertexSquare, cell_of};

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
pub(super) enum Reading<'a> {
    /// It reads a few cached pages, which is quick enough for the main thread.
    Cached,
    Computing(&'a Progress),
}

impl Reading<'_> {
    const MAX_CACHED_PAGES: usize = 12;
}

struct Page {
    heights: Vec<f32>,
}

pub(super) struct SlopeMap<'a> {
    pub land: &'a Land,
    pub level: u32,
    pub reading: Reading<'a>,
    barriers: &'a Barriers,
    max_grade: f64,
    /// The cells that hold the start and the goal count as passable, since a part of them is.
    ends: [I64Vec2; 2],
    pages: FxHashMap<I64Vec2, Page>,
}

impl<'a> SlopeMap<'a> {
    pub fn new(
        land: &'a Land,
        level: u32,
        reading: Reading<'a>,
        barriers: &'a Barriers,
        max_grade: f32,
        ends: [DVec3; 2],
    ) -> Self {
        let ends = ends.map(|end| cell_of(end, level));
        Self {
            land,
            level,
            reading,
            barriers,
            max_grade: max_grade.into(),
            ends,
            pages: FxHashMap::default(),
        }
    }

    /// The sides of a cell in metres.
    pub fn cell_size(&self) -> DVec2 {
        self.land.scale.xz() * f64::from(1 << self.level)
    }

    /// Returns the heights at a cell's corners, row by row.
    pub fn corners(&mut self, cell: I64Vec2) -> Result<[f64; 4], Interrupted> {
        let place = cell >> PAGE_LEVEL;
        let within = (cell - (place << PAGE_LEVEL)).as_usizevec2();
        let index = within.y * (PAGE_SIDE + 1) + within.x;
        let read = |page: &Page| {
            [0, 1, PAGE_SIDE + 1, PAGE_SIDE + 2].map(|offset| page.heights[index + offset].into())
        };
        if let Some(page) = self.pages.get(&place) {
            return Ok(read(page));
        }
        let square = VertexSquare { level: self.level, first: place << PAGE_LEVEL, side: PAGE_SIDE + 1 };
        let heights = match self.reading {
            Reading::Cached if self.pages.len() >= Reading::MAX_CACHED_PAGES => None,
            Reading::Cached => self.land.source.cached_heights(square),
            Reading::Computing(progress) => {
                progress.check().and_then(|()| self.land.source.heights(square, progress)).ok()
            }
        };
        Ok(read(self.pages.entry(place).or_insert(Page { heights: heights.ok_or(Interrupted)? })))
    }

    /// Returns the cost of a metre in a cell. It is 1 on level ground, and infinite where the cell is too steep.
    pub fn weight(&mut self, cell: I64Vec2) -> Result<f32, Interrupted> {
        let [first, last] = self.land.source.limits();
        let middle = self.middle_of(cell).xz();
        let is_end = self.ends.contains(&cell);
        if !is_end && (middle.cmplt(first).any() || middle.cmpgt(last).any()) {
            return Ok(f32::INFINITY);
        }
        let [corner, right, below, opposite] = self.corners(cell)?;
        let scale = self.land.scale.y / self.cell_size();
        let grades =
            [DVec2::new(right, below) - corner, opposite - DVec2::new(below, right)].map(|rise| rise * scale);
        if !is_end && (grades[0] + grades[1]).length() / 2.0 > self.max_grade + 1e-3 {
            return Ok(f32::INFINITY);
        }
        let steepness =
            grades[0].length_squared().max(grades[1].length_squared()) / (self.max_grade + 1e-3).powi(2);
        let steepness = steepness.min(1.5).powi(2);
        Ok((1.0 + CLIMB_COST * steepness + RISK_COST * steepness * steepness) as f32)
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
