//! Counting a search's work, and telling it when to stop.

use glam::IVec3;
use karst_base::Progress;

use crate::PathStatus;

/// The most expanded cells that are recorded for drawing.
const MAX_RECORDED: usize = 200_000;
/// Expansions are added to the progress in batches of this many, since each report takes an atomic operation.
const REPORT_PERIOD: u64 = 32;

/// The cells of a path, which may end before the goal, or the reason why there is no path.
pub type CellPath = Result<Vec<IVec3>, PathStatus>;

pub struct SearchBudget<'a> {
    pub expansions: u64,
    pub limit: u64,
    pub wants_partial: bool,
    pub searched: Option<Vec<IVec3>>,
    pub progress: &'a Progress,
}

impl SearchBudget<'_> {
    /// Counts the expansion of `cell` and returns true, unless the budget is used up.
    #[inline(always)]
    pub fn spend(&mut self, cell: IVec3, is_memory_full: bool) -> Result<bool, PathStatus> {
        if is_memory_full {
            return Err(PathStatus::OutOfBudget);
        }
        let is_report_due = self.expansions % REPORT_PERIOD == REPORT_PERIOD - 1;
        let state = if is_report_due { self.progress.advance(REPORT_PERIOD) } else { self.progress.check() };
        state.map_err(|_| PathStatus::Cancelled)?;
        if self.expansions >= self.limit {
            return Ok(false);
        }
        self.expansions += 1;
        if let Some(searched) = self.searched.as_mut().filter(|searched| searched.len() < MAX_RECORDED) {
            searched.push(cell);
        }
        Ok(true)
    }
}

/// The reached cell that is nearest to the goal, where a partial path ends.
pub struct ClosestCell {
    pub cell: IVec3,
    distance: u64,
}

impl ClosestCell {
    pub fn new(start: IVec3) -> Self {
        Self { cell: start, distance: u64::MAX }
    }

    #[inline(always)]
    pub fn offer(&mut self, cell: IVec3, distance: u64) {
        if distance < self.distance {
            *self = Self { cell, distance };
        }
    }
}
