//! Takes the results of erosion from a disk cache, where a terrain has one.

use std::sync::{Arc, Mutex};

use karst_base::{Cancelled, lock};

use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::disk_cache::CacheKey;
use crate::erosion::ErosionLayer;
use crate::fields::Source;
use crate::{DiskCache, Raster};

/// Clones share the choice of cache, so that land which is kept follows it too.
#[derive(Clone, Default)]
pub struct StoredErosion(Arc<Mutex<Option<Arc<DiskCache>>>>);

/// All that a result depends on.
pub struct ErosionInputs<'a> {
    pub layer: &'a ErosionLayer,
    pub canvas: &'a Canvas<'a>,
    /// This is `None` for a whole terrain.
    pub scale: Option<u32>,
    pub rasters: Vec<&'a Raster>,
}

/// The place of one result in the cache, if there is one.
pub struct Slot(Option<(Arc<DiskCache>, CacheKey)>);

impl StoredErosion {
    pub fn set(&self, cache: Option<Arc<DiskCache>>) {
        *lock(&self.0) = cache;
    }

    pub fn slot(&self, ErosionInputs { layer, canvas, scale, rasters }: ErosionInputs) -> Slot {
        let cache = lock(&self.0).clone();
        Slot(cache.map(|cache| {
            let Canvas { window, cell_size, seed, centre, home_cells, stride, workers: _ } = *canvas;
            let numbers = ErosionLayer { hardness_image: Source::default(), ..layer.clone() };
            let settings =
                format!("{:?}", (numbers, scale, window, cell_size, seed, centre, home_cells, stride));
            (cache, CacheKey::new(&settings, rasters.into_iter().chain(layer.hardness_image.data.as_deref())))
        }))
    }
}

impl Slot {
    pub fn get_or_compute(
        self,
        canvas: &Canvas,
        compute: impl FnOnce() -> Result<Channels, Cancelled>,
    ) -> Result<Channels, Cancelled> {
        let Some((cache, key)) = self.0 else { return compute() };
        if let Some(land) = cache.load(&key, canvas.size()) {
            return Ok(land);
        }
        let land = compute()?;
        cache.store(&key, &land);
        Ok(land)
    }
}
