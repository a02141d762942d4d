//! Settings that have passed their checks, and generating land from them.

use std::sync::{Arc, OnceLock};

use glam::USizeVec2;
use karst_base::{Cancelled, Progress};

use crate::caves::Tunnels;
use crate::channels::{Channels, Selection};
use crate::evaluator::{LandRecipe, LayerCache};
use crate::layers::FlattenLayer;
use crate::noise::Window;
use crate::raster::Workers;
use crate::sampler::Sampler;
use crate::{ByteBuffer, CaveSettings, Geography, GeographySettings, Heightfield, Landscape, Overlay};

pub struct TerrainGenerator {
    pub(crate) recipe: LandRecipe,
    /// The world cells that `resolution` and `offset` select.
    pub(crate) window: Window,
    /// The footprints of these layers are counted from the middle of the window.
    pub(crate) clearings: Vec<FlattenLayer>,
    pub(crate) caves: Option<CaveSettings>,
    pub(crate) threads: usize,
    pub(crate) is_coarse: bool,
    pub(crate) geography: GeographySettings,
    /// Its geography is that of earlier land, which is taken over as far as it still holds.
    pub(crate) overlay: Overlay,
}

impl TerrainGenerator {
    pub fn with_overlay(self, overlay: Overlay) -> Self {
        Self { overlay, ..self }
    }

    pub fn resolution(&self) -> USizeVec2 {
        self.window.size
    }

    /// Generates only the window's heights, as rows of 32-bit floats.
    pub fn heightmap<B: ByteBuffer>(&self, cache: &LayerCache, progress: &Progress) -> Result<B, Cancelled> {
        let mut bytes = B::with_len(self.resolution().element_product() * size_of::<f32>());
        let heights = bytemuck::cast_slice_mut(bytes.bytes_mut());
        if self.recipe.layers.is_empty()
            && !self.recipe.is_endless
            && self.overlay.is_empty()
            && self.geography.is_empty()
        {
            // Plain noise is so quick that a copy would double its time, so it is written in place.
            progress.set_total(self.resolution().y as u64);
            self.recipe.base.noise().fill(self.window, heights, self.threads, progress)?;
        } else {
            let land = self.generate(cache, progress, 0)?;
            heights.iter_mut().zip(land.field().rows().flatten()).for_each(|(own, height)| *own = *height);
        }
        Ok(bytes)
    }

    /// Leaves `later_work` units of progress to the caller.
    pub fn generate(
        &self,
        cache: &LayerCache,
        progress: &Progress,
        later_work: u64,
    ) -> Result<Landscape, Cancelled> {
        let (sampler, padded) = self.sample_window(cache, progress, later_work)?;
        let base = self.recipe.base;
        let land = Landscape {
            layers_field: Heightfield::from_padded(padded.heights.clone(), base.cell_size),
            field: OnceLock::new(),
            padded_window: padded,
            first: self.window_on(&sampler).first,
            sampler,
            recipe: Arc::new(self.recipe.clone()),
            tunnels: self.caves.map(|caves| Arc::new(Tunnels::new(caves, base.seed))),
            clearings: self.clearings.as_slice().into(),
            cover: Arc::default(),
            threads: self.threads,
            is_coarse: self.is_coarse,
        };
        let workers = Workers { threads: self.threads, progress: &progress.uncounted() };
        let geography = Geography::plan(&self.geography, &land, workers)?;
        Ok(land.with_overlay(Overlay { geography, ..self.overlay.clone() }))
    }

    fn window_on(&self, sampler: &Sampler) -> Window {
        Window { first: self.window.first - sampler.extent.origin, size: self.window.size }
    }

    /// The channels have one more vertex on every side than the window, and lack the overlay.
    fn sample_window(
        &self,
        cache: &LayerCache,
        progress: &Progress,
        later_work: u64,
    ) -> Result<(Sampler, Channels), Cancelled> {
        let workers = Workers { threads: self.threads, progress };
        let mut sampler =
            Sampler::new(cache.evaluator(&self.recipe, workers, later_work)?, self.recipe.base.cell_size);
        let window = self.window_on(&sampler);
        // Reading the window counts as progress only when no larger work follows.
        let progress = if later_work == 0 { progress } else { &progress.uncounted() };
        let padded = sampler.sample(0, window.grown(1), Selection::All, Workers { progress, ..workers })?;
        sampler.overlay = self.overlay.clone();
        Ok((sampler, padded))
    }
}
