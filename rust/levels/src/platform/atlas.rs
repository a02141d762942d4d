//! The image of the default tile set, drawn from the pictures in `tiles.txt` and from noise, and the place of
//! each tile in it.

use glam::IVec2;
use karst_base::mix;

use super::{SpawnRule, Tile};
use crate::{Grid2D, SIDES, side_mask};

pub const TILE_SIZE: i32 = 16;
/// This row has one tile for each kind of [`Tile`] except air.
pub const KINDS_ROW: i32 = 0;
/// This row has a ground tile for each side mask of exposed sides.
pub const GROUND_ROW: i32 = 1;
const BACKDROP_ROW: i32 = 2;
const MARKERS_ROW: i32 = 3;
const ROW_LENGTHS: [i32; 4] = [7, 16, 4, 5];
/// The first three markers also stand for the spawn groups, in their order.
const MARKERS: [&str; 5] = ["snare", "snake", "coin", "bat", "chest"];
/// The file has two bands of pictures, with a space between pictures. The first band is the row of kinds
/// without the ground, and the second is the row of markers.
const PICTURES: &str = include_str!("tiles.txt");

fn color_of(letter: u8) -> u32 {
    match letter {
        b'k' => 0x14101aff,
        b'd' => 0x5a3820ff,
        b'w' => 0x9a6632ff,
        b'W' => 0xd09a52ff,
        b's' => 0x6f7684ff,
        b'S' => 0xc4ccd8ff,
        b'r' => 0xd8434bff,
        b'g' => 0x3f8f4aff,
        b'G' => 0x8fd45aff,
        b'y' => 0xd9962bff,
        b'Y' => 0xffe27aff,
        b'p' => 0x8a68c0ff,
        _ => 0,
    }
}

fn hash(at: IVec2, salt: i32) -> u64 {
    mix((at.x as u64) << 40 ^ (at.y as u64) << 20 ^ salt as u64)
}

/// Draws earth with stones in it, grass on an exposed top, and a dark line along the other exposed sides.
fn ground_pixel(at: IVec2, exposed: i32) -> u32 {
    let depths = [at.y, TILE_SIZE - 1 - at.x, TILE_SIZE - 1 - at.y, at.x];
    let depth = |side: usize| if exposed >> side & 1 == 1 { depths[side] } else { TILE_SIZE };
    let grass = 2 + (hash(IVec2::X * at.x, 1) % 3) as i32;
    let edge = (1..4).map(depth).min().unwrap_or(TILE_SIZE);
    let stone = |at: IVec2| hash((at + IVec2::X * (at.y / 2)) / IVec2::new(3, 2), exposed).is_multiple_of(9);
    match () {
        _ if depth(0).min(depth(2)) + depth(1).min(depth(3)) == 0 => 0,
        _ if depth(0) == 0 => 0x8fd45aff,
        _ if depth(0) < grass => 0x4f9f48ff,
        _ if depth(0) == grass || edge == 0 => 0x40291fff,
        _ if edge == 1 => 0x664330ff,
        _ if stone(at) => 0x8d6547ff,
        _ if hash(at, exposed).is_multiple_of(17) => 0x664330ff,
        _ => 0x7a5339ff,
    }
}

/// Draws dark masonry.
fn backdrop_pixel(at: IVec2, variant: i32) -> u32 {
    let along = (at.x + at.y / 8 * 8) % TILE_SIZE;
    match () {
        _ if at.y % 8 == 7 || along == 0 => 0x1e1a26ff,
        _ if at.y < 8 && variant == 1 || hash(at, variant).is_multiple_of(23) => 0x2b2636ff,
        _ => 0x26212fff,
    }
}

fn pixel(tile: IVec2, at: IVec2) -> u32 {
    let picture = |band: i32, index: i32| {
        let line = PICTURES.lines().nth((band * (TILE_SIZE + 1) + at.y) as usize).unwrap_or_default();
        line.as_bytes().get((index * (TILE_SIZE + 1) + at.x) as usize).map_or(0, |&letter| color_of(letter))
    };
    match (tile.x, tile.y) {
        (0, KINDS_ROW) => ground_pixel(at, 0),
        (index, KINDS_ROW) => picture(0, index - 1),
        (exposed, GROUND_ROW) => ground_pixel(at, exposed),
        (variant, BACKDROP_ROW) => backdrop_pixel(at, variant),
        (index, _) => picture(1, index),
    }
}

/// Iterates over the atlas coordinates of all tiles.
pub fn tiles() -> impl Iterator<Item = IVec2> {
    (0..).zip(ROW_LENGTHS).flat_map(|(y, length)| (0..length).map(move |x| IVec2::new(x, y)))
}

/// Returns the whole image, with each pixel as `0xRRGGBBAA`.
pub fn pixels() -> Grid2D<u32> {
    let mut pixels = Grid2D::filled(IVec2::new(16, 4) * TILE_SIZE, 0);
    for tile in tiles() {
        for index in 0..TILE_SIZE * TILE_SIZE {
            let at = IVec2::new(index % TILE_SIZE, index / TILE_SIZE);
            pixels.set(tile * TILE_SIZE + at, pixel(tile, at));
        }
    }
    pixels
}

/// Returns the atlas coordinates for a cell of a level, or `None` for air.
pub fn tile_at(tiles: &Grid2D<Tile>, cell: IVec2) -> Option<IVec2> {
    let is_exposed = |side: usize| tiles.get(cell + SIDES[side]).is_some_and(|tile| tile != Tile::Ground);
    match tiles.get(cell)? {
        Tile::Air => None,
        Tile::Ground => Some(IVec2::new(side_mask(is_exposed).into(), GROUND_ROW)),
        kind => Some(IVec2::new(kind as i32, KINDS_ROW)),
    }
}

pub fn backdrop_at(cell: IVec2) -> IVec2 {
    IVec2::new((hash(cell, 0) % ROW_LENGTHS[BACKDROP_ROW as usize] as u64) as i32, BACKDROP_ROW)
}

/// A kind of spawn that has no marker of its own gets that of its group.
pub fn marker_of(rule: &SpawnRule) -> IVec2 {
    let column = MARKERS.iter().position(|kind| *kind == rule.kind).unwrap_or(rule.group as usize);
    IVec2::new(column as i32, MARKERS_ROW)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_atlas_keeps_its_pixels() {
        let hash = pixels().cells().fold(0, |hash, (_, color)| mix(hash ^ u64::from(color)));
        assert_eq!(hash, 16_465_312_927_217_577_209);
    }
}
