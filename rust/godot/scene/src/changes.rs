//! Tells those who depend on a terrain, a scatter or a level where it has changed.

use std::collections::VecDeque;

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

    /// Returns boxes that enclose all that has changed since an earlier revision.
    fn changed_since(&self, _revision: u64) -> Vec<Region> {
        vec![EVERYWHERE]
    }
}

/// Remembers where a source's last few changes were.
#[derive(Default)]
pub struct ChangeHistory {
    revision: u64,
    /// The newest change comes first.
    changes: VecDeque<Vec<Region>>,
}

impl ChangeHistory {
    /// A reader that is more changes behind than this starts over.
    const LENGTH: usize = 1024;

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn record(&mut self, regions: Vec<Region>) {
        self.revision += 1;
        self.changes.push_front(regions);
        self.changes.truncate(Self::LENGTH);
    }

    pub fn since(&self, revision: u64) -> Vec<Region> {
        match self.revision.checked_sub(revision).filter(|&count| count <= self.changes.len() as u64) {
            Some(count) => self.changes.iter().take(count as usize).flatten().copied().collect(),
            None => vec![EVERYWHERE],
        }
    }
}

/// Remembers the revision at which it last saw each source.
#[derive(Default)]
pub struct ChangeTracker(Vec<(InstanceId, u64)>);

impl ChangeTracker {
    /// What has changed since the last call. A source that has come or gone counts as a change everywhere.
    pub fn poll<T: ChangeSource + ?Sized>(&mut self, sources: &[Box<T>]) -> Vec<Region> {
        let Some(changes) = self.poll_by_source(sources) else { return vec![EVERYWHERE] };
        let mut regions: Vec<Region> = changes.into_iter().map(|(_, region)| region).collect();
        regions.dedup();
        regions
    }

    /// Like [`Self::poll`], but names the source of each box. `None` stands for a change everywhere.
    pub fn poll_by_source<T: ChangeSource + ?Sized>(
        &mut self,
        sources: &[Box<T>],
    ) -> Option<Vec<(InstanceId, Region)>> {
        let mut before = std::mem::take(&mut self.0);
        let mut changes = Vec::new();
        for source in sources {
            let Some(revision) = source.revision() else { continue };
            let id = source.id();
            self.0.push((id, revision));
            let known = before.iter().position(|(known, _)| *known == id);
            match known.map(|index| before.swap_remove(index).1) {
                Some(known) if known == revision => {}
                Some(known) => {
                    changes.extend(source.changed_since(known).into_iter().map(|region| (id, region)))
                }
                None => changes.push((id, EVERYWHERE)),
            }
        }
        let is_local = before.is_empty() && changes.iter().all(|(_, region)| *region != EVERYWHERE);
        is_local.then_some(changes)
    }
}
