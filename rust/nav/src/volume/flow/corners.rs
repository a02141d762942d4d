//! The smoothed paths that a flow field has given, as a tree of corners with the goal at its root.
//!
//! A new path follows the field only until it sees a corner that is no detour, and shares the rest.

use glam::DVec3;

use crate::NavQuery;
use crate::links::CellLink;
use crate::moves::STRAIGHT;
use crate::search::{DijkstraSearch, NextStep, Place, SearchSpace};

/// Each block of 8³ cells remembers this many corners that paths through it have headed for.
const HINTS_PER_PAGE: usize = 4;
/// A path may cost this many cells more than the field says, because its ends are not in the middles of cells.
const SLACK: f64 = 2.0;
const ROOT: u32 = 0;

pub(super) struct Corner {
    /// This is measured in cells.
    pub anchor: DVec3,
    pub position: DVec3,
    /// The link by which the path goes on, if it does not go straight.
    pub link: Option<Box<CellLink>>,
    next: u32,
    /// The cost from here to the goal, in cells.
    cost: f64,
}

/// A part of a new path that takes no link.
#[derive(Default)]
struct Stretch {
    points: Vec<DVec3>,
    /// The pages that it passes through, and where it enters each.
    pages: Vec<(usize, DVec3)>,
    /// The inner points of the straight way from its last point to a corner of the tree.
    last_leg: Option<[DVec3; 2]>,
}

pub(super) struct CornerTree {
    corners: Vec<Corner>,
    hints: Vec<[Option<u32>; HINTS_PER_PAGE]>,
}

impl NavQuery<'_> {
    pub(super) fn leg_cost(&self, from: DVec3, to: DVec3) -> f64 {
        let length = if self.weights.are_uniform() { from.distance(to) } else { self.line_cost(from, to) };
        length + self.settings.climb_cost * (to.y - from.y).max(0.0)
    }
}

impl CornerTree {
    pub fn new(query: &NavQuery, goal: DVec3) -> Self {
        let position = query.world_position(goal);
        let root = Corner { anchor: goal, position, link: None, next: ROOT, cost: 0.0 };
        Self { corners: vec![root], hints: Vec::new() }
    }

    pub fn corner_count(&self) -> usize {
        self.corners.len()
    }

    pub fn memory_bytes(&self) -> usize {
        self.corners.capacity() * size_of::<Corner>() + size_of_val(self.hints.as_slice())
    }

    /// Yields a corner and those after it, up to the goal.
    pub fn chain(&self, first: u32) -> impl Iterator<Item = &Corner> {
        let indices =
            std::iter::successors(Some(first), |&index| (index != ROOT).then(|| self.corner(index).next));
        indices.map(|index| self.corner(index))
    }

    /// Joins a point in the cell of `place` to the tree, and returns the first corner of its path.
    pub fn join(
        &mut self,
        query: &NavQuery,
        space: &SearchSpace,
        search: &mut DijkstraSearch,
        start: DVec3,
        mut place: Place,
    ) -> u32 {
        self.hints.resize(search.page_count(), [None; HINTS_PER_PAGE]);
        let mut before_links = Vec::new();
        let mut stretch = Stretch { points: vec![start], ..Stretch::default() };
        let known = loop {
            let point = stretch.points[stretch.points.len() - 1];
            if stretch.pages.last().is_none_or(|&(page, _)| page != place.page()) {
                stretch.pages.push((place.page(), point));
                if let Some((corner, leg)) = self.find_corner(query, place.page(), point, search.cost(place))
                {
                    stretch.last_leg = Some(leg);
                    break corner;
                }
            }
            match search.onward(space, place) {
                NextStep::Arrived => break ROOT,
                NextStep::Move(next) => {
                    stretch.points.push(next.cell.as_dvec3() + 0.5);
                    place = next;
                }
                NextStep::Link(link, exit) => {
                    let after = Stretch { points: vec![link.anchors[1]], ..Stretch::default() };
                    before_links.push((std::mem::replace(&mut stretch, after), link));
                    place = exit;
                }
            }
        };
        let mut first = self.add_stretch(query, stretch, known);
        for (stretch, link) in before_links.into_iter().rev() {
            let exit = self.add_corner(query, link.anchors[1], first);
            let entry = self.add_corner(query, link.anchors[0], exit);
            let cost = self.corner(exit).cost + space.link_cost(&link) as f64 / STRAIGHT as f64;
            self.corners[entry as usize].cost = cost;
            self.corners[entry as usize].link = Some(Box::new(link));
            first = self.add_stretch(query, stretch, entry);
        }
        first
    }

    fn corner(&self, index: u32) -> &Corner {
        &self.corners[index as usize]
    }

    /// Returns a corner that `point` sees, and through which the way costs no more than the field's own, with
    /// the leg to it.
    fn find_corner(
        &self,
        query: &NavQuery,
        page: usize,
        point: DVec3,
        field_cost: f64,
    ) -> Option<(u32, [DVec3; 2])> {
        let cost_through =
            |index: u32| query.leg_cost(point, self.corner(index).anchor) + self.corner(index).cost;
        let mut hints = self.hints[page].map(|hint| (hint.map_or(f64::INFINITY, cost_through), hint));
        hints.sort_by(|a, b| a.0.total_cmp(&b.0));
        let cheap = hints.into_iter().take_while(|&(cost, _)| cost <= field_cost + SLACK);
        let look_at =
            |index: u32| Some((index, query.find_straight_leg([point, self.corner(index).anchor])?));
        let (mut found, mut leg) = cheap.filter_map(|(_, hint)| hint).find_map(look_at)?;
        while found != ROOT && self.corner(found).link.is_none() {
            let next = self.corner(found).next;
            let saving = cost_through(found) - cost_through(next);
            let was_tried = saving > 0.0 && self.hints[page].contains(&Some(next));
            let Some(further) = (saving > -1e-9 && !was_tried).then(|| look_at(next)).flatten() else {
                break;
            };
            (found, leg) = further;
        }
        Some((found, leg))
    }

    /// Smooths a stretch that leads on to the corner `last`, and returns the first corner after its start.
    fn add_stretch(&mut self, query: &NavQuery, mut stretch: Stretch, last: u32) -> u32 {
        let end = self.corner(last).anchor;
        let anchors = match (&stretch.points[..], stretch.last_leg) {
            (&[start], Some(leg)) => query.path_along(leg, [start, end]),
            _ => {
                stretch.points.extend(stretch.last_leg.into_iter().flatten().chain([end]));
                query.smooth(&stretch.points)
            }
        };
        let inner = &anchors[1..anchors.len() - 1];
        let first = inner.iter().rev().fold(last, |next, &anchor| self.add_corner(query, anchor, next));

        let mut leg = 0;
        let mut corner = first;
        for (page, point) in stretch.pages {
            let gap = |leg: usize| distance_to_leg(point, anchors[leg], anchors[leg + 1]);
            while leg + 2 < anchors.len() && gap(leg + 1) <= gap(leg) {
                leg += 1;
                corner = self.corner(corner).next;
            }
            let hints = &mut self.hints[page];
            if !hints.contains(&Some(corner)) {
                hints.rotate_right(1);
                hints[0] = Some(corner);
            }
        }
        first
    }

    fn add_corner(&mut self, query: &NavQuery, anchor: DVec3, next: u32) -> u32 {
        let cost = query.leg_cost(anchor, self.corner(next).anchor) + self.corner(next).cost;
        let position = query.world_position(anchor);
        self.corners.push(Corner { anchor, position, link: None, next, cost });
        self.corners.len() as u32 - 1
    }
}

fn distance_to_leg(point: DVec3, from: DVec3, to: DVec3) -> f64 {
    let along = to - from;
    let fraction = (point - from).dot(along) / along.length_squared().max(1e-12);
    point.distance(from + along * fraction.clamp(0.0, 1.0))
}
