//! Makes a floor plan for any seed.

use glam::IVec2;
use karst_base::SettingError;

use super::growth::{HashRng, PlanBuilder};
use super::plan::{FloorPlan, PlanSettings, PlannedRoom};
use crate::progression::level_seed;

/// A builder of this many cells holds the default grid with its border.
const SMALL_CAPACITY: usize = 128;
/// A builder of this many cells holds the largest grid with its border.
const LARGE_CAPACITY: usize = 8192;

/// Makes floor plans. Construction checks that the settings allow one, so planning cannot fail.
pub struct FloorPlanner {
    pub settings: PlanSettings,
    /// For each possible number of random rooms, the room count and one valid plan. A seed whose own attempts
    /// all fail gets that plan.
    fallbacks: Vec<(usize, FloorPlan)>,
}

impl FloorPlanner {
    pub fn new(settings: PlanSettings) -> Result<Self, SettingError> {
        settings.check()?;
        let mut builder = PlanBuilder::<LARGE_CAPACITY>::new(&settings);
        let IVec2 { x: columns, y: rows } = settings.grid_size;
        let cap = if settings.max_rooms == 0 { usize::MAX } else { settings.max_rooms as usize };
        let is_crowded = settings.room_count(settings.random_rooms).min(cap) > (columns * rows / 3) as usize;
        let fullest = if is_crowded { builder.fullest() } else { None };
        let mut fallbacks = Vec::new();
        for extra in 0..=settings.random_rooms {
            let count = settings.room_count(extra).min(cap);
            let is_possible = count <= (columns * rows) as usize && count > settings.special_rooms.len() + 2;
            fallbacks.push(match &fullest {
Some((fits, _)) if count > *fits && settings.max_rooms != 0 => {
return Err(SettingError(format!(
"{count} rooms are too many for a grid of {columns} by {rows}, which takes {fits}; lower max_rooms or raise grid_size"
)));
}
Some(fullest) if count >= fullest.0 => fullest.clone(),
_ if is_possible && builder.try_build(count, &mut HashRng::new(0)) => (count, builder.plan()),
_ => {
let all_but_start = settings.unique_kinds().skip(1);
let kinds: Vec<_> = all_but_start.map(|kind| settings.name_of(kind)).collect();
return Err(SettingError(format!(
"{count} rooms on a grid of {columns} by {rows} have no place for all of {}; add rooms, raise grid_size, or shorten special_rooms",
kinds.join(", ")
)));
}
});
        }
        Ok(Self { settings, fallbacks })
    }

    /// Returns the numbers of rooms that a plan can have, not counting the secret room.
    pub fn room_counts(&self) -> impl Iterator<Item = usize> {
        self.fallbacks.iter().map(|(count, _)| *count)
    }

    pub fn plan(&self, seed: i64) -> FloorPlan {
        if self.is_small() {
            self.grow::<SMALL_CAPACITY, _>(seed, |grown| {
                grown.map_or_else(FloorPlan::clone, PlanBuilder::plan)
            })
        } else {
            self.grow::<LARGE_CAPACITY, _>(seed, |grown| {
                grown.map_or_else(FloorPlan::clone, PlanBuilder::plan)
            })
        }
    }

    /// Writes the code of each cell's kind of room, row by row. On the default grid this allocates nothing.
    pub fn write_plan(&self, seed: i64, cells: &mut [u8]) {
        let is_written = self.is_small()
            && self.grow::<SMALL_CAPACITY, _>(seed, |grown| {
                grown.map(|builder| builder.write_codes(cells)).is_ok()
            });
        if !is_written {
            cells.fill(0);
            for PlannedRoom { cell, kind, .. } in self.plan(seed) {
                cells[(cell.y * self.settings.grid_size.x + cell.x) as usize] = kind.code();
            }
        }
    }

    fn is_small(&self) -> bool {
        (self.settings.grid_size + 2).element_product() as usize <= SMALL_CAPACITY
    }

    /// Calls `read` with the finished builder, or with the fallback plan if this seed's attempts all fail.
    fn grow<const CELLS: usize, T>(
        &self,
        seed: i64,
        read: impl FnOnce(Result<&PlanBuilder<CELLS>, &FloorPlan>) -> T,
    ) -> T {
        let mut random = HashRng::new(level_seed(seed, self.settings.level));
        let mut builder = PlanBuilder::new(&self.settings);
        let (count, fallback) = &self.fallbacks[random.below(self.fallbacks.len())];
        read(if builder.try_build(*count, &mut random) { Ok(&builder) } else { Err(fallback) })
    }
}
