//! The object behind the signal that an async query returns.

use godot::prelude::*;
use karst_base::Job;
use karst_nav::team::TeamRoutes;
use karst_nav::{PathStatus, QueryResult, Route};
use karst_scene::objects::{emit, set_polling};

use crate::path::KarstPath;

/// The results of one query, with an entry for each agent.
pub struct QueryResults {
    pub results: Vec<QueryResult>,
    /// A team's grid gives this as its last error.
    pub message: String,
}

impl QueryResults {
    pub fn repeated(result: QueryResult, count: usize) -> Self {
        let message = result.as_ref().map_or("", |route| route.status.message()).into();
        Self { results: vec![result; count], message }
    }

    pub fn into_paths(self) -> Array<Gd<KarstPath>> {
        self.results.into_iter().map(KarstPath::from_result).collect()
    }
}

impl From<TeamRoutes> for QueryResults {
    fn from(TeamRoutes { routes, message }: TeamRoutes) -> Self {
        Self { results: routes.into_iter().map(Ok).collect(), message }
    }
}

pub enum PendingResults {
    Running(Job<QueryResults>),
    /// The request still completes only in the next frame, when its caller is waiting for the signal.
    Ready(QueryResults),
}

/// What a request for a team has beyond that for a single path.
pub struct TeamRequest {
    pub agent_count: usize,
    /// Hands [`QueryResults::message`] to the grid, if that still exists.
    pub note_message: Box<dyn FnOnce(&str)>,
}

/// A request does not need its grid, and the scene tree keeps it alive, so a script that awaits it always resumes.
#[derive(GodotClass)]
#[class(init, tool, internal)]
pub struct KarstPathRequest {
    /// This is `None` once the request has completed.
    pending: Option<PendingResults>,
    team: Option<TeamRequest>,
    base: Base<RefCounted>,
}

#[godot_api]
impl KarstPathRequest {
    /// The result is a path, or for a team an array of paths.
    #[signal]
    fn completed(result: Variant);

    #[func(gd_self)]
    fn poll(mut this: Gd<Self>, _keeps_alive: Variant) {
        let Some(results) = this.bind_mut().take_results() else { return };
        set_polling(&this, false);
        let team = this.bind_mut().team.take();
        let result = match team {
            Some(team) => {
                (team.note_message)(&results.message);
                results.into_paths().to_variant()
            }
            None => results.into_paths().front().to_variant(),
        };
        emit(&this, "completed", &[result]);
    }
}

impl KarstPathRequest {
    pub fn start(pending: PendingResults, team: Option<TeamRequest>) -> Signal {
        let request = Gd::from_init_fn(|base| Self { pending: Some(pending), team, base });
        set_polling(&request, true);
        Signal::from_object_signal(&request, "completed")
    }

    /// Returns false if the request had completed already.
    pub fn cancel(&mut self) -> bool {
        let is_pending = self.pending.is_some();
        if is_pending {
            self.pending = Some(PendingResults::Ready(self.failure(PathStatus::Cancelled)));
        }
        is_pending
    }

    fn take_results(&mut self) -> Option<QueryResults> {
        match self.pending.take()? {
            PendingResults::Ready(results) => Some(results),
            PendingResults::Running(job) => match job.poll() {
                Some(results) => Some(results.unwrap_or_else(|_| self.failure(PathStatus::OutOfBudget))),
                None => {
                    self.pending = Some(PendingResults::Running(job));
                    None
                }
            },
        }
    }

    fn failure(&self, status: PathStatus) -> QueryResults {
        QueryResults::repeated(
            Ok(Route::failed(status)),
            self.team.as_ref().map_or(1, |team| team.agent_count),
        )
    }
}
