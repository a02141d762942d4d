//! What a grass's properties say, and the MultiMeshes that come of that.

use std::cell::Cell;
use std::sync::Arc;

use godot::classes::geometry_instance_3d::{GiMode, ShadowCastingSetting};
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{Material, Mesh, MultiMesh, MultiMeshInstance3D};
use godot::prelude::*;
use karst_base::{Progress, SettingError, check_range};
use karst_godot_terrain::streaming::{PartTarget, TileFactory, TileHolder, VisibleTiles};
use karst_godot_terrain::{ProceduralTerrain, PropertyReader, TerrainView};
use karst_scene::convert::{ToEngine, precise};
use karst_terrain::chunks::{Tile, TileLayout};
use karst_terrain::grass::{GrassSettings, PlantSize, TuftBatch, TuftRanges};
use karst_terrain::{Landscape, masks};

use super::KarstGrass;
use super::look::Look;

/// The number of tufts that a tile draws changes in steps of this many, so that it seldom does.
const DRAWN_STEP: usize = 16;

pub type GrassTiles = VisibleTiles<GrassFactory>;

/// All that takes new tiles when it changes.
#[derive(Clone, PartialEq)]
pub struct GrassRecipe {
    pub settings: GrassSettings,
    pub layout: TileLayout,
    mesh: Option<Gd<Mesh>>,
    materials: Vec<Option<Gd<Material>>>,
    casts_shadows: bool,
}

fn size_of(mesh: &Gd<Mesh>) -> Result<PlantSize, SettingError> {
    let bounds = mesh.get_aabb();
    let furthest = bounds.position.abs().coord_max(bounds.end().abs());
    Ok(PlantSize {
        height: check_range("the height of mesh above its origin", bounds.end().y, 1e-4..=1e6)?,
        radius: check_range("the radius of mesh", furthest.x.max(furthest.z), 0.0..=100.0 * bounds.end().y)?,
    })
}

impl GrassRecipe {
    pub fn read(
        grass: &Gd<KarstGrass>,
        terrain: &Gd<ProceduralTerrain>,
        view: &TerrainView,
    ) -> Result<Self, SettingError> {
        let node = grass.bind();
        let mut settings = GrassSettings::default();
        let mut reader = PropertyReader::new(grass.clone().upcast(), &node.pictures);
        reader.terrain = terrain.clone().upcast();
        reader.read_owner(&mut settings)?;
        node.style()?;
        settings.plant = node.mesh.as_ref().map(size_of).transpose()?;
        let layout = settings.layout(&view.land)?;
        settings.move_shapes_to_land(&view.land, view.centre);
        if let Some(recipe) = &node.recipe {
            settings.keep_shapes_of(&recipe.settings);
        }
        let materials = |mesh: &Gd<Mesh>| {
            (0..mesh.get_surface_count()).map(|surface| mesh.surface_get_material(surface)).collect()
        };
        Ok(Self {
            settings,
            layout,
            mesh: node.mesh.clone(),
            materials: node.mesh.as_ref().map(materials).unwrap_or_default(),
            casts_shadows: node.casts_shadows,
        })
    }

    pub fn mask_warning(&self, land: &Landscape) -> Option<String> {
        let cover = land.cover();
        let missing_index =
            || masks::missing_index(&self.settings.masks, cover.biome_count(), cover.surface_count());
        Some(format!("It needs {}.", masks::missing_input(&self.settings.masks).or_else(missing_index)?))
    }

    pub fn tiles(&self, holder: TileHolder) -> GrassTiles {
        let Self { settings, layout, .. } = self.clone();
        let source = move |land: &Landscape, family: Tile, progress: &Progress| {
            let tiles = settings.place(land, &layout, family, progress)?;
            let grown = tiles.into_iter().enumerate().filter(|(_, tufts)| !tufts.is_empty());
            Ok(grown.map(|(index, tufts)| (index, TuftBatch::new(&settings, &layout, tufts))).collect())
        };
        let look =
            self.mesh.as_ref().map_or_else(Look::of_blades, |mesh| Look::of_mesh(mesh, &self.materials));
        GrassTiles::new(
            GrassFactory { look, casts_shadows: self.casts_shadows },
            holder,
            layout,
            |_, layout, family| GrassSettings::land_level(layout, family),
            Arc::new(source),
        )
    }
}

pub struct Batch {
    multimesh: Gd<MultiMesh>,
    pub ranges: TuftRanges,
    drawn_count: Cell<usize>,
}

/// Spares the renderer the tufts that have shrunk away for all viewers, whose positions are global.
pub fn draw_only_grown(tiles: &GrassTiles, view: &TerrainView, viewers: &[Vector3]) {
    let to_terrain = view.to_world.inverse();
    let viewers: Vec<_> =
        viewers.iter().map(|&viewer| to_terrain.transform_point3(precise(viewer))).collect();
    for tile in tiles.tiles() {
        let middle = precise(tiles.builder.holder.position_of(&tiles.planner.layout, tile.tile));
        for batch in &tile.parts {
            let seen = viewers.iter().map(|viewer| batch.ranges.count_seen_from((viewer - middle).as_vec3()));
            let count = seen.max().unwrap_or(0).next_multiple_of(DRAWN_STEP).min(batch.ranges.count());
            if batch.drawn_count.replace(count) != count {
                batch.multimesh.clone().set_visible_instance_count(count as i32);
            }
        }
    }
}

pub struct GrassFactory {
    pub look: Look,
    casts_shadows: bool,
}

impl TileFactory for GrassFactory {
    type Part = TuftBatch;
    type Added = Batch;

    fn new_node(&self) -> Gd<Node3D> {
        let mut node = MultiMeshInstance3D::new_alloc();
        node.set_gi_mode(GiMode::DISABLED);
        if !self.casts_shadows {
            node.set_cast_shadows_setting(ShadowCastingSetting::OFF);
        }
        node.upcast()
    }

    fn add(&self, target: PartTarget, TuftBatch { buffer, bounds: [low, high], ranges }: TuftBatch) -> Batch {
        let count = ranges.count();
        let mut multimesh = MultiMesh::new_gd();
        multimesh.set_transform_format(TransformFormat::TRANSFORM_3D);
        multimesh.set_use_custom_data(true);
        multimesh.set_custom_aabb(Aabb::new(low.engine(), (high - low).engine()));
        multimesh.set_mesh(self.look.mesh_of(target.tile.level));
        multimesh.set_instance_count(count as i32);
        multimesh.set_buffer(&buffer.into());
        target.node.cast::<MultiMeshInstance3D>().set_multimesh(&multimesh);
        Batch { multimesh, ranges, drawn_count: Cell::new(count) }
    }

    fn replace(&self, target: PartTarget, _: &[Batch], parts: Vec<TuftBatch>) -> Vec<Batch> {
        target.node.clone().cast::<MultiMeshInstance3D>().set_multimesh(Gd::null_arg());
        parts.into_iter().map(|part| self.add(target.clone(), part)).collect()
    }
}
