//! Teams in a volume.

use glam::{DVec3, IVec3};
use karst_base::Progress;

use super::Agent;
use crate::team::{Policy, Task, TeamError, TeamPlan, TeamSettings, plan_team};
use crate::{Grid, Route, Status};

impl Agent<'_> {
    pub(crate) fn grid(&self) -> &Grid {
        &self.layer.grid
    }

    pub(crate) fn is_walking(&self) -> bool {
        self.volume.is_for_walking()
    }

    pub(crate) fn cell_size(&self) -> f64 {
        self.volume.frame.cell.min_element()
    }

    /// Where an agent in a free cell stands.
    pub(crate) fn middle_of(&self, cell: IVec3) -> DVec3 {
        self.place(cell.as_dvec3() + 0.5)
    }

    /// The free cell that a position snaps to. One outside the box counts as the nearest inside.
    pub(crate) fn cell_at(&self, position: DVec3) -> Option<IVec3> {
        let frame = &self.volume.frame;
        let inside = if frame.contains(position) { position } else { frame.clamp(position) };
        position.is_finite().then(|| self.end(inside))?.map(|end| end.cell)
    }

    pub(crate) fn plan_team(
        &self,
        task: &Task,
        settings: TeamSettings,
        policy: Option<&Policy>,
        progress: &Progress,
    ) -> Result<TeamPlan, TeamError> {
        plan_team(self.grid(), task, settings, policy, progress)
    }

    /// Each has a cell and a point for each time step, and its steps as its cost.
    pub fn team_routes(
        &self,
        [starts, goals]: [Vec<IVec3>; 2],
        settings: TeamSettings,
        policy: Option<&Policy>,
        progress: &Progress,
    ) -> Result<Vec<Route>, TeamError> {
        let task = Task { starts, goals, is_walking: self.is_walking(), ..Task::default() };
        let TeamPlan { paths, has_arrived, work } = self.plan_team(&task, settings, policy, progress)?;
        let route = |(cells, has_arrived): (Vec<IVec3>, bool)| Route {
            points: cells.iter().map(|&cell| self.middle_of(cell)).collect(),
            anchors: cells.iter().map(|cell| Some(cell.as_dvec3() + 0.5)).collect(),
            cost: (cells.len() - 1) as f64,
            expansions: work,
            cells,
            ..Route::failed(if has_arrived { Status::Found } else { Status::Partial })
        };
        Ok(paths.into_iter().zip(has_arrived).map(route).collect())
    }
}
