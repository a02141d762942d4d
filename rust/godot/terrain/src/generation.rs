//! All of a generation that can be done away from the main thread.

use std::sync::Arc;

use glam::DVec2;
use karst_base::{Cancelled, Progress, SettingError};
use karst_scene::last_error::Failure;
use karst_terrain::chunks::{
    ChunkMesh, MeshBuffer, Parts, Tile, TileLayout, ViewPlanner, Viewer, build_tiles, cave_surface,
};
use karst_terrain::cover::CoverSettings;
use karst_terrain::shading::erosion_texture;
use karst_terrain::{CaveMesh, ChangedArea, Landscape, LayerCache, Overlay, Surface};

use crate::body_shapes::{SquareParts, small_squares};
use crate::chunks::{compute_family, land_level};
use crate::collision::needs_tiles;
use crate::look::{FIRST_VIEW_SHARE, NewLook, compute_pages};
use crate::mesh::EngineBytes;
use crate::settings::{ChunkSettings, ValidatedSettings};

/// One viewer needs about this many families. The number serves only for the progress.
const EXPECTED_FAMILIES: u64 = 150;

/// The buffers of land that is drawn as one mesh.
pub struct WholeSurfaces {
    pub ground: Surface<EngineBytes>,
    pub caves: CaveMesh,
    pub cave_surface: Option<Surface<MeshBuffer>>,
}

impl WholeSurfaces {
    pub fn of(land: &Landscape, progress: &Progress) -> Result<Self, Cancelled> {
        let caves = land.window_caves(progress)?;
        Ok(Self {
            ground: Surface::build(land.field(), &caves.open, land.threads(), progress)?,
            cave_surface: (!caves.triangles.is_empty()).then(|| cave_surface(&caves, land.field())),
            caves,
        })
    }
}

pub enum Meshes {
    Whole(WholeSurfaces),
    /// These are the families that the viewers need and that the terrain does not have yet.
    Chunks(TileLayout, Vec<(Tile, Parts<ChunkMesh>)>),
}

/// The land that a terrain shows while it generates, of which a local change keeps most.
pub struct PreviousLand {
    pub land: Arc<Landscape>,
    pub centre: DVec2,
    pub chunks: Option<ChunkSettings>,
    pub loaded_families: Vec<Tile>,
}

pub struct GenerationRequest {
    pub settings: Result<ValidatedSettings, SettingError>,
    pub overlay: Overlay,
    pub cover: CoverSettings,
    pub needs_pages: bool,
    pub cache: LayerCache,
    /// These positions are in metres from the node.
    pub viewers: Vec<DVec2>,
    pub previous: Option<PreviousLand>,
    /// The one body of finite land is to be built over many frames.
    pub stages_body: bool,
}

pub struct GenerationResult {
    pub settings: ValidatedSettings,
    pub land: Arc<Landscape>,
    /// This is set if the land differs from the previous one only in some places.
    pub change: Option<ChangedArea>,
    pub look: NewLook,
    pub meshes: Meshes,
    /// The shapes for that body, if they were asked for and all of them are new.
    pub squares: Option<Vec<SquareParts>>,
}

impl GenerationRequest {
    pub fn run(self, progress: &Progress) -> Result<GenerationResult, Failure> {
        let settings = self.settings?;
        let later_work = settings.chunks.map_or(settings.terrain.resolution.y as u64, |_| EXPECTED_FAMILIES);
        let land = settings.terrain.check()?.with_overlay(self.overlay).generate(
            &self.cache,
            progress,
            later_work,
        )?;
        let land = Arc::new(land.with_cover(self.cover.cover_of(&settings.terrain, &land, land.centre())));
        let previous = self
            .previous
            .filter(|previous| previous.centre == land.centre() && previous.chunks == settings.chunks);
        let change = previous.as_ref().and_then(|previous| land.change_since(&previous.land));
        let meshes = match settings.chunks {
            None => Meshes::Whole(WholeSurfaces::of(&land, progress)?),
            Some(ChunkSettings { chunk_size, view_distance }) => {
                let mut planner = ViewPlanner::new(TileLayout::of_chunks(&land, chunk_size, view_distance));
                let layout = planner.layout;
                if let Some((previous, area)) = previous.zip(change.as_ref()) {
                    let kept = previous
                        .loaded_families
                        .into_iter()
                        .filter(|&family| !layout.is_touched(family, land_level(family), area));
                    kept.for_each(|family| planner.insert(family, ()));
                }
                let viewer = |&position| Viewer { place: land.cell_at(position), velocity: DVec2::ZERO };
                planner.update(&self.viewers.iter().map(viewer).collect::<Vec<_>>(), 0.0);
                let compute = |family, progress: &Progress| compute_family(&land, &layout, family, progress);
                Meshes::Chunks(
                    layout,
                    build_tiles(&land, &layout, planner.missing(), land_level, progress, compute)?,
                )
            }
        };
        let keeps_chunks = change.is_some() && settings.chunks.is_some();
        let pages = (self.needs_pages && !keeps_chunks).then(|| {
            let layout = settings.page_layout(&land);
            let viewers: Vec<_> = self.viewers.iter().map(|&position| land.cell_at(position)).collect();
            compute_pages(&land, &layout, &layout.wanted(&viewers, FIRST_VIEW_SHARE), progress)
        });
        let viewers = self.viewers.len();
        let look = NewLook {
            erosion_texels: erosion_texture(&land),
            pages: pages.transpose()?,
            viewers,
            keeps_chunks,
        };
        let is_staged =
            self.stages_body && change.is_none() && !needs_tiles(&land, settings.chunks.is_some());
        let squares = is_staged.then(|| small_squares(&land, &progress.uncounted())).transpose()?;
        settings.check_functions()?;
        Ok(GenerationResult { settings, land, change, look, meshes, squares })
    }
}
