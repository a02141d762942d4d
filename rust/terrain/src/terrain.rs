//! Settings that passed their checks, and generating from them.

use std::sync::Arc;

use glam::USizeVec2;
use karst_base::{Cancelled, Progress};

use crate::layers::{Base, Layer, Stage, Stages};
use crate::raster::Workers;
use crate::{ByteBuffer, ErosionMaps, Heightfield, Surface};

pub struct Terrain {
    pub(crate) base: Base,
    pub(crate) layers: Vec<Layer>,
    pub(crate) threads: usize,
}

pub struct Generated<B> {
    pub field: Heightfield,
    pub surface: Surface<B>,
    /// Those of the last erosion layer.
    pub maps: Option<Arc<ErosionMaps>>,
}

impl Terrain {
    pub fn resolution(&self) -> USizeVec2 {
        self.base.window.size
    }

    /// The heights alone, as rows of 32-bit floats.
    pub fn heightmap<B: ByteBuffer>(&self, stages: &Stages, progress: &Progress) -> Result<B, Cancelled> {
        let mut bytes = B::with_len(self.resolution().element_product() * size_of::<f32>());
        let heights = bytemuck::cast_slice_mut(bytes.bytes_mut());
        if self.layers.is_empty() {
            progress.expect(self.resolution().y as u64);
            self.base.noise().fill(self.base.window, heights, self.threads, progress)?;
        } else {
            heights.copy_from_slice(&self.run(stages, progress, 0)?.heights.without_rim().values);
        }
        Ok(bytes)
    }

    pub fn generate<B: ByteBuffer>(
        &self,
        stages: &Stages,
        progress: &Progress,
    ) -> Result<Generated<B>, Cancelled> {
        let Stage { heights, maps } =
            Arc::unwrap_or_clone(self.run(stages, progress, self.resolution().y)?);
        let field = Heightfield::from_padded(self.resolution(), self.base.cell_size, heights.values);
        let surface = Surface::build(&field, self.threads, progress)?;
        Ok(Generated { field, surface, maps })
    }

    fn run(&self, stages: &Stages, progress: &Progress, later_work: usize) -> Result<Arc<Stage>, Cancelled> {
        stages.run(&self.base, &self.layers, Workers { threads: self.threads, progress }, later_work as u64)
    }
}
