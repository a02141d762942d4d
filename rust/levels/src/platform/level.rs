//! A finished platform level, and the settings that it comes from.

use glam::{IVec2, Vec2};
use karst_base::{SettingError, check_range};

use super::collision::Surface;
use super::route::Route;
use crate::grid::Grid2D;
use crate::progression::check_level;

const MAX_ROOMS: i32 = 100;
const MAX_TILES: i32 = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tile {
    Ground,
    Platform,
    Ladder,
    /// The top of a ladder can also be stood on.
    LadderTop,
    Spikes,
    Entrance,
    Exit,
    Air,
}

impl Tile {
    pub const ALL: [Self; 8] = {
        use Tile::*;
        [Ground, Platform, Ladder, LadderTop, Spikes, Entrance, Exit, Air]
    };

    pub fn name(self) -> &'static str {
        ["ground", "platform", "ladder", "ladder_top", "spikes", "entrance", "exit", "air"][self as usize]
    }

    pub fn surface(self) -> Surface {
        Surface {
            is_solid: self == Self::Ground,
            is_one_way: matches!(self, Self::Platform | Self::LadderTop),
            is_ladder: matches!(self, Self::Ladder | Self::LadderTop),
            is_hazard: self == Self::Spikes,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub level: i64,
    /// The number of columns and rows of rooms.
    pub grid_size: IVec2,
    /// The weights with which the path goes left, right and down.
    pub path_odds: [f32; 3],
    /// If this is set, a level may have reachable places from which the exit cannot be reached.
    pub allows_pits: bool,
    /// The factors on the spawn chances of traps, enemies and items.
    pub densities: [f32; 3],
    /// No trap or enemy spawns within this many tiles of the entrance.
    pub safe_radius: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            level: 1,
            grid_size: IVec2::splat(4),
            path_odds: [2.0, 2.0, 1.0],
            allows_pits: false,
            densities: [1.0; 3],
            safe_radius: 5.0,
        }
    }
}

impl Settings {
    pub(super) fn check(&self, room_size: IVec2) -> Result<(), SettingError> {
        check_level(self.level)?;
        check_range("grid_size.x", self.grid_size.x, 1..=MAX_ROOMS)?;
        check_range("grid_size.y", self.grid_size.y, 1..=MAX_ROOMS)?;
        check_range("the number of rooms in grid_size", self.grid_size.element_product(), 1..=MAX_ROOMS)?;
        let tiles = (self.grid_size * room_size).element_product();
        check_range("the number of tiles, from grid_size and the rooms' size", tiles, 1..=MAX_TILES)?;
        for (index, name) in ["trap_density", "enemy_density", "item_density"].into_iter().enumerate() {
            check_range(name, self.densities[index], 0.0..=1000.0)?;
            check_range("each of path_odds", self.path_odds[index], 0.0..=1e6)?;
        }
        check_range("safe_radius", self.safe_radius, 0.0..=1e6)?;
        if self.path_odds == [0.0; 3] {
            return Err(SettingError("path_odds are all 0, so the path can go nowhere".into()));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Room {
    /// An index into the generator's templates.
    pub template: usize,
    pub is_mirrored: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spawn {
    /// An index into the generator's spawn rules.
    pub rule: usize,
    pub tile: IVec2,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    /// The rooms from the entrance to the exit.
    pub path: Vec<IVec2>,
    pub rooms: Grid2D<Room>,
    pub room_size: IVec2,
    /// The tiles include a border of ground that is one tile thick.
    pub tiles: Grid2D<Tile>,
    pub entrance: IVec2,
    pub exit: IVec2,
    pub route: Route,
    pub spawns: Vec<Spawn>,
    /// The sum of the route's jumps and, in the rooms on the path, the spawns' difficulties and half the
    /// spikes.
    pub difficulty: u32,
}

impl Level {
    pub fn room_of(&self, tile: IVec2) -> IVec2 {
        (tile - 1).div_euclid(self.room_size)
    }

    /// Returns whether feet at this position, in tiles, are in the exit.
    pub fn is_in_exit(&self, feet: Vec2) -> bool {
        // Feet that stand on the floor are exactly on the tile's lower edge.
        (feet - Vec2::Y * 0.1).floor().as_ivec2() == self.exit
    }
}
