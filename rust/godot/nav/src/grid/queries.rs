//! The queries that a grid answers for scripts, agents and characters.

use glam::{DVec3, Vec3};
use godot::prelude::*;
use karst_base::Progress;
use karst_movement::MapBorder;
use karst_nav::{
    Continuation, GridFrame, NavQuery, PathStatus, QueryError, QueryResult, QuerySnapshot, Route,
    SearchSettings, Searcher,
};
use karst_scene::convert::{ToEngine, ToGlam, precise};
use karst_scene::last_error::Failure;
use karst_scene::threads::{is_main, threads};

use super::{NavGrid3D, not_baked};
use crate::model;
use crate::path::{KarstPath, points_of};
use crate::request::{KarstPathRequest, PendingResults, QueryResults};

#[threads(any)]
#[godot_api(secondary)]
impl NavGrid3D {
    /// A smoothed path between two global positions. Empty when there is none; `get_last_error()`
    /// then says why. A `radius` above 0 picks the smallest baked radius that is large enough.
    /// `navigation_layers` decide which links the path may take, and which cost volumes apply to it.
    #[func(gd_self)]
    fn find_path(
        this: Gd<Self>,
        from: Vector3,
        to: Vector3,
        #[opt(default = 0.0)] radius: f64,
        #[opt(default = 1)] navigation_layers: i64,
    ) -> PackedVector3Array {
        let result = Self::search_for_script(this, radius, |query, searcher| {
            query.with_layers(navigation_layers as u32).route_points(searcher, precise(from), precise(to))
        });
        result.as_ref().map(points_of).unwrap_or_default()
    }

    /// Like `find_path()`, with the status, cost and cells.
    #[func(gd_self)]
    fn query_path(
        this: Gd<Self>,
        from: Vector3,
        to: Vector3,
        #[opt(default = 0.0)] radius: f64,
        #[opt(default = 1)] navigation_layers: i64,
    ) -> Gd<KarstPath> {
        let progress = Progress::default();
        KarstPath::from_result(Self::search_for_script(this, radius, |query, searcher| {
            query.with_layers(navigation_layers as u32).route(searcher, precise(from), precise(to), &progress)
        }))
    }

    /// Like `query_path()` on a worker thread, against the cells and settings as they are now. Await the
    /// result to get the `KarstPath`.
    #[func]
    fn query_path_async(
        &mut self,
        from: Vector3,
        to: Vector3,
        #[opt(default = 0.0)] radius: f64,
        #[opt(default = 1)] navigation_layers: i64,
    ) -> Signal {
        self.await_rebake();
        let pending = self
            .queue_search(precise(from), precise(to), radius, navigation_layers as u32)
            .unwrap_or_else(|error| PendingResults::Ready(QueryResults::repeated(Err(error), 1)));
        KarstPathRequest::start(pending, None)
    }

    /// Stops a query, given what `query_path_async()` or `plan_agents_async()` returned. It then completes with
    /// `STATUS_CANCELLED`. Returns false if it had completed already.
    #[func]
    fn cancel_query(&self, query: Signal) -> bool {
        let request = query.object_id().and_then(|id| Gd::<KarstPathRequest>::try_from_instance_id(id).ok());
        request.is_some_and(|mut request| request.bind_mut().cancel())
    }

    /// The way between two cells, neither snapped nor smoothed.
    #[func(gd_self)]
    fn find_cell_path(
        this: Gd<Self>,
        from: Vector3i,
        to: Vector3i,
        #[opt(default = 0.0)] radius: f64,
        #[opt(default = 1)] navigation_layers: i64,
    ) -> Gd<KarstPath> {
        KarstPath::from_result(Self::search_for_script(this, radius, |query, searcher| {
            query.with_layers(navigation_layers as u32).cell_route(searcher, from.glam(), to.glam())
        }))
    }

    /// Whether a path that this grid gave earlier is still open.
    #[func]
    fn is_path_open(
        &mut self,
        path: Option<Gd<KarstPath>>,
        #[opt(default = 0.0)] radius: f64,
        #[opt(default = 1)] navigation_layers: i64,
    ) -> bool {
        self.await_rebake();
        path.is_some_and(|path| {
            path.bind().route().is_some_and(|route| {
                route.has_path() && self.is_route_open(route, 0, radius, navigation_layers as u32)
            })
        })
    }

    /// Whether a path leads from one global position to another. It needs no search.
    #[func]
    fn is_reachable(
        &mut self,
        from: Vector3,
        to: Vector3,
        #[opt(default = 0.0)] radius: f64,
        #[opt(default = 1)] navigation_layers: i64,
    ) -> bool {
        self.await_rebake();
        self.with_query(radius, |query, _| {
            query.with_layers(navigation_layers as u32).is_reachable(precise(from), precise(to))
        })
        .unwrap_or(false)
    }

    /// Whether an agent can go straight from one global position to another.
    #[func]
    fn has_line_of_sight(
        &mut self,
        from: Vector3,
        to: Vector3,
        #[opt(default = 0.0)] radius: f64,
        #[opt(default = 1)] navigation_layers: i64,
    ) -> bool {
        self.await_rebake();
        self.with_query(radius, |query, _| {
            query.with_layers(navigation_layers as u32).has_line_of_sight(precise(from), precise(to))
        })
        .unwrap_or(false)
    }

    /// The position itself if it is free, or else the nearest that is. `Vector3.INF` if there is none.
    #[func]
    fn get_nearest_free_point(
        &mut self,
        position: Vector3,
        #[opt(default = 0.0)] radius: f64,
        #[opt(default = 1)] navigation_layers: i64,
    ) -> Vector3 {
        self.await_rebake();
        or_infinite(self.with_query(radius, |query, _| {
            query.with_layers(navigation_layers as u32).nearest_free_point(precise(position))
        }))
    }

    /// A random point within `distance` of `from` that a path leads to. `Vector3.INF` if `from` is in
    /// solid space or outside the box.
    #[func]
    fn get_random_reachable_point(
        &mut self,
        from: Vector3,
        distance: f64,
        #[opt(default = 0.0)] radius: f64,
        #[opt(default = 1)] navigation_layers: i64,
    ) -> Vector3 {
        self.await_rebake();
        let mut random = self.random_points.clone();
        let point = self.with_query(radius, |query, _| {
            query.with_layers(navigation_layers as u32).random_reachable_point(
                precise(from),
                distance,
                &mut random,
            )
        });
        self.random_points = random;
        or_infinite(point)
    }

    /// The cell at a global position. It may be outside the grid.
    #[func]
    fn world_to_cell(&mut self, position: Vector3) -> Vector3i {
        self.frame().map_or(-Vector3i::ONE, |frame| frame.world_to_cell(precise(position)).engine())
    }

    /// The global position of a cell's middle.
    #[func]
    fn cell_to_world(&mut self, cell: Vector3i) -> Vector3 {
        self.frame().map_or(Vector3::INF, |frame| frame.cell_to_world(cell.glam()).engine())
    }

    /// The number of cells along each axis.
    #[func]
    fn get_cell_count(&mut self) -> Vector3i {
        self.frame().map_or(Vector3i::ZERO, |frame| frame.size().engine())
    }
}

fn or_infinite(point: Result<Option<DVec3>, QueryError>) -> Vector3 {
    point.ok().flatten().map_or(Vector3::INF, ToEngine::engine)
}

impl NavGrid3D {
    /// Finds a path that gets as near to `to` as the box allows.
    pub(crate) fn path_within_box(
        &mut self,
        from: Vector3,
        to: Vector3,
        radius: f64,
        layers: u32,
    ) -> QueryResult {
        let [from, to] = self.clamp_to_box([from, to]).ok_or(QueryError::NotBaked)?;
        self.shared_route([from, to], radius, layers, None)
    }

    /// Plans the next segment of a path that gets as near to `to` as the box allows.
    pub(crate) fn plan_segment(
        &mut self,
        from: Vector3,
        to: Vector3,
        radius: f64,
        layers: u32,
        continuation: Continuation,
    ) -> QueryResult {
        let [from, to] = self.clamp_to_box([from, to]).ok_or(QueryError::NotBaked)?;
        self.shared_route([from, to], radius, layers, Some(continuation))
    }

    /// Returns `None` before the first bake, and for a start that the box does not hold.
    pub fn start_flood(&mut self, from: Vec3, layers: u32) -> Option<karst_nav::GridFlood> {
        self.sync_transform().ok()?;
        karst_nav::GridFlood::new(self.cells.volume()?, layers, from)
    }

    /// See [`NavQuery::find_border`]. The cells are where the node was at the start of the physics frame.
    pub fn find_border(&mut self, from: Vec3, to: Vec3, radius: f64, layers: u32) -> Option<MapBorder> {
        let query = self.cells.volume()?.query(SearchSettings::default(), radius).ok()?;
        query.with_layers(layers).find_border(from.as_dvec3(), to.as_dvec3())
    }

    pub(crate) fn is_route_open(&mut self, route: &Route, next: usize, radius: f64, layers: u32) -> bool {
        self.with_query(radius, |query, _| query.with_layers(layers).is_open(route, next)).unwrap_or(false)
    }

    pub(crate) fn contains_position(&mut self, position: Vector3) -> bool {
        self.frame().is_some_and(|frame| frame.contains(precise(position)))
    }

    pub(super) fn clamp_to_box(&mut self, ends: [Vector3; 2]) -> Option<[DVec3; 2]> {
        self.cells.volume()?;
        let frame = self.frame()?;
        Some(ends.map(|end| frame.clamp_if_outside(precise(end))))
    }

    /// Returns the frame of the cells, or before the first bake, the frame that a bake would have.
    fn frame(&mut self) -> Option<GridFrame> {
        let frame = self.sync_transform().and_then(|()| match self.cells.volume() {
            Some(volume) => Ok(*volume.frame()),
            None => self.bake_settings()?.frame(),
        });
        frame.map_err(|cause| self.report(cause)).ok()
    }

    /// Runs `work` with the current cells and settings, or reports why they cannot be used.
    pub(super) fn with_query<T>(
        &mut self,
        radius: f64,
        work: impl FnOnce(NavQuery, &mut Searcher) -> T,
    ) -> Result<T, QueryError> {
        let settings = self.sync_transform().and_then(|()| self.search_settings());
        let Some(volume) = self.cells.volume() else {
            self.report(not_baked());
            return Err(QueryError::NotBaked);
        };
        let query = settings
            .and_then(|settings| volume.query(settings, radius))
            .map_err(|cause| self.report_invalid(cause))?;
        let guide = self.is_guided().then(|| model::guide(self.guide_model.as_ref())).transpose();
        let guide = guide.map_err(|failure| self.report_invalid(failure))?;
        let searcher = self.searchers.blocking();
        searcher.guide = guide;
        Ok(work(query, searcher))
    }

    /// Like [`Self::with_query`], for a search that runs on another thread.
    pub(super) fn snapshot(&mut self, radius: f64) -> Result<QuerySnapshot, QueryError> {
        let (settings, guide) =
            self.with_query(radius, |query, searcher| (query.settings(), searcher.guide.clone()))?;
        let volume = self.cells.volume().cloned().ok_or(QueryError::NotBaked)?;
        Ok(QuerySnapshot { volume, settings, guide, radius })
    }

    pub(super) fn report_invalid(&self, failure: impl Into<Failure>) -> QueryError {
        self.report(failure);
        QueryError::InvalidSettings
    }

    /// Like [`Self::with_query`], and notes the route's status as the last error.
    pub(super) fn search(
        &mut self,
        radius: f64,
        search: impl FnOnce(NavQuery, &mut Searcher) -> Route,
    ) -> QueryResult {
        let route = self.with_query(radius, search)?;
        self.last_error.note(route.status.message());
        Ok(route)
    }

    /// Like [`Self::search`], but another thread than the main one does not keep the node borrowed meanwhile.
    fn search_for_script(
        mut this: Gd<Self>,
        radius: f64,
        search: impl FnOnce(NavQuery, &mut Searcher) -> Route,
    ) -> QueryResult {
        let mut node = this.bind_mut();
        node.await_rebake();
        if is_main() {
            return node.search(radius, search);
        }
        let snapshot = node.snapshot(radius)?;
        let searchers = node.searchers.idle.clone();
        drop(node);
        let route = searchers.lend(|searcher| snapshot.query(searcher).map(|query| search(query, searcher)));
        let route = route.ok_or(QueryError::InvalidSettings)?;
        if this.is_instance_valid() {
            this.bind().last_error.note(route.status.message());
        }
        Ok(route)
    }

    fn queue_search(
        &mut self,
        from: DVec3,
        to: DVec3,
        radius: f64,
        layers: u32,
    ) -> Result<PendingResults, QueryError> {
        let snapshot = self.snapshot(radius)?;
        Ok(PendingResults::Running(self.searchers.queue(move |searcher, progress| {
            let route = match (progress.check(), snapshot.query(searcher)) {
                (Ok(()), Some(query)) => query.with_layers(layers).route(searcher, from, to, progress),
                _ => Route::failed(PathStatus::Cancelled),
            };
            QueryResults::repeated(Ok(route), 1)
        })))
    }
}
