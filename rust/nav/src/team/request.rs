//! Team planning in a volume, on any thread.

use std::sync::Arc;

use glam::IVec3;
use karst_base::{Progress, SettingError};

use super::{Policy, TeamError, TeamPlan, TeamSettings, TeamTask, plan_team};
use crate::{NavQuery, NavVolume, PathStatus, Route, SearchSettings};

/// A snapshot of everything that a worker needs to plan for a team, apart from the starts and goals.
#[derive(Clone)]
pub struct TeamPlanRequest {
    volume: Arc<NavVolume>,
    radius: f64,
    pub(super) settings: TeamSettings,
    pub(super) policy: Option<Arc<Policy>>,
}

pub struct TeamRoutes {
    /// Each agent's route has a cell and a point for each time step, and its cost is its number of steps. If there
    /// is no plan, all routes have the same failed status.
    pub routes: Vec<Route>,
    /// Says why some agents do not arrive. It is empty if all do.
    pub message: String,
}

impl TeamPlanRequest {
    /// Fails if a setting is out of range, or the volume has no cells for `radius`.
    pub fn new(
        volume: Arc<NavVolume>,
        radius: f64,
        settings: TeamSettings,
        policy: Option<Arc<Policy>>,
    ) -> Result<Self, SettingError> {
        volume.query(SearchSettings::default(), radius)?;
        Ok(Self { volume, radius, settings: settings.check()?, policy })
    }

    pub(super) fn query(&self) -> NavQuery<'_> {
        self.volume.query(SearchSettings::default(), self.radius).expect("`new` has checked the radius")
    }

    pub fn plan_routes(&self, starts: Vec<IVec3>, goals: Vec<IVec3>, progress: &Progress) -> TeamRoutes {
        let query = self.query();
        let count = starts.len();
        let task = TeamTask { starts, goals, is_walking: query.is_walking(), ..TeamTask::default() };
        match plan_team(query.grid(), &task, self.settings, self.policy.as_deref(), progress) {
            Ok(plan) => TeamRoutes::from_plan(&query, plan),
            Err(cause) => TeamRoutes::from_error(count, &cause),
        }
    }
}

impl TeamRoutes {
    fn from_plan(query: &NavQuery, TeamPlan { paths, has_arrived, work }: TeamPlan) -> Self {
        let message = match has_arrived.iter().filter(|has_arrived| !**has_arrived).count() {
            0 => String::new(),
            late => format!("{late} of {} agents do not get to their goals", paths.len()),
        };
        let route = |(cells, has_arrived): (Vec<IVec3>, bool)| Route {
            points: cells.iter().map(|&cell| query.cell_center(cell)).collect(),
            anchors: cells.iter().map(|cell| Some(cell.as_dvec3() + 0.5)).collect(),
            box_origin: query.box_origin(),
            cost: (cells.len() - 1) as f64,
            expansions: work,
            cells,
            ..Route::failed(if has_arrived { PathStatus::Found } else { PathStatus::Partial })
        };
        Self { routes: paths.into_iter().zip(has_arrived).map(route).collect(), message }
    }

    fn from_error(count: usize, cause: &TeamError) -> Self {
        let message = match cause {
            TeamError::NoPath(_, status) => format!("{cause}: {}", status.message()),
            _ => cause.to_string(),
        };
        Self { routes: vec![Route::failed(cause.status()); count], message }
    }
}
