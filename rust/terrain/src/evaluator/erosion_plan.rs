//! Finds which of erosion's tiles a piece of endless land depends on.
//!
//! A tile needs the tiles around it on the level above, and the land below it on both levels. Under a second erosion
//! layer, each tile therefore needs many of the first, and the cost grows much faster than the number of layers.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use glam::{I64Vec2, USizeVec2};
use karst_base::SettingError;

use crate::erosion::ErosionLayer;
use crate::layers::{Layer, LayerKind};
use crate::noise::Window;
use crate::tiles::{Lattice, TileKey};

/// These lengths are even, so that a tile's corners are cells of the level above.
pub const ERODED_TILES: Lattice = Lattice { pitch: 192, fade: 24, margin: 40 };
/// Each erosion layer caches this many tiles, which take 115 MB.
const CACHED_TILES_PER_LAYER: usize = 128;
/// A height that needed more tiles than this would lose the first from the cache before it had the last.
const MAX_CACHED_TILES: usize = 3 * CACHED_TILES_PER_LAYER;

/// Where an erosion layer takes its result on one level from.
pub enum ErosionSource {
    /// From so far its valleys are too small to see, and each further level would cost four times as much.
    LandBelow,
    /// Every second cell of this window on the level below.
    FinerLevel(Window),
    /// This window on the level above, interpolated.
    CoarserLevel(Window),
    Tiles,
}

impl ErosionSource {
    pub fn of(erosion: &ErosionLayer, level: u32, window: Window) -> Self {
        let scales = erosion.scales as u32;
        if level > scales {
            Self::LandBelow
        } else if level == scales {
            Self::FinerLevel(Window { first: window.first * 2, size: window.size * 2 - 1 })
        } else if erosion.is_coarse && level + 1 < scales {
            let first = window.first >> 1;
            Self::CoarserLevel(Window { first, size: ((window.last() >> 1_i64) - first).as_usizevec2() + 2 })
        } else {
            Self::Tiles
        }
    }
}

pub fn on_level_above(window: Window) -> Window {
    Window { first: window.first / 2, size: window.size / 2 + 1 }
}

/// Lists each erosion layer with its depth, which counts the layers up to and including it.
fn erosion_layers(layers: &[Layer]) -> impl Iterator<Item = (usize, &ErosionLayer)> {
    (1..).zip(layers).filter_map(|(depth, layer)| match &layer.kind {
        LayerKind::Erosion(erosion) => Some((depth, erosion)),
        _ => None,
    })
}

pub fn cached_tile_count(layers: &[Layer]) -> usize {
    (erosion_layers(layers).count().max(1) * CACHED_TILES_PER_LAYER).min(MAX_CACHED_TILES)
}

pub struct ErosionPlan<'a, F> {
    layers: &'a [Layer],
    is_cached: F,
    /// The places of the tiles, by depth and level. No tile needs one of its own round or of a later one.
    rounds: BTreeMap<(usize, Reverse<u32>), BTreeSet<[i64; 2]>>,
    tile_count: usize,
}

impl<'a, F: Fn(TileKey) -> bool> ErosionPlan<'a, F> {
    pub fn new(layers: &'a [Layer], is_cached: F) -> Self {
        Self { layers, is_cached, rounds: BTreeMap::new(), tile_count: 0 }
    }

    /// Adds what it takes to apply the layers at some depths to a window.
    pub fn add_land(&mut self, depths: std::ops::RangeInclusive<usize>, level: u32, window: Window) {
        for (depth, erosion) in erosion_layers(self.layers).filter(|(depth, _)| depths.contains(depth)) {
            self.add_erosion(erosion, depth, level, window);
        }
    }

    fn add_erosion(&mut self, erosion: &ErosionLayer, depth: usize, level: u32, window: Window) {
        match ErosionSource::of(erosion, level, window) {
            ErosionSource::LandBelow => {}
            ErosionSource::FinerLevel(finer) => self.add_erosion(erosion, depth, level - 1, finer),
            ErosionSource::CoarserLevel(coarser) => self.add_erosion(erosion, depth, level + 1, coarser),
            ErosionSource::Tiles => {
                for place in ERODED_TILES.tiles_in(window) {
                    self.add_tile(erosion, TileKey { step: depth, level, place });
                }
            }
        }
    }

    fn add_tile(&mut self, erosion: &ErosionLayer, key: TileKey) {
        let TileKey { step: depth, level, place } = key;
        let is_full = self.tile_count > MAX_CACHED_TILES;
        if is_full
            || (self.is_cached)(key)
            || !self.rounds.entry((depth, Reverse(level))).or_default().insert(place.into())
        {
            return;
        }
        self.tile_count += 1;
        let window = ERODED_TILES.window_of(place);
        self.add_land(1..=depth - 1, level, window);
        if level + 1 < erosion.scales as u32 {
            self.add_land(1..=depth, level + 1, on_level_above(window));
        }
    }

    /// The tiles of one round can be computed side by side.
    pub fn rounds(&self) -> impl Iterator<Item = Vec<TileKey>> {
        self.rounds.iter().map(|(&(step, Reverse(level)), places)| {
            places.iter().map(|&place| TileKey { step, level, place: place.into() }).collect()
        })
    }
}

/// Refuses layers under which one height of endless land would take minutes.
pub fn check_erosion_cost(layers: &[Layer]) -> Result<(), SettingError> {
    let count = erosion_layers(layers).count();
    if count < 2 {
        return Ok(());
    }
    let mut plan = ErosionPlan::new(layers, |_| false);
    // Four tiles meet here, which is the worst case.
    let corner = Window { first: I64Vec2::splat(ERODED_TILES.pitch / 2), size: USizeVec2::ONE };
    plan.add_land(1..=layers.len(), 0, corner);
    if plan.tile_count > MAX_CACHED_TILES {
        return Err(SettingError(format!(
            "{count} erosion layers are too slow on endless land, where each needs a wide ring of the one below: one \
             height would take more than {MAX_CACHED_TILES} eroded tiles; use fewer such layers, or lower their scales"
        )));
    }
    Ok(())
}
