//! Plans for many agents, and the convoy of the `KarstNavAgent`s that avoid each other.

use std::sync::Arc;

use glam::IVec3;
use godot::prelude::*;
use karst_base::{Job, Progress, SettingError, check_range};
use karst_nav::team::{
    Assignment, Convoy, MAX_AGENTS, Policy, TeamAlgorithm, TeamError, TeamSettings, assign_and_plan,
};
use karst_nav::{NavQuery, NavVolume, PathStatus, Route, SearchSettings};

use super::NavGrid3D;
use crate::agent::KarstNavAgent;
use crate::model;
use crate::path::{KarstPath, Refusal};
use crate::request::{KarstPathRequest, Outcome};
use karst_scene::convert::{ToGlam, choose};
use karst_scene::last_error::Failure;
use karst_scene::objects::set_ticking;
use karst_scene::threads::threads;

#[derive(Default)]
pub struct Team {
    /// In the order in which they joined.
    roster: Vec<InstanceId>,
    convoy: Convoy,
    job: Option<Job<Vec<Assignment>>>,
    /// The cells, their place and the settings that the plan is for.
    planned_for: Option<(u64, Option<glam::DAffine3>, TeamSettings)>,
}

/// All that a worker needs to plan.
struct Brief {
    volume: Arc<NavVolume>,
    radius: f64,
    settings: TeamSettings,
    policy: Option<Arc<Policy>>,
}

impl Brief {
    fn agent(&self) -> Option<NavQuery<'_>> {
        self.volume.query(SearchSettings::default(), self.radius).ok()
    }

    fn plan(&self, ends: [Vec<IVec3>; 2], progress: &Progress) -> Outcome {
        let count = ends[0].len();
        match self
            .agent()
            .map(|agent| agent.team_routes(ends, self.settings, self.policy.as_deref(), progress))
        {
            Some(Ok(routes)) => {
                let late = routes.iter().filter(|route| route.status != PathStatus::Found).count();
                let message = if late > 0 {
                    format!("{late} of {count} agents do not get to their goals")
                } else {
                    String::new()
                };
                Outcome { answers: routes.into_iter().map(Ok).collect(), message }
            }
            Some(Err(cause)) => {
                let detail = if let TeamError::NoPath(_, status) = cause {
                    format!(": {}", KarstPath::describe(status).1)
                } else {
                    String::new()
                };
                Outcome {
                    answers: vec![Ok(Route::failed(cause.status())); count],
                    message: format!("{cause}{detail}"),
                }
            }
            None => Outcome::alike(count, Err(Refusal::InvalidSettings)),
        }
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
    #[func]
    fn plan_agents(
        &mut self,
        starts: AnyArray,
        goals: AnyArray,
        #[opt(default = 0.0)] radius: f64,
    ) -> Array<Gd<KarstPath>> {
        let outcome = match self.prepare(&starts, &goals, radius) {
            Ok((brief, ends)) => brief.plan(ends, &Progress::default()),
            Err(refused) => return refused.paths(),
        };
        self.last_error.note(&outcome.message);
        outcome.paths()
    }

    /// Like `plan_agents()` on a worker thread. Await the result to get the paths, or give it to `cancel_query()`.
    #[func]
    fn plan_agents_async(
        &mut self,
        starts: AnyArray,
        goals: AnyArray,
        #[opt(default = 0.0)] radius: f64,
    ) -> Signal {
        let work = self
            .prepare(&starts, &goals, radius)
            .map(|(brief, ends)| Job::start(move |progress| brief.plan(ends, progress)));
        KarstPathRequest::for_team(work, starts.len(), self.base().instance_id())
    }

    #[func(gd_self)]
    fn _lead_team(mut this: Gd<Self>) {
        let roster = std::mem::take(&mut this.bind_mut().team.roster);
        let is_staying = |agent: &Gd<KarstNavAgent>| agent.bind().team_grid() == Some(this.instance_id());
        let agents: Vec<_> = roster
            .into_iter()
            .filter_map(|id| Gd::try_from_instance_id(id).ok())
            .filter(is_staying)
            .collect();
        if agents.is_empty() {
            this.bind_mut().team = Team::default();
            return set_ticking(&this, "physics_frame", "_lead_team", false);
        }
        let mut node = this.bind_mut();
        node.team.roster = agents.iter().map(Gd::instance_id).collect();
        // While all are paused, none is stalled.
        if node.volume.is_some() && agents.iter().any(|agent| agent.can_process()) {
            node.lead(agents);
        }
    }
}

impl NavGrid3D {
    pub fn enlist(&mut self, agent: InstanceId) {
        if !self.team.roster.contains(&agent) {
            self.team.roster.push(agent);
        }
        set_ticking(&self.to_gd(), "physics_frame", "_lead_team", true);
    }

    pub fn note_outcome(&mut self, message: &str) {
        self.last_error.note(message);
    }

    fn team_settings(&self) -> Result<TeamSettings, SettingError> {
        let max_steps = check_range("team_max_steps", self.team_max_steps, 0..=1_000_000)? as u32;
        TeamSettings {
            algorithm: choose("team_planner", self.team_planner, &TeamAlgorithm::ALL)?,
            diagonal_moves: self.diagonal_moves,
            seed: self.team_seed as u64,
            effort: self.team_effort,
            window: check_range("team_window", self.team_window, 2..=64)? as u32,
            sight_radius: check_range("team_sight_radius", self.team_sight_radius, 3..=32)? as i32,
            max_steps: (max_steps > 0).then_some(max_steps),
        }
        .check()
    }

    fn brief(&mut self, radius: f64) -> Result<Brief, Refusal> {
        self.ask(radius, |_, _| ())?;
        let volume = self.volume.clone().ok_or(Refusal::NotBaked)?;
        let brief = self.team_settings().map_err(Failure::from).and_then(|settings| {
            let policy = settings
                .algorithm
                .needs_policy()
                .then(|| model::policy(self.team_model.as_ref()))
                .transpose()?;
            Ok(Brief { volume, radius, settings, policy })
        });
        brief.map_err(|failure| self.refuse(failure))
    }

    fn refuse(&mut self, failure: Failure) -> Refusal {
        self.last_error.report("NavGrid3D", failure);
        Refusal::InvalidSettings
    }

    fn prepare(
        &mut self,
        starts: &AnyArray,
        goals: &AnyArray,
        radius: f64,
    ) -> Result<(Brief, [Vec<IVec3>; 2]), Outcome> {
        let ends = cells_of("starts", starts).and_then(|starts| match cells_of("goals", goals)? {
            goals if goals.len() == starts.len() => Ok([starts, goals]),
            goals => Err(SettingError(TeamError::Counts(starts.len(), goals.len()).to_string())),
        });
        let prepared =
            ends.map_err(|cause| self.refuse(cause.into())).and_then(|ends| Ok((self.brief(radius)?, ends)));
        let (count, message) =
            (starts.len().max(goals.len()).min(MAX_AGENTS + 1), self.last_error.get().into());
        prepared.map_err(|refusal| Outcome { message, ..Outcome::alike(count, Err(refusal)) })
    }

    fn lead(&mut self, mut agents: Vec<Gd<KarstNavAgent>>) {
        agents.retain_mut(|agent| {
            let radius = agent.bind().clearance();
            let is_baked = self
                .volume
                .as_ref()
                .is_some_and(|volume| volume.query(SearchSettings::default(), radius).is_ok());
            is_baked
                || self.ask(radius, |_, _| ()).map_err(|refusal| agent.bind_mut().refuse(refusal)).is_ok()
        });
        if agents.is_empty() {
            return;
        }
        let members: Vec<_> = agents.iter().map(|agent| agent.bind().member()).collect();
        let bodies =
            std::cell::LazyCell::new(|| agents.iter().filter_map(|agent| agent.bind().body()).collect());
        let bumps: Vec<_> = (0..)
            .zip(&members)
            .flat_map(|(index, member)| {
                agents[index]
                    .bind()
                    .bumped(member.position, &bodies)
                    .into_iter()
                    .map(move |other| (index, other))
            })
            .collect();
        drop(bodies);
        bumps.into_iter().for_each(|(index, other)| agents[index].bind_mut().pass_through(&other));
        let radius = agents.iter().map(|agent| agent.bind().clearance()).fold(0.0, f64::max);
        let brief = match self.brief(radius) {
            Ok(brief) => Arc::new(brief),
            Err(refusal) => return agents.iter_mut().for_each(|agent| agent.bind_mut().refuse(refusal)),
        };
        let (Some(view), delta) = (brief.agent(), agents[0].get_physics_process_delta_time()) else { return };
        let (Team { convoy, job, planned_for, .. }, state) =
            (&mut self.team, (self.revision, self.placed, brief.settings));
        if planned_for.replace(state) != Some(state) {
            convoy.invalidate();
        }
        if let Some(plan) = job.as_ref().filter(|_| convoy.is_ready_for_plan()).and_then(Job::poll) {
            *job = None;
            convoy.accept_plan(&view, &members, plan.unwrap_or_default());
        }
        if let Some(wishes) = convoy.request_plan(&view, &members) {
            // The same seed each time could lead into the same jam each time.
            let (brief, seed) = (Arc::clone(&brief), karst_base::mix(brief.settings.seed) ^ convoy.revision);
            *job = Some(Job::start(move |progress| {
                let plan = brief.agent().map(|view| {
                    assign_and_plan(
                        &view,
                        &wishes,
                        TeamSettings { seed, ..brief.settings },
                        brief.policy.as_deref(),
                        progress,
                    )
                });
                plan.unwrap_or_default()
            }));
        }
        for ((agent, member), order) in
            agents.iter_mut().zip(&members).zip(convoy.advance(&view, &members, delta))
        {
            agent.bind_mut().obey(
                order,
                convoy.revision,
                convoy.planned_points(member.id),
                brief.volume.is_for_walking(),
            );
        }
    }
}
