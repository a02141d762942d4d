//! Teams in a volume.

use glam::{DVec3, IVec3};
use karst_base::Progress;

use super::NavQuery;
use crate::team::{Policy, TeamError, TeamPlan, TeamSettings, TeamTask, plan_team};
use crate::{PathStatus, Route, SearchGrid};

impl NavQuery<'_> {
    pub(crate) fn grid(&self) -> &SearchGrid {
        &self.layer.grid
    }

    pub(crate) fn is_walking(&self) -> bool {
        self.volume.is_for_walking()
    }

    pub(crate) fn cell_size(&self) -> f64 {
        self.volume.frame.cell.min_element()
    }

    /// Returns where an agent in a free cell stands.
    pub(crate) fn cell_center(&self, cell: IVec3) -> DVec3 {
        self.world_position(cell.as_dvec3() + 0.5)
    }

    /// Returns the free cell that a position snaps to. A position outside the box is first clamped to it.
    pub(crate) fn cell_at(&self, position: DVec3) -> Option<IVec3> {
        let frame = &self.volume.frame;
        let inside = if frame.contains(position) { position } else { frame.clamp(position) };
        position.is_finite().then(|| self.endpoint(inside))?.map(|end| end.cell)
    }

    pub(crate) fn plan_team(
        &self,
        task: &TeamTask,
        settings: TeamSettings,
        policy: Option<&Policy>,
        progress: &Progress,
    ) -> Result<TeamPlan, TeamError> {
        plan_team(self.grid(), task, settings, policy, progress)
    }

    /// Each route has a cell and a point for each time step, and its cost is its number of steps.
    pub fn team_routes(
        &self,
        [starts, goals]: [Vec<IVec3>; 2],
        settings: TeamSettings,
        policy: Option<&Policy>,
        progress: &Progress,
    ) -> Result<Vec<Route>, TeamError> {
        let task = TeamTask { starts, goals, is_walking: self.is_walking(), ..TeamTask::default() };
        let TeamPlan { paths, has_arrived, work } = self.plan_team(&task, settings, policy, progress)?;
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
