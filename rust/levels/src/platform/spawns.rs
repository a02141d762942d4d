//! Places enemies, traps and items, by probability and by their surroundings.

use glam::IVec2;
use karst_base::{RonText, SettingError, TextError, Unparsed, check_range, derive_seed, mix};
use serde::Deserialize;

use super::collision::CollisionMap;
use super::level::{Level, Settings, Spawn, Tile};
use crate::grid::Grid2D;
use crate::progression::scale_with_level;

/// The groups are placed in this order, so that loot never displaces a trap or an enemy.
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
    /// The tile is under ground, and has air below it.
    Ceiling,
    /// The tile is on a floor, and has ground on two more sides.
    Nook,
    /// The tile is beside ground, and has air below it.
    Wall,
}

impl Surroundings {
    pub fn name(self) -> &'static str {
        ["floor", "ceiling", "nook", "wall"][self as usize]
    }

    pub(super) fn matches(self, tiles: &Grid2D<Tile>, at: IVec2) -> bool {
        let is = |tile: Tile, side: IVec2| tiles.get(at + side) == Some(tile);
        let walls = usize::from(is(Tile::Ground, IVec2::X)) + usize::from(is(Tile::Ground, IVec2::NEG_X));
        let has_floor = is(Tile::Ground, IVec2::Y);
        let has_ceiling = is(Tile::Ground, IVec2::NEG_Y);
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
    /// The probability on level 1 for each tile that has the right surroundings.
    pub chance: f32,
    /// Each level after the first adds this to `chance`.
    #[serde(default)]
    pub per_level: f32,
    /// The default is 1 for an enemy or a trap, and 0 for an item.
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

/// Each draw is a hash of the seed, the rule's kind and the tile, so that no rule changes the draws of
/// another.
pub(super) fn place(
    level: &Level,
    collision: &CollisionMap,
    is_reached: &Grid2D<bool>,
    rules: &[SpawnRule],
    settings: &Settings,
    seed: u64,
) -> Vec<Spawn> {
    let mut spawns = Vec::new();
    let mut is_on_route = Grid2D::filled(level.tiles.size(), false);
    let mut is_taken = is_on_route.clone();
    level.route.mark_cells(|cell| is_on_route.set(cell.clamp(IVec2::ZERO, level.tiles.size() - 1), true));
    let air: Vec<_> = level.tiles.positions_of(Tile::Air).collect();
    for group in [Group::Trap, Group::Enemy, Group::Item] {
        for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| rule.group == group) {
            let same_kind =
                rules[..index].iter().filter(|other| (&other.kind, other.group) == (&rule.kind, group));
            let key = derive_seed(derive_seed(seed, group.name()) ^ same_kind.count() as u64, &rule.kind);
            let probability = scale_with_level(rule.chance, rule.per_level, settings.level)
                * settings.densities[group as usize];
            let is_drawn = |at: IVec2| {
                ((mix(key ^ (at.y as u64) << 32 ^ at.x as u64) >> 40) as f32) < probability * (1 << 24) as f32
            };
            for &tile in air.iter().filter(|&&at| is_drawn(at) && rule.on.matches(&level.tiles, at)) {
                let is_safe = tile.as_vec2().distance(level.entrance.as_vec2()) > settings.safe_radius;
                let is_allowed = match group {
                    Group::Trap => is_safe && is_on_route.get(tile) == Some(false),
                    Group::Enemy => is_safe,
                    Group::Item => collision.rest_below(tile).is_some_and(|rest| is_reached.is_set(rest)),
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
