//! Paths between positions in the world.

use glam::{DVec3, IVec3};
use karst_base::{Progress, SettingError, check_range};

use super::{NavVolume, RadiusLayer};
use crate::search::Query;
use crate::sight_line::{is_clear, shortcut, subdivide};
use crate::snap::snap;
use crate::walkable::floor_height;
use crate::{PathStatus, Route, SearchSettings, Searcher};

/// Answers queries on a volume, for one agent radius and one set of search settings.
#[derive(Clone, Copy)]
pub struct NavQuery<'a> {
    pub(super) volume: &'a NavVolume,
    pub(super) layer: &'a RadiusLayer,
    settings: SearchSettings,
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
        let fitting =
            self.layers.iter().filter(|layer| radius > 0.0 && layer.radius >= radius * (1.0 - 1e-6));
        let layer = fitting
            .min_by(|a, b| a.radius.total_cmp(&b.radius))
            .or(self.layers.first().filter(|_| radius == 0.0));
        let missing = || {
            SettingError(format!(
                "no cells are baked for a radius of {radius}; add it to extra_radii and bake"
            ))
        };
        Ok(NavQuery {
            volume: self,
            layer: layer.ok_or_else(missing)?,
            settings: settings.check()?,
            agent_layers: 1,
        })
    }
}

impl NavQuery<'_> {
    pub fn settings(&self) -> SearchSettings {
        self.settings
    }

    /// Answers for an agent on these navigation layers. Without this, it is on the first layer alone.
    pub fn with_layers(self, agent_layers: u32) -> Self {
        Self { agent_layers, ..self }
    }

    pub fn layers(&self) -> u32 {
        self.agent_layers
    }

    /// Finds a path between two cells, with a point at the centre of each cell on the way.
    pub fn cell_route(&self, searcher: &mut Searcher, from: IVec3, to: IVec3) -> Route {
        let mut route = searcher.find(&self.layer.grid, &self.volume.weights, &self.settings, from, to);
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
        self.direct_or_search(searcher, from, to, None)
    }

    /// Like [`Self::route_points`], but PRA* refines only one segment. To get the next, call this again from
    /// that segment's end.
    pub fn next_segment(
        &self,
        searcher: &mut Searcher,
        from: DVec3,
        to: DVec3,
        continuation: Continuation,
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
        )
    }

    /// Whether a route is still open from the leg that leads to its point `next` on.
    pub fn is_open(&self, route: &Route, next: usize) -> bool {
        let anchors: Vec<DVec3> =
            route.anchors.iter().skip(next.saturating_sub(1)).flatten().copied().collect();
        anchors.windows(2).all(|leg| is_clear(self.layer.grid.cells(), leg[0], leg[1]))
    }

    fn direct_or_search(
        &self,
        searcher: &mut Searcher,
        from: DVec3,
        to: DVec3,
        segment_of: Option<&[IVec3]>,
    ) -> Route {
        let ends = match self.endpoints(from, to) {
            Ok(ends) => ends,
            Err(status) => return Route::failed(status),
        };
        if !self.volume.weights.are_uniform()
            || !is_clear(self.layer.grid.cells(), ends[0].anchor, ends[1].anchor)
        {
            return self.search(searcher, ends, segment_of, &Progress::default());
        }
        let Some(anchors) = self.straight_path(ends.map(|end| end.anchor)) else {
            return self.search(searcher, ends, segment_of, &Progress::default());
        };
        let mut route = Route::failed(PathStatus::Found);
        self.set_points(&mut route, ends, anchors);
        route
    }

    fn search(
        &self,
        searcher: &mut Searcher,
        mut ends: [Endpoint; 2],
        segment_of: Option<&[IVec3]>,
        progress: &Progress,
    ) -> Route {
        let grid = &self.layer.grid;
        let weights = &self.volume.weights;
        let settings = &self.settings;
        let mut route = searcher.answer(Query {
            grid,
            weights,
            settings,
            ends: ends.map(|end| end.cell),
            segment_of,
            progress,
        });
        let Some(&last) = route.cells.last() else { return route };
        if route.status == PathStatus::Partial {
            ends[1] = Endpoint { cell: last, anchor: last.as_dvec3() + 0.5, exact_point: None };
        }
        let centers = route.cells.iter().map(|cell| cell.as_dvec3() + 0.5);
        let points: Vec<DVec3> =
            [ends[0].anchor].into_iter().chain(centers).chain([ends[1].anchor]).collect();
        self.set_points(&mut route, ends, self.smooth(&points));
        route
    }

    fn smooth(&self, points: &[DVec3]) -> Vec<DVec3> {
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
        if !self.volume.weights.are_uniform() {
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

    fn line_cost(&self, from: DVec3, to: DVec3) -> f64 {
        let samples = (from.distance(to) * 2.0).ceil().max(1.0) * 2.0;
        let weight = |sample: u32| {
            self.volume.weights.get(from.lerp(to, (f64::from(sample) + 0.5) / samples).as_ivec3())
        };
        (0..samples as u32).map(weight).sum::<f64>() * from.distance(to) / samples
    }

    fn set_points(&self, route: &mut Route, ends: [Endpoint; 2], between: Vec<DVec3>) {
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
