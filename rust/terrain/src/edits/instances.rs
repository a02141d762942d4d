//! The edits of scattered things. Each is kept in the tile that its thing stands on.

use std::sync::Arc;

use glam::{DVec2, Vec2};
use karst_base::SettingError;

use super::Edits;
use super::tile::{InstanceEdit, SIDE, first_cell, key_of};
use crate::change::CellRect;

/// A tile holds the edits of at most this many things.
pub const MAX_IN_TILE: usize = 1 << 16;

impl Edits {
    /// Lists a scatter's edits in all tiles that reach into a rectangle, each with the world cell of one that was added.
    pub(crate) fn instance_edits(
        &self,
        scatter: u64,
        [low, high]: CellRect,
    ) -> Vec<(InstanceEdit, Option<DVec2>)> {
        let [low, high] = [low, high].map(|corner| corner.floor().as_i64vec2());
        let rows = (low.y.div_euclid(SIDE)..=high.y.div_euclid(SIDE)).take_while(|_| !self.is_empty());
        let tiles = rows.flat_map(|row| self.tiles_in_row(row, [low.x, high.x]));
        let all = tiles.flat_map(|(key, tile)| {
            let cell = move |at: Vec2| first_cell(key).as_dvec2() + at.as_dvec2();
            tile.instances.iter().map(move |edit| (*edit, edit.added_at.map(cell)))
        });
        all.filter(|(edit, _)| edit.scatter == scatter).collect()
    }

    /// Finds the world cell of a thing that was added.
    pub(crate) fn added_cell(&self, scatter: u64, id: u64) -> Option<DVec2> {
        self.tiles.iter().find_map(|(&key, entry)| {
            let edit = entry.tile.instances.iter().find(|edit| (edit.scatter, edit.id) == (scatter, id))?;
            Some(first_cell(key).as_dvec2() + edit.added_at?.as_dvec2())
        })
    }

    /// Sets whether each of some things, given by id and world cell, is removed. With `are_added`, they are put there.
    pub(crate) fn edit_instances(
        &mut self,
        scatter: u64,
        things: &[(u64, DVec2)],
        [are_added, is_removed]: [bool; 2],
        cell_size: f32,
    ) -> Result<(), SettingError> {
        self.check_cell_size(cell_size)?;
        let mut tiles = std::collections::BTreeMap::new();
        let mut cells = [DVec2::INFINITY, DVec2::NEG_INFINITY];
        for &(id, cell) in things {
            let key = key_of(cell.floor().as_i64vec2());
            let edits = &mut tiles
                .entry(key)
                .or_insert_with(|| self.tile(key).cloned().unwrap_or_default())
                .instances;
            let added_at = are_added.then(|| (cell - first_cell(key).as_dvec2()).as_vec2());
            match edits.binary_search_by_key(&(scatter, id), |edit| (edit.scatter, edit.id)) {
                Ok(index) => edits[index].is_removed = is_removed,
                Err(_) if edits.len() == MAX_IN_TILE => {
                    let cause =
                        format!("at most {MAX_IN_TILE} things can be edited in {SIDE} by {SIDE} cells");
                    return Err(SettingError(cause));
                }
                Err(index) => edits.insert(index, InstanceEdit { scatter, id, added_at, is_removed }),
            }
            edits.retain(|edit| edit.is_removed || edit.added_at.is_some());
            cells = [cells[0].min(cell), cells[1].max(cell)];
        }
        self.commit(
            tiles.into_iter().map(|(key, tile)| (key, Arc::new(tile))).collect(),
            cell_size,
            Some(cells),
        )
    }
}
