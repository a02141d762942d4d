//! Ways to visit the parts of an octree.

use glam::IVec3;

use super::{Brick, Cube, EMPTY, FULL, FULL_BRICK, Leaf, NodeRef, Octree, cells_between};

impl Octree {
    /// Visits the leaves that have a cell of the box between `low` and `high`.
    pub(crate) fn for_each_leaf(&self, low: IVec3, high: IVec3, mut visit: impl FnMut(Cube, Leaf)) {
        let low = low.max(IVec3::ZERO);
        let high = high.min(self.size - 1);
        if low.cmple(high).all() {
            self.leaves_below(self.root, self.top, (low, high), &mut visit);
        }
    }

    fn leaves_below(
        &self,
        node_ref: NodeRef,
        cube: Cube,
        span: (IVec3, IVec3),
        visit: &mut impl FnMut(Cube, Leaf),
    ) {
        if node_ref <= FULL || cube.level == 0 {
            return visit(cube, self.leaf(node_ref));
        }
        let middle = cube.corner + cube.side() / 2;
        let has_lower = span.0.cmplt(middle).bitmask() as usize;
        let has_upper = span.1.cmpge(middle).bitmask() as usize;
        for (index, &child) in self.nodes.get(node_ref).iter().enumerate() {
            if index & !has_upper == 0 && index | has_lower == 7 {
                self.leaves_below(child, cube.octant(index), span, visit);
            }
        }
    }

    /// Visits at least those of the 27 bricks around `block` that have a solid cell, each with its
    /// offset.
    pub(crate) fn for_each_brick_around(&self, block: IVec3, mut visit: impl FnMut(IVec3, &Brick)) {
        if self.contains(block * 8 - 1) && self.contains(block * 8 + 8) {
            if self.root != EMPTY {
                self.visit_around(self.root, self.top.level, IVec3::ZERO, block, &mut visit);
            }
            return;
        }
        for step in cells_between(IVec3::NEG_ONE, IVec3::ONE) {
            visit(step, &self.brick(block + step));
        }
    }

    /// `first` is the first block under `node_ref`.
    fn visit_around(
        &self,
        node_ref: NodeRef,
        level: u32,
        first: IVec3,
        block: IVec3,
        visit: &mut impl FnMut(IVec3, &Brick),
    ) {
        if level == 0 {
            return visit(
                first - block,
                if node_ref == FULL { &FULL_BRICK } else { self.bricks.get(node_ref) },
            );
        }
        let half = 1 << (level - 1);
        // This selects the octants on the wanted sides of one of the three middle planes.
        let sides = |to_middle: i32, lower: u8| {
            (u8::from(to_middle > -1) * lower) | (u8::from(to_middle <= 1) * !lower)
        };
        let to_middle = first + half - block;
        let mut octants = sides(to_middle.x, 0x55) & sides(to_middle.y, 0x33) & sides(to_middle.z, 0x0F);
        while octants != 0 {
            let index = octants.trailing_zeros() as i32;
            octants &= octants - 1;
            let child = if node_ref == FULL { FULL } else { self.nodes.get(node_ref)[index as usize] };
            if child != EMPTY {
                self.visit_around(
                    child,
                    level - 1,
                    first + IVec3::new(index & 1, index >> 1 & 1, index >> 2) * half,
                    block,
                    visit,
                );
            }
        }
    }

    /// Whether `hits` accepts any part that has solid cells. Only cubes that `wanted` accepts are
    /// entered. A part without a brick is solid throughout.
    pub(crate) fn any_solid_part(
        &self,
        wanted: &impl Fn(Cube) -> bool,
        hits: &impl Fn(Cube, Option<&Brick>) -> bool,
    ) -> bool {
        self.any_below(self.root, self.top, wanted, hits)
    }

    fn any_below(
        &self,
        node_ref: NodeRef,
        cube: Cube,
        wanted: &impl Fn(Cube) -> bool,
        hits: &impl Fn(Cube, Option<&Brick>) -> bool,
    ) -> bool {
        match node_ref {
            EMPTY => false,
            _ if !wanted(cube) => false,
            FULL => hits(cube, None),
            _ if cube.level == 0 => hits(cube, Some(self.bricks.get(node_ref))),
            _ => (self.nodes.get(node_ref).iter().enumerate())
                .any(|(index, &child)| self.any_below(child, cube.octant(index), wanted, hits)),
        }
    }
}
