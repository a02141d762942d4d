//! A square of the maps from which the ground is shaded. `surfaces.gdshaderinc` decodes it.

use glam::{USizeVec2, Vec2};
use karst_base::{Cancelled, Progress};

use super::SurfaceField;
use crate::chunks::Tile;
use crate::noise::Window;
use crate::raster::Workers;
use crate::{Landscape, Raster};

/// A page has this many quads along each side.
pub const PAGE_CELLS: usize = 128;
/// Each corner of a quad has this many bits for a surface's share.
const SHARE_BITS: u32 = 6;
const FULL_SHARE: f32 = ((1 << SHARE_BITS) - 1) as f32;

pub struct Page {
    /// Each quad names its three strongest surfaces, so a pixel costs the same however many there are. The first three
    /// numbers each hold one surface's shares at the four corners, and the last holds the three indices, a byte each.
    /// All are whole numbers below 2²⁴, which floats hold exactly.
    pub controls: Vec<[f32; 4]>,
    /// Each vertex has the X and Z of its normal, its water and its dryness.
    pub details: Vec<[u8; 4]>,
}

impl Page {
    /// A page of level ground with the first surface.
    pub fn blank() -> Self {
        Self {
            controls: vec![[0xFF_FFFF as f32, 0.0, 0.0, 0.0]; PAGE_CELLS * PAGE_CELLS],
            details: vec![[128, 128, 0, 0]; (PAGE_CELLS + 1) * (PAGE_CELLS + 1)],
        }
    }

    pub fn compute(land: &Landscape, tile: Tile, progress: &Progress) -> Result<Self, Cancelled> {
        let window = Window { first: tile.place * PAGE_CELLS as i64, size: USizeVec2::splat(PAGE_CELLS + 1) };
        let field = land.surface_field(tile.level, window, Workers { threads: 1, progress })?;
        // A page may reach past the end of finite land, and then repeats the last values.
        let last = field.heights.size().as_i64vec2() - 1;
        let lines = [0, 1].map(|axis| {
            let offset = window.first[axis] - field.place.first[axis];
            (0..=PAGE_CELLS as i64)
                .map(|index| (offset + index).clamp(0, last[axis]) as usize)
                .collect::<Vec<_>>()
        });
        let cell_size = land.cell_size() * field.place.stride as f32;
        Ok(Self { controls: controls(&field, &lines), details: details(&field, &lines, cell_size) })
    }
}

fn controls(field: &SurfaceField, [columns, rows]: &[Vec<usize>; 2]) -> Vec<[f32; 4]> {
    // Each key sorts by the sum of a surface's corners, and ends in its index and its corners.
    let mut best = vec![[0_u64; 3]; PAGE_CELLS * PAGE_CELLS];
    let quantised = |shares: &Raster, z: usize| -> Vec<u64> {
        let row = shares.row(rows[z]);
        columns.iter().map(|&x| (row[x].min(1.0) * FULL_SHARE + 0.5) as u64).collect()
    };
    for (index, shares) in
        (0..).zip(&field.shares).filter_map(|(index, shares)| Some((index, shares.as_ref()?)))
    {
        let mut near = quantised(shares, 0);
        for (z, quads) in best.chunks_exact_mut(PAGE_CELLS).enumerate() {
            let far = quantised(shares, z + 1);
            for ((slots, near), far) in quads.iter_mut().zip(near.windows(2)).zip(far.windows(2)) {
                let corners =
                    near[0] | near[1] << SHARE_BITS | far[0] << (2 * SHARE_BITS) | far[1] << (3 * SHARE_BITS);
                let mut key = (near[0] + near[1] + far[0] + far[1]) << 32 | index << 24 | corners;
                for slot in slots.iter_mut().filter(|_| corners != 0) {
                    (*slot, key) = (key.max(*slot), key.min(*slot));
                }
            }
            near = far;
        }
    }
    let pack = |slots: [u64; 3]| {
        let [first, second, third] = slots.map(|key| (key & 0xFF_FFFF) as u32 as f32);
        let indices = slots.map(|key| (key >> 24 & 255) as u32);
        [first, second, third, (indices[0] | indices[1] << 8 | indices[2] << 16) as f32]
    };
    best.into_iter().map(pack).collect()
}

fn details(field: &SurfaceField, [columns, rows]: &[Vec<usize>; 2], cell_size: f32) -> Vec<[u8; 4]> {
    let byte = |share: f32| (share * 255.0 + 0.5) as u8;
    let texel = |x: usize, z: usize| {
        let rise: Vec2 = field.heights.rise(x, z) / cell_size;
        let lean = 0.5 - 0.5 * rise / (1.0 + rise.length_squared()).sqrt();
        [lean.x, lean.y, field.water.as_ref().map_or(0.0, |water| water.at(x, z)), field.dryness.at(x, z)]
            .map(byte)
    };
    let mut texels = Vec::with_capacity(columns.len() * rows.len());
    rows.iter().for_each(|&z| texels.extend(columns.iter().map(|&x| texel(x, z))));
    texels
}
