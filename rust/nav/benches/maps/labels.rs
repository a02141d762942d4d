//! What the two-way A* knows of each cell, in a page for each block of 8³ cells that it has touched.

use glam::IVec3;

const NO_PAGE: u32 = u32::MAX;

/// A cell as its page's number times 512, plus `z * 64 + y * 8 + x`.
pub type Slot = u32;

/// The cheapest known way into a cell: its cost, whether it waits in the queue, and its last move.
#[derive(Clone, Copy)]
pub struct Label(u64);

impl Label {
    pub const UNSEEN: Self = Self(!Self::QUEUED);
    const QUEUED: u64 = 1 << 5;

    pub fn queued(cost: u64, arrival: usize) -> Self {
        Self(cost << 6 | Self::QUEUED | arrival as u64)
    }

    pub fn cost(self) -> u64 {
        self.0 >> 6
    }

    pub fn arrival(self) -> usize {
        (self.0 & 31) as usize
    }

    /// Returns whether it was queued. If not, the queue's entry is out of date.
    pub fn dequeue(&mut self) -> bool {
        let was_queued = self.0 & Self::QUEUED != 0;
        self.0 &= !Self::QUEUED;
        was_queued
    }
}

/// Each cell has a label for each end. The memory is kept between queries.
pub struct Labels {
    /// How far apart in `page_of_block` the blocks are along each axis.
    strides: IVec3,
    page_of_block: Vec<u32>,
    block_of_page: Vec<IVec3>,
    labels: Vec<[Label; 2]>,
}

impl Labels {
    pub fn new(size: IVec3) -> Self {
        let blocks: IVec3 = (size + 7) / 8;
        Self {
            strides: IVec3::new(1, blocks.x, blocks.x * blocks.y),
            page_of_block: vec![NO_PAGE; blocks.element_product() as usize],
            block_of_page: Vec::new(),
            labels: Vec::new(),
        }
    }

    /// It takes time in proportion to the last query, and not to the map.
    pub fn clear(&mut self) {
        for block in self.block_of_page.drain(..) {
            self.page_of_block[block.dot(self.strides) as usize] = NO_PAGE;
        }
        self.labels.clear();
    }

    #[inline(always)]
    pub fn slot(&mut self, cell: IVec3) -> Slot {
        let block: IVec3 = cell >> 3;
        let page = &mut self.page_of_block[block.dot(self.strides) as usize];
        if *page == NO_PAGE {
            *page = self.block_of_page.len() as u32;
            self.block_of_page.push(block);
            self.labels.resize(self.block_of_page.len() * 512, [Label::UNSEEN; 2]);
        }
        *page << 9 | ((cell.z & 7) << 6 | (cell.y & 7) << 3 | cell.x & 7) as u32
    }

    pub fn cell(&self, slot: Slot) -> IVec3 {
        let within_page = IVec3::new(slot as i32, slot as i32 >> 3, slot as i32 >> 6) & 7;
        self.block_of_page[slot as usize >> 9] * 8 + within_page
    }

    pub fn at(&mut self, slot: Slot) -> &mut [Label; 2] {
        &mut self.labels[slot as usize]
    }
}
