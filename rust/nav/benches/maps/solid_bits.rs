//! A map with one bit for each cell, from which the two-way A* reads its legal moves.

use glam::IVec3;
use karst_nav::Octree;

/// It has a solid border of one cell, so that no lookup needs to know where the map ends.
pub struct SolidBits {
    bytes: Vec<u8>,
    row_bytes: usize,
    layer_bytes: usize,
}

impl SolidBits {
    pub fn new(tree: &Octree) -> Self {
        let size = tree.size().as_usizevec3() + 2;
        // The spare byte lets the last cells of a row be read as a pair of bytes.
        let row_bytes = size.x.div_ceil(8) + 1;
        let layer_bytes = row_bytes * size.y;
        let mut bytes = vec![0; layer_bytes * size.z];
        for (index, row) in bytes.chunks_mut(row_bytes).enumerate() {
            for x in 0..size.x {
                let cell = IVec3::new(x as i32, (index % size.y) as i32, (index / size.y) as i32) - 1;
                row[x / 8] |= u8::from(!tree.contains(cell) || tree.is_solid(cell)) << (x % 8);
            }
        }
        Self { bytes, row_bytes, layer_bytes }
    }

    /// The moves whose whole bounding box is free. Bit `x + 3 * y + 9 * z + 13` is the move by (x, y, z).
    pub fn legal_moves(&self, cell: IVec3) -> u32 {
        const MIDDLES: [(u32, u32); 3] = [(0o222_222_222, 1), (0o070_070_070, 3), (0o000_777_000, 9)];
        // A solid cell also blocks the moves that go further out along any axis on which it is central.
        let blocked = MIDDLES.into_iter().fold(self.solid_around(cell), |mask, (middle, stride)| {
            mask | (mask & middle) << stride | (mask & middle) >> stride
        });
        !blocked & 0o777_757_777
    }

    fn solid_around(&self, cell: IVec3) -> u32 {
        let cell = cell.as_usizevec3();
        let first = cell.z * self.layer_bytes + cell.y * self.row_bytes + cell.x / 8;
        (0..9).fold(0, |mask, row| {
            let at = first + row / 3 * self.layer_bytes + row % 3 * self.row_bytes;
            let pair = u16::from_le_bytes([self.bytes[at], self.bytes[at + 1]]);
            mask | u32::from(pair >> (cell.x % 8) & 7) << (3 * row)
        })
    }
}
