//! The sides between solid and free cells, for drawing a grid.

use glam::IVec3;

use crate::Octree;
use crate::octree::{Cube, Leaf, cells_between, word_and_bit};

/// A side of a solid cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Face {
    pub cell: IVec3,
    pub outward: IVec3,
}

/// Returns at most `limit` of the exposed faces that point along one of `directions`.
pub fn surface_faces(tree: &Octree, directions: &[IVec3], limit: usize) -> Vec<Face> {
    let mut faces = Vec::new();
    tree.for_each_leaf(IVec3::ZERO, tree.size(), |cube, leaf| {
        for &outward in directions {
            // Within a solid leaf, only the bricks on that side can have such a face.
            let first: IVec3 = cube.corner >> 3;
            let last: IVec3 = cube.last().min(tree.size() - 1) >> 3;
            let low = IVec3::select(outward.cmpgt(IVec3::ZERO), last, first);
            let high = IVec3::select(outward.cmplt(IVec3::ZERO), first, last);
            if !matches!(leaf, Leaf::Free)
                && faces.len() < limit
                && (cube.level == 0 || tree.contains((low + outward) * 8))
            {
                for block in cells_between(low, high) {
                    add_faces(tree, Cube::of_block(block), outward, limit, &mut faces);
                }
            }
        }
    });
    faces
}

fn add_faces(tree: &Octree, cube: Cube, outward: IVec3, limit: usize, faces: &mut Vec<Face>) {
    let block: IVec3 = cube.corner >> 3;
    let bricks = [tree.brick(block), tree.brick(block + outward)];
    if faces.len() >= limit || bricks.as_flattened().iter().all(|&word| word == u64::MAX) {
        return;
    }
    let is_solid = |cell: IVec3| {
        let (word, bit) = word_and_bit(cell);
        bricks[usize::from(cell >> 3 != block)][word] & bit != 0
    };
    let exposed = cells_between(cube.corner, cube.last().min(tree.size() - 1))
        .filter(|&cell| is_solid(cell) && !is_solid(cell + outward));
    faces.extend(exposed.map(|cell| Face { cell, outward }).take(limit - faces.len()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_shows_its_sides_but_not_those_against_the_box() {
        let mut tree = Octree::new(IVec3::new(40, 35, 20));
        for cell in cells_between(IVec3::ZERO, IVec3::new(15, 17, 15)) {
            tree.set_solid(cell, true);
        }
        let count = |outward, limit| surface_faces(&tree, &[outward], limit).len();
        assert_eq!(
            [count(IVec3::X, 999), count(IVec3::Y, 999), count(IVec3::NEG_X, 999)],
            [18 * 16, 16 * 16, 0]
        );
        assert_eq!(count(IVec3::X, 5), 5);
    }
}
