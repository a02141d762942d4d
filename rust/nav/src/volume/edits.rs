//! Cells that a script or a map file has set, which outlast any rebake.

use glam::IVec3;

use super::{EditedBrick, NavVolume};
use crate::SearchGrid;
use crate::octree::{CellBox, Cube, EMPTY_BRICK, Leaf, Subtree, word_and_bit};

impl NavVolume {
    /// Sets a cell for every agent radius. A cell outside the box is ignored.
    pub fn set_solid(&mut self, cell: IVec3, solid: bool) {
        if self.cells().contains(cell) {
            let edited = self.edits.entry(cell >> 3).or_default();
            let (word, bit) = word_and_bit(cell);
            edited[usize::from(!solid)][word] |= bit;
            edited[usize::from(solid)][word] &= !bit;
            for index in 0..self.layers.len() {
                self.layers[index].grid.set_solid(cell, solid);
                self.update_barred_cells(index, &[Cube::of_block(cell >> 3)]);
                self.invalidate_links(index, CellBox::of_cell(cell));
            }
        }
    }

    /// Puts a map's cells and a script's edits back into a cube that was baked anew.
    pub(super) fn reapply_edits(&mut self, layer: usize, cube: Cube) {
        let grid = &mut self.layers[layer].grid;
        let rewrite = |grid: &mut SearchGrid, block: IVec3, [solid, free]: &EditedBrick| {
            let brick = grid.cells().brick(block);
            grid.replace(
                Cube::of_block(block),
                Subtree::Brick(Box::new(std::array::from_fn(|z| (brick[z] | solid[z]) & !free[z]))),
            );
        };
        if let Some(map) = &self.map {
            map.for_each_leaf(cube.corner, cube.last(), |part, leaf| match leaf {
                Leaf::Free => {}
                Leaf::Solid => grid.replace(if part.level > cube.level { cube } else { part }, Subtree::Full),
                Leaf::Mixed(brick) => rewrite(grid, part.corner >> 3, &[*brick, EMPTY_BRICK]),
            });
        }
        if cube.level == 0 {
            let block = cube.corner >> 3;
            return self.edits.get(&block).into_iter().for_each(|edited| rewrite(grid, block, edited));
        }
        for (&block, edited) in self
            .edits
            .iter()
            .filter(|(block, _)| (**block * 8).clamp(cube.corner, cube.last()) == **block * 8)
        {
            rewrite(grid, block, edited);
        }
    }
}
