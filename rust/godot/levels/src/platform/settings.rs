//! A platform level's properties as settings.

use karst_levels::platform::{Generator, Moves, Settings, Templates};

use super::KarstPlatformLevel;
use super::output::Output;
use super::solver::solver_for;
use crate::files::Source;
use crate::spawning::Scenes;
use karst_scene::convert::{ToGlam, comparable};
use karst_scene::last_error::Failure;

const BUILT_IN: &str = include_str!("../../../../../addons/karst/rooms/platform.ron");

#[derive(Clone, PartialEq)]
pub struct Described {
    pub seed: i64,
    settings: Settings,
    moves: Moves,
    source: Source,
    pub output: Output,
}

impl KarstPlatformLevel {
    pub(super) fn describe(&self) -> Described {
        let number = |value: f64| comparable(value) as f32;
        Described {
            seed: self.seed,
            settings: Settings {
                level: self.level,
                grid_size: self.grid_size.glam(),
                path_odds: self.path_odds.to_array().map(|odds| number(odds.into())),
                allows_pits: self.allows_pits,
                densities: [self.trap_density, self.enemy_density, self.item_density].map(number),
                safe_radius: number(self.safe_radius),
            },
            moves: self.solver.as_ref().map_or_else(Moves::default, |solver| solver.bind().moves()),
            source: Source::of(&self.templates),
            output: Output {
                map: self.get_tile_map_layer().map(|map| (map.get_tile_set(), map)),
                ground_terrain: self.ground_terrain,
                tiles: [
                    self.ground_tile,
                    self.platform_tile,
                    self.ladder_tile,
                    self.ladder_top_tile,
                    self.spikes_tile,
                    self.entrance_tile,
                    self.exit_tile,
                ],
                scenes: Scenes::of(&self.spawn_scenes),
            },
        }
    }
}

impl Described {
    pub fn check(&self) -> Result<Generator, Failure> {
        let mut templates = self.source.parse("templates", BUILT_IN, Templates::parse)?;
        let rules = templates.spawns.take().or_else(|| Templates::parse(BUILT_IN).ok()?.spawns);
        Ok(Generator::new(self.settings, templates, rules.unwrap_or_default(), solver_for(self.moves)?)?)
    }
}
