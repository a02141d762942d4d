//! A floor plan says which cells of the grid are rooms, and of what kind.

use glam::IVec2;
use karst_base::{SettingError, check_range};

use crate::progression::check_level;

const MAX_SIDE: i32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoomKind {
    Start,
    Normal,
    Boss,
    Secret,
    /// The number is an index into [`PlanSettings::special_rooms`].
    Special(u8),
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlanSettings {
    /// The level ranges from 0 to 1,000,000.
    pub level: i64,
    pub grid_size: IVec2,
    pub start_cell: IVec2,
    /// A plan has ⌊(0 to `random_rooms`) + `base_rooms` + `rooms_per_level` × `level`⌋ rooms, plus the secret
    /// room.
    pub base_rooms: f64,
    pub rooms_per_level: f64,
    pub random_rooms: i64,
    /// The cap on the number of rooms. At 0, the cap is as many as fit.
    pub max_rooms: i64,
    /// The names of the special rooms. Each takes one dead end.
    pub special_rooms: Vec<String>,
    pub has_secret_room: bool,
}

impl Default for PlanSettings {
    fn default() -> Self {
        Self {
            level: 1,
            grid_size: IVec2::new(9, 8),
            start_cell: IVec2::new(4, 3),
            base_rooms: 5.0,
            rooms_per_level: 2.6,
            random_rooms: 1,
            max_rooms: 0,
            special_rooms: vec!["shop".into(), "treasure".into()],
            has_secret_room: true,
        }
    }
}

impl RoomKind {
    /// Returns the byte that stands for this kind in a packed plan, where 0 means no room.
    pub const fn code(self) -> u8 {
        match self {
            Self::Start => 1,
            Self::Normal => 2,
            Self::Boss => 3,
            Self::Secret => 4,
            Self::Special(index) => 5 + index,
        }
    }

    pub(super) fn from_code(code: u8) -> Self {
        let usual = [Self::Start, Self::Normal, Self::Boss, Self::Secret];
        usual.into_iter().find(|kind| kind.code() == code).unwrap_or(Self::Special(code.saturating_sub(5)))
    }
}

impl PlanSettings {
    pub fn name_of(&self, kind: RoomKind) -> &str {
        match kind {
            RoomKind::Start => "start",
            RoomKind::Normal => "normal",
            RoomKind::Boss => "boss",
            RoomKind::Secret => "secret",
            RoomKind::Special(index) => &self.special_rooms[usize::from(index)],
        }
    }

    /// Returns the kinds of which each plan has exactly one room.
    pub(super) fn unique_kinds(&self) -> impl Iterator<Item = RoomKind> {
        let specials = (0..self.special_rooms.len() as u8).map(RoomKind::Special);
        [RoomKind::Start, RoomKind::Boss]
            .into_iter()
            .chain(specials)
            .chain(self.has_secret_room.then_some(RoomKind::Secret))
    }

    /// Returns the number of rooms before any cap is applied.
    pub fn room_count(&self, extra: i64) -> usize {
        // The epsilon makes 2.6 × 5 come to 13, whichever way the product rounds.
        (extra as f64 + self.base_rooms + self.rooms_per_level * self.level as f64 + 1e-6) as usize
    }

    pub(super) fn check(&self) -> Result<(), SettingError> {
        check_level(self.level)?;
        for (axis, name) in ["x", "y"].into_iter().enumerate() {
            check_range(&format!("grid_size.{name}"), self.grid_size[axis], 1..=MAX_SIDE)?;
            check_range(&format!("start_cell.{name}"), self.start_cell[axis], 0..=self.grid_size[axis] - 1)?;
        }
        check_range("base_rooms", self.base_rooms, 0.0..=1e6)?;
        check_range("rooms_per_level", self.rooms_per_level, 0.0..=1e6)?;
        check_range("random_rooms", self.random_rooms, 0..=32)?;
        check_range("max_rooms", self.max_rooms, 0..=1_000_000)?;
        check_range("the number of special_rooms", self.special_rooms.len(), 0..=64)?;
        match self
            .special_rooms
            .iter()
            .find(|name| ["", "start", "normal", "boss", "secret"].contains(&name.as_str()))
        {
            Some(name) => {
                Err(SettingError(format!("special_rooms has \"{name}\", but each needs a name of its own")))
            }
            None => Ok(()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlannedRoom {
    pub cell: IVec2,
    pub kind: RoomKind,
    /// The number of doors between this room and the start.
    pub distance: u32,
}

/// The start room is first, and the secret room is last.
pub type FloorPlan = Vec<PlannedRoom>;
