//! Converts a grid's properties to checked settings.

use godot::prelude::*;
use karst_base::{SettingError, check_range};
use karst_nav::team::{TeamAlgorithm, TeamSettings};
use karst_nav::{
    Algorithm, BakeSettings, FootingSettings, Heuristic, Planner, PlannerTuning, SearchSettings, WalkSettings,
};
use karst_scene::convert::{ToGlam, choose};
use karst_scene::objects::global_transform;

use super::NavGrid3D;
use crate::bake_data::STALE_BAKE;

impl NavGrid3D {
    pub(super) fn bake_settings(&self) -> Result<BakeSettings, SettingError> {
        let walking = WalkSettings {
            height: self.agent_height as f32,
            step_height: self.step_height as f32,
            max_slope: self.max_slope as f32,
        };
        Ok(BakeSettings {
            transform: global_transform(&self.base()),
            size: self.size.glam(),
            cell_size: self.cell_size as f32,
            agent_radius: self.agent_radius as f32,
            extra_radii: self.extra_radii.to_vec(),
            walking: choose("mode", self.mode, &[None, Some(walking)])?,
            footing: self.footing_settings(),
        })
    }

    pub(super) fn footing_settings(&self) -> FootingSettings {
        FootingSettings {
            max_wade_depth: self.max_wade_depth as f32,
            wade_weight: self.wade_weight as f32,
            road_weight: self.road_weight as f32,
            is_confined_to_water: self.confined_to_water && self.mode != Self::MODE_WALK,
        }
    }

    pub(super) fn search_settings(&self) -> Result<SearchSettings, SettingError> {
        let max_expansions = check_range("max_expansions", self.max_expansions, 0..=i64::MAX)? as u64;
        let heuristics = [Heuristic::Octile, Heuristic::Euclidean, Heuristic::Manhattan];
        SearchSettings {
            algorithm: choose("algorithm", self.algorithm, Algorithm::ALL)?,
            tuning: PlannerTuning {
                heuristic: choose("heuristic", self.heuristic, &heuristics)?,
                heuristic_weight: self.heuristic_weight,
                focal_bound: self.focal_bound,
            },
            diagonal_moves: self.diagonal_moves,
            climb_cost: self.climb_cost,
            max_expansions: (max_expansions > 0).then_some(max_expansions),
            records_search: self.records_searches,
        }
        .check()
    }

    pub(super) fn team_settings(&self) -> Result<TeamSettings, SettingError> {
        let max_steps = check_range("team_max_steps", self.team_max_steps, 0..=1_000_000)? as u32;
        TeamSettings {
            algorithm: self.team_algorithm()?,
            diagonal_moves: self.diagonal_moves,
            seed: self.team_seed as u64,
            effort: self.team_effort,
            window: check_range("team_window", self.team_window, 2..=64)? as u32,
            sight_radius: check_range("team_sight_radius", self.team_sight_radius, 3..=32)? as i32,
            max_steps: (max_steps > 0).then_some(max_steps),
        }
        .check()
    }

    /// Returns `None` if a script has set `algorithm` to a number that names no planner.
    pub(super) fn planner(&self) -> Option<&'static Planner> {
        choose("algorithm", self.algorithm, Algorithm::ALL).ok().map(Algorithm::planner)
    }

    pub(super) fn team_algorithm(&self) -> Result<TeamAlgorithm, SettingError> {
        choose("team_planner", self.team_planner, &TeamAlgorithm::ALL)
    }

    pub(super) fn is_guided(&self) -> bool {
        self.learned_guidance && self.planner().is_some_and(|planner| planner.uses_guide)
    }

    pub(super) fn uses_clusters(&self) -> bool {
        self.planner().is_some_and(|planner| planner.uses_clusters)
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let errors =
            [self.bake_settings().and_then(|settings| settings.frame()).err(), self.search_settings().err()];
        let mut warnings: Vec<String> = errors.into_iter().flatten().map(|cause| cause.to_string()).collect();
        warnings.extend(self.jump_settings().checked().1.iter().map(SettingError::to_string));
        warnings.extend(self.link_warnings.messages());
        match self.bake_data.as_ref().map(|data| data.bind()) {
            Some(data) if data.is_empty() => {
                warnings.push("bake_data is empty; press Bake to fill it".into())
            }
            Some(data) => warnings.extend(data.bake().err().map(|failure| failure.message)),
            None => {}
        }
        if self
            .cells
            .volume()
            .is_some_and(|volume| volume.footing_settings().is_confined_to_water && !volume.has_water())
        {
            warnings.push("it is confined_to_water, and no KarstWater has water in its box".into());
        }
        if self.editor_state.is_bake_stale() {
            warnings.push(STALE_BAKE.into());
        }
        warnings
    }
}
