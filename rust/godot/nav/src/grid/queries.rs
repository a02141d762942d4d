//! What a grid can be asked.

use std::sync::Arc;

use glam::DVec3;
use godot::global::Error;
use godot::prelude::*;
use karst_base::Progress;
use karst_nav::{Continuation, GridFrame, NavQuery, PathStatus, Route, Searcher};

use super::NavGrid3D;
use crate::model;
use crate::path::{Answer, KarstPath, Refusal, points_of};
use crate::request::KarstPathRequest;
use karst_scene::convert::{ToEngine, ToGlam, precise};
use karst_scene::last_error::Failure;
use karst_scene::threads::threads;

pub fn not_baked() -> Failure {
    Failure::new(
        Error::ERR_UNCONFIGURED,
        "the grid is not baked yet; await its `baked` signal, or call bake()",
    )
}

#[threads(any)]
#[godot_api(secondary)]
impl NavGrid3D {
    /// A smoothed path between two global positions. Empty when there is none; `get_last_error()`
    /// then says why. A `radius` above 0 picks the smallest baked radius that is large enough.
    #[func]
    fn find_path(
        &mut self,
        from: Vector3,
        to: Vector3,
        #[opt(default = 0.0)] radius: f64,
    ) -> PackedVector3Array {
        let answer =
            self.search(radius, |agent, searcher| agent.route_points(searcher, precise(from), precise(to)));
        answer.as_ref().map(points_of).unwrap_or_default()
    }

    /// Like `find_path()`, with the status, cost and cells.
    #[func]
    fn query_path(&mut self, from: Vector3, to: Vector3, #[opt(default = 0.0)] radius: f64) -> Gd<KarstPath> {
        let progress = Progress::default();
        KarstPath::from_answer(
            self.search(radius, |agent, searcher| {
                agent.route(searcher, precise(from), precise(to), &progress)
            }),
        )
    }

    /// Like `query_path()` on a worker thread, against the cells and settings as they are now. Await the
    /// result to get the `KarstPath`.
    #[func]
    fn query_path_async(&mut self, from: Vector3, to: Vector3, #[opt(default = 0.0)] radius: f64) -> Signal {
        let checked = self.ask(radius, |_, searcher| searcher.guide.clone());
        let (Ok(guide), Some(volume), Ok(planner)) =
            (checked.clone(), self.volume.as_ref().map(Arc::clone), self.planner())
        else {
            return KarstPathRequest::answered(Err(checked.err().unwrap_or(Refusal::NotBaked)));
        };
        let (from, to) = (precise(from), precise(to));
        KarstPathRequest::start(move |searcher, progress| {
            searcher.guide = guide;
            volume.query(planner, radius).map_or(Route::failed(PathStatus::Cancelled), |agent| {
                agent.route(searcher, from, to, progress)
            })
        })
    }

    /// Stops a query, given what `query_path_async()` or `plan_agents_async()` returned. It then completes with
    /// `STATUS_CANCELLED`. Returns false if it had completed already.
    #[func]
    fn cancel_query(&self, query: Signal) -> bool {
        let request = query.object_id().and_then(|id| Gd::<KarstPathRequest>::try_from_instance_id(id).ok());
        request.is_some_and(|mut request| request.bind_mut().cancel())
    }

    /// The way between two cells, neither snapped nor smoothed.
    #[func]
    fn find_cell_path(
        &mut self,
        from: Vector3i,
        to: Vector3i,
        #[opt(default = 0.0)] radius: f64,
    ) -> Gd<KarstPath> {
        KarstPath::from_answer(
            self.search(radius, |agent, searcher| agent.cell_route(searcher, from.glam(), to.glam())),
        )
    }

    /// Whether a path that this grid gave earlier is still open.
    #[func]
    fn is_path_open(&mut self, path: Option<Gd<KarstPath>>, #[opt(default = 0.0)] radius: f64) -> bool {
        path.is_some_and(|path| {
            path.bind().route().is_some_and(|route| route.has_path() && self.is_route_open(route, 0, radius))
        })
    }

    /// Whether a path joins two global positions. It needs no search.
    #[func]
    fn is_reachable(&mut self, from: Vector3, to: Vector3, #[opt(default = 0.0)] radius: f64) -> bool {
        self.ask(radius, |agent, _| agent.is_reachable(precise(from), precise(to))).unwrap_or(false)
    }

    /// Whether an agent can go straight from one global position to another.
    #[func]
    fn has_line_of_sight(&mut self, from: Vector3, to: Vector3, #[opt(default = 0.0)] radius: f64) -> bool {
        self.ask(radius, |agent, _| agent.has_line_of_sight(precise(from), precise(to))).unwrap_or(false)
    }

    /// The position itself if it is free, or else the nearest that is. `Vector3.INF` if there is none.
    #[func]
    fn get_nearest_free_point(&mut self, position: Vector3, #[opt(default = 0.0)] radius: f64) -> Vector3 {
        or_infinite(self.ask(radius, |agent, _| agent.nearest_free_point(precise(position))))
    }

    /// A random point within `distance` of `from` that a path leads to. `Vector3.INF` if `from` is in
    /// solid space or outside the box.
    #[func]
    fn get_random_reachable_point(
        &mut self,
        from: Vector3,
        distance: f64,
        #[opt(default = 0.0)] radius: f64,
    ) -> Vector3 {
        let mut random = self.random.clone();
        let point =
            self.ask(radius, |agent, _| agent.random_reachable_point(precise(from), distance, &mut random));
        self.random = random;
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

fn or_infinite(point: Result<Option<DVec3>, Refusal>) -> Vector3 {
    point.ok().flatten().map_or(Vector3::INF, ToEngine::engine)
}

impl NavGrid3D {
    /// A path that gets as near as the box allows. `None` before the first bake.
    pub fn path_within_box(&mut self, from: Vector3, to: Vector3) -> Option<PackedVector3Array> {
        let [from, to] = self.within_box([from, to])?;
        Some(self.find_path(from.engine(), to.engine(), 0.0))
    }

    /// For an agent: the next stretch of a way that gets as near as the box allows.
    pub fn next_segment(&mut self, from: Vector3, to: Vector3, radius: f64, onward: Continuation) -> Answer {
        let [from, to] = self.within_box([from, to]).ok_or(Refusal::NotBaked)?;
        self.search(radius, |agent, searcher| agent.next_segment(searcher, from, to, onward))
    }

    pub fn is_route_open(&mut self, route: &Route, next: usize, radius: f64) -> bool {
        self.ask(radius, |agent, _| agent.is_open(route, next)).unwrap_or(false)
    }

    pub fn holds(&mut self, position: Vector3) -> bool {
        self.frame().is_some_and(|frame| frame.contains(precise(position)))
    }

    fn within_box(&mut self, ends: [Vector3; 2]) -> Option<[DVec3; 2]> {
        self.volume.as_ref()?;
        let frame = self.frame()?;
        Some(
            ends.map(precise)
                .map(|end| if frame.contains(end) || !end.is_finite() { end } else { frame.clamp(end) }),
        )
    }

    /// That of the cells if there are any, and else that which a bake would have.
    fn frame(&mut self) -> Option<GridFrame> {
        let frame = self.follow_node().and_then(|()| match &self.volume {
            Some(volume) => Ok(*volume.frame()),
            None => self.settings()?.frame(),
        });
        frame.map_err(|cause| self.last_error.report("NavGrid3D", cause.into())).ok()
    }

    pub(super) fn ask<T>(
        &mut self,
        radius: f64,
        question: impl FnOnce(NavQuery, &mut Searcher) -> T,
    ) -> Result<T, Refusal> {
        let planner = self.follow_node().and(self.planner());
        let guide = self.is_guided().then(|| model::guide(self.guide_model.as_ref())).transpose();
        let (refusal, failure) =
            match self.volume.as_ref().map(|volume| Ok((volume.query(planner?, radius)?, guide?))) {
                Some(Ok((agent, guide))) => {
                    let searcher = self.searcher.get_or_insert_default();
                    searcher.guide = guide;
                    return Ok(question(agent, searcher));
                }
                Some(Err(failure)) => (Refusal::InvalidSettings, failure),
                None => (Refusal::NotBaked, not_baked()),
            };
        self.last_error.report("NavGrid3D", failure);
        Err(refusal)
    }

    fn search(&mut self, radius: f64, search: impl FnOnce(NavQuery, &mut Searcher) -> Route) -> Answer {
        self.ask(radius, search).inspect(|route| self.last_error.note(KarstPath::describe(route.status).1))
    }
}
