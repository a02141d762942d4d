//! The part of a box that an agent can reach, for trips that go beyond the box.

use std::cell::RefCell;

use glam::{DVec3, IVec3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::NavQuery;
use crate::octree::{Leaf, cells_between, word_and_bit};

/// A cell within this many of the box's top or bottom may have a way on that the box does not show.
const CUT_OFF_CELLS: i32 = 2;

pub(crate) struct ReachableSpace<'a> {
    pub query: NavQuery<'a>,
    start: IVec3,
    /// Whether each component that has been asked about can be reached. With links, finding out takes a search.
    known: RefCell<FxHashMap<u32, bool>>,
}

impl<'a> NavQuery<'a> {
    /// Whether a position is in the box, and at least `margin` metres from its sides.
    pub fn contains_with_margin(&self, position: Vec3, margin: f32) -> bool {
        let frame = &self.volume.frame;
        let size = frame.size().as_dvec3();
        let margin = (f64::from(margin) / frame.cell).min(size / 4.0);
        let cells = frame.in_cells(position.as_dvec3());
        // A box may be only a little higher than a walker, whose feet are then at its bottom.
        let margin = if self.is_walking() { margin.with_y(-1e-3) } else { margin };
        cells.cmpge(margin).all() && cells.cmple(size - margin).all()
    }

    /// Returns `None` for a position that is outside the box, or in solid space.
    pub(crate) fn reachable_from(self, position: Vec3) -> Option<ReachableSpace<'a>> {
        let start =
            self.volume.frame.contains(position.as_dvec3()).then(|| self.endpoint(position.as_dvec3()))??;
        Some(ReachableSpace { query: self, start: start.cell, known: RefCell::default() })
    }

    /// Whether the box holds both ends, and no way that leaves it could change whether they are joined.
    pub(crate) fn decides_alone(self, from: Vec3, goal: Vec3) -> bool {
        if [from, goal].iter().any(|end| !self.volume.frame.contains(end.as_dvec3())) {
            return false;
        }
        if !self.is_walking() {
            return true;
        }
        self.reachable_from(from).zip(self.reachable_from(goal)).is_none_or(|(here, there)| {
            here.contains(there.start) || !there.is_entered_from_rim() || !here.touches_rim()
        })
    }
}

impl ReachableSpace<'_> {
    fn contains(&self, cell: IVec3) -> bool {
        self.query.grid().component_of(cell).is_some_and(|component| {
            *self.known.borrow_mut().entry(component).or_insert_with(|| self.query.connects(self.start, cell))
        })
    }

    /// The sides of the box in metres.
    pub fn box_size(&self) -> Vec3 {
        let frame = &self.query.volume.frame;
        (frame.size().as_dvec3() * frame.cell).as_vec3()
    }

    pub fn middle(&self) -> Vec3 {
        let frame = &self.query.volume.frame;
        frame.in_world(frame.size().as_dvec3() / 2.0).as_vec3()
    }

    /// Lists the free cells between two. Of a wholly free cube, it lists only the cell that is nearest to `focus`.
    fn free_cells(&self, low: IVec3, high: IVec3, focus: IVec3) -> Vec<IVec3> {
        let tree = self.query.grid().cells();
        let mut cells = Vec::new();
        tree.for_each_leaf(low, high, |cube, leaf| {
            let first = cube.corner.max(low);
            let last = cube.last().min(high).min(tree.size() - 1);
            match leaf {
                Leaf::Solid => {}
                Leaf::Free => cells.push(focus.clamp(first, last)),
                Leaf::Mixed(brick) => cells.extend(cells_between(first, last).filter(|&cell| {
                    let (word, bit) = word_and_bit(cell);
                    brick[word] & bit == 0
                })),
            }
        });
        cells
    }

    /// Returns the nearest place to stand or fly that is within `reach` metres of a position, along each of the box's axes.
    pub fn nearest(&self, position: Vec3, reach: Vec3) -> Option<Vec3> {
        let frame = &self.query.volume.frame;
        let last = frame.size() - 1;
        let focus = frame.world_to_cell(frame.clamp(position.as_dvec3()));
        let reach = (reach.as_dvec3() / frame.cell).ceil().min(last.as_dvec3()).as_ivec3();
        let mut cells = self.free_cells(focus - reach, focus + reach, focus);
        cells.sort_by_key(|cell| cell.as_i64vec3().distance_squared(focus.as_i64vec3()));
        let mut dead_ends = FxHashMap::default();
        let mut leads_on = |cell: IVec3| {
            !*dead_ends.entry(self.query.grid().component_of(cell)).or_insert_with(|| self.is_dead_end(cell))
        };
        let found = cells.into_iter().find(|&cell| self.contains(cell) && leads_on(cell));
        found.map(|cell| self.query.cell_center(cell).as_vec3())
    }

    /// Whether one could neither come back from a cell nor leave the box, as after a drop into a pit.
    fn is_dead_end(&self, cell: IVec3) -> bool {
        let beyond = Self { query: self.query, start: cell, known: RefCell::default() };
        !beyond.contains(self.start) && !beyond.touches_rim()
    }

    /// A box that is too low to keep such a margin has no need of one.
    pub fn is_near_top_or_bottom(&self, position: Vec3, margin: f32) -> bool {
        let half_height = self.box_size().y / 2.0;
        half_height > 2.0 * margin && (position.y - self.middle().y).abs() > half_height - margin
    }

    pub fn touches_rim(&self) -> bool {
        self.rim_cells().any(|cell| self.contains(cell))
    }

    /// One-way links can make this differ from [`Self::touches_rim`].
    fn is_entered_from_rim(&self) -> bool {
        let mut tried = FxHashSet::default();
        let mut cells = self.rim_cells().filter(|&cell| tried.insert(self.query.grid().component_of(cell)));
        cells.any(|cell| self.query.connects(cell, self.start))
    }

    /// Lists the free cells on the faces of the box.
    fn rim_cells(&self) -> impl Iterator<Item = IVec3> {
        let last = self.query.volume.frame.size() - 1;
        let faces = (0..3).flat_map(move |axis| {
            let across = IVec3::AXES[axis] * last;
            [[IVec3::ZERO, last - across], [across, last]]
        });
        faces.flat_map(|[low, high]| self.free_cells(low, high, low))
    }

    /// Lists the middles of a walker's cells, each with whether it is so near to the box's top or bottom that its way may go on outside.
    pub fn positions(&self) -> Vec<(Vec3, bool)> {
        let frame = &self.query.volume.frame;
        let last = frame.size() - 1;
        let tree = self.query.grid().cells();
        let is_floor = |cell: &IVec3| tree.is_solid(cell - IVec3::Y);
        let describe = |cell: IVec3| {
            let is_cut_off = cell.y.min(last.y - cell.y) < CUT_OFF_CELLS && last.y > 4 * CUT_OFF_CELLS;
            (frame.in_world(cell.as_dvec3() + DVec3::splat(0.5)).as_vec3(), is_cut_off)
        };
        let floors = self.free_cells(IVec3::ZERO, last, self.start).into_iter().filter(is_floor);
        floors.filter(|&cell| self.contains(cell)).map(describe).collect()
    }
}
