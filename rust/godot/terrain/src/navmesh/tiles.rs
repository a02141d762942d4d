//! Bakes some tiles of a region's navmesh again, a step in each frame.
//!
//! Workers gather the tiles' geometry, the engine bakes each on its own threads, and a worker joins them to the rest.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3;
use godot::classes::{NavigationMesh, NavigationMeshSourceGeometryData3D, NavigationServer3D};
use godot::prelude::*;
use karst_base::{Cancelled, Job};
use karst_nav::navmesh::{TileKey, TiledNavmesh};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_terrain::Landscape;

use super::source::{NavmeshTiling, OtherGeometry, TileSource};

/// These limit the main thread's work in one frame.
const POLYGONS_PER_STEP: usize = 1024;
const TILES_PER_STEP: usize = 4;

type Polygons = Vec<Vec<Vec3>>;

/// A navmesh as it was baked whole, until a worker has cut it into tiles.
enum Contents {
    Whole(Polygons),
    Tiled(TiledNavmesh),
}

enum Stage {
    Idle,
    Gathering(NavmeshTiling, Job<Result<Vec<TileSource>, Cancelled>>),
    Baking {
        layout: NavmeshTiling,
        waiting: Vec<TileSource>,
        started: Vec<(TileKey, Gd<NavigationMesh>)>,
        baked: Vec<(TileKey, Polygons)>,
    },
    Joining(Job<(TiledNavmesh, Vec<Vector3>)>),
    /// These are the corners of all triangles.
    Storing(Vec<Vector3>),
}

pub enum Outcome {
    Busy,
    /// The navmesh has its new polygons, and has yet to say so.
    Stored,
    Failed,
}

pub struct TileBaker {
    navmesh: Gd<NavigationMesh>,
    /// The navmesh shares this array for as long as nobody else changes it.
    vertices: PackedVector3Array,
    /// The navmesh's settings, without its polygons.
    template: Gd<NavigationMesh>,
    others: Arc<OtherGeometry>,
    obstructions: VarArray,
    contents: Contents,
    /// Each triangle has vertices of its own, so these indices never change, and only their number does.
    triangles: Array<PackedInt32Array>,
    stage: Stage,
}

fn read_polygons(
    navmesh: &Gd<NavigationMesh>,
    first: usize,
    limit: usize,
) -> impl Iterator<Item = Vec<Vec3>> {
    let vertices = navmesh.get_vertices();
    (first as i32..navmesh.get_polygon_count()).take(limit).map(move |index| {
        let corner = |&index: &i32| vertices.as_slice().get(index as usize).map(|corner| corner.glam());
        navmesh.get_polygon(index).as_slice().iter().filter_map(corner).collect()
    })
}

impl TileBaker {
    /// `others` is what the region's nodes give a bake, without this terrain.
    pub fn new(navmesh: Gd<NavigationMesh>, others: &NavigationMeshSourceGeometryData3D) -> Self {
        // Duplicating the navmesh would copy all of its polygons.
        let mut template = NavigationMesh::new_gd();
        for property in template.get_property_list().iter_shared() {
            let name = property.get_or_nil("name").to_string();
            let groups =
                ["sample_", "cell_", "agent_", "region_", "edge_", "vertices_", "detail_", "filter_"];
            if groups.iter().any(|group| name.starts_with(group)) {
                template.set(&name, &navmesh.get(&name));
            }
        }
        Self {
            vertices: navmesh.get_vertices(),
            navmesh,
            template,
            others: Arc::new(OtherGeometry::read(others)),
            obstructions: others.get_projected_obstructions(),
            contents: Contents::Whole(Vec::new()),
            triangles: Array::new(),
            stage: Stage::Idle,
        }
    }

    /// Whether this is the navmesh, and nobody else has baked or changed it.
    pub fn is_for(&self, navmesh: &Gd<NavigationMesh>) -> bool {
        self.navmesh == *navmesh
            && std::ptr::eq(self.vertices.as_slice(), navmesh.get_vertices().as_slice())
            && self.template.get_cell_size() == navmesh.get_cell_size()
            && self.template.get_agent_radius() == navmesh.get_agent_radius()
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.stage, Stage::Idle)
    }

    pub fn start(&mut self, layout: NavmeshTiling, tiles: BTreeSet<TileKey>, land: Arc<Landscape>) {
        let others = Arc::clone(&self.others);
        let job = Job::queue_slow(move |progress| {
            tiles.into_iter().map(|key| layout.source_of(key, &land, &others, progress)).collect()
        });
        self.stage = Stage::Gathering(layout, job);
    }

    pub fn step(&mut self) -> Outcome {
        let is_read = self.read_some_polygons();
        self.stage = match std::mem::replace(&mut self.stage, Stage::Idle) {
            Stage::Idle => Stage::Idle,
            Stage::Gathering(layout, job) => match job.poll() {
                None => Stage::Gathering(layout, job),
                Some(Ok(Ok(waiting))) => {
                    Stage::Baking { layout, waiting, started: Vec::new(), baked: Vec::new() }
                }
                Some(_) => return Outcome::Failed,
            },
            Stage::Baking { layout, mut waiting, mut started, mut baked } => {
                let server = NavigationServer3D::singleton();
                let finished = started.extract_if(.., |(_, tile)| !server.is_baking_navigation_mesh(&*tile));
                let read = |(key, tile)| (key, read_polygons(&tile, 0, usize::MAX).collect());
                baked.extend(finished.take(TILES_PER_STEP).map(read));
                for tile in waiting.drain(waiting.len().saturating_sub(TILES_PER_STEP)..) {
                    match self.start_bake(&layout, &tile) {
                        Some(navmesh) => started.push((tile.key, navmesh)),
                        None => baked.push((tile.key, Vec::new())),
                    }
                }
                if is_read && waiting.is_empty() && started.is_empty() {
                    self.start_joining(baked)
                } else {
                    Stage::Baking { layout, waiting, started, baked }
                }
            }
            Stage::Joining(job) => match job.poll() {
                None => Stage::Joining(job),
                Some(Ok((mesh, corners))) => {
                    self.contents = Contents::Tiled(mesh);
                    Stage::Storing(corners)
                }
                Some(Err(_)) => return Outcome::Failed,
            },
            Stage::Storing(corners) if self.add_some_triangles(corners.len() / 3) => {
                self.vertices = PackedVector3Array::from(&corners[..]);
                self.navmesh.set_vertices(&self.vertices);
                self.navmesh.set("polygons", &self.triangles.to_variant());
                return Outcome::Stored;
            }
            unfinished @ Stage::Storing(_) => unfinished,
        };
        Outcome::Busy
    }

    /// Returns whether all have been read.
    fn read_some_polygons(&mut self) -> bool {
        let Contents::Whole(polygons) = &mut self.contents else { return true };
        if matches!(self.stage, Stage::Joining(_)) {
            return true;
        }
        polygons.extend(read_polygons(&self.navmesh, polygons.len(), POLYGONS_PER_STEP));
        polygons.len() >= self.navmesh.get_polygon_count() as usize
    }

    /// Returns whether there are now `count` of them.
    fn add_some_triangles(&mut self, count: usize) -> bool {
        self.triangles.shrink(count);
        for index in (self.triangles.len()..count).take(POLYGONS_PER_STEP) {
            self.triangles.push(&PackedInt32Array::from([0, 1, 2].map(|corner| 3 * index as i32 + corner)));
        }
        self.triangles.len() == count
    }

    fn start_bake(&self, layout: &NavmeshTiling, tile: &TileSource) -> Option<Gd<NavigationMesh>> {
        let (navmesh, mut source) = layout.prepare_bake(tile, &self.template)?;
        source.set_projected_obstructions(&self.obstructions);
        NavigationServer3D::singleton().bake_from_source_geometry_data_async(&navmesh, &source);
        Some(navmesh)
    }

    fn start_joining(&mut self, baked: Vec<(TileKey, Polygons)>) -> Stage {
        let contents = std::mem::replace(&mut self.contents, Contents::Whole(Vec::new()));
        let cell_size = self.template.get_cell_size();
        let floor_gap = self.template.get_agent_height();
        Stage::Joining(Job::queue_slow(move |_| {
            let mut mesh = match contents {
                Contents::Whole(polygons) => TiledNavmesh::new(cell_size, floor_gap, polygons),
                Contents::Tiled(mesh) => mesh,
            };
            mesh.replace(baked);
            let corners = mesh.corners().map(ToEngine::engine).collect();
            (mesh, corners)
        }))
    }
}
