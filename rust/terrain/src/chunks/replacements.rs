//! The loaded tiles that a change has outdated, and their successors from the workers.

use std::collections::VecDeque;

use karst_base::WorkQueue;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Tile;

/// Each part comes with the index of its tile within the family.
pub type Parts<P> = Vec<(usize, P)>;

/// New parts for one of a family's four tiles.
pub struct Replacement<P> {
    pub family: Tile,
    pub index: usize,
    pub parts: Vec<P>,
}

pub struct Replacements<P> {
    queue: WorkQueue<Tile, Parts<P>>,
    /// Each family has a bit for each of its tiles that is outdated.
    outdated: FxHashMap<Tile, u8>,
    /// These have changed again since a worker began them. Their results are still shown, so that a brush which is held
    /// down shows progress.
    overtaken: FxHashSet<Tile>,
    ready: VecDeque<Replacement<P>>,
}

impl<P: Send + 'static> Replacements<P> {
    pub fn new(queue: WorkQueue<Tile, Parts<P>>) -> Self {
        Self {
            queue,
            outdated: FxHashMap::default(),
            overtaken: FxHashSet::default(),
            ready: VecDeque::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.outdated.is_empty() && self.ready.is_empty()
    }

    /// The workers must have the new land already.
    pub fn add(&mut self, touched: Vec<(Tile, u8)>) {
        let started = self.queue.started();
        for (family, bits) in touched {
            *self.outdated.entry(family).or_default() |= bits;
            self.overtaken.extend(started.contains(&family).then_some(family));
        }
    }

    pub fn forget(&mut self, family: Tile) {
        self.outdated.remove(&family);
        self.ready.retain(|ready| ready.family != family);
    }

    /// Lists the outdated families, the finest first, since those are nearest to a viewer.
    pub fn families(&self) -> Vec<Tile> {
        let mut families: Vec<_> = self.outdated.keys().copied().collect();
        families.sort_by_key(|family| (family.level, family.place.to_array()));
        families
    }

    pub fn request(&self) {
        self.queue.set_requests(self.families());
    }

    /// Takes the parts of an outdated family. `is_newest` says that they are of the land as it is now.
    pub fn receive(&mut self, family: Tile, parts: Parts<P>, is_newest: bool) {
        let bits =
            if is_newest { self.outdated.remove(&family) } else { self.outdated.get(&family).copied() };
        let mut by_index: [Vec<P>; 4] = Default::default();
        parts.into_iter().for_each(|(index, part)| by_index[index].push(part));
        let wanted =
            by_index.into_iter().enumerate().filter(|(index, _)| bits.unwrap_or(0) >> index & 1 == 1);
        self.ready.extend(wanted.map(|(index, parts)| Replacement { family, index, parts }));
    }

    pub fn take_ready(&mut self) -> Option<Replacement<P>> {
        while self.ready.is_empty() {
            let (family, parts) = self.queue.take_finished()?;
            let is_newest = !self.overtaken.remove(&family);
            match parts {
                Ok(parts) => self.receive(family, parts, is_newest),
                // After a panic, which has been reported, the family stays as it was.
                Err(_) => self.forget(family),
            }
        }
        self.ready.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use glam::I64Vec2;

    use super::*;

    #[test]
    fn only_outdated_tiles_are_replaced_and_an_overtaken_family_stays_outdated() {
        let mut replacements = Replacements::new(WorkQueue::new(1, false, |_, _| Ok(Vec::new())));
        let [fine, coarse] = [1, 2].map(|level| Tile { level, place: I64Vec2::ZERO });
        replacements.add(vec![(coarse, 0b0001), (fine, 0b0100)]);
        assert_eq!(replacements.families(), [fine, coarse]);

        replacements.receive(fine, vec![(0, 'a'), (2, 'b')], false);
        let ready = replacements.take_ready().unwrap();
        assert_eq!((ready.family, ready.index, ready.parts), (fine, 2, vec!['b']));
        assert!(replacements.take_ready().is_none());
        assert_eq!(replacements.families(), [fine, coarse]);

        replacements.receive(fine, Vec::new(), true);
        assert_eq!(replacements.families(), [coarse]);
    }
}
