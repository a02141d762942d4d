//! Hands a grid's rebakes and its agents' searches to workers.

use godot::classes::Engine;
use godot::global::Error;
use godot::prelude::*;
use karst_nav::agent::{SearchRequest, SearchTicket};
use karst_nav::{Continuation, QueryError, QueryResult, Route, WorkerError, WorldBox};
use karst_scene::changes::EVERYWHERE;
use karst_scene::convert::precise;
use karst_scene::last_error::Failure;
use karst_scene::monitors;
use karst_scene::objects::members;

use super::{GRID_GROUP, NavGrid3D, not_baked};

pub fn register_monitors() {
    let sum = |count: fn(&NavGrid3D) -> usize| {
        move || members::<NavGrid3D>(GRID_GROUP).iter().map(|grid| count(&grid.bind())).sum::<usize>() as f64
    };
    monitors::add("waiting_searches", sum(|grid| grid.searchers.of_agents.waiting_count()));
    monitors::add(
        "updating_grids",
        sum(|grid| usize::from(grid.bake_job.is_running() || grid.cells.is_updating())),
    );
}

pub(super) fn failure_of(error: WorkerError) -> Failure {
    match error {
        WorkerError::Bake(cause) => cause.into(),
        other => Failure::new(Error::ERR_BUG, other),
    }
}

impl NavGrid3D {
    /// Reads the scene, and has a worker bake some regions from it.
    pub(super) fn start_rebake(this: &mut Gd<Self>, regions: Vec<WorldBox>) -> Result<(), Failure> {
        let mut node = this.bind_mut();
        node.provider_changes.note_scene_read();
        let reader = node.collider_reader(true)?;
        node.sync_transform()?;
        let region = node.collider_region(node.cells.volume().ok_or_else(not_baked)?.frame());
        let uses_clusters = node.uses_clusters();
        // Reading may generate a terrain, whose signal handlers may use the grid.
        drop(node);
        let colliders = reader.static_colliders(region)?;
        if this.is_instance_valid() {
            this.bind_mut()
                .cells
                .start_rebake(regions, uses_clusters, |progress| colliders.resolve(progress));
        }
        Ok(())
    }

    /// Takes what a worker has finished. Returns whether that was a rebake.
    pub(super) fn poll_update(this: &mut Gd<Self>) -> bool {
        let outcome = this.bind_mut().cells.poll_update();
        for error in outcome.errors {
            let failure = match error {
                WorkerError::PatchDoesNotFit => Self::start_rebake(this, vec![EVERYWHERE]).err(),
                other => Some(failure_of(other)),
            };
            if let Some(failure) = failure.filter(|_| this.is_instance_valid()) {
                this.bind().report(failure);
            }
        }
        outcome.has_rebaked
    }

    /// Providers remember their changes, which can therefore wait for the worker, and for a move of the box to begin.
    pub(super) fn is_busy_in_background(&self) -> bool {
        let is_scroll_due = || {
            let target = self
                .follow_target_position()
                .filter(|_| !self.cells.is_scrolling() && !self.bake_job.is_running());
            target.is_some_and(|target| self.cells.scroll_step_toward(precise(target)).is_some())
        };
        self.works_in_background && (self.cells.is_updating() || is_scroll_due())
    }

    pub(crate) fn is_rebaking_new_land(&self) -> bool {
        self.cells.is_rebaking_everything()
    }

    /// Call it before a script's query. Without `works_in_background`, that is promised the cells of the present land.
    pub(super) fn await_rebake(&mut self) {
        if !self.works_in_background {
            self.cells.finish_update();
        }
    }

    /// Returns `None` if the search is to be made at once, which then also reports any mistake.
    pub(crate) fn start_search(
        &mut self,
        ends: [Vector3; 2],
        radius: f64,
        layers: u32,
        continuation: Continuation,
    ) -> Option<SearchTicket> {
        if !self.works_in_background {
            return None;
        }
        let ends = self.clamp_to_box(ends)?;
        let request = SearchRequest {
            snapshot: self.snapshot(radius).ok()?,
            layers,
            ends,
            coarse: continuation.coarse.to_vec(),
            budget_doublings: continuation.budget_doublings,
            shares_searches: self.shares_searches,
        };
        Some(self.searchers.of_agents.submit(Engine::singleton().get_physics_frames(), request))
    }

    pub(crate) fn take_search(&mut self, ticket: &SearchTicket) -> Option<Route> {
        let route = self.searchers.of_agents.take(ticket, Engine::singleton().get_physics_frames())?;
        self.last_error.note(route.status.message());
        Some(route)
    }

    /// Like [`Self::path_within_box`], for a caller who needs only the ends.
    pub(crate) fn path_ends(&mut self, from: Vector3, to: Vector3, radius: f64, layers: u32) -> QueryResult {
        if !self.works_in_background {
            return self.path_within_box(from, to, radius, layers);
        }
        let [from, to] = self.clamp_to_box([from, to]).ok_or(QueryError::NotBaked)?;
        self.search(radius, |query, _| query.with_layers(layers).route_ends(from, to))
    }
}
