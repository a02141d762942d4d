//! Which cells of the grid are rooms, and of what kind.

use glam::IVec2;
use karst_base::{SettingError, check_range, mix};

use super::growth::{Coins, Floor};

const MAX_SIDE: i32 = 64;
/// The cells, with their border, of the usual grid and of the largest.
const SMALL: usize = 128;
const LARGE: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Start,
    Normal,
    Boss,
    Secret,
    /// By its place in `special_rooms`.
    Special(u8),
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlanSettings {
    /// 0 to 1,000,000.
    pub level: i64,
    pub grid_size: IVec2,
    pub start_cell: IVec2,
    /// There are ⌊(0 to `random_rooms`) + `base_rooms` + `rooms_per_level` × `level`⌋ rooms, and the secret one.
    pub base_rooms: f64,
    pub rooms_per_level: f64,
    pub random_rooms: i64,
    /// 0 for what fits.
    pub max_rooms: i64,
    /// Each takes a dead end.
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

impl Kind {
    /// In a plan that has a byte for each cell, where 0 is no room.
    pub const fn code(self) -> u8 {
        match self {
            Self::Start => 1,
            Self::Normal => 2,
            Self::Boss => 3,
            Self::Secret => 4,
            Self::Special(index) => 5 + index,
        }
    }

    pub(super) fn of_code(code: u8) -> Self {
        let usual = [Self::Start, Self::Normal, Self::Boss, Self::Secret];
        usual.into_iter().find(|kind| kind.code() == code).unwrap_or(Self::Special(code.saturating_sub(5)))
    }
}

impl PlanSettings {
    pub fn name_of(&self, kind: Kind) -> &str {
        match kind {
            Kind::Start => "start",
            Kind::Normal => "normal",
            Kind::Boss => "boss",
            Kind::Secret => "secret",
            Kind::Special(index) => &self.special_rooms[usize::from(index)],
        }
    }

    /// Before any cap.
    pub fn room_count(&self, extra: i64) -> usize {
        // 2.6 × 5 must come to 13, however it rounds.
        (extra as f64 + self.base_rooms + self.rooms_per_level * self.level as f64 + 1e-6) as usize
    }

    fn check(&self) -> Result<(), SettingError> {
        check_range("level", self.level, 0..=1_000_000)?;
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
    pub kind: Kind,
    /// Doors from the start.
    pub distance: u32,
}

/// The start is first, and the secret room last.
pub type Plan = Vec<PlannedRoom>;

/// Settings for which every seed has a plan.
pub struct Planner {
    pub settings: PlanSettings,
    /// A plan for each number of random rooms. It proves that there is one, and serves a seed that finds none.
    proofs: Vec<(usize, Plan)>,
}

impl Planner {
    pub fn new(settings: PlanSettings) -> Result<Self, SettingError> {
        settings.check()?;
        let (mut floor, IVec2 { x: columns, y: rows }) = (Floor::<LARGE>::new(&settings), settings.grid_size);
        let cap = if settings.max_rooms == 0 { usize::MAX } else { settings.max_rooms as usize };
        let is_crowded = settings.room_count(settings.random_rooms).min(cap) > (columns * rows / 3) as usize;
        let fullest = is_crowded.then(|| floor.fullest()).flatten();
        let mut prove = |extra| {
            let count = settings.room_count(extra).min(cap);
            match &fullest {
                Some((fits, _)) if count > *fits && settings.max_rooms != 0 => Err(format!(
                    "{count} rooms are too many for a grid of {columns} by {rows}, which takes {fits}; lower max_rooms or raise grid_size"
                )),
                Some(fullest) if count >= fullest.0 => Ok(fullest.clone()),
                _ => {
                    let is_possible =
                        count <= (columns * rows) as usize && count > settings.special_rooms.len() + 2;
                    (is_possible && floor.find(count, &mut Coins::new(0))).then(|| (count, floor.plan())).ok_or_else(|| {
                        let wanted = ["boss"].into_iter().chain(settings.special_rooms.iter().map(String::as_str));
                        let wanted: Vec<_> = wanted.chain(settings.has_secret_room.then_some("secret")).collect();
                        format!(
                            "{count} rooms on a grid of {columns} by {rows} have no place for all of {}; add rooms, raise grid_size, or shorten special_rooms",
                            wanted.join(", ")
                        )
                    })
                }
            }
        };
        let proofs =
            (0..=settings.random_rooms).map(&mut prove).collect::<Result<_, _>>().map_err(SettingError)?;
        Ok(Self { settings, proofs })
    }

    /// The numbers of rooms that a plan can have, without the secret one.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.proofs.iter().map(|(count, _)| *count)
    }

    /// Each level of a run has its own, from the one seed.
    pub(super) fn floor_seed(&self, seed: i64) -> u64 {
        mix(mix(seed as u64) ^ self.settings.level as u64)
    }

    pub fn plan(&self, seed: i64) -> Plan {
        if self.is_small() {
            self.grow::<SMALL, _>(seed, |grown| grown.map_or_else(Plan::clone, Floor::plan))
        } else {
            self.grow::<LARGE, _>(seed, |grown| grown.map_or_else(Plan::clone, Floor::plan))
        }
    }

    /// Writes the `Kind::code` of each cell, row by row. For the usual grid it allocates nothing.
    pub fn write_plan(&self, seed: i64, cells: &mut [u8]) {
        let is_written = self.is_small()
            && self.grow::<SMALL, _>(seed, |grown| grown.map(|floor| floor.write(cells)).is_ok());
        if !is_written {
            cells.fill(0);
            for PlannedRoom { cell, kind, .. } in self.plan(seed) {
                cells[(cell.y * self.settings.grid_size.x + cell.x) as usize] = kind.code();
            }
        }
    }

    fn is_small(&self) -> bool {
        (self.settings.grid_size + 2).element_product() as usize <= SMALL
    }

    /// `read` gets the floor, or the proof if this seed finds none.
    fn grow<const CELLS: usize, T>(
        &self,
        seed: i64,
        read: impl FnOnce(Result<&Floor<CELLS>, &Plan>) -> T,
    ) -> T {
        let (mut coins, mut floor) = (Coins::new(self.floor_seed(seed)), Floor::new(&self.settings));
        let (count, proof) = &self.proofs[coins.below(self.proofs.len())];
        read(if floor.find(*count, &mut coins) { Ok(&floor) } else { Err(proof) })
    }
}
