//! Plans for many agents at once.

use glam::IVec3;
use godot::prelude::*;
use karst_base::{Job, Progress, SettingError, check_range};
use karst_nav::team::{ConvoyGrid, GridVersion, MAX_AGENTS, TeamError, TeamPlanRequest};
use karst_nav::{QueryError, SearchSettings};
use karst_scene::convert::ToGlam;
use karst_scene::last_error::Failure;
use karst_scene::objects::set_ticking;
use karst_scene::threads::threads;

use super::NavGrid3D;
use crate::model;
use crate::path::KarstPath;
use crate::request::{KarstPathRequest, PendingResults, QueryResults, TeamRequest};

/// Scripts' arguments for a team plan, once they are checked.
struct TeamQuery {
    request: TeamPlanRequest,
    starts: Vec<IVec3>,
    goals: Vec<IVec3>,
}

impl TeamQuery {
    fn run(self, progress: &Progress) -> QueryResults {
        self.request.plan_routes(self.starts, self.goals, progress).into()
    }
}

fn cells_of(name: &str, cells: &AnyArray) -> Result<Vec<IVec3>, SettingError> {
    check_range(&format!("the number of {name}"), cells.len(), 0..=MAX_AGENTS)?;
    let cell = |cell: Variant| {
        let wrong = |_| {
            SettingError(format!("{name} has {cell}, but must have cells as Vector3i; see world_to_cell()"))
        };
        cell.try_to::<Vector3i>().map(ToGlam::glam).map_err(wrong)
    };
    cells.iter_shared().map(cell).collect()
}

#[threads(any)]
#[godot_api(secondary)]
impl NavGrid3D {
    /// A path for each agent, from arrays of cells, such that no two share a cell, swap places or cross in one step. Its `get_cells()` has a
    /// cell for each time step, and it stays in the last one. If there is no plan, all have the same status, and `get_last_error()` says why.
    #[func(gd_self)]
    fn plan_agents(
        mut this: Gd<Self>,
        starts: AnyArray,
        goals: AnyArray,
        #[opt(default = 0.0)] radius: f64,
    ) -> Array<Gd<KarstPath>> {
        // The node is not borrowed during the search, so that a worker's does not hold up the main thread.
        let query = this.bind_mut().team_query(&starts, &goals, radius);
        let results = match query {
            Ok(query) => query.run(&Progress::default()),
            Err(results) => results,
        };
        if this.is_instance_valid() {
            this.bind().last_error.note(&results.message);
        }
        results.into_paths()
    }

    /// Like `plan_agents()` on a worker thread. Await the result to get the paths, or give it to `cancel_query()`.
    #[func]
    fn plan_agents_async(
        &mut self,
        starts: AnyArray,
        goals: AnyArray,
        #[opt(default = 0.0)] radius: f64,
    ) -> Signal {
        let pending = match self.team_query(&starts, &goals, radius) {
            Ok(query) => PendingResults::Running(Job::start(|progress| query.run(progress))),
            Err(results) => PendingResults::Ready(results),
        };
        let grid_id = self.base().instance_id();
        let note_message = Box::new(move |message: &str| {
            if let Ok(grid) = Gd::<Self>::try_from_instance_id(grid_id) {
                grid.bind().last_error.note(message);
            }
        });
        KarstPathRequest::start(pending, Some(TeamRequest { agent_count: starts.len(), note_message }))
    }
}

impl NavGrid3D {
    /// Adds an agent to the convoy, which `convoy.rs` then updates in each physics frame.
    pub(crate) fn add_convoy_agent(&mut self, agent: InstanceId) {
        if !self.convoy.agents.contains(&agent) {
            self.convoy.agents.push(agent);
        }
        set_ticking(&self.to_gd(), "physics_frame", "_update_convoy", true);
    }

    /// If the arguments or the settings cannot be used, the error has a failed result for each agent.
    fn team_query(
        &mut self,
        starts: &AnyArray,
        goals: &AnyArray,
        radius: f64,
    ) -> Result<TeamQuery, QueryResults> {
        self.await_rebake();
        let count = starts.len().max(goals.len()).min(MAX_AGENTS + 1);
        let mut check = || {
            let starts = cells_of("starts", starts).map_err(|cause| self.report_invalid(cause))?;
            let goals = cells_of("goals", goals).map_err(|cause| self.report_invalid(cause))?;
            if starts.len() != goals.len() {
                let cause = TeamError::Counts(starts.len(), goals.len());
                return Err(self.report_invalid(SettingError(cause.to_string())));
            }
            Ok(TeamQuery { request: self.plan_request(radius)?, starts, goals })
        };
        check().map_err(|error| QueryResults {
            results: vec![Err(error); count],
            message: self.last_error.get().into(),
        })
    }
}

impl ConvoyGrid for NavGrid3D {
    fn check_radius(&mut self, radius: f64) -> Result<(), QueryError> {
        // This runs for each agent in each frame, so the full check only follows to report a failure.
        if self.cells.volume().is_some_and(|volume| volume.query(SearchSettings::default(), radius).is_ok()) {
            return Ok(());
        }
        self.with_query(radius, |_, _| ())
    }

    fn plan_request(&mut self, radius: f64) -> Result<TeamPlanRequest, QueryError> {
        self.with_query(radius, |_, _| ())?;
        let volume = self.cells.volume().cloned().ok_or(QueryError::NotBaked)?;
        let request = || -> Result<_, Failure> {
            let settings = self.team_settings()?;
            let policy = settings
                .algorithm
                .needs_policy()
                .then(|| model::policy(self.team_model.as_ref()))
                .transpose()?;
            Ok(TeamPlanRequest::new(volume, radius, settings, policy)?)
        };
        request().map_err(|failure| self.report_invalid(failure))
    }

    fn version(&self) -> GridVersion {
        GridVersion { revision: self.cells.revision(), transform: self.cells.transform() }
    }
}
