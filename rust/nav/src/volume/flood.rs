//! Path lengths from one place of a grid to many, for point queries.

use std::cell::RefCell;
use std::sync::Arc;

use glam::{IVec3, Vec3};
use karst_movement::{MapFlood, PathLength};

use super::NavVolume;
use super::paths::{Endpoint, NavQuery};
use crate::SearchSettings;
use crate::moves::Successors;
use crate::octree::word_and_bit;
use crate::search::{DijkstraSearch, SearchSpace};
use crate::sight_line::is_clear;

/// The limit of the length is checked after this many expansions.
const EXPANSIONS_PER_CHECK: u32 = 256;
/// A flood has at most this many blocks of 8³ cells, which is about 35 MB.
const MAX_PAGES: usize = 8000;

thread_local! {
    /// Filling this cache anew would take longer than most floods do.
    static SUCCESSORS: RefCell<Successors> = RefCell::default();
}

/// It keeps the cells as they were when it began, so it can be spread over frames.
pub struct GridFlood {
    volume: Arc<NavVolume>,
    layers: u32,
    start: Endpoint,
    search: Option<DijkstraSearch>,
}

fn query_of(volume: &NavVolume, layers: u32) -> NavQuery<'_> {
    volume.unrestricted_query(0, SearchSettings::default()).with_layers(layers)
}

impl GridFlood {
    /// Returns `None` if the start is outside the box or deep in solid space.
    pub fn new(volume: &Arc<NavVolume>, layers: u32, from: Vec3) -> Option<Self> {
        let start = query_of(volume, layers).endpoint_within_box(from.as_dvec3())?;
        Some(Self { volume: Arc::clone(volume), layers, start, search: None })
    }
}

impl MapFlood for GridFlood {
    fn places_at(&self, point: Vec3, reach: f32) -> Vec<Vec3> {
        let query = query_of(&self.volume, self.layers);
        let frame = &self.volume.frame;
        let tree = query.grid().cells();
        let cell = frame.world_to_cell(point.as_dvec3());
        let Some(floors) = query.floors() else {
            return (!tree.is_solid(cell)).then_some(point).into_iter().collect();
        };
        let layer_count = (f64::from(reach) / frame.cell.y).ceil() as i32;
        let lowest = cell.y.saturating_sub(layer_count).max(0);
        let highest = cell.y.saturating_add(layer_count).min(frame.size().y - 1);
        let mut floor_cells = Vec::new();
        let mut is_above_solid = true;
        // Each block of the column is looked up once.
        for block in (lowest >> 3..=highest >> 3)
            .map(|y| (cell >> 3_i32).with_y(y))
            .filter(|block| tree.contains(block * 8))
        {
            let brick = tree.brick(block);
            for cell in (lowest.max(block.y * 8)..=highest.min(block.y * 8 + 7)).map(|y| cell.with_y(y)) {
                let (word, bit) = word_and_bit(cell);
                let is_solid = brick[word] & bit != 0;
                floor_cells.extend((is_above_solid && !is_solid).then_some(cell));
                is_above_solid = is_solid;
            }
        }
        let stand = |cell: IVec3| {
            let anchor = frame.in_cells(point.as_dvec3()).with_y(f64::from(cell.y) + 0.5);
            let floor = floors.under(cell)?;
            // Only a part of a cell at a wall or a ledge has room for the body.
            let anchor = if floors.is_safe(floor, anchor) {
                anchor
            } else {
                floors.nearest_safe_point_on(floor, anchor)?
            };
            Some(query.world_position(anchor).as_vec3())
        };
        floor_cells.into_iter().filter_map(stand).collect()
    }

    fn length_to(&mut self, goal: Vec3, limit: f32, budget: &mut u32) -> PathLength {
        let query = query_of(&self.volume, self.layers);
        let start = self.start;
        let goal =
            query.endpoint_within_box(goal.as_dvec3()).filter(|goal| query.connects(start.cell, goal.cell));
        let Some(goal) = goal else { return PathLength::Unreachable };
        let within_limit = |cells: f64| match (cells * query.cell_size()) as f32 {
            length if length <= limit => PathLength::Metres(length),
            _ => PathLength::Unreachable,
        };
        let tree = query.grid().cells();
        if query.weights.are_uniform() && is_clear(tree, start.anchor, goal.anchor) {
            return within_limit(start.anchor.distance(goal.anchor));
        }
        let space = SearchSpace::new(tree, query.weights, query.links(), &query.settings);
        let search = self.search.get_or_insert_with(|| DijkstraSearch::starting_at(&space, start.cell));
        loop {
            if let Some(place) = search.settled(goal.cell) {
                return within_limit(search.cost(place));
            }
            if within_limit(search.reach() as f64) == PathLength::Unreachable
                || search.page_count() >= MAX_PAGES
            {
                return PathLength::Unreachable;
            }
            if *budget == 0 {
                return PathLength::Pending;
            }
            let before = search.expansions();
            let slice = EXPANSIONS_PER_CHECK.min(*budget).into();
            SUCCESSORS
                .with_borrow_mut(|successors| search.grow(&space, successors, goal.cell, slice, MAX_PAGES));
            *budget -= (search.expansions() - before) as u32;
            if search.expansions() == before && search.settled(goal.cell).is_none() {
                return PathLength::Unreachable;
            }
        }
    }
}
