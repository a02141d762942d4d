//! A stand-in for the grid node, made of the same engine-free parts.

use glam::{DAffine3, Vec3};
use karst_base::Progress;
use karst_movement::{MapBorder, NavigationMap, PathResult, RayCaster, RayHit};
use karst_nav::agent::{AgentGrid, Surroundings};
use karst_nav::team::{ConvoyGrid, GridVersion, TeamPlanRequest, TeamSettings};
use karst_nav::{
    BakeSettings, Collider, Continuation, DynamicVolume, NavQuery, ObstacleId, QueryError, QueryResult,
    Route, SearchSettings, Searcher, TrackedScene,
};

#[derive(Default)]
pub struct TestGrid {
    pub cells: DynamicVolume,
    pub settings: SearchSettings,
    pub position: Vec3,
    pub follows_a_target: bool,
    /// How many paths agents have asked for.
    pub query_count: usize,
}

impl TestGrid {
    /// Bakes a box of 40 by 4 by 20 metres, in cells of one metre.
    pub fn baked(static_colliders: Vec<Collider>) -> Self {
        let mut grid = Self::default();
        grid.bake(static_colliders);
        grid
    }

    pub fn bake(&mut self, static_colliders: Vec<Collider>) {
        let transform = DAffine3::from_translation(self.position.as_dvec3());
        let settings = BakeSettings {
            size: Vec3::new(40.0, 4.0, 20.0),
            agent_radius: 0.3,
            transform,
            ..BakeSettings::default()
        };
        self.cells.replace(super::bake_with(&settings, static_colliders), TrackedScene::default());
    }

    pub fn set_obstacle(&mut self, colliders: Vec<Collider>) {
        assert_eq!(self.cells.sync_scene(vec![(ObstacleId(1), colliders)], Vec::new()), []);
    }

    pub fn surroundings(&mut self) -> Surroundings<&mut Self, Void> {
        Surroundings { grid: Some(self), fallback: Void }
    }

    fn query(&self, radius: f64) -> Result<NavQuery<'_>, QueryError> {
        let volume = self.cells.volume().ok_or(QueryError::NotBaked)?;
        volume.query(self.settings, radius).map_err(|_| QueryError::InvalidSettings)
    }
}

impl AgentGrid for &mut TestGrid {
    fn id(&self) -> u64 {
        1
    }

    fn revision(&self) -> u64 {
        self.cells.revision()
    }

    fn position(&self) -> Vec3 {
        self.position
    }

    fn is_beyond_moving_box(&mut self, target: Vec3) -> bool {
        self.follows_a_target
            && self.cells.volume().is_some_and(|volume| !volume.frame().contains(target.as_dvec3()))
    }

    fn plan_segment(&mut self, from: Vec3, to: Vec3, continuation: Continuation) -> QueryResult {
        self.query_count += 1;
        let query = self.query(0.0)?;
        let [from, to] =
            [from, to].map(|end| self.cells.volume().unwrap().frame().clamp_if_outside(end.as_dvec3()));
        Ok(query.segment(&mut Searcher::default(), [from, to], continuation, &Progress::default()))
    }

    fn is_route_open(&mut self, route: &Route, next: usize) -> bool {
        self.query(0.0).is_ok_and(|query| query.is_open(route, next))
    }

    fn plan_path(&mut self, from: Vec3, to: Vec3) -> QueryResult {
        Ok(self.query(0.0)?.route_points(&mut Searcher::default(), from.as_dvec3(), to.as_dvec3()))
    }

    fn find_border(&mut self, from: Vec3, to: Vec3) -> Option<MapBorder> {
        self.query(0.0).ok()?.find_border(from.as_dvec3(), to.as_dvec3())
    }
}

/// A world without physics or a navmesh.
pub struct Void;

impl RayCaster for Void {
    fn cast_ray(&mut self, _: Vec3, _: Vec3) -> Option<RayHit> {
        None
    }
}

impl NavigationMap for Void {
    fn find_path(&mut self, _: Vec3, _: Vec3) -> PathResult {
        PathResult::NoMap
    }

    fn map_revision(&mut self) -> u64 {
        0
    }
}

impl ConvoyGrid for TestGrid {
    fn check_radius(&mut self, radius: f64) -> Result<(), QueryError> {
        self.query(radius).map(drop)
    }

    fn plan_request(&mut self, radius: f64) -> Result<TeamPlanRequest, QueryError> {
        let volume = self.cells.volume().cloned().ok_or(QueryError::NotBaked)?;
        let settings = TeamSettings { effort: 0.05, ..TeamSettings::default() };
        TeamPlanRequest::new(volume, radius, settings, None).map_err(|_| QueryError::InvalidSettings)
    }

    fn version(&self) -> GridVersion {
        GridVersion { revision: self.cells.revision(), transform: self.cells.transform() }
    }
}
