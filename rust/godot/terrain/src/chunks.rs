//! A terrain's chunks as nodes, and the uniforms that let them slide between levels.

use std::cell::RefCell;
use std::sync::Arc;

use glam::{DAffine3, DVec2};
use godot::classes::{ArrayMesh, Image, Material, MeshInstance3D, RenderingServer};
use godot::prelude::*;
use karst_base::{Cancelled, Progress};
use karst_scene::convert::ToEngine;
use karst_terrain::chunks::{ChunkMesh, MAX_LEVELS, MeshBuffer, Parts, Tile, TileLayout, mesh_family};
use karst_terrain::{Landscape, Raster};

use crate::mesh;
use crate::streaming::{MAX_VIEWERS, PartTarget, TileFactory, TileHolder, VisibleTiles};

/// The shader's patterns repeat after this many metres, so an origin shift need only be known within that.
const PATTERN_PERIOD: f64 = 32_768.0;

pub type Chunks = VisibleTiles<ChunkFactory>;

#[derive(PartialEq)]
struct Uniforms {
    to_world: DAffine3,
    viewers: Vec<Vector3>,
    reaches: Vec<f32>,
}

pub struct ChunkFactory {
    material: Gd<Material>,
    /// Most chunks have the same indices, so those are converted for the engine only once.
    shared_indices: RefCell<Option<(MeshBuffer, PackedByteArray)>>,
    /// These are the values that the material was last given.
    uniforms: Option<Uniforms>,
}

pub struct Chunk {
    pub mesh: Gd<ArrayMesh>,
    heights: Raster,
}

impl Chunk {
    pub fn heightmap(&self) -> Option<Gd<Image>> {
        mesh::raster_image(&self.heights)
    }
}

impl ChunkFactory {
    fn engine_bytes(&self, buffer: MeshBuffer) -> PackedByteArray {
        if Arc::strong_count(&buffer) == 1 {
            return mesh::bytes_of(buffer);
        }
        let mut shared = self.shared_indices.borrow_mut();
        shared.take_if(|(known, _)| !Arc::ptr_eq(known, &buffer));
        shared.get_or_insert_with(|| (buffer.clone(), mesh::bytes_of(buffer))).1.clone()
    }
}

impl TileFactory for ChunkFactory {
    type Part = ChunkMesh;
    type Added = Chunk;

    fn new_node(&self) -> Gd<Node3D> {
        MeshInstance3D::new_alloc().upcast()
    }

    fn add(&self, target: PartTarget, ChunkMesh { surface, heights, bounds, .. }: ChunkMesh) -> Chunk {
        let surface = surface.map(|buffer| self.engine_bytes(buffer));
        let mesh = mesh::array_mesh([mesh::chunk_surface(surface, bounds, Some(&self.material))]);
        target.node.cast::<MeshInstance3D>().set_mesh(&mesh);
        Chunk { mesh, heights }
    }
}

/// The level on which a family reads the land.
pub fn land_level(family: Tile) -> u32 {
    family.level - 1
}

pub fn compute_family(
    land: &Landscape,
    layout: &TileLayout,
    family: Tile,
    progress: &Progress,
) -> Result<Parts<ChunkMesh>, Cancelled> {
    let chunks = mesh_family(land, layout, family, progress)?;
    Ok(chunks.into_iter().enumerate().filter_map(|(index, chunk)| Some((index, chunk?))).collect())
}

impl Chunks {
    pub fn of_land(holder: TileHolder, layout: TileLayout, material: Gd<Material>) -> Self {
        let factory = ChunkFactory { material, shared_indices: RefCell::default(), uniforms: None };
        let source = move |land: &Landscape, family, progress: &Progress| {
            compute_family(land, &layout, family, progress)
        };
        Self::new(factory, holder, layout, |_, _, family| land_level(family), Arc::new(source))
    }

    pub fn material(&self) -> &Gd<Material> {
        &self.builder.factory.material
    }

    pub fn set_material(&mut self, material: Gd<Material>) {
        for chunk in self.tiles().flat_map(|tile| &tile.parts) {
            chunk.mesh.clone().surface_set_material(0, &material);
        }
        self.builder.factory.material = material;
        self.builder.factory.uniforms = None;
    }

    /// Sets the uniforms of `chunks.gdshaderinc`. They go straight to the server, so that no scene saves them.
    pub fn update_uniforms(&mut self, to_world: DAffine3) {
        let TileHolder { land, centre, .. } = &self.builder.holder;
        let top = self.planner.layout.top;
        let cell_size = f64::from(land.cell_size());
        let viewer = |(place, view): (DVec2, f64)| ((place - centre).extend(view) * cell_size).engine();
        let mut reaches = vec![f32::MAX; MAX_VIEWERS * MAX_LEVELS];
        for level in 0..top {
            for (viewer, (_, reach)) in self.planner.reaches(level).enumerate() {
                reaches[viewer * MAX_LEVELS + level as usize] = (reach * cell_size) as f32;
            }
        }
        let uniforms =
            Uniforms { to_world, viewers: self.planner.reaches(top).map(viewer).collect(), reaches };
        let factory = &mut self.builder.factory;
        if factory.uniforms.as_ref() == Some(&uniforms) {
            return;
        }
        let Uniforms { viewers, reaches, .. } = factory.uniforms.insert(uniforms);
        // Only endless land sinks away at the end of the view, and only its origin shifts.
        let (relief, origin) = if land.is_bounded() {
            (0.0, DVec2::ZERO)
        } else {
            let (low, high) = land.height_range();
            (high - low, (centre * cell_size).rem_euclid(DVec2::splat(PATTERN_PERIOD)))
        };
        for (name, value) in [
            ("karst_viewer_count", (viewers.len() as i64).to_variant()),
            ("karst_viewers", PackedVector3Array::from(viewers.as_slice()).to_variant()),
            ("karst_reaches", PackedFloat32Array::from(reaches.as_slice()).to_variant()),
            ("karst_to_terrain", to_world.inverse().engine().to_variant()),
            ("karst_relief", relief.to_variant()),
            ("karst_origin", origin.as_vec2().engine().to_variant()),
        ] {
            RenderingServer::singleton().material_set_param(factory.material.get_rid(), name, &value);
        }
    }
}
