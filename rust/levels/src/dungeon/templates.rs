//! The templates for a dungeon's rooms, and their RON format.

use glam::IVec2;
use karst_base::{RonText, TextError, Unparsed};
use serde::Deserialize;

use crate::grid::{Grid2D, SIDES, side_mask};
use crate::template_text::{TemplateText, parse_room_size, room_name};

const LEGEND: &str = "`.` floor, `#` wall, `o` rock, `e` enemy, `i` item, `B` boss";

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
pub enum Pool {
    #[default]
    Easy,
    Medium,
    Hard,
}

impl Pool {
    pub fn name(self) -> &'static str {
        ["easy", "medium", "hard"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub name: String,
    /// The kind of room that this template is for.
    pub kind: String,
    pub pool: Pool,
    pub weight: f32,
    pub mirrors: bool,
    /// The resource path of a scene to place in the room.
    pub scene: Option<String>,
    pub letters: Grid2D<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Templates {
    /// The size of a room's interior, in tiles.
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

/// Returns the tile just inside the door on one side of a room.
pub(super) fn doorstep(size: IVec2, side: usize) -> IVec2 {
    (size / 2 + SIDES[side] * size).clamp(IVec2::ZERO, size - 1)
}

impl Template {
    /// Returns a template that has only floor.
    pub fn empty(name: &str, kind: &str, size: IVec2) -> Self {
        let letters = Grid2D::filled(size, b'.');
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

    /// Returns side masks. The doors of each mask are connected to each other and to all of the template's
    /// spawns.
    pub(super) fn connected_doors(letters: &Grid2D<u8>) -> Vec<u8> {
        let doorsteps = [0, 1, 2, 3].map(|side| doorstep(letters.size(), side));
        let joined = |from| {
            let reached = letters.flood_fill(from, is_open);
            let has_all = letters.cells().all(|(at, letter)| b".#o".contains(&letter) || reached.is_set(at));
            side_mask(|side| has_all && reached.is_set(doorsteps[side]))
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
        let name = room_name(text.name, number);
        let source = TemplateText { file, part, name: &name };
        let weight = source.weight(text.weight)?;
        let unknown_letter_error = |letter, _| {
            (!".#oeiB".contains(letter)).then(|| format!("`{letter}` is no tile; there are {LEGEND}"))
        };
        let mut letters = match &text.rows {
            Some(rows) => source.rows(rows, size, unknown_letter_error)?,
            None if text.scene.is_some() => Grid2D::filled(size, b'.'),
            None => return Err(source.error("there are neither rows nor a scene")),
        };
        match (text.kind.as_deref() == Some("boss"), letters.find(|_, letter| letter == b'B')) {
            (false, Some(_)) => return Err(source.error("there is a `B`, but its kind is not \"boss\"")),
            (true, None) => {
                let middle = letters.positions_of(b'.').min_by_key(|at| at.distance_squared(size / 2));
                letters.set(middle.ok_or_else(|| source.error("there is no floor for the boss"))?, b'B');
            }
            _ => {}
        }
        if Self::connected_doors(&letters).is_empty() {
            return Err(
                source.error("no door, in the middle of a side, leads in and on to all of its spawns")
            );
        }
        // A mirrored scene would have a negative scale, which turns its meshes inside out.
        let mirrors = text.mirrors.unwrap_or(true) && text.scene.is_none();
        let kind = text.kind.unwrap_or_else(|| "normal".into());
        let pool = text.pool.unwrap_or_default();
        Ok(Self { name, kind, pool, weight, mirrors, scene: text.scene, letters })
    }
}

impl Templates {
    pub const TITLE: &str = "RoomTemplates";

    pub fn parse(text: &str) -> Result<Self, TextError> {
        let file = RonText::new(text).of_kind(Self::TITLE, 1)?;
        let FileText { size, rooms, .. } = file.parse()?;
        let size = parse_room_size(file, size, IVec2::new(13, 7))?;
        let rooms = (1..).zip(rooms).map(|(number, part)| Template::parse(file, part, number, size));
        Ok(Self { size, rooms: rooms.collect::<Result<_, _>>()? })
    }
}
