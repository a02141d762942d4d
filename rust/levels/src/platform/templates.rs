//! The templates for a platform level's rooms, and their RON format.

use glam::{BVec2, IVec2};
use karst_base::{RonText, Stream, TextError, Unparsed};
use serde::Deserialize;

use super::spawns::SpawnRule;
use crate::grid::{Grid2D, side_mask};
use crate::random::{chance, choose_weighted};
use crate::template_text::{TemplateText, parse_room_size, room_name};

const LEGEND: &str = "`.` air, `#` ground, `?` and `1` to `9` ground by chance, `=` platform, `H` ladder, `^` spikes, `D` door";

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
pub enum Role {
    #[default]
    Any,
    Entrance,
    Exit,
    /// A side room is used only off the path.
    Side,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub name: String,
    pub role: Role,
    pub weight: f32,
    pub mirrors: bool,
    letters: Grid2D<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Templates {
    /// The size of a room, in tiles.
    pub size: IVec2,
    pub rooms: Vec<Template>,
    /// Blocks are small templates that replace a lower-case letter in a room. Each is stored with its letter.
    blocks: Vec<(u8, Template)>,
    /// This is `None` if the file has no spawn rules of its own.
    pub spawns: Option<Vec<SpawnRule>>,
}

#[derive(Deserialize)]
#[serde(rename = "PlatformTemplates", deny_unknown_fields)]
struct FileText<'a> {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(borrow)]
    size: Option<Unparsed<'a>>,
    rooms: Vec<Unparsed<'a>>,
    blocks: Option<Vec<Unparsed<'a>>>,
    spawns: Option<Vec<Unparsed<'a>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RoomText<'a> {
    name: Option<String>,
    role: Option<Role>,
    weight: Option<f32>,
    mirrors: Option<bool>,
    #[serde(borrow)]
    rows: Vec<Unparsed<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BlockText<'a> {
    letter: String,
    weight: Option<f32>,
    mirrors: Option<bool>,
    #[serde(borrow)]
    rows: Vec<Unparsed<'a>>,
}

fn unknown_letter_error(letter: char) -> Option<String> {
    (!".#?123456789=H^D".contains(letter)).then(|| format!("`{letter}` is no tile; there are {LEGEND}"))
}

fn parse_block<'a>(file: RonText<'a>, part: Unparsed<'a>, room: IVec2) -> Result<(u8, Template), TextError> {
    let text: BlockText = file.parse_part(part)?;
    let name = format!("block {}", text.letter);
    let source = TemplateText { file, part, name: &name };
    let &[letter @ b'a'..=b'z'] = text.letter.as_bytes() else {
        return Err(source.error("the letter must be one from a to z"));
    };
    let first: Option<String> = text.rows.first().map(|&row| file.parse_part(row)).transpose()?;
    let size = IVec2::new(first.map_or(0, |row| row.chars().count() as i32), text.rows.len() as i32);
    if size.min_element() == 0 || size.cmpgt(room).any() {
        return Err(source.error(format!("there must be from 1 by 1 to {} by {} tiles", room.x, room.y)));
    }
    let letters = source.rows(&text.rows, size, |letter, _| unknown_letter_error(letter))?;
    let weight = source.weight(text.weight)?;
    Ok((letter, Template { name, role: Role::Any, weight, mirrors: text.mirrors.unwrap_or(true), letters }))
}

impl Templates {
    pub const TITLE: &str = "PlatformTemplates";

    pub fn parse(text: &str) -> Result<Self, TextError> {
        let file = RonText::new(text).of_kind(Self::TITLE, 1)?;
        let FileText { size, rooms, blocks, spawns, .. } = file.parse()?;
        let size = parse_room_size(file, size, IVec2::new(10, 8))?;
        let blocks = blocks.into_iter().flatten().map(|part| parse_block(file, part, size));
        let spawns = spawns.map(|all| all.into_iter().map(|part| SpawnRule::parse(file, part)).collect());
        let mut all = Self {
            size,
            rooms: Vec::new(),
            blocks: blocks.collect::<Result<_, _>>()?,
            spawns: spawns.transpose()?,
        };
        for (number, part) in (1..).zip(rooms) {
            let text: RoomText = file.parse_part(part)?;
            let name = room_name(text.name, number);
            let source = TemplateText { file, part, name: &name };
            let letters = source.rows(&text.rows, size, |letter, at| all.letter_error(letter, at))?;
            let weight = source.weight(text.weight)?;
            let role = text.role.unwrap_or_default();
            all.rooms.push(Template { name, role, weight, mirrors: text.mirrors.unwrap_or(true), letters });
        }
        Ok(all)
    }

    fn blocks_of(&self, letter: u8) -> impl Iterator<Item = (&Template, f32)> + Clone {
        self.blocks.iter().filter(move |block| block.0 == letter).map(|(_, block)| (block, block.weight))
    }

    fn letter_error(&self, letter: char, at: IVec2) -> Option<String> {
        if !letter.is_ascii_lowercase() {
            return unknown_letter_error(letter);
        }
        let mut sizes = self.blocks_of(letter as u8).map(|(block, _)| block.letters.size()).peekable();
        if sizes.peek().is_none() {
            return unknown_letter_error(letter)
                .map(|cause| format!("{cause}, and no block has that letter"));
        }
        let too_large = sizes.find(|size| (at + size).cmpgt(self.size).any())?;
        Some(format!(
            "a block `{letter}` of {} by {} tiles would reach out of the room",
            too_large.x, too_large.y
        ))
    }

    /// Returns one side mask for each region of the room that can be air.
    pub(super) fn connected_sides(&self, room: &Template, is_mirrored: bool) -> Vec<u8> {
        let mut open = room.letters.map(|letter| !b"#^".contains(&letter));
        for (first, letter) in room.letters.cells() {
            let tiles = self.blocks_of(letter).flat_map(|(block, _)| block.letters.cells());
            for (at, _) in tiles.filter(|(_, letter)| *letter != b'#') {
                open.set(first + at, true);
            }
        }
        let mut open = open.flipped(BVec2::new(is_mirrored, false));
        let last = self.size - 1;
        let mut all = Vec::new();
        while let Some(start) = open.find(|_, is_open| is_open) {
            let mut sides = 0;
            for at in open.flood_fill(start, |is_open| is_open).positions_of(true) {
                open.set(at, false);
                let touches = [at.y == 0, at.x == last.x, at.y == last.y, at.x == 0];
                sides |= side_mask(|side| touches[side]);
            }
            all.push(sides);
        }
        all
    }

    /// Returns a room's letters with its blocks placed and its random tiles decided.
    pub(super) fn instantiate(&self, room: &Template, is_mirrored: bool, random: &mut Stream) -> Grid2D<u8> {
        let mut letters = room.letters.map(|letter| if letter.is_ascii_lowercase() { b'.' } else { letter });
        for (first, letter) in room.letters.cells().filter(|(_, letter)| letter.is_ascii_lowercase()) {
            let Some(block) = choose_weighted(random, self.blocks_of(letter)) else { continue };
            let block = block.letters.flipped(BVec2::new(block.mirrors && chance(random, 0.5), false));
            letters.paste(first, &block);
        }
        letters.flipped(BVec2::new(is_mirrored, false)).map(|letter| match letter {
            b'?' | b'1'..=b'9' => {
                let tenths = if letter == b'?' { 5 } else { letter - b'0' };
                if random.below(10) < tenths.into() { b'#' } else { b'.' }
            }
            _ => letter,
        })
    }
}
