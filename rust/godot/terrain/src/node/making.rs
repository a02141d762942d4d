//! All of a generation that can be done away from the main thread.

use std::sync::Arc;

use glam::DVec2;
use godot::builtin::PackedByteArray;
use karst_base::{Cancelled, Progress};
use karst_terrain::chunks::{ChunkMesh, Layout, Plan, Tile, Viewer, Words, cave_surface};
use karst_terrain::layers::Stages;
use karst_terrain::{ByteBuffer, Carved, Landscape, Surface};

use super::settings::Described;
use crate::chunks;
use crate::streaming::Parts;
use karst_scene::last_error::Failure;

/// About as many as one viewer needs, for the progress.
const FAMILIES_EXPECTED: u64 = 150;

/// Land as one mesh.
pub struct Whole<B> {
    pub ground: Surface<B>,
    pub caves: Carved,
    pub cave_surface: Option<Surface<Words>>,
}

impl<B: ByteBuffer> Whole<B> {
    pub fn of(land: &Landscape, progress: &Progress) -> Result<Self, Cancelled> {
        let caves = land.whole_caves(progress)?;
        Ok(Self {
            ground: Surface::build(&land.field, &caves.open, land.threads(), progress)?,
            cave_surface: (!caves.triangles.is_empty()).then(|| cave_surface(&caves, &land.field)),
            caves,
        })
    }
}

impl<B> Whole<B> {
    pub fn in_engine(self, convert: impl Fn(B) -> PackedByteArray) -> Whole<PackedByteArray> {
        Whole { ground: self.ground.map(convert), caves: self.caves, cave_surface: self.cave_surface }
    }
}

pub enum Drawn<B> {
    Whole(Whole<B>),
    /// With the families around the viewers.
    Chunks(Layout, Vec<(Tile, Parts<ChunkMesh>)>),
}

pub struct Made<B> {
    pub described: Described,
    pub land: Arc<Landscape>,
    pub shading: Option<Vec<u8>>,
    pub drawn: Drawn<B>,
}

impl<B: ByteBuffer> Made<B> {
    /// The viewers are in metres from the terrain's centre.
    pub fn of(
        described: Described,
        stages: &Stages,
        viewers: &[DVec2],
        progress: &Progress,
    ) -> Result<Self, Failure> {
        let later_work = if described.chunks.is_some() {
            FAMILIES_EXPECTED
        } else {
            described.settings.resolution.y as u64
        };
        let land = Arc::new(described.settings.check()?.generate(stages, progress, later_work)?);
        let shading = land.maps.as_ref().map(|maps| maps.shading(land.cell_size()));
        let drawn = match described.chunks {
            None => Drawn::Whole(Whole::of(&land, progress)?),
            Some((chunk_size, view_distance)) => {
                let mut plan = Plan::<()>::new(Layout::of_chunks(&land, chunk_size, view_distance));
                let viewer = |&metres| Viewer { place: land.cell_at(metres), velocity: DVec2::ZERO };
                plan.look(&viewers.iter().map(viewer).collect::<Vec<_>>(), 0.0);
                let parts =
                    |family, progress: &Progress| chunks::parts(&land, &plan.layout, family, progress);
                Drawn::Chunks(
                    plan.layout,
                    land.for_tiles(&plan.layout, plan.missing(), chunks::level_of, progress, parts)?,
                )
            }
        };
        Ok(Self { described, land, shading, drawn })
    }

    pub fn in_engine(self, convert: impl Fn(B) -> PackedByteArray) -> Made<PackedByteArray> {
        let drawn = match self.drawn {
            Drawn::Whole(whole) => Drawn::Whole(whole.in_engine(convert)),
            Drawn::Chunks(layout, families) => Drawn::Chunks(layout, families),
        };
        Made { described: self.described, land: self.land, shading: self.shading, drawn }
    }
}
