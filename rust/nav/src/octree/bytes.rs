//! An octree as bytes: in depth-first order, a tag for each part, and after a brick's tag its words.

use glam::IVec3;

use super::{Cube, EMPTY, FULL, NodeRef, Octree, Subtree};

const FREE: u8 = 0;
const SOLID: u8 = 1;
const MIXED: u8 = 2;

impl Octree {
    pub(crate) fn write(&self, bytes: &mut Vec<u8>) {
        self.write_part(self.root, self.top.level, bytes);
    }

    /// Reads a tree and removes its bytes from the front of the slice. Returns `None` if they are not a
    /// valid tree.
    pub(crate) fn read(size: IVec3, bytes: &mut &[u8]) -> Option<Self> {
        Some(Self::from_subtree(size, read_part(Cube::around(size).level, bytes)?))
    }

    fn write_part(&self, link: NodeRef, level: u32, bytes: &mut Vec<u8>) {
        match link {
            EMPTY => bytes.push(FREE),
            FULL => bytes.push(SOLID),
            _ if level == 0 => {
                bytes.push(MIXED);
                bytes.extend(self.bricks.get(link).map(u64::to_le_bytes).as_flattened());
            }
            _ => {
                bytes.push(MIXED);
                self.nodes.get(link).iter().for_each(|&child| self.write_part(child, level - 1, bytes));
            }
        }
    }
}

fn read_part(level: u32, bytes: &mut &[u8]) -> Option<Subtree> {
    Some(match *bytes.split_off_first()? {
        FREE => Subtree::Empty,
        SOLID => Subtree::Full,
        MIXED if level == 0 => {
            let words = bytes.split_off(..64)?.as_chunks().0;
            Subtree::Brick(Box::new(std::array::from_fn(|z| u64::from_le_bytes(words[z]))))
        }
        MIXED => Subtree::Split((0..8).map(|_| read_part(level - 1, bytes)).collect::<Option<_>>()?),
        _ => return None,
    })
}
