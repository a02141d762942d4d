//! Which tiles to build, to show and to drop.
//!
//! They come and go in families of four, each known by the tile that it fills. If a family is late, its level's
//! reach draws back in front of it and then grows again, so that lateness never shows as a hole or a jump.

use glam::DVec2;
use rustc_hash::FxHashMap;

use super::{MAX_LEVELS, Tile, TileLayout};

/// A family is built within this many of its level's reaches, and dropped beyond the next.
const BUILD_WITHIN: f64 = 1.1;
const DROP_BEYOND: f64 = 1.3;
const SECONDS_AHEAD: f64 = 1.5;
/// The share of a reach that comes back in a second.
const REGROWTH: f64 = 1.2;

/// Its units are cells and seconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Viewer {
    pub place: DVec2,
    pub velocity: DVec2,
}

impl Viewer {
    /// Returns where it is, and where it is going.
    fn places(&self, reach: f64) -> [DVec2; 2] {
        [self.place, self.place + (self.velocity * SECONDS_AHEAD).clamp_length_max(reach)]
    }
}

pub struct ViewPlanner<F> {
    pub layout: TileLayout,
    /// Each family is kept with a bit for each of its four tiles that is shown.
    loaded: FxHashMap<Tile, (F, u8)>,
    viewers: Vec<Viewer>,
    /// For each viewer and level, the share of its reach that is in use.
    shares: Vec<[f64; MAX_LEVELS]>,
    missing: Vec<Tile>,
    stale: Vec<Tile>,
}

impl<F> ViewPlanner<F> {
    pub fn new(layout: TileLayout) -> Self {
        let (loaded, viewers, shares, missing, stale) = Default::default();
        Self { layout, loaded, viewers, shares, missing, stale }
    }

    /// Takes the viewers as they are `seconds` after the last call.
    pub fn update(&mut self, viewers: &[Viewer], seconds: f64) {
        let layout = self.layout;
        let mut missing = FxHashMap::<Tile, f64>::default();
        self.viewers = viewers.to_vec();
        self.shares.resize(viewers.len(), [1.0; MAX_LEVELS]);
        for (viewer, shares) in viewers.iter().zip(&mut self.shares) {
            let mut above = f64::INFINITY;
            for level in (0..=layout.top).rev() {
                let reach = layout.reach_of(level);
                let share = &mut shares[level as usize];
                // Finite land's top level is all there is to see from afar, however far.
                let scale = reach.min(1e18);
                *share = (*share + REGROWTH * seconds).min(1.0).min(above / scale);
                let [here, ahead] = viewer.places(reach);
                let near = |from| layout.tiles_near(level + 1, from, BUILD_WITHIN * reach);
                let families = near(here).chain((ahead != here).then(|| near(ahead)).into_iter().flatten());
                for family in families.filter(|family| !self.loaded.contains_key(family)) {
                    let remoteness = layout.distance(family, here) / scale;
                    *share = share.min(remoteness);
                    missing
                        .entry(family)
                        .and_modify(|known| *known = known.min(remoteness))
                        .or_insert(remoteness);
                }
                above = (*share * scale) * if level == layout.top { 1.0 } else { 0.5 };
            }
        }
        let mut missing: Vec<_> = missing.into_iter().collect();
        let rank = |(tile, _): &(Tile, f64)| (std::cmp::Reverse(tile.level), tile.place.to_array());
        missing.sort_by(|a, b| a.1.total_cmp(&b.1).then(rank(a).cmp(&rank(b))));
        self.missing = missing.into_iter().map(|(tile, _)| tile).collect();
        self.stale = self.loaded.keys().copied().filter(|&family| !self.is_near(family)).collect();
    }

    /// Families are sorted by their distance in reaches of their own level. None comes before the family above it.
    pub fn missing(&self) -> &[Tile] {
        &self.missing
    }

    pub fn is_near(&self, family: Tile) -> bool {
        let reach = self.layout.reach_of(family.level - 1);
        let mut places = self.viewers.iter().flat_map(|viewer| viewer.places(reach));
        places.any(|from| self.layout.distance(family, from) < DROP_BEYOND * reach)
    }

    /// Whether every family is loaded, and is shown as far as it should be.
    pub fn is_complete(&self) -> bool {
        self.missing.is_empty() && self.shares.as_flattened().iter().all(|&share| share >= 1.0)
    }

    /// How far a level is shown around each viewer.
    pub fn reaches(&self, level: u32) -> impl Iterator<Item = (DVec2, f64)> {
        let reach = self.layout.reach_of(level).min(1e18);
        self.viewers
            .iter()
            .zip(&self.shares)
            .map(move |(viewer, shares)| (viewer.place, shares[level as usize] * reach))
    }

    fn is_in_reach(&self, family: Tile) -> bool {
        let is_within = |(from, reach)| self.layout.distance(family, from) < reach;
        family.level > 0 && self.reaches(family.level - 1).any(is_within) && self.loaded.contains_key(&family)
    }

    /// Calls `set_shown` for each member of a family that is now to be shown or hidden. All start hidden.
    pub fn show(&mut self, mut set_shown: impl FnMut(&mut F, usize, bool)) {
        let shown = |family: Tile| {
            let members = family.children().into_iter().enumerate();
            let is_in_view = |member| {
                self.viewers
                    .iter()
                    .any(|viewer| self.layout.distance(member, viewer.place) < self.layout.view)
            };
            let bits = members
                .map(|(index, member)| u8::from(is_in_view(member) && !self.is_in_reach(member)) << index);
            if self.is_in_reach(family) { bits.sum() } else { 0 }
        };
        let now = self.loaded.iter().map(|(&family, (_, before))| (family, *before, shown(family)));
        for (family, before, now) in now.filter(|(_, before, now)| before != now).collect::<Vec<_>>() {
            if let Some((members, bits)) = self.loaded.get_mut(&family) {
                *bits = now;
                let changed = (0..4).filter(|index| (before ^ now) >> index & 1 == 1);
                changed.for_each(|index| set_shown(members, index, now >> index & 1 == 1));
            }
        }
    }

    pub fn has(&self, family: Tile) -> bool {
        self.loaded.contains_key(&family)
    }

    pub fn get(&self, family: Tile) -> Option<&F> {
        self.loaded.get(&family).map(|(members, _)| members)
    }

    /// Returns a family, and a bit for each of its four tiles that is shown.
    pub fn get_mut(&mut self, family: Tile) -> Option<(&mut F, u8)> {
        self.loaded.get_mut(&family).map(|(members, shown)| (members, *shown))
    }

    /// The family must not be loaded yet.
    pub fn insert(&mut self, family: Tile, members: F) {
        self.loaded.insert(family, (members, 0));
        self.missing.retain(|missing| *missing != family);
    }

    pub fn remove(&mut self, family: Tile) -> Option<F> {
        self.stale.retain(|stale| *stale != family);
        self.loaded.remove(&family).map(|(tiles, _)| tiles)
    }

    pub fn take_stale(&mut self) -> Option<(Tile, F)> {
        let family = self.stale.pop()?;
        Some((family, self.loaded.remove(&family)?.0))
    }

    pub fn families(&self) -> impl Iterator<Item = (Tile, &F)> {
        self.loaded.iter().map(|(&family, (members, _))| (family, members))
    }
}
