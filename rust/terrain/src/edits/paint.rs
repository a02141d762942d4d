//! Surfaces and biomes that have been painted over the rules.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::USizeVec2;

use super::Edits;
use super::tile::{AREA, SIDE};
use crate::Raster;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PaintKind {
    Surface,
    Biome,
}

impl PaintKind {
    pub(super) const ALL: [Self; 2] = [Self::Surface, Self::Biome];
}

/// How much of each vertex of a tile a surface or a biome covers, from 0 to 255, by its index. The rules fill the rest.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paint(pub BTreeMap<u8, Arc<[u8; AREA]>>);

impl Paint {
    /// Covers a share of each vertex, or gives that share back to the rules if there is no `index`.
    pub fn cover(&mut self, index: Option<u8>, shares: &[f32; AREA]) {
        if let Some(index) = index {
            self.0.entry(index).or_insert_with(|| Arc::new([0; AREA]));
        }
        for (&own_index, coverage) in &mut self.0 {
            let wanted = if Some(own_index) == index { 255.0 } else { 0.0 };
            for (covered, share) in Arc::make_mut(coverage).iter_mut().zip(shares) {
                *covered = (crate::math::lerp(f32::from(*covered), wanted, *share) + 0.5) as u8;
            }
        }
        self.0.retain(|_, coverage| **coverage != [0; AREA]);
    }
}

impl Edits {
    /// Reads the paint on a grid with these rising columns and rows of world cells, as shares from 0 to 1 by index.
    pub(crate) fn paint(&self, kind: PaintKind, lines: [&[i64]; 2]) -> BTreeMap<u8, Raster> {
        let size = USizeVec2::from(lines.map(<[i64]>::len));
        let mut shares = BTreeMap::new();
        self.for_each_tile(lines, |tile, [columns, rows]| {
            for (&index, coverage) in tile.paint[kind as usize].0.iter().filter(|_| !columns.is_empty()) {
                let values = &mut shares.entry(index).or_insert_with(|| Raster::filled(size, 0.0)).values;
                for z in rows.clone() {
                    let row = &coverage[(lines[1][z].rem_euclid(SIDE) * SIDE) as usize..];
                    for x in columns.clone() {
                        values[z * size.x + x] =
                            f32::from(row[lines[0][x].rem_euclid(SIDE) as usize]) / 255.0;
                    }
                }
            }
        });
        shares
    }

    fn painted_tiles(&self, kind: PaintKind) -> impl Iterator<Item = (&super::TileKey, &Paint)> {
        let all = self.tiles.iter().map(move |(key, entry)| (key, &entry.tile.paint[kind as usize]));
        all.filter(|(_, paint)| !paint.0.is_empty())
    }

    pub(crate) fn has_paint(&self, kind: PaintKind, index: u8) -> bool {
        self.painted_tiles(kind).any(|(_, paint)| paint.0.contains_key(&index))
    }

    pub fn has_same_paint(&self, other: &Self, kind: PaintKind) -> bool {
        self.is_same_state(other) || self.painted_tiles(kind).eq(other.painted_tiles(kind))
    }
}
