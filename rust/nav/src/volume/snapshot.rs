//! What a search takes along to another thread.

use std::sync::Arc;

use super::{NavQuery, NavVolume};
use crate::{Guide, SearchSettings, Searcher};

/// This holds all that a search on another thread needs of a grid.
pub struct QuerySnapshot {
    pub volume: Arc<NavVolume>,
    pub settings: SearchSettings,
    pub guide: Option<Arc<Guide>>,
    pub radius: f64,
}

impl QuerySnapshot {
    /// Also gives the searcher the guide. Returns `None` if the settings or the radius do not suit the volume.
    pub fn query(&self, searcher: &mut Searcher) -> Option<NavQuery<'_>> {
        searcher.guide.clone_from(&self.guide);
        self.volume.query(self.settings, self.radius).ok()
    }
}
