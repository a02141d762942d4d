//! Which of a scatter's things a tile draws as impostors.
//!
//! Far away, only some are drawn, and those are wider. Each has a rank from 0 to 1, and `impostor.gdshader` shrinks it
//! away as the share that is kept at its distance falls to that. A tile leaves out those that it can never show.

use glam::{Mat4, Vec3};
use karst_base::{Cancelled, Progress, SettingError};
use rustc_hash::FxHashSet;

use crate::chunks::{Tile, TileLayout};
use crate::{Landscape, ScatterInstance, ScatterSettings};

/// A transform, the kind, the rank and two unused numbers.
pub const FLOATS_PER_IMPOSTOR: usize = 16;
pub const MAX_IMPOSTOR_KINDS: usize = 32;
/// The engine takes a buffer of so many well within a frame's budget.
const MAX_BATCH: usize = 4096;
const LEAST_KEPT: f32 = 0.15;
/// One is gone once its rank is this many times the share that is kept.
const SHRINKING: f32 = 1.2;
/// No impostor grows more than this many times.
const MOST_GROWTH: f32 = 2.6;

/// A MultiMesh's buffer, and the corners of a box around all of it.
pub struct ImpostorBatch {
    pub buffer: Vec<f32>,
    pub bounds: [Vec3; 2],
}

impl ScatterSettings {
    pub fn has_impostors(&self) -> bool {
        self.impostor_distance > 0.0 && self.impostor_distance < self.view_distance
    }

    /// Beyond this many metres, impostors thin out.
    pub fn thinning_distance(&self) -> f32 {
        (100.0 * self.spacing).max(4.0 * self.impostor_distance)
    }

    /// Only the tiles of level 0 have meshes. Tiles are small for their distance, so that each can be thinned for it.
    pub fn impostor_layout(&self, land: &Landscape, most: u64) -> Result<TileLayout, SettingError> {
        let plain = self.layout(land, most, true)?;
        let [near, spacing] =
            [self.impostor_distance, self.spacing].map(|metres| f64::from(metres / land.cell_size()));
        let side = (near / 3.0).max(8.0 * spacing).max(plain.view / 1024.0);
        let layout = TileLayout { side, reach: near.max(2.5 * side), ..plain };
        Ok(layout.stacked_to(plain.view / (1.5 * layout.reach)))
    }

    /// Places the things that a tile of an [`Self::impostor_layout`] can show.
    pub fn place_thinned(
        &self,
        land: &Landscape,
        layout: &TileLayout,
        tile: Tile,
        progress: &Progress,
    ) -> Result<Vec<ScatterInstance>, Cancelled> {
        let nearest = tile.level.checked_sub(1).map_or(0.0, |finer| layout.reach_of(finer) as f32);
        let nearness = (self.thinning_distance() / (nearest * land.cell_size())).min(1.0);
        let kept = (SHRINKING * (nearness * nearness.sqrt()).max(LEAST_KEPT)).min(1.0);
        let thinned = Self { density: self.density * kept, ..self.clone() };
        thinned.place(land, Self::land_level(land, layout, tile.level), layout.corners(tile), progress)
    }

    /// `reaches` tells for each kind how far it reaches from its foot.
    pub fn impostor_batches(
        &self,
        land: &Landscape,
        corners: crate::CellRect,
        places: &[ScatterInstance],
        reaches: &[f32],
    ) -> Vec<ImpostorBatch> {
        let origin = land.origin().as_dvec2();
        let edits = land.edits().instance_edits(self.edit_key, corners.map(|corner| corner + origin));
        let added: FxHashSet<u64> =
            edits.iter().filter(|(_, cell)| cell.is_some()).map(|(edit, _)| edit.id).collect();
        let batch = |places: &[ScatterInstance]| {
            let mut buffer = Vec::with_capacity(places.len() * FLOATS_PER_IMPOSTOR);
            let mut bounds = [Vec3::MAX, Vec3::MIN];
            for place in places {
                let kind = ScatterInstance::kind_of(place.id, reaches.len());
                // One that was added by hand is never thinned out.
                let rank = if added.contains(&place.id) { 0.0 } else { place.density_draw() / self.density };
                let foot = Vec3::from(place.transform.translation);
                let reach = MOST_GROWTH * reaches[kind] * place.transform.x_axis.length();
                buffer.extend_from_slice(&Mat4::from(place.transform).transpose().to_cols_array()[..12]);
                buffer.extend([kind as f32, rank, 0.0, 0.0]);
                bounds = [bounds[0].min(foot - reach), bounds[1].max(foot + reach)];
            }
            ImpostorBatch { buffer, bounds }
        };
        places.chunks(MAX_BATCH).map(batch).collect()
    }
}
