//! Godot's navigation map as a mover sees it.

use std::sync::{Arc, Mutex, OnceLock};

use glam::Vec3;
use godot::classes::{Engine, NavigationRegion3D, NavigationServer3D};
use godot::prelude::*;
use karst_base::lock;
use karst_movement::{
    AgentBody, MapBorder, NavigationMap, NavmeshBorders, PathResult, RayCaster, RayHit, WorldId, probe_border,
};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::objects::is_main_thread;

use super::navmesh_path::query_path;

/// A body that is further than this from a navmesh, in metres, is not on it.
const NAVMESH_REACH: f32 = 2.0;

/// The physics frame in which these were looked up, and the map of each world that was asked for in it or the one before.
static KNOWN: Mutex<Vec<KnownMap>> = Mutex::new(Vec::new());

type KnownMap = (u64, WorldId, Option<Arc<Navmesh>>);

struct Region {
    rid: Rid,
    iteration: u32,
    layers: u32,
    /// These reach as far beyond the region as a body can be that is on it.
    bounds: Aabb,
    /// These are found when they are first needed. A region that a script has made on the server has none.
    borders: Arc<OnceLock<Option<NavmeshBorders>>>,
}

impl Region {
    fn borders(&self) -> Option<&NavmeshBorders> {
        if !is_main_thread() {
            return self.borders.get()?.as_ref();
        }
        self.borders.get_or_init(|| read_borders(self.rid)).as_ref()
    }
}

fn read_borders(region: Rid) -> Option<NavmeshBorders> {
    let server = NavigationServer3D::singleton();
    let owner = InstanceId::try_from_i64(server.region_get_owner_id(region) as i64)?;
    let mesh = Gd::<NavigationRegion3D>::try_from_instance_id(owner).ok()?.get_navigation_mesh()?;
    let transform = server.region_get_transform(region);
    let vertices = mesh.get_vertices();
    let corner = |&index: &i32| Some((transform * vertices.get(usize::try_from(index).ok()?)?).glam());
    let polygon = |index| mesh.get_polygon(index).as_slice().iter().filter_map(corner).collect();
    Some(NavmeshBorders::new((0..mesh.get_polygon_count()).map(polygon)))
}

/// One state of a navigation map that has regions.
pub struct Navmesh {
    rid: Rid,
    /// This is zero until the server has built the map.
    iteration: u32,
    connection_margin: f32,
    regions: Vec<Region>,
}

impl Navmesh {
    /// Returns the map of a node's world, as it was when this physics frame first asked.
    pub fn of(node: &Gd<Node3D>, world_id: WorldId) -> Option<Arc<Self>> {
        let frame = Engine::singleton().get_physics_frames();
        let mut known = lock(&KNOWN);
        let entry = known.iter().find(|entry| entry.1 == world_id);
        if let Some((_, _, navmesh)) = entry.filter(|entry| entry.0 == frame) {
            return navmesh.clone();
        }
        let previous = entry.and_then(|entry| entry.2.clone());
        let world = (node.is_instance_valid() && node.is_inside_tree()).then(|| node.get_world_3d())??;
        let navmesh = Self::read(world.get_navigation_map(), previous);
        known.retain(|entry| entry.1 != world_id && entry.0 + 600 > frame);
        known.push((frame, world_id, navmesh.clone()));
        navmesh
    }

    fn read(rid: Rid, previous: Option<Arc<Self>>) -> Option<Arc<Self>> {
        let server = NavigationServer3D::singleton();
        let iteration = server.map_get_iteration_id(rid);
        let rids = Some(server.map_get_regions(rid)).filter(|rids| !rids.is_empty())?;
        if previous.as_ref().is_some_and(|previous| previous.rid == rid && previous.iteration == iteration) {
            return previous;
        }
        let regions = rids.iter_shared().filter(|&rid| server.region_get_enabled(rid)).map(|rid| {
            let iteration = server.region_get_iteration_id(rid);
            let mut earlier = previous.iter().flat_map(|previous| &previous.regions);
            let unchanged = earlier.find(|region| region.rid == rid && region.iteration == iteration);
            Region {
                rid,
                iteration,
                layers: server.region_get_navigation_layers(rid),
                bounds: server.region_get_bounds(rid).abs().grow(NAVMESH_REACH),
                borders: unchanged.map(|region| Arc::clone(&region.borders)).unwrap_or_default(),
            }
        });
        let connection_margin = server.map_get_edge_connection_margin(rid);
        Some(Arc::new(Self { rid, iteration, connection_margin, regions: regions.collect() }))
    }

    /// Returns `None` where the borders are not known.
    fn find_border(&self, layers: u32, from: Vec3, to: Vec3) -> Option<Option<MapBorder>> {
        let line = Aabb::new(from.engine(), Vector3::ZERO).expand(to.engine());
        let near = || {
            self.regions.iter().filter(|region| region.layers & layers != 0 && region.bounds.intersects(line))
        };
        near().next()?;
        let mut first: Option<MapBorder> = None;
        for region in near() {
            let leads_on = |point: Vec3, normal: Vec3| {
                let mut others = near().filter(|other| other.rid != region.rid).filter_map(Region::borders);
                others.any(|other| other.joins_at(point, normal, self.connection_margin + 0.01))
            };
            let border = region.borders()?.find_border(from, to, leads_on);
            first = first.into_iter().chain(border).min_by(|a, b| a.distance.total_cmp(&b.distance));
        }
        Some(first)
    }
}

/// The map of a body without a grid: the navmesh under it, if there is one, and its rays.
pub struct NavmeshFallback<R> {
    pub rays: R,
    pub navmesh: Option<Arc<Navmesh>>,
    pub layers: u32,
    /// Whether the body may steer by rays where there is no navmesh.
    pub steers_without_map: bool,
}

impl<R: RayCaster> RayCaster for NavmeshFallback<R> {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.rays.cast_ray(from, to)
    }
}

impl<R: RayCaster> NavigationMap for NavmeshFallback<R> {
    fn find_path(&mut self, from: Vec3, to: Vec3) -> PathResult {
        let ready = self.navmesh.as_ref().filter(|navmesh| navmesh.iteration != 0);
        let path =
            ready.filter(|_| to.is_finite()).map(|navmesh| query_path(navmesh.rid, self.layers, from, to));
        match path {
            Some(path) if path.points.first().is_some_and(|start| start.distance(from) <= NAVMESH_REACH) => {
                PathResult::Found(path)
            }
            _ if !to.is_finite() => PathResult::Unreachable("the goal is not finite"),
            _ if self.steers_without_map => PathResult::NoMap,
            Some(path) if !path.points.is_empty() => {
                PathResult::Unreachable("the start is not on the navmesh")
            }
            _ => PathResult::Pending,
        }
    }

    fn map_revision(&mut self) -> u64 {
        self.navmesh.as_ref().map_or(0, |navmesh| navmesh.iteration.into())
    }

    fn find_border(&mut self, body: &AgentBody, from: Vec3, to: Vec3) -> Option<MapBorder> {
        let navmesh = self.navmesh.as_ref().filter(|_| !body.flies);
        let on_navmesh = navmesh.and_then(|navmesh| navmesh.find_border(self.layers, from, to));
        on_navmesh.unwrap_or_else(|| probe_border(&mut self.rays, body, from, to))
    }
}
