//! The insides of rooms, as RON.

use glam::IVec2;
use karst_base::{RonText, TextError, Unparsed, check_range};
use serde::Deserialize;

use crate::Grid;
use crate::grid::SIDES;

const NEWEST_VERSION: u32 = 1;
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
#[serde(rename = "RoomTemplates")]
struct Header<'a> {
    #[serde(borrow)]
    version: Unparsed<'a>,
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

    /// `flips` has a bit for each axis that it is mirrored along.
    pub(super) fn flipped(&self, flips: u8) -> Grid<u8> {
        let (mut letters, last) = (self.letters.clone(), self.letters.size() - 1);
        for (at, letter) in self.letters.cells() {
            letters.set(IVec2::select(glam::BVec2::new(flips & 1 > 0, flips & 2 > 0), last - at, at), letter);
        }
        letters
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
        let mistake = |at, cause: String| file.error_at(at, format!("in \"{name}\", {cause}"));
        let weight = check_range("weight", text.weight.unwrap_or(1.0), 0.0..=1e6)
            .map_err(|cause| mistake(part, cause.0))?;
        let mut letters = Grid::filled(size, b'.');
        match text.rows.as_ref().map(Vec::len) {
            None if text.scene.is_none() => {
                return Err(mistake(part, "there are neither rows nor a scene".into()));
            }
            Some(count) if count != size.y as usize => {
                return Err(mistake(part, format!("there are {count} rows, but size asks for {}", size.y)));
            }
            _ => {}
        }
        for (y, row) in (0..).zip(text.rows.unwrap_or_default()) {
            let line: String = file.parse_part(row)?;
            let at_column = |x: usize, cause: String| {
                let mut error = mistake(row, format!("row {}, column {}: {cause}", y + 1, x + 1));
                error.column += x + 1;
                error
            };
            for (x, letter) in line.chars().enumerate().take(size.x as usize) {
                if !".#oeiB".contains(letter) {
                    return Err(at_column(x, format!("`{letter}` is no tile; there are {LEGEND}")));
                }
                letters.set(IVec2::new(x as i32, y), letter as u8);
            }
            let length = line.chars().count();
            if length != size.x as usize {
                return Err(at_column(
                    length.min(size.x as usize),
                    format!("the row has {length} tiles, but size asks for {}", size.x),
                ));
            }
        }
        if Self::joined_doors(&letters).is_empty() {
            return Err(mistake(
                part,
                "no door, in the middle of a side, leads in and on to all of its spawns".into(),
            ));
        }
        // A scene that is mirrored would be inside out.
        let mirrors = text.mirrors.unwrap_or(true) && text.scene.is_none();
        let (kind, pool) = (text.kind.unwrap_or_else(|| "normal".into()), text.pool.unwrap_or_default());
        Ok(Self { name, kind, pool, weight, mirrors, scene: text.scene, letters })
    }
}

impl Templates {
    pub fn is_meant_by(text: &str) -> bool {
        RonText::new(text).title() == "RoomTemplates"
    }

    pub fn parse(text: &str) -> Result<Self, TextError> {
        let file = RonText::new(text);
        file.check_version(file.parse::<Header>()?.version, NEWEST_VERSION)?;
        let FileText { size, rooms, .. } = file.parse()?;
        let read_size = |part| {
            let size: [i32; 2] = file.parse_part(part)?;
            let checked =
                size.iter().try_for_each(|&side| check_range("a side of size", side, 3..=63).map(drop));
            checked.map(|()| IVec2::from(size)).map_err(|cause| file.error_at(part, cause.0))
        };
        let size = size.map_or(Ok(IVec2::new(13, 7)), read_size)?;
        let rooms = (1..).zip(rooms).map(|(number, part)| Template::parse(file, part, number, size));
        Ok(Self { size, rooms: rooms.collect::<Result<_, _>>()? })
    }
}
