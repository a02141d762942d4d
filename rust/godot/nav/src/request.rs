//! A query on a worker thread.

use std::cell::RefCell;

use godot::prelude::*;
use karst_base::{Job, Progress};
use karst_nav::{PathStatus, Route, Searcher};

use super::NavGrid3D;
use super::path::{Answer, KarstPath};
use karst_scene::objects::{emit, scene_tree};

/// An answer for each agent.
pub struct Outcome {
    pub answers: Vec<Answer>,
    /// For a team's grid to give as its last error.
    pub message: String,
}

impl Outcome {
    pub fn alike(count: usize, answer: Answer) -> Self {
        let message = answer.as_ref().map_or("", |route| KarstPath::describe(route.status).1).into();
        Self { answers: vec![answer; count], message }
    }

    pub fn paths(self) -> Array<Gd<KarstPath>> {
        self.answers.into_iter().map(KarstPath::from_answer).collect()
    }
}

/// Needs nothing of its grid, and the scene tree keeps it alive, so whoever awaits it always resumes.
#[derive(GodotClass)]
#[class(init, tool, internal)]
pub struct KarstPathRequest {
    job: Option<Job<Outcome>>,
    /// Known without a search.
    outcome: Option<Outcome>,
    /// The number of agents and their grid, if it is for a team.
    team: Option<(usize, InstanceId)>,
    base: Base<RefCounted>,
}

#[godot_api]
impl KarstPathRequest {
    /// With a path, or for a team with an array of them.
    #[signal]
    fn completed(result: Variant);

    #[func(gd_self)]
    fn poll(mut this: Gd<Self>, _keeps_alive: Variant) {
        let mut request = this.bind_mut();
        let result = || {
            Some(request.job.as_ref()?.poll()?.unwrap_or_else(|_| request.failure(PathStatus::OutOfBudget)))
        };
        let Some(outcome) = result().or_else(|| request.outcome.take()) else { return };
        request.job = None;
        let team = request.team;
        drop(request);
        if let Some(mut tree) = scene_tree() {
            tree.disconnect("process_frame", &Self::poller(&this));
        }
        if let Some(mut grid) = team.and_then(|(_, grid)| Gd::<NavGrid3D>::try_from_instance_id(grid).ok()) {
            grid.bind_mut().note_outcome(&outcome.message);
        }
        let paths = outcome.paths();
        emit(
            &this,
            "completed",
            &[if team.is_some() { paths.to_variant() } else { paths.front().to_variant() }],
        );
    }
}

impl KarstPathRequest {
    pub fn start(search: impl FnOnce(&mut Searcher, &Progress) -> Route + Send + 'static) -> Signal {
        thread_local!(static SEARCHER: RefCell<Searcher> = RefCell::default());
        let work = |progress: &Progress| match progress.check() {
            Ok(()) => SEARCHER.with_borrow_mut(|searcher| search(searcher, progress)),
            Err(_) => Route::failed(PathStatus::Cancelled),
        };
        Self::launch(Ok(Job::queue(|progress| Outcome::alike(1, Ok(work(progress))))), None)
    }

    /// It still completes only in the next frame, when its caller is waiting.
    pub fn answered(answer: Answer) -> Signal {
        Self::launch(Err(Outcome::alike(1, answer)), None)
    }

    pub fn for_team(work: Result<Job<Outcome>, Outcome>, count: usize, grid: InstanceId) -> Signal {
        Self::launch(work, Some((count, grid)))
    }

    /// Returns whether it was still running.
    pub fn cancel(&mut self) -> bool {
        let was_running = self.job.take().is_some() || self.outcome.is_some();
        self.outcome = was_running.then(|| self.failure(PathStatus::Cancelled));
        was_running
    }

    fn failure(&self, status: PathStatus) -> Outcome {
        Outcome::alike(self.team.map_or(1, |(count, _)| count), Ok(Route::failed(status)))
    }

    fn launch(work: Result<Job<Outcome>, Outcome>, team: Option<(usize, InstanceId)>) -> Signal {
        let (job, outcome) = work.map_or_else(|outcome| (None, Some(outcome)), |job| (Some(job), None));
        let request = Gd::from_init_fn(|base| Self { job, outcome, team, base });
        if let Some(mut tree) = scene_tree() {
            tree.connect("process_frame", &Self::poller(&request));
        }
        Signal::from_object_signal(&request, "completed")
    }

    fn poller(request: &Gd<Self>) -> Callable {
        Callable::from_object_method(request, "poll").bind(&[request.to_variant()])
    }
}
