//! Enemies, traps and items, by chance and by their surroundings.

use glam::IVec2;
use karst_base::{RonText, SettingError, TextError, Unparsed, check_range, derive_seed, mix};
use serde::Deserialize;

use super::{Level, Settings, Terrain, Tile};
use crate::Grid;

/// In the order in which they take their places, so that loot never displaces the others.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
pub enum Group {
    Trap,
    Enemy,
    Item,
}

impl Group {
    pub fn name(self) -> &'static str {
        ["trap", "enemy", "item"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
pub enum Surroundings {
    #[default]
    Floor,
    /// With two tiles of air to hang in.
    Ceiling,
    /// A floor with ground on two more sides.
    Nook,
    /// Beside ground, and with air below.
    Wall,
}

impl Surroundings {
    pub fn name(self) -> &'static str {
        ["floor", "ceiling", "nook", "wall"][self as usize]
    }

    pub(super) fn are_at(self, tiles: &Grid<Tile>, at: IVec2) -> bool {
        let is = |tile: Tile, side: IVec2| tiles.get(at + side) == Some(tile);
        let walls = usize::from(is(Tile::Ground, IVec2::X)) + usize::from(is(Tile::Ground, IVec2::NEG_X));
        let (has_floor, has_ceiling) = (is(Tile::Ground, IVec2::Y), is(Tile::Ground, IVec2::NEG_Y));
        is(Tile::Air, IVec2::ZERO)
            && match self {
                Self::Floor => has_floor,
                Self::Ceiling => has_ceiling && is(Tile::Air, IVec2::Y),
                Self::Nook => has_floor && walls + usize::from(has_ceiling) >= 2,
                Self::Wall => walls > 0 && is(Tile::Air, IVec2::Y),
            }
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct SpawnRule {
    pub kind: String,
    pub group: Group,
    #[serde(default)]
    pub on: Surroundings,
    /// For each tile that has its surroundings, on level 1.
    pub chance: f32,
    /// What each further level adds.
    #[serde(default)]
    pub per_level: f32,
    /// 1 for an enemy or a trap, unless it is given.
    pub difficulty: Option<u32>,
}

impl SpawnRule {
    pub(super) fn parse<'a>(file: RonText<'a>, part: Unparsed<'a>) -> Result<Self, TextError> {
        let rule: Self = file.parse_part(part)?;
        let check = || {
            check_range("chance", rule.chance, 0.0..=1.0)?;
            check_range("per_level", rule.per_level, -1.0..=1.0)?;
            check_range("difficulty", rule.difficulty(), 0..=1000)
        };
        check()
            .map_err(|SettingError(cause)| file.error_at(part, format!("in \"{}\", {cause}", rule.kind)))?;
        Ok(rule)
    }

    pub fn difficulty(&self) -> u32 {
        self.difficulty.unwrap_or(u32::from(self.group != Group::Item))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spawn {
    /// Its place in the generator's rules.
    pub rule: usize,
    pub tile: IVec2,
}

/// A draw is a hash of the seed, the rule's kind and the tile, so that no rule shifts the draws of another.
pub(super) fn place(
    level: &Level,
    (terrain, is_reached): (&Terrain, &Grid<bool>),
    rules: &[SpawnRule],
    settings: &Settings,
    seed: u64,
) -> Vec<Spawn> {
    let (mut spawns, mut is_on_route) = (Vec::new(), Grid::filled(level.tiles.size(), false));
    let mut is_taken = is_on_route.clone();
    level.route.mark_cells(|cell| is_on_route.set(cell.clamp(IVec2::ZERO, level.tiles.size() - 1), true));
    let air: Vec<_> = level.tiles.cells().filter(|cell| cell.1 == Tile::Air).map(|cell| cell.0).collect();
    for group in [Group::Trap, Group::Enemy, Group::Item] {
        for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| rule.group == group) {
            let twins =
                rules[..index].iter().filter(|other| (&other.kind, other.group) == (&rule.kind, group));
            let key = derive_seed(derive_seed(seed, group.name()) ^ twins.count() as u64, &rule.kind);
            let share = (rule.chance + rule.per_level * (settings.level - 1).max(0) as f32)
                * settings.densities[group as usize];
            let is_drawn = |at: IVec2| {
                ((mix(key ^ (at.y as u64) << 32 ^ at.x as u64) >> 40) as f32) < share * (1 << 24) as f32
            };
            for &tile in air.iter().filter(|&&at| is_drawn(at) && rule.on.are_at(&level.tiles, at)) {
                let is_safe = tile.as_vec2().distance(level.entrance.as_vec2()) > settings.safe_radius;
                let is_allowed = match group {
                    Group::Trap => is_safe && is_on_route.get(tile) == Some(false),
                    Group::Enemy => is_safe,
                    Group::Item => {
                        terrain.rest_below(tile).is_some_and(|rest| is_reached.get(rest) == Some(true))
                    }
                };
                if is_allowed && is_taken.get(tile) == Some(false) {
                    is_taken.set(tile, true);
                    spawns.push(Spawn { rule: index, tile });
                }
            }
        }
    }
    spawns
}
