//! Land as one mesh, and keeping that true to edits.

use std::sync::Arc;

use glam::Vec3;
use godot::classes::{ArrayMesh, Material, RenderingServer};
use godot::prelude::*;
use karst_base::{Cancelled, Job, Progress};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_terrain::{CaveMesh, ChangedArea, Landscape, SurfacePatch};

use crate::generation::WholeSurfaces;
use crate::mesh;

/// The window of the land as one mesh, with the caves that are in it.
#[derive(Clone)]
pub struct WholeMesh {
    pub mesh: Gd<ArrayMesh>,
    pub caves: Arc<CaveMesh>,
}

impl WholeMesh {
    pub fn new(surfaces: WholeSurfaces, land: &Landscape, material: Option<&Gd<Material>>) -> Self {
        let WholeSurfaces { ground, caves, cave_surface } = surfaces;
        let (low, high) = land.field().bounds();
        let ground = mesh::plain_surface(ground.map(|bytes| bytes.0), (low, high));
        let below = cave_surface.map(|surface| {
            mesh::chunk_surface(
                surface.map(mesh::bytes_of),
                (caves.corners().fold(low, Vec3::min), high),
                None,
            )
        });
        let whole =
            Self { mesh: mesh::array_mesh([ground].into_iter().chain(below)), caves: Arc::new(caves) };
        whole.apply_material(material);
        whole
    }

    pub fn apply_material(&self, material: Option<&Gd<Material>>) {
        for surface in 0..self.mesh.get_surface_count() {
            self.mesh.clone().surface_set_material(surface, material);
        }
    }
}

type CaveJob = Job<Result<WholeSurfaces, Cancelled>>;

/// The one mesh that a terrain draws. Edits are written into its buffers on the graphics card.
pub struct ShownMesh {
    pub whole: WholeMesh,
    /// The land that its ground has.
    land: Arc<Landscape>,
    /// Caves hang from the ground, and cannot be patched. A worker meshes all again, for this land.
    cave_job: Option<(Arc<Landscape>, CaveJob)>,
}

impl ShownMesh {
    pub fn new(whole: WholeMesh, land: &Arc<Landscape>) -> Self {
        Self { whole, land: Arc::clone(land), cave_job: None }
    }

    fn is_busy(&self) -> bool {
        self.cave_job.is_some()
    }

    pub fn follow(&mut self, land: &Arc<Landscape>, area: &ChangedArea) {
        let with_indices = land.has_caves() || land.has_holes() || self.land.has_holes();
        let mut server = RenderingServer::singleton();
        // The mesh's own methods would emit `changed` for each row.
        let mesh = self.whole.mesh.get_rid();
        for vertices in
            area.merged_on_level(0).into_iter().filter_map(|[low, high]| land.vertices_between(low, high))
        {
            let piece = land.piece(vertices, false, 1, &Progress::default()).expect("nothing can cancel it");
            let patch = SurfacePatch::new(&piece, vertices.0.as_usizevec2(), land.size(), with_indices);
            for (offset, bytes) in patch.vertices {
                server.mesh_surface_update_vertex_region(mesh, 0, offset as i32, &bytes.into());
            }
            for (offset, bytes) in patch.indices {
                server.mesh_surface_update_index_region(mesh, 0, offset as i32, &bytes.into());
            }
        }
        let (low, high) = land.height_bounds(land.limits());
        let bounds = self.whole.mesh.get_aabb();
        let middle = bounds.center().glam();
        server.mesh_set_custom_aabb(
            mesh,
            bounds.expand(middle.with_y(low).engine()).expand(middle.with_y(high).engine()),
        );
        self.land = Arc::clone(land);
        if land.has_caves() && !self.is_busy() {
            let own = Arc::clone(land);
            self.cave_job =
                Some((Arc::clone(land), Job::start(move |progress| WholeSurfaces::of(&own, progress))));
        }
    }

    /// Returns whether `whole` is now another mesh.
    pub fn take_caves(&mut self, material: Option<&Gd<Material>>) -> bool {
        let Some(result) = self.cave_job.as_ref().and_then(|(_, job)| job.poll()) else { return false };
        let (Some((meshed, _)), Ok(Ok(surfaces))) = (self.cave_job.take(), result) else { return false };
        self.whole = WholeMesh::new(surfaces, &meshed, material);
        let newest = std::mem::replace(&mut self.land, meshed);
        if let Some(area) = newest.change_since(&self.land).filter(|area| !area.rectangles.is_empty()) {
            self.follow(&newest, &area);
        }
        true
    }
}
