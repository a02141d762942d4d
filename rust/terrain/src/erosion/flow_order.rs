//! Sorts cells from the ridges down, on many threads, into the very order that one thread would find.
//!
//! That order scans the rows, and follows the water at once into any earlier cell that a cell completes. Sums of floats
//! depend on it, so it is part of what a seed makes.
//!
//! Each thread takes a band of rows. The cells downstream of a border between bands are shared, and they are few. No
//! shared cell feeds any other kind, so a band can sort the rest alone. It logs where shared cells would have had their
//! turn, and one thread then replays those logs.

use karst_base::{Cancelled, for_each_parallel, usable_threads};

use super::flow::{FlowWeights, for_each_receiver, offsets};
use crate::raster::Workers;

/// Narrower bands would consist mostly of shared cells.
const MIN_BAND_ROWS: usize = 96;
/// On a band's stack, this stands where a shared cell would.
const SHARED_MARK: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It is fed by its band alone, and feeds no shared cell.
    Own,
    /// It is fed by its band alone, and feeds a shared cell.
    Feeder,
    Shared,
}

impl Role {
    pub fn is_in_band(self) -> bool {
        self != Self::Shared
    }
}

enum Event {
    /// The scan has come to this shared cell.
    Scanned(u32),
    /// This feeder has had its turn, and has put a mark on the stack for each shared receiver.
    Fed(u32),
    MarkPopped,
}

/// Each has a cache line of its own, since its thread writes to it for every cell.
#[repr(align(128))]
#[derive(Default)]
pub(super) struct Band {
    /// Its cells that are not shared, in order.
    pub cells: Vec<u32>,
    events: Vec<Event>,
}

#[derive(Default)]
pub(super) struct FlowOrder {
    pub bands: Vec<Band>,
    /// The number of cells in each band but the last.
    pub band_length: usize,
    /// The shared cells and their feeders, in order.
    pub shared: Vec<u32>,
    roles: Vec<Role>,
}

struct Network<'a> {
    shares: &'a [FlowWeights],
    roles: &'a [Role],
    offsets: [isize; 8],
}

impl FlowOrder {
    #[inline(always)]
    pub fn role(&self, cell: usize) -> Role {
        self.roles[cell]
    }

    /// Uses up `donor_counts`, which says how many neighbours feed each cell.
    pub fn sort(
        &mut self,
        shares: &[FlowWeights],
        donor_counts: &mut [u8],
        width: usize,
        workers: Workers,
    ) -> Result<(), Cancelled> {
        let rows = shares.len() / width;
        let band_count = usable_threads(workers.threads).min(rows / MIN_BAND_ROWS).max(1);
        let length = rows.div_ceil(band_count) * width;
        self.band_length = length;
        self.bands.resize_with(shares.len().div_ceil(length), Band::default);
        self.assign_roles(shares, width);
        let network = Network { shares, roles: &self.roles, offsets: offsets(width) };
        let bands = self.bands.iter_mut().zip(donor_counts.chunks_mut(length)).enumerate();
        for_each_parallel(workers.threads, bands, |(index, (band, donor_counts))| {
            network.sort_band(band, index * length, donor_counts);
            workers.progress.check()
        })?;
        self.shared.clear();
        network.replay(self.bands.iter().flat_map(|band| &band.events), donor_counts, &mut self.shared);
        Ok(())
    }

    fn assign_roles(&mut self, shares: &[FlowWeights], width: usize) {
        let Self { roles, band_length, .. } = self;
        roles.clear();
        roles.resize(shares.len(), Role::Own);
        let offsets = offsets(width);
        let borders = (*band_length..shares.len()).step_by(*band_length);
        let mut waiting: Vec<usize> = borders.flat_map(|border| border - width..border + width).collect();
        waiting.iter().for_each(|&cell| roles[cell] = Role::Shared);
        while let Some(cell) = waiting.pop() {
            for (direction, offset) in offsets.into_iter().enumerate() {
                // Across the end of a row lies a cell of the rim, which feeds nothing.
                let other = cell.wrapping_add_signed(offset);
                if roles.get(other).is_none_or(|&role| role == Role::Shared) {
                    continue;
                }
                if shares[cell][direction] != 0 {
                    roles[other] = Role::Shared;
                    waiting.push(other);
                } else if shares[other][7 - direction] != 0 {
                    roles[other] = Role::Feeder;
                }
            }
        }
    }
}

impl Network<'_> {
    /// `pending` counts the donors that have not had their turn, from the band's `first` cell on.
    fn sort_band(&self, band: &mut Band, first: usize, pending: &mut [u8]) {
        band.cells.clear();
        band.events.clear();
        let mut stack = Vec::new();
        for scanned in first..first + pending.len() {
            if self.roles[scanned] == Role::Shared {
                band.events.push(Event::Scanned(scanned as u32));
                continue;
            }
            let mut next = (pending[scanned - first] == 0).then_some(scanned as u32);
            while let Some(cell) = next {
                if cell == SHARED_MARK {
                    band.events.push(Event::MarkPopped);
                } else if self.roles[cell as usize] == Role::Feeder {
                    band.cells.push(cell);
                    band.events.push(Event::Fed(cell));
                    for_each_receiver(
                        self.shares[cell as usize],
                        &self.offsets,
                        cell as usize,
                        |receiver, _| {
                            if self.roles[receiver] == Role::Shared {
                                return stack.push(SHARED_MARK);
                            }
                            pending[receiver - first] -= 1;
                            stack.extend(
                                (pending[receiver - first] == 0 && receiver < scanned)
                                    .then_some(receiver as u32),
                            );
                        },
                    );
                } else {
                    band.cells.push(cell);
                    let mut completed = self.feed_own(cell as usize, scanned, first, pending);
                    while completed != 0 {
                        let direction = completed.trailing_zeros() as usize / 8 % 8;
                        stack.push(cell.wrapping_add(self.offsets[direction] as u32));
                        completed &= completed - 1;
                    }
                }
                next = stack.pop();
            }
        }
    }

    /// Counts a cell off at its receivers. Returns a byte for each neighbour, whose top bit is set if that one lies
    /// before `scanned` and is now complete.
    ///
    /// Which neighbours are receivers cannot be predicted, so all eight are treated alike, as the bytes of one word.
    #[inline(always)]
    fn feed_own(&self, cell: usize, scanned: usize, first: usize, pending: &mut [u8]) -> u64 {
        const TOP_BITS: u64 = 0x8080_8080_8080_8080;
        let shares = u64::from_le_bytes(self.shares[cell]);
        if shares == 0 {
            return 0;
        }
        let receivers = (((shares & !TOP_BITS) + !TOP_BITS) | shares) & TOP_BITS;
        let width = self.offsets[6] as usize;
        let around = &mut pending[cell - first - width - 1..][..2 * width + 3];
        let places = [0, 1, 2, width, width + 2, 2 * width, 2 * width + 1, 2 * width + 2];
        let left = places.iter().rev().fold(0, |word, &place| word << 8 | u64::from(around[place]))
            - (receivers >> 7);
        for (place, count) in places.into_iter().zip(left.to_le_bytes()) {
            around[place] = count;
        }
        let behind = scanned - cell;
        let passed = 4 + usize::from(behind > 1) + behind.saturating_sub(width - 1).min(3);
        receivers & !(left + !TOP_BITS) & u64::MAX >> (64 - 8 * passed)
    }

    fn replay<'a>(&self, events: impl Iterator<Item = &'a Event>, pending: &mut [u8], order: &mut Vec<u32>) {
        let mut last_scanned = 0;
        // Each mark holds the cell that its feeder has completed, if it has.
        let mut marks = Vec::new();
        let mut ready = Vec::new();
        for event in events {
            match *event {
                Event::Scanned(cell) => {
                    last_scanned = cell as usize;
                    ready.extend((pending[last_scanned] == 0).then_some(last_scanned));
                }
                Event::Fed(cell) => {
                    order.push(cell);
                    self.feed_shared(cell as usize, pending, |receiver, is_complete| {
                        marks.push((is_complete && receiver <= last_scanned).then_some(receiver));
                    });
                }
                Event::MarkPopped => ready.extend(marks.pop().flatten()),
            }
            while let Some(cell) = ready.pop() {
                order.push(cell as u32);
                self.feed_shared(cell, pending, |receiver, is_complete| {
                    ready.extend((is_complete && receiver <= last_scanned).then_some(receiver));
                });
            }
        }
    }

    /// Visits each shared receiver of a cell, and tells whether that was its last donor.
    fn feed_shared(&self, cell: usize, pending: &mut [u8], mut visit: impl FnMut(usize, bool)) {
        for_each_receiver(self.shares[cell], &self.offsets, cell, |receiver, _| {
            if self.roles[receiver] == Role::Shared {
                pending[receiver] -= 1;
                visit(receiver, pending[receiver] == 0);
            }
        });
    }
}
