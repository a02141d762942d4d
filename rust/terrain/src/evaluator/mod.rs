//! The two ways of turning layers into land, behind one interface.
//!
//! Finite land applies each layer to the whole terrain at once. Endless land applies all layers to one tile at a time.
//! The rest of the crate sees only an [`Evaluator`] and its [`Extent`].

mod endless;
mod erosion_plan;
mod finite;
mod interface;
mod layer_tiles;
mod stored_erosion;

use std::sync::{Arc, Mutex};

use karst_base::{Cancelled, lock};

use self::endless::EndlessLand;
pub(crate) use self::erosion_plan::check_erosion_cost;
use self::finite::LayerResults;
pub(crate) use self::interface::{Evaluator, Extent, LandRecipe};
use self::stored_erosion::StoredErosion;
use crate::DiskCache;
use crate::raster::Workers;

#[derive(Default)]
enum CachedLand {
    #[default]
    Nothing,
    Finite(LayerResults),
    Endless(Arc<EndlessLand>),
}

#[derive(Default)]
struct CacheState {
    land: CachedLand,
    computed_layers: usize,
}

/// Keeps what the last generation computed, so that an edit recomputes only from its layer on.
///
/// Clones share their memory, so work that is cancelled still leaves the layers that it finished.
#[derive(Clone, Default)]
pub struct LayerCache {
    state: Arc<Mutex<CacheState>>,
    stored: StoredErosion,
}

impl LayerCache {
    /// Has the results of erosion kept on disk too, or stops that.
    pub fn set_disk_cache(&self, cache: Option<Arc<DiskCache>>) {
        self.stored.set(cache);
    }

    /// Counts the layers of all generations so far that could not be taken from the cache.
    pub fn computed_layer_count(&self) -> usize {
        lock(&self.state).computed_layers
    }

    /// Announces its own units of progress and `later_work` more, which it leaves to the caller.
    pub(crate) fn evaluator(
        &self,
        recipe: &LandRecipe,
        workers: Workers,
        later_work: u64,
    ) -> Result<Arc<dyn Evaluator>, Cancelled> {
        if recipe.is_endless {
            workers.progress.set_total(later_work);
            let previous = match &lock(&self.state).land {
                CachedLand::Endless(land) => Some(Arc::clone(land)),
                _ => None,
            };
            let (land, computed_layers) = EndlessLand::new(recipe, previous, &self.stored, workers.progress)?;
            self.store(CachedLand::Endless(Arc::clone(&land)), computed_layers);
            return Ok(land);
        }
        let reused = match &lock(&self.state).land {
            CachedLand::Finite(results) => results.reusable_for(recipe),
            _ => None,
        };
        let keep = |results: &LayerResults| self.store(CachedLand::Finite(results.clone()), 1);
        let land = finite::evaluate(recipe, reused, &self.stored, workers, later_work, keep)?;
        if recipe.layers.is_empty() {
            self.store(CachedLand::Nothing, 0);
        }
        Ok(Arc::new(land))
    }

    fn store(&self, land: CachedLand, computed_layers: usize) {
        let mut state = lock(&self.state);
        state.land = land;
        state.computed_layers += computed_layers;
    }
}
