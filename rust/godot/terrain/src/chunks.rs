//! A terrain's chunks as nodes, and what their material must know.

use std::cell::RefCell;
use std::sync::Arc;

use glam::DAffine3;
use godot::classes::{ArrayMesh, Image, Material, MeshInstance3D, RenderingServer};
use godot::prelude::*;
use karst_base::{Cancelled, Progress};
use karst_terrain::chunks::{ChunkMesh, Layout, MAX_LEVELS, Tile, Words};
use karst_terrain::{Landscape, Raster};

use super::mesh;
use crate::streaming::{MAX_VIEWERS, Maker, Parts, Scenery, Site, Spot};
use karst_scene::convert::ToEngine;

pub type Chunks = Scenery<ChunkMaker>;

pub struct ChunkMaker {
    material: Gd<Material>,
    /// The indices that most chunks share, as the engine has them.
    usual_indices: RefCell<Option<(Words, PackedByteArray)>>,
    /// What the material was last told.
    told: Option<(DAffine3, Vec<Vector3>, Vec<f32>)>,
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

impl Maker for ChunkMaker {
    type Part = ChunkMesh;
    type Kept = Chunk;

    fn new_tile(&self) -> Gd<Node3D> {
        MeshInstance3D::new_alloc().upcast()
    }

    fn add(
        &self,
        Spot { node: tile, .. }: Spot,
        ChunkMesh { surface, heights, bounds, .. }: ChunkMesh,
    ) -> Chunk {
        let surface = surface.map(|words| {
            if Arc::strong_count(&words) == 1 {
                return mesh::bytes_of(words);
            }
            self.usual_indices.borrow_mut().take_if(|(known, _)| !Arc::ptr_eq(known, &words));
            self.usual_indices
                .borrow_mut()
                .get_or_insert_with(|| (words.clone(), mesh::bytes_of(words)))
                .1
                .clone()
        });
        let mesh = mesh::array_mesh([mesh::chunk_surface(surface, bounds, Some(&self.material))]);
        tile.clone().cast::<MeshInstance3D>().set_mesh(&mesh);
        Chunk { mesh, heights }
    }
}

/// The level on which a family reads the land.
pub fn level_of(family: Tile) -> u32 {
    family.level - 1
}

pub fn parts(
    land: &Landscape,
    layout: &Layout,
    family: Tile,
    progress: &Progress,
) -> Result<Parts<ChunkMesh>, Cancelled> {
    Ok(land
        .family(layout, family, progress)?
        .into_iter()
        .enumerate()
        .filter_map(|(index, chunk)| Some((index, chunk?)))
        .collect())
}

impl Chunks {
    pub fn of_land(site: Site, layout: Layout, material: Gd<Material>) -> Self {
        let land = site.land.clone();
        let source = move |family, progress: &Progress| parts(&land, &layout, family, progress);
        Self::new(
            ChunkMaker { material, usual_indices: RefCell::default(), told: None },
            site,
            layout,
            |_, _, family| level_of(family),
            source,
        )
    }

    pub fn set_material(&mut self, material: Gd<Material>) {
        self.members()
            .flat_map(|member| &member.kept)
            .for_each(|chunk| chunk.mesh.clone().surface_set_material(0, &material));
        (self.works.maker.material, self.works.maker.told) = (material, None);
    }

    /// Sets the uniforms of `chunks.gdshaderinc`. They go straight to the server, so that no scene saves them.
    pub fn tell_material(&mut self, to_world: DAffine3) {
        let (site, top) = (&self.works.site, self.plan.layout.top);
        let cell_size = f64::from(site.land.cell_size());
        let viewer =
            |(place, view): (glam::DVec2, f64)| ((place - site.centre).extend(view) * cell_size).engine();
        let (viewers, mut reaches) =
            (self.plan.reaches(top).map(viewer).collect(), vec![f32::MAX; MAX_VIEWERS * MAX_LEVELS]);
        for level in 0..top {
            for (viewer, (_, reach)) in self.plan.reaches(level).enumerate() {
                reaches[viewer * MAX_LEVELS + level as usize] = (reach * cell_size) as f32;
            }
        }
        let (now, maker) = ((to_world, viewers, reaches), &mut self.works.maker);
        if maker.told.as_ref() == Some(&now) {
            return;
        }
        let (_, viewers, reaches) = maker.told.insert(now);
        let relief = site.land.world().map_or(0.0, |world| world.height_range().1 - world.height_range().0);
        let pattern_shift = (site.centre * cell_size).rem_euclid(glam::DVec2::splat(32_768.0)).as_vec2();
        for (name, value) in [
            ("karst_viewer_count", (viewers.len() as i64).to_variant()),
            ("karst_viewers", PackedVector3Array::from(viewers.as_slice()).to_variant()),
            ("karst_reaches", PackedFloat32Array::from(reaches.as_slice()).to_variant()),
            ("karst_to_terrain", to_world.inverse().engine().to_variant()),
            ("karst_relief", relief.to_variant()),
            (
                "karst_origin",
                (Vector2::new(pattern_shift.x, pattern_shift.y) * f32::from(site.land.world().is_some()))
                    .to_variant(),
            ),
        ] {
            RenderingServer::singleton().material_set_param(maker.material.get_rid(), name, &value);
        }
    }
}
