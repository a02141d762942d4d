//! Paths between positions in the world.

use glam::{DVec3, IVec3};
use karst_base::{Progress, SettingError, check_range};
use karst_movement::PathLink;

use super::{NavVolume, RadiusLayer};
use crate::search::Query;
use crate::sight_line::{shortcut, subdivide};
use crate::snap::snap;
use crate::walkable::floor_height;
use crate::{CellWeights, PathStatus, Route, SearchSettings, Searcher};

/// Answers queries on a volume, for one agent radius and one set of search settings.
#[derive(Clone, Copy)]
pub struct NavQuery<'a> {
    pub(super) volume: &'a NavVolume,
    /// The cells for the agent's radius, without those that are barred to it.
    pub(super) layer: &'a RadiusLayer,
    pub(super) radius_index: usize,
    pub(super) weights: &'a CellWeights,
    pub(super) settings: SearchSettings,
    /// The agent's navigation layers.
    pub(super) agent_layers: u32,
}

/// How to go on from a partial route.
#[derive(Clone, Copy, Default)]
pub struct Continuation<'a> {
    /// The partial route's `coarse` cells.
    pub coarse: &'a [IVec3],
    /// How many times the expansion budget is doubled. This must be below 64.
    pub budget_doublings: u32,
}

/// One end of a query, measured in cells.
#[derive(Clone, Copy)]
pub(super) struct Endpoint {
    pub cell: IVec3,
    /// Where the smoothed part of the path ends.
    pub anchor: DVec3,
    /// The point that was asked for, if the path may go on to it from the anchor.
    pub exact_point: Option<DVec3>,
}

impl NavVolume {
    /// Uses the cells of the smallest baked radius that is large enough. A radius of 0 means `agent_radius`.
    pub fn query(&self, settings: SearchSettings, radius: f64) -> Result<NavQuery<'_>, SettingError> {
        check_range("radius", radius, 0.0..=10_000.0)?;
        let radius_of = |index: &usize| self.layers[*index].radius;
        let fitting = (0..self.layers.len()).filter(|index| radius_of(index) >= radius * (1.0 - 1e-6));
        let index = if radius == 0.0 {
            Some(0)
        } else {
            fitting.min_by(|a, b| radius_of(a).total_cmp(&radius_of(b)))
        };
        let missing = || {
            SettingError(format!(
                "no cells are baked for a radius of {radius}; add it to extra_radii and bake"
            ))
        };
        Ok(self.unrestricted_query(index.ok_or_else(missing)?, settings.check()?).with_layers(1))
    }

    /// Returns a query that knows of no barriers.
    pub(super) fn unrestricted_query(&self, radius_index: usize, settings: SearchSettings) -> NavQuery<'_> {
        let layer = &self.layers[radius_index];
        NavQuery { volume: self, layer, radius_index, weights: &self.weights, settings, agent_layers: 1 }
    }
}

impl NavQuery<'_> {
    pub fn settings(&self) -> SearchSettings {
        self.settings
    }

    /// Finds a path between two cells, with a point at the centre of each cell on the way.
    pub fn cell_route(&self, searcher: &mut Searcher, from: IVec3, to: IVec3) -> Route {
        let mut route = searcher.answer(Query {
            grid: &self.layer.grid,
            weights: self.weights,
            links: self.links(),
            settings: &self.settings,
            ends: [from, to],
            segment_of: None,
            progress: &Progress::default(),
        });
        route.links =
            route.crossings.iter().map(|&(start, link)| PathLink { start, kind: link.kind }).collect();
        route.box_origin = self.volume.origin;
        route.points = route.cells.iter().map(|&cell| self.volume.frame.cell_to_world(cell)).collect();
        route.anchors = route.cells.iter().map(|cell| Some(cell.as_dvec3() + 0.5)).collect();
        route
    }

    /// Finds a path between two world positions. The ends are snapped to free cells, and the path is
    /// smoothed.
    pub fn route(&self, searcher: &mut Searcher, from: DVec3, to: DVec3, progress: &Progress) -> Route {
        self.endpoints(from, to)
            .map_or_else(Route::failed, |ends| self.search(searcher, ends, None, progress))
    }

    /// Like [`Self::route`], for callers that need only the points. When the ends see each other there is no
    /// search, and the route has neither cells nor a cost.
    pub fn route_points(&self, searcher: &mut Searcher, from: DVec3, to: DVec3) -> Route {
        self.direct_or_search(searcher, from, to, None, &Progress::default())
    }

    /// Returns a route's two ends without the way between them, which needs no search.
    pub fn route_ends(&self, from: DVec3, to: DVec3) -> Route {
        match self.endpoints(from, to) {
            Ok(ends) if self.is_reachable(from, to) => {
                let mut route = Route::failed(PathStatus::Found);
                self.set_points(&mut route, ends, ends.map(|end| end.anchor).into());
                route
            }
            Ok(_) => Route::failed(PathStatus::Unreachable),
            Err(status) => Route::failed(status),
        }
    }

    /// Like [`Self::route_points`], but PRA* refines only one segment. To get the next, call this again from
    /// that segment's end.
    pub fn segment(
        &self,
        searcher: &mut Searcher,
        [from, to]: [DVec3; 2],
        continuation: Continuation,
        progress: &Progress,
    ) -> Route {
        let max_expansions = self
            .settings
            .max_expansions
            .map(|budget| budget.saturating_mul(1 << continuation.budget_doublings));
        Self { settings: SearchSettings { max_expansions, ..self.settings }, ..*self }.direct_or_search(
            searcher,
            from,
            to,
            Some(continuation.coarse),
            progress,
        )
    }

    fn direct_or_search(
        &self,
        searcher: &mut Searcher,
        from: DVec3,
        to: DVec3,
        segment_of: Option<&[IVec3]>,
        progress: &Progress,
    ) -> Route {
        let ends = match self.endpoints(from, to) {
            Ok(ends) => ends,
            Err(status) => return Route::failed(status),
        };
        self.direct_route(ends).unwrap_or_else(|| self.search(searcher, ends, segment_of, progress))
    }

    /// Returns the straight route, if it is open and nothing can be cheaper.
    pub(super) fn direct_route(&self, ends: [Endpoint; 2]) -> Option<Route> {
        let anchors =
            self.is_straight_line_best().then(|| self.straight_path(ends.map(|end| end.anchor)))??;
        let mut route = Route::failed(PathStatus::Found);
        self.set_points(&mut route, ends, anchors);
        Some(route)
    }

    pub(super) fn search(
        &self,
        searcher: &mut Searcher,
        mut ends: [Endpoint; 2],
        segment_of: Option<&[IVec3]>,
        progress: &Progress,
    ) -> Route {
        let grid = &self.layer.grid;
        let weights = self.weights;
        let settings = &self.settings;
        let mut route = searcher.answer(Query {
            grid,
            weights,
            links: self.links(),
            settings,
            ends: ends.map(|end| end.cell),
            segment_of,
            progress,
        });
        let Some(&last) = route.cells.last() else { return route };
        if route.status == PathStatus::Partial {
            ends[1] = Endpoint { cell: last, anchor: last.as_dvec3() + 0.5, exact_point: None };
        }
        self.set_smoothed_points(&mut route, ends);
        route
    }

    pub(super) fn smooth(&self, points: &[DVec3]) -> Vec<DVec3> {
        match self.floors() {
            Some(floors) => floors.smooth_with(points, |points| self.pull_tight(points)),
            None => self.pull_tight(points),
        }
    }

    /// Shortcuts reach as far as they can see, which leaves corners out in the open. Further passes from
    /// alternating ends, over points along the legs, pull the corners in to the obstacles.
    fn pull_tight(&self, points: &[DVec3]) -> Vec<DVec3> {
        let mut points = self.shorten(points);
        for _ in 0..2 {
            points.reverse();
            if points.len() > 2 {
                points = self.shorten(&subdivide(&points));
            }
        }
        points
    }

    /// A shortcut must be clear, and with weights, cost no more than what it replaces. It never
    /// climbs more.
    fn shorten(&self, points: &[DVec3]) -> Vec<DVec3> {
        let mut spent = vec![0.0];
        if !self.weights.are_uniform() {
            for leg in points.windows(2) {
                spent.push(spent[spent.len() - 1] + self.line_cost(leg[0], leg[1]));
            }
        }
        let is_cheap = |from: usize, to: usize| {
            spent.len() == 1
                || self.line_cost(points[from], points[to]) <= (spent[to] - spent[from]) * (1.0 + 1e-9)
        };
        let joins = |from: usize, to: usize| self.joins(points[from], points[to]) && is_cheap(from, to);
        shortcut(points.len(), joins).into_iter().map(|index| points[index]).collect()
    }

    pub(super) fn line_cost(&self, from: DVec3, to: DVec3) -> f64 {
        let samples = (from.distance(to) * 2.0).ceil().max(1.0) * 2.0;
        let weight =
            |sample: u32| self.weights.get(from.lerp(to, (f64::from(sample) + 0.5) / samples).as_ivec3());
        (0..samples as u32).map(weight).sum::<f64>() * from.distance(to) / samples
    }

    pub(super) fn set_points(&self, route: &mut Route, ends: [Endpoint; 2], between: Vec<DVec3>) {
        route.box_origin = self.volume.origin;
        let exact_point =
            |end: Endpoint| end.exact_point.map(|point| (self.volume.frame.in_world(point), None));
        let middle = between.into_iter().map(|anchor| (self.world_position(anchor), Some(anchor)));
        (route.points, route.anchors) =
            exact_point(ends[0]).into_iter().chain(middle).chain(exact_point(ends[1])).unzip();
    }

    /// Converts a point in a free cell to the agent's world position. A walker is placed on the floor.
    pub(super) fn world_position(&self, mut point: DVec3) -> DVec3 {
        let NavVolume { frame, scene, walking, .. } = self.volume;
        if walking.is_some() {
            let cell = point.as_ivec3().min(frame.size() - 1);
            let lowest =
                (0..=cell.y).rev().take_while(|&y| !self.layer.grid.cells().is_solid(cell.with_y(y))).last();
            point.y = floor_height(scene, frame, point * frame.cell, lowest.unwrap_or(cell.y)) / frame.cell.y;
        }
        frame.in_world(point)
    }

    fn endpoints(&self, from: DVec3, to: DVec3) -> Result<[Endpoint; 2], PathStatus> {
        if [from, to].iter().any(|&end| !self.volume.frame.contains(end)) {
            return Err(PathStatus::Outside);
        }
        Ok([
            self.endpoint_on_ground(from).ok_or(PathStatus::StartBlocked)?,
            self.endpoint_on_ground(to).ok_or(PathStatus::GoalBlocked)?,
        ])
    }

    /// Snaps a position, which must be in the box, to a free cell.
    pub(super) fn endpoint(&self, position: DVec3) -> Option<Endpoint> {
        let NavVolume { frame, scene, walking, .. } = self.volume;
        let tree = self.layer.grid.cells();
        let cell = frame.world_to_cell(position);
        let point = frame.in_cells(position);
        if !tree.is_solid(cell) {
            return Some(Endpoint { cell, anchor: point, exact_point: None });
        }
        let height = walking.map_or(0.0, |walking| f64::from(walking.height));
        // Feet a little under the floor, or a body above it, still stand in their own column.
        let layers =
            (1..=(height / frame.cell.y).ceil().min(64.0) as i32).map(|drop| -drop).chain(walking.map(|_| 1));
        let upright = layers.map(|shift| cell + IVec3::Y * shift).find(|&cell| !tree.is_solid(cell));
        if let Some(cell) = upright.filter(|found| self.is_on_floor_of(point, *found)) {
            return Some(Endpoint { cell, anchor: point.with_y(f64::from(cell.y) + 0.5), exact_point: None });
        }
        let snapped = snap(tree, scene, frame, (self.layer.radius, height), point, cell)?;
        let exact_point = (snapped.reaches_point && walking.is_none()).then_some(point);
        Some(Endpoint { cell: snapped.cell, anchor: snapped.cell.as_dvec3() + 0.5, exact_point })
    }

    /// Whether no other floor lies between a point and a free cell of its column.
    fn is_on_floor_of(&self, point: DVec3, cell: IVec3) -> bool {
        let frame = &self.volume.frame;
        let floor = frame.in_cells(self.world_position(point.with_y(f64::from(cell.y) + 0.5))) * frame.cell;
        let line = [floor + DVec3::Y * 0.01, (point * frame.cell).max(floor) + DVec3::Y * 0.01];
        let bounds = crate::geometry::Bounds::around(&line);
        !self
            .volume
            .scene
            .parts_near(bounds)
            .iter()
            .any(|collider_part| collider_part.touches(&line, bounds, 1e-5))
    }
}
