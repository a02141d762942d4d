//! Tells those who depend on a terrain, a scatter or a level where it has changed.

use glam::DVec3;
use godot::prelude::*;

/// A global box, as its lowest and its highest corner.
pub type Region = [DVec3; 2];

pub const EVERYWHERE: Region = [DVec3::NEG_INFINITY, DVec3::INFINITY];

/// A node whose geometry can change.
pub trait ChangeSource {
    fn id(&self) -> InstanceId;

    /// Grows with each change. `None` while the node has no geometry.
    fn revision(&self) -> Option<u64>;

    /// Encloses all that has changed since an earlier revision. `None` if the geometry is the same.
    fn changed_since(&self, _revision: u64) -> Option<Region> {
        Some(EVERYWHERE)
    }
}

/// Remembers the revision at which it last saw each source.
#[derive(Default)]
pub struct ChangeTracker(Vec<(InstanceId, u64)>);

impl ChangeTracker {
    /// What has changed since the last call. A source that has come or gone counts as a change everywhere.
    pub fn poll<T: ChangeSource + ?Sized>(&mut self, sources: &[Box<T>]) -> Vec<Region> {
        let mut before = std::mem::take(&mut self.0);
        let mut regions = Vec::new();
        for source in sources {
            let Some(revision) = source.revision() else { continue };
            self.0.push((source.id(), revision));
            let known = before.iter().position(|(id, _)| *id == source.id());
            match known.map(|index| before.swap_remove(index).1) {
                Some(known) if known == revision => {}
                Some(known) => regions.extend(source.changed_since(known)),
                None => regions.push(EVERYWHERE),
            }
        }
        if !before.is_empty() || regions.contains(&EVERYWHERE) {
            return vec![EVERYWHERE];
        }
        regions.dedup();
        regions
    }
}
