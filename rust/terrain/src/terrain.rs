//! Settings that passed their checks, and generating from them.

use std::sync::Arc;

use glam::USizeVec2;
use karst_base::{Cancelled, Progress};

use crate::caves::Tunnels;
use crate::layers::{Base, Layer, LayerKind, Stage, Stages};
use crate::raster::Workers;
use crate::{ByteBuffer, CaveSettings, Heightfield, Landscape, World};

pub struct Terrain {
    pub(crate) base: Base,
    pub(crate) layers: Vec<Layer>,
    pub(crate) caves: Option<CaveSettings>,
    pub(crate) is_endless: bool,
    pub(crate) threads: usize,
}

impl Terrain {
    pub fn resolution(&self) -> USizeVec2 {
        self.base.window.size
    }

    /// The heights alone, as rows of 32-bit floats.
    pub fn heightmap<B: ByteBuffer>(&self, stages: &Stages, progress: &Progress) -> Result<B, Cancelled> {
        let mut bytes = B::with_len(self.resolution().element_product() * size_of::<f32>());
        let heights = bytemuck::cast_slice_mut(bytes.bytes_mut());
        if self.layers.is_empty() && !self.is_endless {
            progress.expect(self.resolution().y as u64);
            self.base.noise().fill(self.base.window, heights, self.threads, progress)?;
        } else {
            heights.copy_from_slice(&self.run(stages, progress, 0)?.0.heights.without_rim().values);
        }
        Ok(bytes)
    }

    /// It leaves `later_work` units of progress to the caller.
    pub fn generate(
        &self,
        stages: &Stages,
        progress: &Progress,
        later_work: u64,
    ) -> Result<Landscape, Cancelled> {
        let (stage, world) = self.run(stages, progress, later_work)?;
        let Stage { heights, maps } = Arc::unwrap_or_clone(stage);
        let Base { seed, window, cell_size, .. } = self.base;
        let clearing = |layer: &Layer| match &layer.kind {
            LayerKind::Flatten(flatten) => Some((flatten.clone(), layer.footprint.clone())),
            _ => None,
        };
        Ok(Landscape {
            clearings: self.layers.iter().filter_map(clearing).collect(),
            field: Heightfield::from_padded(window.size, cell_size, heights.values),
            maps,
            world,
            tunnels: self.caves.map(|caves| Tunnels::new(caves, seed)),
            first: window.first,
            seed,
            threads: self.threads,
        })
    }

    /// Its heights have a rim, and its maps have none.
    fn run(
        &self,
        stages: &Stages,
        progress: &Progress,
        later_work: u64,
    ) -> Result<(Arc<Stage>, Option<Arc<World>>), Cancelled> {
        if !self.is_endless {
            return Ok((
                stages.run(
                    &self.base,
                    &self.layers,
                    Workers { threads: self.threads, progress },
                    later_work,
                )?,
                None,
            ));
        }
        progress.expect(later_work);
        let (world, window) = (stages.world(self, progress)?, self.base.window.grown(1));
        let counted = if later_work == 0 { progress } else { &progress.silenced() };
        let Stage { heights, maps } = world.patch(0, window.first, window.size, self.threads, counted)?;
        let maps = maps.map(|maps| Arc::new(Arc::unwrap_or_clone(maps).without_rim()));
        Ok((Arc::new(Stage { heights, maps }), Some(world)))
    }
}
