//! Team plans as routes through a volume.

use glam::IVec3;
use karst_base::Progress;

use super::{Policy, TeamError, TeamPlan, TeamSettings, TeamTask, plan_team};
use crate::{NavQuery, PathStatus, Route};

impl NavQuery<'_> {
    /// Each route has a cell and a point for each time step, and its cost is its number of steps.
    pub fn team_routes(
        &self,
        [starts, goals]: [Vec<IVec3>; 2],
        settings: TeamSettings,
        policy: Option<&Policy>,
        progress: &Progress,
    ) -> Result<Vec<Route>, TeamError> {
        let task = TeamTask { starts, goals, is_walking: self.is_walking(), ..TeamTask::default() };
        let TeamPlan { paths, has_arrived, work } =
            plan_team(self.grid(), &task, settings, policy, progress)?;
        let route = |(cells, has_arrived): (Vec<IVec3>, bool)| Route {
            points: cells.iter().map(|&cell| self.cell_center(cell)).collect(),
            anchors: cells.iter().map(|cell| Some(cell.as_dvec3() + 0.5)).collect(),
            cost: (cells.len() - 1) as f64,
            expansions: work,
            cells,
            ..Route::failed(if has_arrived { PathStatus::Found } else { PathStatus::Partial })
        };
        Ok(paths.into_iter().zip(has_arrived).map(route).collect())
    }
}
