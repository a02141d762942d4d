//! Removes, restores and adds single things of a scatter.

use glam::{DVec2, I64Vec2};
use karst_base::{SettingError, mix, unmix};
use rustc_hash::FxHashSet;

use super::ScatterSettings;
use super::points::{Points, hash_of};
use crate::change::CellRect;
use crate::{Edits, Landscape};

/// An id is looked for this many squares to each side of where the search begins.
const SEARCH_SQUARES: i64 = 1 << 20;
/// Things are added at multiples of this share of a cell, which their tile can store exactly.
const ADDED_STEPS: f64 = 256.0;

impl ScatterSettings {
    /// Lists the cell and the id of each place that is neither removed nor over a hole, and the ids of those that were added.
    pub(super) fn edited_candidates(
        &self,
        land: &Landscape,
        [low, high]: CellRect,
    ) -> (Vec<(DVec2, u64)>, FxHashSet<u64>) {
        let origin = land.origin().as_dvec2();
        let edits = land.edits().instance_edits(self.edit_key, [low + origin, high + origin]);
        let removed: FxHashSet<u64> =
            edits.iter().filter(|(edit, _)| edit.is_removed).map(|(edit, _)| edit.id).collect();
        let added = edits.iter().filter_map(|(edit, cell)| Some((cell.as_ref()? - origin, edit.id)));
        let added: Vec<_> =
            added.filter(|(cell, _)| cell.cmpge(low).all() && cell.cmplt(high).all()).collect();
        let mut candidates = self.candidates(land, [low, high]);
        candidates.extend(&added);
        candidates.retain(|&(cell, id)| !removed.contains(&id) && !land.is_hole_at(cell));
        (candidates, added.into_iter().map(|(_, id)| id).collect())
    }

    /// Finds the land's cell of the place that has an id, whether anything stands there or not.
    ///
    /// An id is a hash of its square that can be undone once the column is known. Columns are tried outward from the
    /// cell `near`, and only the right one gives a row that is not absurdly far.
    pub fn locate(&self, land: &Landscape, id: u64, near: DVec2) -> Option<DVec2> {
        let seed = self.seed_on(land);
        let origin = land.origin().as_dvec2();
        let side = f64::from(self.spacing) / f64::from(land.cell_size());
        let start = ((near + origin) / side).as_i64vec2();
        let hidden = unmix(unmix(id));
        let on_lattice = |reach: i64| {
            let mut columns = (0..=reach).flat_map(|step| [start.x + step, start.x - step - 1]);
            let square = columns.find_map(|x| {
                let square = I64Vec2::new(x, (hidden ^ mix(seed ^ x as u64)) as i64);
                (square.y.abs_diff(start.y) <= SEARCH_SQUARES as u64).then_some(square)
            })?;
            Some((square.as_dvec2() + Points::between(seed, square, square).spot(square)?.as_dvec2()) * side)
        };
        // Most are near, and looking among those that were added is quicker than looking far.
        let cell = on_lattice(SEARCH_SQUARES / 256)
            .or_else(|| land.edits().added_cell(self.edit_key, id))
            .or_else(|| on_lattice(SEARCH_SQUARES))?;
        Some(cell - origin)
    }

    pub fn is_removed(&self, land: &Landscape, id: u64, cell: DVec2) -> bool {
        let edits = land.edits().instance_edits(self.edit_key, [cell + land.origin().as_dvec2(); 2]);
        edits.iter().any(|(edit, _)| edit.id == id && edit.is_removed)
    }

    /// Lists the id and the land's cell of each thing within a rectangle that has been removed.
    pub fn removed_within(&self, land: &Landscape, [low, high]: CellRect) -> Vec<(u64, DVec2)> {
        let origin = land.origin().as_dvec2();
        let edits = land.edits().instance_edits(self.edit_key, [low + origin, high + origin]);
        let removed = edits.into_iter().filter(|(edit, _)| edit.is_removed);
        let locate = |id| self.locate(land, id, low);
        let placed = removed.filter_map(|(edit, cell)| {
            Some((edit.id, cell.map(|cell| cell - origin).or_else(|| locate(edit.id))?))
        });
        placed.filter(|(_, cell)| cell.cmpge(low).all() && cell.cmple(high).all()).collect()
    }

    /// Returns the land's edits with some things, given by id and cell, removed or back again.
    pub fn set_removed(
        &self,
        land: &Landscape,
        things: &[(u64, DVec2)],
        is_removed: bool,
    ) -> Result<Edits, SettingError> {
        let things: Vec<_> = things.iter().map(|&(id, cell)| (id, cell + land.origin().as_dvec2())).collect();
        let mut edits = land.edits().clone();
        edits.edit_instances(self.edit_key, &things, [false, is_removed], land.cell_size()).map(|()| edits)
    }

    /// Returns the land's edits with one more thing at a cell, and its id. No rule keeps it from standing there.
    pub fn add(&self, land: &Landscape, cell: DVec2) -> Result<(Edits, u64), SettingError> {
        let [first, last] = land.limits();
        let steps = (cell * ADDED_STEPS).floor();
        if !(cell.cmpge(first).all() && cell.cmplt(last).all()) {
            return Err(SettingError("the position is off the terrain, or not finite".into()));
        }
        if land.is_hole_at(cell) {
            return Err(SettingError("the position is over a hole".into()));
        }
        let cell = steps / ADDED_STEPS + land.origin().as_dvec2();
        let id = mix(hash_of(self.edit_key, (cell * ADDED_STEPS).as_i64vec2()));
        let mut edits = land.edits().clone();
        edits.edit_instances(self.edit_key, &[(id, cell)], [true, false], land.cell_size())?;
        Ok((edits, id))
    }
}
