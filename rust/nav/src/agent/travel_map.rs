//! The map that a mover travels on: a grid if it has one, and otherwise what the engine offers.

use glam::Vec3;
use karst_movement::{
    AgentBody, LateAnswer, MapBorder, NavigationMap, PathResult, RayCaster, RayHit, RouteCheck,
};

use super::grid::AgentGrid;
use super::planner::GridPlanner;

pub struct Surroundings<G, F> {
    pub grid: Option<G>,
    /// This casts the rays. Without a grid, it is also the map.
    pub fallback: F,
}

pub struct TravelMap<'a, G, F> {
    pub surroundings: &'a mut Surroundings<G, F>,
    pub planner: &'a mut GridPlanner,
}

impl<G, F: RayCaster> RayCaster for TravelMap<'_, G, F> {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.surroundings.fallback.cast_ray(from, to)
    }
}

impl<G: AgentGrid, F: NavigationMap> NavigationMap for TravelMap<'_, G, F> {
    fn find_path(&mut self, from: Vec3, to: Vec3) -> PathResult {
        match &mut self.surroundings.grid {
            Some(grid) => self.planner.find_path(grid, from, to, G::plan_path),
            None => self.surroundings.fallback.find_path(from, to),
        }
    }

    fn find_path_ends(&mut self, from: Vec3, to: Vec3) -> PathResult {
        match &mut self.surroundings.grid {
            Some(grid) => self.planner.find_path(grid, from, to, G::plan_ends),
            None => self.surroundings.fallback.find_path(from, to),
        }
    }

    fn is_searching(&mut self) -> bool {
        self.surroundings.grid.is_some() && self.planner.is_searching()
    }

    fn late_answer(&mut self) -> Option<LateAnswer> {
        self.surroundings.grid.as_ref().and(self.planner.late_answer())
    }

    fn plan_route(&mut self, from: Vec3, to: Vec3, continues: bool) -> PathResult {
        match &mut self.surroundings.grid {
            Some(grid) => self.planner.plan_route(grid, &mut self.surroundings.fallback, from, to, continues),
            None => {
                self.planner.forget_route();
                self.surroundings.fallback.find_path(from, to)
            }
        }
    }

    fn map_revision(&mut self) -> u64 {
        match &self.surroundings.grid {
            // Another map must not pass for this one.
            Some(grid) => {
                grid.id().rotate_left(32) ^ grid.revision() ^ self.planner.count_retries().rotate_left(48)
            }
            None => self.surroundings.fallback.map_revision(),
        }
    }

    fn check_route(&mut self, next: usize) -> RouteCheck {
        self.surroundings
            .grid
            .as_mut()
            .map_or(RouteCheck::Outdated, |grid| self.planner.check_route(grid, next))
    }

    fn find_border(&mut self, body: &AgentBody, from: Vec3, to: Vec3) -> Option<MapBorder> {
        let is_off_grid = self.planner.is_off_grid()
            || self.surroundings.grid.as_mut().is_some_and(|grid| grid.is_beyond_moving_box(from));
        match &mut self.surroundings.grid {
            Some(grid) if !is_off_grid => grid.find_border(from, to),
            _ => self.surroundings.fallback.find_border(body, from, to),
        }
    }
}
