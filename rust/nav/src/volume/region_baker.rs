//! Computes new cells for part of a volume, without changing the volume.

use glam::{DVec3, IVec2, IVec3};
use karst_base::{Progress, in_pool};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::geometry::{Bounds, ColliderScene};
use crate::octree::{Brick, Cube, FULL_BRICK, Subtree, cells_between, word_and_bit};
use crate::voxelise::{MAX_BRICKS, voxelise};
use crate::walkable::WalkableBaker;
use crate::{BakeError, FootingSettings, GridFrame, WalkSettings};

/// A range with a side of at least this many cells is enough work to share between threads.
const PARALLEL_SIDE: i32 = 96;
/// Up to this many tiles of 8×8 columns are baked on the calling thread.
const MAX_SERIAL_TILES: usize = 4;

/// New contents for cubes, which must be applied in this order.
pub type Patches = Vec<(Cube, Subtree)>;

/// The cells from `low` to `high`, both included.
#[derive(Clone, Copy)]
pub struct CellRange {
    pub low: IVec3,
    pub high: IVec3,
    /// A flying bake covers the range with cubes of this level. A walking bake always does whole columns.
    pub cube_level: u32,
    /// Whether the cubes are shared out among threads. Large cubes are split between threads in any case.
    pub is_parallel: bool,
}

/// Bakes the cells of one agent radius.
pub struct RegionBaker<'a> {
    pub scene: &'a ColliderScene,
    pub frame: &'a GridFrame,
    pub walking: Option<WalkSettings>,
    pub radius: f64,
    pub footing: FootingSettings,
}

impl RegionBaker<'_> {
    /// Returns how far from a collider it can affect cells, in metres along each axis.
    pub fn margin(&self) -> DVec3 {
        match self.walkable_baker() {
            Some(baker) => (baker.reach() + self.frame.cell).with_y(baker.walking.height.into()),
            None => DVec3::splat(self.radius),
        }
    }

    /// Returns the cells that colliders within a region of frame space can affect, if there are any.
    pub fn affected_cells(&self, region: Bounds) -> Option<CellRange> {
        let last = self.frame.size() - 1;
        let margin = self.margin();
        let low = ((region.low - margin) / self.frame.cell - 0.01).floor().as_ivec3().max(IVec3::ZERO);
        let high = ((region.high + margin) / self.frame.cell + 0.01).floor().as_ivec3().min(last);
        low.cmple(high).all().then(|| CellRange {
            low,
            high,
            cube_level: self.cube_level(low, high),
            is_parallel: (high - low).max_element() >= PARALLEL_SIDE,
        })
    }

    /// Bakes every cube or column that a range reaches into once, even where ranges overlap.
    pub fn bake(&self, ranges: &[CellRange], progress: &Progress) -> Result<Patches, BakeError> {
        match self.walkable_baker() {
            Some(baker) => self.bake_columns(|tile| Ok(baker.tile(tile)), ranges, progress),
            None if self.footing.is_confined_to_water => {
                self.bake_columns(|tile| self.water_tile(tile), ranges, progress)
            }
            None => self.bake_cubes(ranges, progress),
        }
    }

    fn walkable_baker(&self) -> Option<WalkableBaker<'_>> {
        let Self { scene, frame, walking, radius, footing } = *self;
        walking.map(|walking| WalkableBaker {
            scene,
            frame,
            walking,
            radius,
            max_wade_depth: footing.max_wade_depth.into(),
        })
    }

    /// Cubes of about a third of a range's side waste little, and are still few.
    fn cube_level(&self, low: IVec3, high: IVec3) -> u32 {
        let last = self.frame.size() - 1;
        let top = Cube::around(self.frame.size()).level;
        if low == IVec3::ZERO && high == last {
            return top;
        }
        // A range through the whole height, such as a terrain edit, is only as large as its footprint.
        let extent = high - low;
        let side = if extent.y == last.y { extent.x.min(extent.z) } else { extent.max_element() };
        (side / 24).max(1).ilog2().min(top)
    }

    fn bake_cubes(&self, ranges: &[CellRange], progress: &Progress) -> Result<Patches, BakeError> {
        let mut baked = FxHashSet::default();
        let mut patches = Vec::new();
        let bake_cube =
            |&cube: &Cube| Ok((cube, voxelise(self.scene, self.frame, self.radius, cube, progress)?));
        for &CellRange { low, high, cube_level: level, is_parallel } in ranges {
            let shift = level + 3;
            let indices =
                cells_between(low >> shift, high >> shift).filter(|&index| baked.insert((index, level)));
            let cubes: Vec<Cube> = indices.map(|index| Cube { corner: index << shift, level }).collect();
            let range_patches: Result<Patches, BakeError> = if is_parallel && cubes.len() > 1 {
                in_pool(|| cubes.par_iter().map(bake_cube).collect())
            } else {
                cubes.iter().map(bake_cube).collect()
            };
            patches.extend(range_patches?);
        }
        Ok(patches)
    }

    /// The bricks with cells that a swimmer fits into in one tile of 8×8 columns, each with its block's Y.
    fn water_tile(&self, tile: IVec2) -> Result<Vec<(i32, Brick)>, BakeError> {
        let Self { scene, frame, radius, .. } = *self;
        let first = IVec3::new(tile.x, 0, tile.y) * 8;
        let column = Bounds {
            low: first.as_dvec3() * frame.cell,
            high: (first + 8).with_y(frame.size().y).as_dvec3() * frame.cell,
        };
        let mut bricks = Vec::new();
        if !scene.footings().any(|field| field.has_any_within(column)) {
            return Ok(bricks);
        }
        for y in 0..(frame.size().y + 7) / 8 {
            let cube = Cube::of_block(IVec3::new(tile.x, y, tile.y));
            let mut brick = FULL_BRICK;
            for cell in cells_between(cube.corner, cube.last()) {
                if scene.water_depth_at((cell.as_dvec3() + 0.5) * frame.cell) >= radius {
                    let (word, bit) = word_and_bit(cell);
                    brick[word] &= !bit;
                }
            }
            match (brick != FULL_BRICK)
                .then(|| voxelise(scene, frame, radius, cube, &Progress::default()))
                .transpose()?
            {
                Some(Subtree::Empty) => bricks.push((y, brick)),
                Some(Subtree::Brick(solid)) => {
                    bricks.push((y, std::array::from_fn(|word| brick[word] | solid[word])))
                }
                _ => {}
            }
        }
        Ok(bricks)
    }

    /// `free_bricks` lists those of a tile of 8×8 columns that are not all solid.
    fn bake_columns(
        &self,
        free_bricks: impl Fn(IVec2) -> Result<Vec<(i32, Brick)>, BakeError> + Sync,
        ranges: &[CellRange],
        progress: &Progress,
    ) -> Result<Patches, BakeError> {
        let size = self.frame.size();
        let tile_of = |cell: IVec3| (cell >> 3_i32).with_y(0);
        let mut tiles: Vec<IVec3> =
            ranges.iter().flat_map(|range| cells_between(tile_of(range.low), tile_of(range.high))).collect();
        tiles.sort_by_key(|tile| (tile.z, tile.x));
        tiles.dedup();
        if tiles.is_empty() {
            return Ok(Vec::new());
        }

        let bake_tile = |&tile: &IVec3| {
            progress
                .advance((size - tile * 8).min(IVec3::new(8, size.y, 8)).as_u64vec3().element_product())?;
            free_bricks(IVec2::new(tile.x, tile.z))
        };
        // A small change must not wait for a pool that is busy with a long bake.
        let tile_bricks: Vec<_> = if tiles.len() <= MAX_SERIAL_TILES {
            tiles.iter().map(bake_tile).collect::<Result<_, BakeError>>()?
        } else {
            in_pool(|| tiles.par_iter().map(bake_tile).collect::<Result<_, BakeError>>())?
        };
        if tile_bricks.iter().map(Vec::len).sum::<usize>() > MAX_BRICKS {
            return Err(BakeError::TooDetailed);
        }

        // Everything but the bands above floors is solid. A part is replaced block by block, each only once, so that
        // nothing is cut off in between.
        let is_whole = tiles.len() as i32 == (size.x + 7) / 8 * ((size.z + 7) / 8);
        let mut patches = Vec::from_iter(is_whole.then_some((Cube::around(size), Subtree::Full)));
        for (tile, bricks) in tiles.into_iter().zip(tile_bricks) {
            let solid =
                (0..=(size.y - 1) >> 3).filter(|y| !is_whole && bricks.iter().all(|(own, _)| own != y));
            let solid: Vec<_> = solid.map(|y| (y, Subtree::Full)).collect();
            let mixed = bricks.into_iter().map(|(y, brick)| (y, Subtree::Brick(Box::new(brick))));
            patches.extend(mixed.chain(solid).map(|(y, subtree)| (Cube::of_block(tile.with_y(y)), subtree)));
        }
        Ok(patches)
    }
}
