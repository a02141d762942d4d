//! The insides of rooms, as RON.

use glam::IVec2;
use karst_base::{RonText, TextError, Unparsed};
use serde::Deserialize;

use crate::Grid;
use crate::grid::SIDES;
use crate::rows::{Drawn, read_size};

const LEGEND: &str = "`.` floor, `#` wall, `o` rock, `e` enemy, `i` item, `B` boss";

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
pub enum Pool {
    #[default]
    Easy,
    Medium,
    Hard,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub name: String,
    /// That of the rooms that it is for.
    pub kind: String,
    pub pool: Pool,
    pub weight: f32,
    pub mirrors: bool,
    /// The path of a scene to put in it.
    pub scene: Option<String>,
    /// The letters of its rows.
    pub letters: Grid<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Templates {
    /// In tiles, without the walls.
    pub size: IVec2,
    pub rooms: Vec<Template>,
}

#[derive(Deserialize)]
#[serde(rename = "RoomTemplates", deny_unknown_fields)]
struct FileText<'a> {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(borrow)]
    size: Option<Unparsed<'a>>,
    rooms: Vec<Unparsed<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RoomText<'a> {
    name: Option<String>,
    kind: Option<String>,
    pool: Option<Pool>,
    weight: Option<f32>,
    mirrors: Option<bool>,
    scene: Option<String>,
    #[serde(borrow)]
    rows: Option<Vec<Unparsed<'a>>>,
}

pub(super) fn is_open(letter: u8) -> bool {
    !b"#o".contains(&letter)
}

/// The tile of a room of this size that is just inside the door on a side.
pub(super) fn doorstep(size: IVec2, side: usize) -> IVec2 {
    (size / 2 + SIDES[side] * size).clamp(IVec2::ZERO, size - 1)
}

impl Template {
    /// All floor.
    pub fn bare(name: &str, kind: &str, size: IVec2) -> Self {
        let letters = Grid::filled(size, b'.');
        Self {
            name: name.into(),
            kind: kind.into(),
            pool: Pool::Easy,
            weight: 1.0,
            mirrors: false,
            scene: None,
            letters,
        }
    }

    /// The sides whose doors lead to each other and to all its spawns, in sets.
    pub(super) fn joined_doors(letters: &Grid<u8>) -> Vec<u8> {
        let doorsteps = [0, 1, 2, 3].map(|side| doorstep(letters.size(), side));
        let joined = |from| {
            let reached = letters.reached_from(from, is_open);
            let is_reached = |at| reached.get(at) == Some(true);
            let has_all = letters.cells().all(|(at, letter)| b".#o".contains(&letter) || is_reached(at));
            (0..4).map(|side| u8::from(has_all && is_reached(doorsteps[side])) << side).sum()
        };
        doorsteps.into_iter().map(joined).filter(|&sides| sides != 0).collect()
    }

    fn parse<'a>(
        file: RonText<'a>,
        part: Unparsed<'a>,
        number: usize,
        size: IVec2,
    ) -> Result<Self, TextError> {
        let text: RoomText = file.parse_part(part)?;
        let name = text.name.unwrap_or_else(|| format!("room {number}"));
        let drawn = Drawn { file, part, name: &name };
        let weight = drawn.weight(text.weight)?;
        let unknown = |letter, _| {
            (!".#oeiB".contains(letter)).then(|| format!("`{letter}` is no tile; there are {LEGEND}"))
        };
        let mut letters = match &text.rows {
            Some(rows) => drawn.rows(rows, size, unknown)?,
            None if text.scene.is_some() => Grid::filled(size, b'.'),
            None => return Err(drawn.mistake("there are neither rows nor a scene")),
        };
        match (text.kind.as_deref() == Some("boss"), letters.find(|_, letter| letter == b'B')) {
            (false, Some(_)) => return Err(drawn.mistake("there is a `B`, but its kind is not \"boss\"")),
            (true, None) => {
                let floor = letters.cells().filter(|cell| cell.1 == b'.').map(|cell| cell.0);
                let middle = floor.min_by_key(|at| at.distance_squared(size / 2));
                letters.set(middle.ok_or_else(|| drawn.mistake("there is no floor for the boss"))?, b'B');
            }
            _ => {}
        }
        if Self::joined_doors(&letters).is_empty() {
            return Err(
                drawn.mistake("no door, in the middle of a side, leads in and on to all of its spawns")
            );
        }
        // A scene that is mirrored would be inside out.
        let mirrors = text.mirrors.unwrap_or(true) && text.scene.is_none();
        let (kind, pool) = (text.kind.unwrap_or_else(|| "normal".into()), text.pool.unwrap_or_default());
        Ok(Self { name, kind, pool, weight, mirrors, scene: text.scene, letters })
    }
}

impl Templates {
    pub const TITLE: &str = "RoomTemplates";

    pub fn parse(text: &str) -> Result<Self, TextError> {
        let file = RonText::new(text).of_kind(Self::TITLE, 1)?;
        let FileText { size, rooms, .. } = file.parse()?;
        let size = read_size(file, size, IVec2::new(13, 7))?;
        let rooms = (1..).zip(rooms).map(|(number, part)| Template::parse(file, part, number, size));
        Ok(Self { size, rooms: rooms.collect::<Result<_, _>>()? })
    }
}
